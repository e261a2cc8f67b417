"""Where to cut a number. A cut is chosen as a position among the column's sorted distinct values."""

import math
from typing import Literal

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from clauselens.arrays import Array, Floats, Ints

Binning = Literal["auto", "quantile", "uniform"]

_CANDIDATES = 2048  # fine quantiles that the tree may split at: within 0.05% of the rows of any cut
_TAIL_ROWS = 20  # an outermost bin with fewer rows could say little
_GLANCE = 100  # values; a column of 8-byte decimals gives itself away among the first
_GUIDING_ROWS = 200_000  # about 100 rows between two candidates; more would only cost time


def choose_cuts(values: Array, guide: Array | None, n_bins: int, binning: Binning) -> list[float]:
    """At most n_bins - 1 cuts for values without NaN. `guide` is their target: class numbers or floats."""
    if values.dtype.kind != "f" and len(values) and (values.min(), values.max()) == (0, 1):
        return [1.0]
    values = values.astype(np.float64, copy=False)
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= (n_bins if binning == "auto" else 2):
        positions = np.arange(1, len(distinct))
    elif binning == "uniform":
        finite = distinct[np.isfinite(distinct)]
        positions = distinct.searchsorted(np.linspace(finite[0], finite[-1], n_bins + 1)[1:-1])
    elif binning == "quantile":
        positions = _quantiles(counts, n_bins)
    else:
        guided = np.empty(0, np.int64)
        if guide is None:
            guided = _tails(counts, n_bins)
        elif n_bins >= 6:
            guided = _against_target(values, guide, distinct, counts, n_bins // 3)
        spread = _rounder(_spread(counts, n_bins - len(guided)), distinct, counts, 1 / (8 * n_bins))
        slack = _TAIL_ROWS / 4 / len(values) if guide is None else 1 / (2 * _CANDIDATES)
        positions = np.union1d(_rounder(guided, distinct, counts, slack), spread)
    return [shortest_between(distinct[i - 1], distinct[i]) for i in np.unique(positions) if i > 0]


def clear_of_short_floats(cuts: list[float], values: Array) -> list[float]:
    """A 4-byte 0.7 is 0.69999999: below a cut at 0.7, but not once it is printed and read again.

    Such a cut moves up, within the same gap between values. Cuts among 8-byte decimals stay.
    """
    some = values[:_GLANCE].astype(np.float64).clip(-1e38, 1e38)
    if values.dtype.kind != "f" or (some.astype(np.float32) != some).any():
        return cuts
    cleared = []
    for cut in cuts:
        # Only a cut with a fraction can move, and such a number never overflows a float32.
        if not cut.is_integer():
            short = np.float32(cut)
            if abs(short) > 0 and float(short) < cut and (values == np.float64(short)).any():
                above = float(values[values >= np.float64(cut)].min())
                cut = shortest_between(cut, above) if cut < above else cut
        cleared.append(cut)
    return cleared


def shortest_between(below: float, above: float) -> float:
    """The decimal u with the fewest digits such that below < u <= above."""
    below, above = float(below), float(above)
    if below < 0 <= above:
        return 0.0
    if math.isinf(above):
        above = min(2 * below + 1, np.finfo(np.float64).max)
    middle = above if math.isinf(below) else below / 2 + above / 2
    if below.is_integer() and above.is_integer():
        middle = float(math.ceil(middle))
    for digits in range(17):
        for near in (middle, above):
            if below < (rounded := float(f"{near:.{digits}e}")) <= above:
                return rounded
    return above


def _rounder(positions: Ints, distinct: Floats, counts: Ints, slack: float) -> Ints:
    """Move each cut to a round number, past at most this share of the rows and of the distinct values."""
    before = np.append(0, np.cumsum(counts))
    rows, values = slack * before[-1], int(slack * len(distinct))
    first = np.maximum(before.searchsorted(before[positions] - rows), positions - values).clip(min=1)
    last = np.minimum(before.searchsorted(before[positions] + rows, side="right") - 1, positions + values)
    gaps = zip(distinct[first - 1], distinct[last.clip(max=len(distinct) - 1)], strict=True)
    return distinct.searchsorted([shortest_between(*gap) for gap in gaps])


def _quantiles(weights: Array, n_bins: int) -> Ints:
    """The gaps between distinct values that lie nearest to the quantiles."""
    before = np.cumsum(weights)[:-1]
    wanted = np.arange(1, n_bins) * (weights.sum() / n_bins)
    return np.unique(np.rint(np.interp(wanted, before, np.arange(1, len(weights)))).astype(np.int64))


def _spread(counts: Ints, n_bins: int) -> Ints:
    """Quantiles in which no value counts for more than one bin, so that its tail gets the rest."""
    weights = counts.astype(np.float64)
    for _ in range(8):
        weights = np.minimum(weights, weights.sum() / n_bins)
    return _quantiles(weights, n_bins)


def _tails(counts: Ints, n_bins: int) -> Ints:
    """Cuts that halve the two outermost bins again and again: rare outcomes often lie far out."""
    before = np.cumsum(counts)
    outside = before[-1] / n_bins / 2.0 ** np.arange(1, n_bins // 6 + 1)  # a third of the bins at most
    outside = outside[outside >= _TAIL_ROWS]
    positions = before.searchsorted(np.append(outside, before[-1] - outside)) + 1
    return np.unique(positions.clip(max=len(counts) - 1))


def _against_target(values: Floats, guide: Array, distinct: Floats, counts: Ints, n_cuts: int) -> Ints:
    """The splits of a one-column tree, grown on the target's means between fine quantiles."""
    candidates = np.arange(1, len(counts)) if len(counts) <= _CANDIDATES else _spread(counts, _CANDIDATES)
    stride = -(-len(values) // _GUIDING_ROWS)
    cell, guide = distinct[candidates].searchsorted(values[::stride], side="right"), guide[::stride]
    known = ~np.isnan(guide) if guide.dtype.kind == "f" else guide >= 0
    cell, guide, n_cells = cell[known], guide[known], len(candidates) + 1
    if not len(cell):
        return np.empty(0, np.int64)
    if guide.dtype.kind == "f":
        sums = np.bincount(cell, guide, n_cells)[:, None]
    else:
        n_classes = int(guide.max()) + 1
        sums = np.bincount(cell * n_classes + guide, minlength=n_cells * n_classes).reshape(n_cells, -1)
    sizes = np.bincount(cell, minlength=n_cells)
    tree = DecisionTreeRegressor(
        max_leaf_nodes=n_cuts + 1, min_weight_fraction_leaf=min(0.5, 10 / len(cell)), random_state=0
    )
    cells = np.arange(n_cells, dtype=np.float32)[:, None]
    tree.fit(cells, sums / np.maximum(sizes, 1)[:, None], sample_weight=sizes, check_input=False)
    return np.unique(candidates[tree.tree_.threshold[tree.tree_.feature == 0].astype(np.int64)])
