"""What to decide by: the cost of each cut-off, the lift of the likeliest rows, and what a change does."""

from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Array, Floats
from clauselens.errors import DataError
from clauselens.evaluate.metrics import Metrics, measure
from clauselens.evaluate.outcomes import Outcomes
from clauselens.model.cutoff import Costs

_CUTOFFS = np.arange(1, 200) / 200  # half a point apart
_SHARES = np.arange(1, 101) / 100


@dataclass(frozen=True)
class CostCurve:
    """Mean costs a row. `now` is that of the decisions as they were made."""

    cutoffs: list[float]
    costs: list[float]
    now: float
    flag_all: float
    flag_none: float


@dataclass(frozen=True)
class Lift:
    """Of the likeliest `shares` of the rows: how much of the class they hold, and how many times chance."""

    shares: list[float]
    caught: list[float]
    lift: list[float]
    base_rate: float


@dataclass(frozen=True)
class Effect:
    """What a change to a model does to some rows. For a number, `changed_class` is None."""

    before: Metrics
    after: Metrics
    rows: int
    moved: int
    """The rows whose probabilities or value differ."""
    changed_class: int | None


def cost_curve(outcomes: Outcomes, miss: float = 1.0, false_alarm: float = 1.0, output: int = 1) -> CostCurve:
    """The cost of saying `output` from each cut-off up. Chance has a part in the lowest point."""
    costs, seen = Costs(miss, false_alarm), _counted(outcomes)
    probability, positive = seen.class_probabilities(output), seen.truth == output
    shares = seen.weights / seen.weights.sum()
    if_passed, if_flagged = shares * positive * costs.miss, shares * ~positive * costs.false_alarm
    order = np.argsort(probability, kind="stable")
    by_count_passed = if_flagged.sum() + _running((if_passed - if_flagged)[order])
    return CostCurve(
        cutoffs=_CUTOFFS.tolist(),
        costs=by_count_passed[probability[order].searchsorted(_CUTOFFS)].clip(0).tolist(),
        now=float(np.where(seen.predicted == output, if_flagged, if_passed).sum()),
        flag_all=float(if_flagged.sum()),
        flag_none=float(if_passed.sum()),
    )


def lift(outcomes: Outcomes, output: int = 1) -> Lift:
    """Rows with one probability count alike, whatever their order."""
    seen = _counted(outcomes)
    _, rank = np.unique(-seen.class_probabilities(output), return_inverse=True)
    taken = _running(np.bincount(rank, seen.weights))
    found = _running(np.bincount(rank, seen.weights * (seen.truth == output)))
    if not found[-1]:
        raise DataError("Lift needs some rows of this class, and there are none.")
    caught = np.interp(_SHARES, taken / taken[-1], found / found[-1])
    return Lift(_SHARES.tolist(), caught.tolist(), (caught / _SHARES).tolist(), float(found[-1] / taken[-1]))


def effect(before: Outcomes, after: Outcomes) -> Effect:
    """Both are outcomes of the same rows, such as before and after an edit."""
    if before.target != after.target or not np.array_equal(before.numbers, after.numbers):
        raise DataError("Expected the outcomes of the same rows and the same target from both models.")
    n_rows, n_changed = len(before.truth), int((before.predicted != after.predicted).sum())
    if before.probabilities is None:
        return Effect(measure(before), measure(after), n_rows, n_changed, None)
    n_moved = int((before.probabilities != after.probabilities).any(axis=1).sum())
    return Effect(measure(before), measure(after), n_rows, n_moved, n_changed)


def _counted(outcomes: Outcomes) -> Outcomes:
    seen = outcomes.counted()
    if not len(seen.truth):
        raise DataError("This needs rows with a label, and there are none.")
    return seen


def _running(values: Array) -> Floats:
    """The sums of the first 0, 1, 2 and more values."""
    return np.append(0.0, np.cumsum(values))
