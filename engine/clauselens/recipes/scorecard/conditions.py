"""The best condition on one field, from a histogram of the rows that pass a rule's other conditions."""

from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Floats
from clauselens.jit import inlined, kernel
from clauselens.recipes.scorecard.rows import Layout

GRADIENT, CURVATURE, COUNT = range(3)  # the columns of a histogram

CONDITION_SHARE = 0.03  # of a rule's gain must come from each condition, or it is not worth reading
CONDITION_COST = 5.0  # in units of the noise: about what the best cut of a useless column gains
_LEVEL_COST = 2.5  # likewise, for each further level that a set names
_FEWEST_ROWS = 10  # a rule on fewer rows is an anecdote


class Scoring(NamedTuple):
    """What a rule's gain, a fall in deviance, depends on besides its rows."""

    sign: float  # that its weight must have
    penalty: float
    curvature: float  # of all rows
    noise: float


@kernel
def best_condition(
    scoring: Scoring, layout: Layout, field: int, sums: Floats, allowed: Bools
) -> tuple[float, float]:
    """Fill in the best codes. Returns the rule's gain with that condition, and with none on this field.

    `sums[c + 1]` is the histogram at code c. It is overwritten with the total of the codes up to c.
    """
    n_codes, first, stop = layout.n_codes[field], layout.first[field], layout.stop[field]
    allowed[:] = False
    best, low, high = 0.0, 0, 0
    if layout.has_levels[field]:
        best = _best_set(scoring, sums[1 : n_codes + 1], allowed)
    for code in range(n_codes):
        for column in range(3):
            sums[code + 1, column] += sums[code, column]
    for code in range(1 if layout.has_levels[field] else n_codes):  # missing, and special codes
        gain = _run_gain(scoring, sums, code, code + 1)
        if gain > best and not first <= code < stop:
            best, low, high = gain, code, code + 1
    gain, start, end = _best_run(scoring, sums, first, stop, scoring.sign * layout.direction[field])
    if gain > best:
        best, low, high = gain, start, end
    if high:
        allowed[:] = False
        allowed[low:high] = True
    return best, _run_gain(scoring, sums, 0, n_codes)


@inlined
def _gain(scoring: Scoring, gradient: float, curvature: float, count: float) -> float:
    """From one Newton step on a weight for these rows, with the bias refitted."""
    if scoring.sign * gradient <= 0 or count < _FEWEST_ROWS:
        return 0.0
    beside_bias = max(curvature * (1 - curvature / scoring.curvature), 0.0)
    return gradient * gradient / (beside_bias + scoring.penalty)


@inlined
def _run_gain(scoring: Scoring, sums: Floats, start: int, stop: int) -> float:
    gradient = sums[stop, GRADIENT] - sums[start, GRADIENT]
    curvature = sums[stop, CURVATURE] - sums[start, CURVATURE]
    return _gain(scoring, gradient, curvature, sums[stop, COUNT] - sums[start, COUNT])


@kernel
def _best_run(scoring: Scoring, sums: Floats, first: int, stop: int, side: float) -> tuple[float, int, int]:
    """The best run of a scale's codes. Under a direction, `side` is +1 if it must reach the top, else -1."""
    above, start = 0.0, first
    below, end = 0.0, stop
    for cut in range(first + 1, stop):
        gain = _run_gain(scoring, sums, cut, stop)
        if side >= 0 and gain > above:
            above, start = gain, cut
        gain = _run_gain(scoring, sums, first, cut)
        if side <= 0 and gain > below:
            below, end = gain, cut
    best, low, high = above, start, stop
    if below >= above:
        best, low, high = below, first, end
    if side != 0 or best == 0:
        return best, low, high
    cost = CONDITION_SHARE * best + CONDITION_COST * scoring.noise  # a second bound is one more condition
    for cut in range(start + 1, stop):
        gain = _run_gain(scoring, sums, start, cut) - cost
        if gain > best:
            best, low, high = gain, start, cut
    for cut in range(first + 1, end):
        gain = _run_gain(scoring, sums, cut, end) - cost
        if gain > best:
            best, low, high = gain, cut, end
    return best, low, high


@kernel
def _best_set(scoring: Scoring, histogram: Floats, allowed: Bools) -> float:
    """The best set of levels is those with the largest mean residuals."""
    seen = 1 + np.flatnonzero(histogram[1:, COUNT])
    means = np.empty(len(seen))
    for i, level in enumerate(seen):
        means[i] = histogram[level, GRADIENT] / (histogram[level, CURVATURE] + scoring.penalty)
    order = np.argsort(-scoring.sign * means, kind="mergesort")
    best, size, total = 0.0, 0, np.zeros(3)
    for taken in range(1, len(seen)):
        for column in range(3):
            total[column] += histogram[seen[order[taken - 1]], column]
        named = min(taken, len(seen) - taken)
        gain = _gain(scoring, total[GRADIENT], total[CURVATURE], total[COUNT])
        gain -= _LEVEL_COST * scoring.noise * (named - 1)
        if gain > best:
            best, size = gain, taken
    # A large set is said as "not the others", and so takes in the levels that none of these rows has.
    allowed[1 : len(histogram)] = 2 * size > len(seen)
    for rank in range(len(seen)):
        allowed[seen[order[rank]]] = rank < size
    return best
