"""The table of columns, with each warning beside its column, and the first rows."""

import json
from collections.abc import Mapping, Sequence

import dash_mantine_components as dmc
import pandas as pd
from dash import html
from dash.development.base_component import Component

from clauselens.tables import Column, Note
from clauselens_dashboard import text
from clauselens_dashboard.pages.setup.profile import outline, profile
from clauselens_dashboard.pages.setup.steering import is_about_labels, special_chip
from clauselens_dashboard.shell.blocks import Children, attributes, clipped, grid, state
from clauselens_dashboard.shell.menus import menu
from clauselens_server.records.datasets import Dataset

PAGE_SIZE = 40
_KINDS = ("number", "category", "boolean", "date", "time", "text", "identifier")
_URGENT = ("leak", "ambiguous", "unreadable", "rare_class", "special", "wild", "task")
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 50, 200


def matching(dataset: Dataset, search: str) -> list[int]:
    """Positions: the target first, then the columns that need a look, then the rest in the file's order."""
    urgent = {note.column for note in dataset.warnings if note.kind in _URGENT}
    leaks = {note.column for note in dataset.warnings if note.kind == "leak"}
    names = [column.name for column in dataset.columns]
    found = [at for at, name in enumerate(names) if search.casefold() in name.casefold()]
    return sorted(
        found, key=lambda at: (names[at] != dataset.target, names[at] not in leaks, names[at] not in urgent)
    )


def column_table(
    dataset: Dataset, table: pd.DataFrame, positions: Sequence[int], roles: Mapping[str, str]
) -> Component:
    """`roles` has the columns that are read with the target, such as its exposure."""
    if not positions:
        return state("No column has such a name")
    headings = [html.Span(title) for title in ("Use", "Column", "Kind", "Values", "Missing")]
    rows = [_row(dataset, at, table.iloc[:, at], roles) for at in positions]
    return html.Div(
        [html.Div(headings, className="column-headings"), html.Ul(rows)], className="column-table"
    )


def _row(dataset: Dataset, at: int, values: pd.Series, roles: Mapping[str, str]) -> Component:
    column = dataset.columns[at]
    is_target = column.name == dataset.target
    role = "target" if is_target else roles.get(column.name)
    glance = profile(values)
    use = dmc.Checkbox(value=str(at), size="xs", **attributes(aria_label=f"Use {column.name}"))
    name = [clipped(column.name), html.Span(role, className="tag") if role else None]
    histogram = html.Span(className="histogram", style={"clipPath": outline(glance.counts)})
    notes = [
        warning(note, f"{at}-{n}", at)
        for n, note in enumerate(dataset.warnings)
        if note.column == column.name and not (role and note.remedy and not note.remedy.options)
    ]
    cells = [
        html.Span(className="target-mark") if role else use,
        html.Div(name, className="column-name"),
        _kind(column, at),
        html.Div([histogram, clipped(glance.words)], className="column-values"),
        html.Span(_missing_share(column.missing / dataset.rows), className="numeric muted"),
    ]
    return html.Li(
        [*cells, *notes], className="column-row target" if is_target else "column-row", key=str(at)
    )


def _kind(column: Column, at: int) -> Component:
    kinds = _KINDS if column.kind in _KINDS else (column.kind, *_KINDS)
    label = attributes(aria_label=f"Kind of {column.name}")
    return menu({"kind": at}, {kind: kind for kind in kinds}, column.kind, **label)


def _missing_share(share: float) -> str:
    if share == 0:
        return "–"
    if share < 0.01:
        return "<1%"
    if 0.99 < share < 1:
        return ">99%"
    return text.percent(share)


def warning(note: Note, key: str, at: int | None = None) -> Component:
    """A note with its remedy. The style sheet hides a remedy that the column's checkbox has already met."""
    button = None
    remedy = None if is_about_labels(note) else note.remedy
    if remedy is not None and remedy.options:
        changes = json.dumps(remedy.options)
        button = html.Button(remedy.label, id={"remedy": key}, value=changes, className="remedy")
    elif remedy is not None and at is not None and not remedy.special:
        effect = "keep" if remedy.keep is not None else "drop"
        name = {"toggle": effect, "column": str(at), "key": key}
        button = html.Button(remedy.label, id=name, className=f"remedy remedy-{effect}")
    tone = "urgent" if note.kind in _URGENT else "calm"
    message = note.message.removesuffix(" It is left out.")
    return html.Div(
        [html.Span(message), special_chip(note), button],
        className=f"warning warning-{tone} warning-{note.kind}",
    )


def general_warnings(dataset: Dataset) -> Children:
    return [warning(note, f"all-{n}") for n, note in enumerate(dataset.warnings) if note.column is None]


def first_rows(table: pd.DataFrame) -> Component:
    shown = table.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS]
    cells = [["" if pd.isna(value) else _in_full(value) for value in shown[name]] for name in shown.columns]
    columns = [
        {"field": str(at), "headerName": name, "headerTooltip": name, "sortable": False, "flex": 1}
        | {"minWidth": min(240, 34 + 7 * max(map(len, [name, *cells[at]])))}
        | ({"type": "rightAligned"} if shown[name].dtype.kind in "iuf" else {})
        for at, name in enumerate(shown.columns)
    ]
    rows = [{str(at): cell for at, cell in enumerate(row)} for row in zip(*cells, strict=True)]
    return grid("first-rows", columns, height=min(330, 52 + 30 * len(rows)), rowData=rows)


def _in_full(value: object) -> str:
    """Not rounded, since the preview is there to be checked against the file."""
    return f"{value:.15g}" if isinstance(value, float) else text.cell(value)[:200]
