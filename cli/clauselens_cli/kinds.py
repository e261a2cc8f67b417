"""All that the commands do differently for each kind of model. A new kind is a class and a line in KINDS."""

from typing import Any, Protocol

import numpy as np
import pandas as pd

from clauselens.arrays import Codes, Floats
from clauselens.errors import SettingError
from clauselens.explain.reasons import scored
from clauselens.explain.shapley import base_values, mean_absolute_shapley, shapley_values
from clauselens.explain.summary import summary
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import ModelKind
from clauselens.outliers.model import OutlierModel
from clauselens.outliers.summary import summary as outliers_summary

_SUMMARY_LINES = 60  # with more, the metrics above it would scroll out of a terminal
_CHECKLIST_REASONS = 10  # a checklist seldom has more items


class Kind(Protocol):
    """Each method is given a model of its own kind."""

    def in_words(self, model: Any) -> str | None:
        """The model as it is printed after training, if it can be read."""

    def importance(self, model: Any, codes: Codes) -> Floats:
        """(features,)."""

    def explain(self, model: Any, rows: pd.DataFrame, output: int | None) -> pd.DataFrame: ...


class TsetlinKind:
    def in_words(self, model: ClauseSet) -> str | None:
        if model.card is None:
            return None
        lines = summary(model).splitlines()
        if len(lines) <= _SUMMARY_LINES:
            return "\n".join(lines)
        rest = f"... {len(lines) - _SUMMARY_LINES:,} more lines. For all of it: clauselens summary MODEL"
        return "\n".join([*lines[:_SUMMARY_LINES], rest])

    def importance(self, model: ClauseSet, codes: Codes) -> Floats:
        return np.asarray(mean_absolute_shapley(model, codes).mean(axis=0))

    def explain(self, model: ClauseSet, rows: pd.DataFrame, output: int | None) -> pd.DataFrame:
        return _shapley(model, rows, output)


class ChecklistKind:
    def in_words(self, model: Checklist) -> str | None:
        return str(model)

    def importance(self, model: Checklist, codes: Codes) -> Floats:
        return model.reliance(codes)

    def explain(self, model: Checklist, rows: pd.DataFrame, output: int | None) -> pd.DataFrame:
        """A checklist has no Shapley values: its explanation is the items that decided."""
        return scored(model, rows, _CHECKLIST_REASONS)


class OutliersKind:
    def in_words(self, model: OutlierModel) -> str | None:
        return outliers_summary(model)

    def importance(self, model: OutlierModel, codes: Codes) -> Floats:
        raise SettingError("A model of unusual rows has no importance.")

    def explain(self, model: OutlierModel, rows: pd.DataFrame, output: int | None) -> pd.DataFrame:
        """Each value's surprise. They add up to the row's."""
        return pd.DataFrame(model.surprises(rows), rows.index, list(model.encoder.features))


KINDS: dict[ModelKind, Kind] = {
    "tsetlin": TsetlinKind(),
    "checklist": ChecklistKind(),
    "outliers": OutliersKind(),
}


def _shapley(model: ClauseSet, rows: pd.DataFrame, output: int | None) -> pd.DataFrame:
    """Of the score; above two classes, of the chosen class's or else the predicted one's."""
    codes = model.encoder.encode(rows)
    has_many = model.target.n_scores > 1
    score = np.full(len(rows), output or 0) if has_many else np.zeros(len(rows), np.int64)
    if has_many and output is None:
        score = model.outputs_of(model.scores(codes))
    sign = -1 if output == 0 and not has_many else 1
    values = shapley_values(model, codes)[np.arange(len(rows)), :, score]
    table = pd.DataFrame(sign * values + 0.0, index=rows.index, columns=list(model.encoder.features))
    table.insert(0, _free("base_value", table), sign * base_values(model)[score])
    if has_many:
        table.insert(0, _free("class", table), model.target.labels[score])
    return table


def _free(name: str, table: pd.DataFrame) -> str:
    return _free(f"{name}_", table) if name in table.columns else name
