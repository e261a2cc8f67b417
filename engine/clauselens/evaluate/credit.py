"""What a lender's model validation asks for: Gini and KS, information values, and gaps between groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Codes, Floats, Ints
from clauselens.errors import DataError
from clauselens.evaluate.outcomes import Outcomes
from clauselens.model.clause_set import ClauseSet
from clauselens.model.points import row_points
from clauselens.model.ranks import auc
from clauselens.model.scorecard import Scorecard
from clauselens.model.task.classes import wilson_bounds

_RESAMPLES = 400  # the ends of an interval are then right to about a seventh of a standard error
_MOST_RANKS = 2000  # finer ranks move Gini and KS by under 0.001
_HALF_A_ROW = 0.5  # in each class of each bin, so that a pure bin has a finite weight of evidence


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Discrimination:
    gini: Estimate
    ks: Estimate


@dataclass(frozen=True)
class RateGap:
    """`gap` is this rate less that of the largest group."""

    rate: float
    gap: Estimate | None


@dataclass(frozen=True)
class GroupGaps:
    """A row is approved if the model says the good class. A rate of no rows is None."""

    name: str
    rows: int
    approved: RateGap | None
    good_refused: RateGap | None
    bad_approved: RateGap | None


def discrimination(outcomes: Outcomes) -> Discrimination | None:
    """With intervals by the Bayesian bootstrap. None unless the rows have both classes."""
    seen = _of_two_classes(outcomes)
    _, rank = np.unique(seen.class_probabilities(1), return_inverse=True)
    if len(np.unique(seen.truth)) < 2:
        return None
    n_ranks = int(rank.max()) + 1
    gini, ks = _gini_and_ks(_by_class(seen, rank, seen.weights)[None])[:, 0]
    # A sum of rows with random weights is about Gamma, so each rank is drawn at once.
    coarse = rank * min(n_ranks, _MOST_RANKS) // n_ranks
    sums, squares = _by_class(seen, coarse, seen.weights), _by_class(seen, coarse, seen.weights**2)
    scales = squares / np.where(sums > 0, sums, 1)
    drawn = np.random.default_rng(0).gamma(
        sums / np.where(sums > 0, scales, 1), scales, (_RESAMPLES, *sums.shape)
    )
    ends = np.quantile(_gini_and_ks(drawn), [0.025, 0.975], axis=1).T.tolist()
    return Discrimination(Estimate(float(gini), *ends[0]), Estimate(float(ks), *ends[1]))


def rounding_cost(model: Scorecard, codes: Codes, outcomes: Outcomes) -> float | None:
    """The AUC that is lost by ranking these rows by their whole points."""
    assert model.points is not None
    is_good = outcomes.truth == model.points.good_output(model.target)
    exact = model.scores(codes)[:, 0] * model.points.factor(model.target)
    weights = outcomes.weights * outcomes.labelled
    before, after = (
        auc(is_good, exact, weights),
        auc(is_good, row_points(model, codes).astype(float), weights),
    )
    return None if before is None or after is None else before - after


def information_values(model: ClauseSet) -> pd.DataFrame:
    """`feature` and its `information_value` in the training rows, highest first."""
    if not model.target.task.has_cutoff:
        raise DataError("An information value needs a target with two classes.")
    values = {}
    for name, counts in model.class_counts().items():
        counts = counts[:, counts.sum(axis=0) > 0] + _HALF_A_ROW
        of_first, of_second = counts / counts.sum(axis=1, keepdims=True)
        values[name] = (of_first - of_second) @ np.log(of_first / of_second)
    table = pd.DataFrame({"feature": list(values), "information_value": list(values.values())})
    return table.sort_values("information_value", ascending=False, kind="stable", ignore_index=True)


def group_gaps(outcomes: Outcomes, levels: Ints, names: list[str], good: int) -> list[GroupGaps]:
    """At the cut-off in force, the largest group first. `levels` has each row's position in `names`."""
    levels = levels[outcomes.labelled & (outcomes.weights > 0) & (outcomes.truth >= 0)]
    seen = _of_two_classes(outcomes)
    approved, is_good = seen.predicted == good, seen.truth == good
    rates = ((approved, np.ones(len(levels), bool)), (~approved, is_good), (approved, ~is_good))
    counts = np.bincount(levels)
    largest_first = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    found = []
    for level in largest_first:
        gaps = []
        for hits, among in rates:
            own, usual = (
                _share(hits, seen.weights * among * (levels == k)) for k in (level, largest_first[0])
            )
            gap = None if own is None or usual is None or level == largest_first[0] else _gap(own, usual)
            gaps.append(None if own is None else RateGap(own.value, gap))
        found.append(GroupGaps(names[level], int(counts[level]), *gaps))
    return found


def _of_two_classes(outcomes: Outcomes) -> Outcomes:
    if not outcomes.target.task.has_cutoff:
        raise DataError(f"This needs a target with two classes, and {outcomes.target.name!r} is not one.")
    seen = outcomes.counted()
    return seen.where(seen.truth >= 0)


def _by_class(seen: Outcomes, rank: Ints, weights: Floats) -> Floats:
    """(2, ranks)."""
    return np.array([np.bincount(rank, weights * (seen.truth == output)) for output in (0, 1)])


def _gini_and_ks(sums: Floats) -> Floats:
    """(2, samples), from (samples, 2 classes, ranks)."""
    first, second = (sums / sums.sum(axis=2, keepdims=True)).transpose(1, 0, 2)
    below = first.cumsum(axis=1)
    area = (second * (below - first / 2)).sum(axis=1)
    return np.array([2 * area - 1, np.abs(below - second.cumsum(axis=1)).max(axis=1)])


def _share(hits: Bools, weights: Floats) -> Estimate | None:
    if not weights.any():
        return None
    share, effective_rows = float(np.average(hits, weights=weights)), weights.sum() ** 2 / (weights @ weights)
    return Estimate(share, *wilson_bounds(share, effective_rows))


def _gap(own: Estimate, usual: Estimate) -> Estimate:
    """Newcombe's interval for a difference of shares."""
    gap = own.value - usual.value
    down = np.hypot(own.value - own.low, usual.high - usual.value)
    up = np.hypot(own.high - own.value, usual.value - usual.low)
    return Estimate(gap, float(gap - down), float(gap + up))
