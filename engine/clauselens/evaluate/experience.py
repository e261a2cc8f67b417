"""Actual against expected, for a model whose effects multiply: by tenth, by step, and over time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Codes, Floats, Ints, unpack
from clauselens.evaluate.outcomes import Outcomes
from clauselens.model.clause_set import ClauseSet
from clauselens.model.hazard import RiskSets
from clauselens.model.rating import NO_CLAUSE, rating_table
from clauselens.model.task.classes import Z_95

_COLUMNS = ["rows", "exposure", "actual", "expected", "ratio", "low", "high"]
_CURVE_POINTS = 60  # smooth to the eye
_FEWEST_AT_RISK = 10  # with fewer rows left, a Kaplan-Meier curve is mostly chance


@dataclass(frozen=True)
class SurvivalCurve:
    """Of a group of rows: Kaplan and Meier's estimate, beside the mean of the model's curves."""

    name: str
    rows: int
    times: list[float]
    observed: list[float]
    predicted: list[float]


def by_tenth(outcomes: Outcomes) -> pd.DataFrame:
    """From the lowest predictions up. Each `tenth` has as much exposure, but tied rows stay together.

    `actual` and `expected` are totals, and `low` and `high` bound their `ratio` with 95% confidence.
    """
    seen = outcomes.counted()
    # A baseline hazard is the exposure of those who survived, so there each row counts once.
    tenth = _parts(seen.predicted, seen.weights if seen.times is None else seen.row_weights, 10)
    found = np.unique(tenth)
    table = pd.DataFrame([_totals(seen, tenth == own) for own in found], columns=_COLUMNS)
    table.insert(0, "tenth", found + 1)
    return table


def by_step(model: ClauseSet, codes: Codes, outcomes: Outcomes) -> pd.DataFrame:
    """The rating table, with the columns of `by_tenth` for each line's rows. The base has all rows."""
    table, firing = rating_table(model), model.firing(codes)
    counts = outcomes.labelled & (outcomes.weights > 0)
    seen = outcomes.where(counts)
    members = [np.ones(len(seen.truth), bool)]
    for clause in table.index[1:]:
        members.append(unpack(firing[clause], len(counts))[counts] & (clause != NO_CLAUSE))
    totals = pd.DataFrame([_totals(seen, inside) for inside in members], table.index, _COLUMNS)
    return pd.concat([table, totals], axis=1)[(table.index != NO_CLAUSE) | (table["feature"] == "")]


def survival_by_third(outcomes: Outcomes) -> list[SurvivalCurve]:
    """Of the predicted risk, from the lowest up."""
    seen = outcomes.counted()
    third = _parts(seen.predicted, seen.row_weights, 3)
    names = ("lowest risk", "middle third", "highest risk")
    return [_survival(names[own], seen.where(third == own)) for own in np.unique(third)]


def survival_by_step(model: ClauseSet, codes: Codes, outcomes: Outcomes, feature: str) -> list[SurvivalCurve]:
    """For each step of this feature's curve that has any of these rows."""
    table, firing = rating_table(model), model.firing(codes)
    steps = table[(table["feature"] == feature) & (table.index != NO_CLAUSE)]
    groups = [outcomes.where(unpack(firing[clause], codes.shape[1])).counted() for clause in steps.index]
    return [
        _survival(text, seen) for text, seen in zip(steps["text"], groups, strict=True) if len(seen.truth)
    ]


def _parts(values: Floats, weights: Floats, count: int) -> Ints:
    """(rows,): which of so many equal parts of the weight each lies in, by its value's middle."""
    _, rank = np.unique(values, return_inverse=True)
    tied = np.bincount(rank, weights)
    middle = (np.cumsum(tied) - tied / 2) / tied.sum()
    return np.asarray((middle * count).astype(np.int64)[rank])


def _totals(seen: Outcomes, inside: Bools) -> tuple[float, ...]:
    weights = seen.weights[inside]
    actual, expected = weights * seen.truth[inside], weights * seen.predicted[inside]
    if not inside.any():
        return 0, 0.0, 0.0, 0.0, np.nan, np.nan, np.nan
    ratio = actual.sum() / expected.sum()
    # On the log scale, as totals are skewed. Without any event, the rule of three gives the upper bound.
    low, high = 0.0, 3 / expected.sum() if seen.target.task.loss.power == 1 else np.nan
    if ratio > 0:
        error = np.linalg.norm(actual - ratio * expected) / actual.sum()
        low, high = ratio * np.exp(-Z_95 * error), ratio * np.exp(Z_95 * error)
    return int(inside.sum()), weights.sum(), actual.sum(), expected.sum(), ratio, low, high


def _survival(name: str, seen: Outcomes) -> SurvivalCurve:
    assert seen.times is not None
    hazard = seen.target.hazard
    end = np.sort(seen.times)[-min(_FEWEST_AT_RISK, len(seen.times))]
    times = np.linspace(0, min(end, hazard.times[-1]), _CURVE_POINTS)
    observed = RiskSets.of(seen.times, seen.truth > 0, seen.row_weights).survival(times)
    predicted = np.average(hazard.survival(np.log(seen.predicted), times), axis=0, weights=seen.row_weights)
    return SurvivalCurve(name, len(seen.times), times.tolist(), observed.tolist(), predicted.tolist())
