"""The Set-up page's goals of telling pictures or signals apart."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
import numpy as np
import pandas as pd
from dash import Dash, Input, Output, State, html

from clauselens.errors import ClauseLensError, SettingError
from clauselens.estimators.convolutional import ConvolutionalClassifier, PictureClassifier, SignalClassifier
from clauselens.tables.layout.numbered import NumberedColumns, class_among_points, numbered_columns
from clauselens_dashboard import text
from clauselens_dashboard.convolution.drawing import Artist, PictureArtist, SignalArtist, shown
from clauselens_dashboard.shell.blocks import Children, clipped, notice
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.fields import field, held_out_share
from clauselens_dashboard.shell.number_box import NumberBox
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.runs import Run
from clauselens_server.workspace import Workspace

_NUMBERS = {
    "patch": NumberBox("Window", low=1, whole=True),
    "n_clauses": NumberBox("Clauses", low=1, whole=True),
    "epochs": NumberBox("Epochs", low=1, whole=True),
    "random_state": NumberBox("Seed", low=0, whole=True),
}
_PREVIEWED = 6


@dataclass(frozen=True)
class ShapeGoal:
    estimator: type[ConvolutionalClassifier]
    label: str
    """Of the shape's field."""

    @property
    def kind(self) -> str:
        return self.estimator.kind

    def fields(self, dataset: Dataset, table: pd.DataFrame) -> list[Children] | None:
        """None for a table without runs of numbered columns."""
        if (numbered := _numbered(dataset, table)) is None:
            return None
        names = numbered.in_order()
        first, last = text.shorten(names[0]), text.shorten(names[-1])
        found = f"Found {len(names):,} numbered columns, “{first}” to “{last}”. No other is used."
        proposed = self.estimator().flat_shape(len(names), numbered)
        shape = dmc.TextInput(
            id=field(f"{self.kind}-shape"), label=self.label, value=_spelt(proposed), debounce=300
        )
        settings = [
            box.control(field(f"{self.kind}-{name}"), placeholder="Automatic", size="xs")
            for name, box in _NUMBERS.items()
        ]
        return [
            html.P(found, className="hint"),
            shape,
            html.Div(id=f"{self.kind}-preview"),
            html.Details(
                [html.Summary("Settings"), html.Div(settings, className="settings")], className="fold"
            ),
        ]

    def is_likely(self, dataset: Dataset, table: pd.DataFrame) -> bool:
        numbered = _numbered(dataset, table)
        return numbered is not None and numbered.likely_kind(table) == self.kind

    def body(self, dataset: Dataset, given: Mapping[str, Any], used: set[str]) -> dict[str, Any]:
        if "target" not in given:
            raise SettingError("Choose the column to predict.")
        numbers = {name: box.read(given.get(f"{self.kind}-{name}")) for name, box in _NUMBERS.items()}
        settings: dict[str, Any] = {name: int(value) for name, value in numbers.items() if value is not None}
        if shape := self._shape(given.get(f"{self.kind}-shape")):
            numbered = numbered_columns(column.name for column in dataset.columns)
            if (
                numbered
                and given["target"] in numbered.in_order()
                and math.prod(shape) == numbered.names.size
            ):
                raise SettingError(
                    f"“{text.shorten(given['target'])}” is a point of the {self.kind}. "
                    "Choose the column that holds their classes."
                )
            settings["shape"] = shape
        return {
            "model": self.kind,
            "target": given["target"],
            "settings": settings,
            "split": {"share": held_out_share(given)},
        }

    def filled_for(self, run: Run) -> dict[str, Any]:
        shape = run.settings.get("shape")
        return {f"{self.kind}-shape": _spelt(shape if isinstance(shape, list) else None)} if shape else {}

    def preview(
        self, dataset: Dataset, table: pd.DataFrame, typed: str | None, target: str | None
    ) -> Children:
        """A few rows from all over the table, drawn in that shape."""
        rows = table.iloc[:: max(len(table) // _PREVIEWED, 1)].head(_PREVIEWED)
        numbered = _numbered(dataset, table)
        try:
            grid = self.estimator(shape=self._shape(typed)).grid_for(
                rows[numbered.in_order()] if numbered else rows
            )
            values = grid.values(grid.encode(rows))
        except ClauseLensError as error:
            return notice(str(error), "warning")
        artist: Artist = (
            PictureArtist(float(values.min()), float(values.max()))
            if self.estimator is PictureClassifier
            else SignalArtist.beside(values)
        )
        labels = [text.cell(label) for label in rows[target]] if target in rows else [""] * len(rows)
        cards = [
            html.Figure([shown(artist.row(own), artist.noun), html.Figcaption(clipped(label))])
            for own, label in zip(values, labels, strict=True)
        ]
        return html.Div(cards, className="previews")

    def wire(self, app: Dash, workspace: Workspace) -> None:
        @callback(
            app,
            Output(f"{self.kind}-preview", "children"),
            [Input(field(f"{self.kind}-shape"), "value"), Input(field("target"), "value")],
            State("setup-dataset", "data"),
            prevent_initial_call=False,
        )
        def show_rows(typed: str | None, target: str | None, key: str) -> Children:
            return self.preview(*workspace.datasets.with_table(key), typed, target)

    def _shape(self, typed: str | None) -> list[int] | None:
        if not (typed or "").strip():
            return None
        sides = re.split(r"\s*[x×*,]\s*|\s+", str(typed).lower().strip("() "))
        if not all(side.isdecimal() and len(side) < 10 for side in sides):
            raise SettingError(
                f"{self.label}: expected whole numbers, such as 6 × 100, found {text.shorten(str(typed))!r}."
            )
        return list(map(int, sides))


PICTURES = ShapeGoal(PictureClassifier, "Height × width, and × 3 for colour")
SIGNALS = ShapeGoal(SignalClassifier, "Steps, or channels × steps")


def _numbered(dataset: Dataset, table: pd.DataFrame) -> NumberedColumns | None:
    label = class_among_points(table)
    names = [column.name for column in dataset.columns if column.kind not in ("text", "date")]
    return numbered_columns(name for name in names if name != label)


def _spelt(shape: Any) -> str:
    return " × ".join(map(str, np.ravel(shape))) if shape else ""
