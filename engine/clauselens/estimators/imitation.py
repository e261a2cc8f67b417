"""The short rule that best imitates another model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from clauselens.arrays import Array
from clauselens.encoding.columns import Rows
from clauselens.encoding.cuts import shortest_between
from clauselens.errors import DataError
from clauselens.estimators.checklist import ChecklistClassifier


@dataclass(frozen=True)
class Imitation:
    """A checklist that was fitted to a model's predictions, not to the truth.

    For a regressor it says whether the prediction reaches `cut`, which is about its median.
    """

    checklist: ChecklistClassifier
    model: Any
    cut: float | None = None

    def classes_of(self, values: Any) -> Array:
        """Predictions or true values, as the checklist's classes."""
        return _classes_of(values, self.cut)

    def agreement(self, X: Rows) -> float:
        """The share of these rows on which the checklist and the model say the same."""
        return self.accuracy(X, self.model.predict(X))

    def accuracy(self, X: Rows, y: Any) -> float:
        """The share of these rows on which the checklist is right."""
        return float(np.mean(self.checklist.predict(X) == self.classes_of(y)))


def imitate(model: Any, X: Rows, **settings: Any) -> Imitation:
    """`model` is any fitted estimator, and `settings` are those of `ChecklistClassifier`."""
    predictions = np.asarray(model.predict(X))
    if len(pd.unique(predictions)) < 2:
        raise DataError("The model gives every row the same answer, so there is no rule to imitate.")
    cut = None
    if is_regressor(model):
        ordered = np.sort(predictions)
        low, high = ordered[[int(0.48 * len(ordered)), int(0.52 * len(ordered))]]
        if low == high:
            larger = ordered[ordered > low]
            low, high = (low, larger[0]) if len(larger) else (ordered[ordered < high][-1], high)
        cut = shortest_between(low, high)
    classes = _classes_of(predictions, cut)
    settings = {"n_clauses": 3, "penalty": _penalty(classes)} | settings
    return Imitation(ChecklistClassifier(**settings).fit(X, classes), model, cut)


def _penalty(classes: Array) -> float:
    """A model's answers have no noise, so a longer rule always fits better. A literal must mend many rows."""
    rare = len(classes) - int(pd.Series(classes).value_counts().max())
    return max(1.0, min(0.004 * len(classes), 0.02 * rare))


def _classes_of(values: Any, cut: float | None) -> Array:
    if cut is None:
        return np.asarray(values)
    spelt = repr(cut).removesuffix(".0")
    return np.where(np.asarray(values, float) >= cut, f">= {spelt}", f"< {spelt}").astype(object)
