"""The rows on which two models disagree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.arrays import Array
from clauselens.encoding import level_text
from clauselens.errors import DataError
from clauselens.evaluate.outcomes import Outcomes

# Two regressions nearly always differ a little. They disagree beyond this share of the target's deviation.
_FAR_APART = 0.25


@dataclass(frozen=True)
class Disagreement:
    """`table` has the rows by number, the widest gap first: `first`, `second` and `gap`.

    Classes go by name, and `first_confidence` and `second_confidence` are their probabilities.
    """

    table: pd.DataFrame
    compared: int
    first_better: int
    second_better: int
    tolerance: float | None


def disagreement(first: Outcomes, second: Outcomes) -> Disagreement:
    """The rows on which two models' outcomes differ."""
    same_task = first.target.is_regression == second.target.is_regression
    if not same_task or not np.array_equal(first.numbers, second.numbers):
        raise DataError("Expected the outcomes of the same rows and the same task from both models.")
    table = pd.DataFrame({"first": _said(first), "second": _said(second)}, index=first.numbers)
    if first.target.is_regression:
        tolerance = _FAR_APART * float(np.nanstd(first.truth))
        table["gap"] = np.abs(first.predicted - second.predicted)
        differ = table["gap"].to_numpy() > tolerance
        lead = second.misses - first.misses
    else:
        tolerance = None
        table["gap"] = first.confidence + second.confidence
        table["first_confidence"], table["second_confidence"] = first.confidence, second.confidence
        differ = (table["first"] != table["second"]).to_numpy()
        lead = second.wrong.astype(float) - first.wrong
    return Disagreement(
        table=table[differ].sort_values("gap", ascending=False, kind="stable"),
        compared=len(table),
        first_better=int((lead[differ] > 0).sum()),
        second_better=int((lead[differ] < 0).sum()),
        tolerance=tolerance,
    )


def _said(seen: Outcomes) -> Array:
    if seen.target.is_regression:
        return seen.predicted
    names = np.array([level_text(label) for label in seen.target.classes])
    return np.asarray(names[seen.predicted])
