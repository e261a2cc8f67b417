"""Two runs side by side: what each leans on, and the rows on which they disagree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.arrays import Array
from clauselens.encoding import level_text
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Model
from clauselens_server.errors import Conflict
from clauselens_server.rows import Role, RunRows
from clauselens_server.views.importance import importance
from clauselens_server.views.outcomes import Outcomes, class_names, outcomes
from clauselens_server.views.samples import judged

FAR_APART = 0.25
"""Two regressions disagree on a row beyond this share of the target's standard deviation."""


@dataclass(frozen=True)
class Disagreement:
    """`table` has the rows by number, the widest gap first: `truth`, `first`, `second` and `gap`.

    Classes go by name, and `first_confidence` and `second_confidence` are their probabilities.
    """

    table: pd.DataFrame
    compared: int
    words: str
    first_better: int
    second_better: int
    tolerance: float | None


def importance_shares(rows: RunRows, model: Model) -> dict[str, float]:
    """Each feature's share of the mean absolute Shapley values, since two models' scores differ in scale."""
    totals = importance(rows, model).totals if isinstance(model, ClauseSet) else {}
    whole = sum(totals.values()) or 1.0
    return {feature: total / whole for feature, total in totals.items()}


def same_held_out(first: RunRows, second: RunRows) -> bool:
    """For runs on one table."""
    return np.array_equal(first.positions(Role.HELD_OUT), second.positions(Role.HELD_OUT))


def disagreement(rows: RunRows, first: Model, second: Model) -> Disagreement:
    """Both models are asked about the rows that the first is judged on."""
    if (first.target.name, first.target.is_regression) != (second.target.name, second.target.is_regression):
        raise Conflict("The runs predict different things, so their rows cannot be compared.")
    sample = judged(rows)
    a, b = outcomes(rows, first, sample), outcomes(rows, second, sample)
    truth, tolerance = rows.y.iloc[sample.positions], None
    table = pd.DataFrame({"first": _said(first, a), "second": _said(second, b)}, index=a.numbers)
    if first.target.is_regression:
        table["truth"], table["gap"] = a.truth, np.abs(a.predicted - b.predicted)
        tolerance = FAR_APART * float(a.truth.std())
        differ, misses = table["gap"].to_numpy() > tolerance, (a.misses, b.misses)
    else:
        table["truth"], table["gap"] = truth.map(level_text), a.confidence + b.confidence
        table["first_confidence"], table["second_confidence"] = a.confidence, b.confidence
        differ, misses = (
            (table["first"] != table["second"]).to_numpy(),
            (a.wrong.astype(float), b.wrong.astype(float)),
        )
    lead = (misses[1] - misses[0])[differ]
    widest = table[differ].sort_values("gap", ascending=False, kind="stable")
    return Disagreement(
        widest, len(sample), sample.words, int((lead > 0).sum()), int((lead < 0).sum()), tolerance
    )


def _said(model: Model, seen: Outcomes) -> Array:
    return (
        seen.predicted if model.target.is_regression else np.array(class_names(model.target))[seen.predicted]
    )
