"""The best condition on one field, from a histogram of the rows' gradients.

Rules, weak spots and clusters all search with it. A condition's gain is the fall in a quadratic loss when
the rows that pass it get a weight of their own.
"""

import math
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Codes, Floats, Ints
from clauselens.encoding.fields.base import Field
from clauselens.jit import inlined, kernel

GRADIENT, CURVATURE, COUNT = range(3)  # the columns of a histogram

CONDITION_SHARE = 0.03  # of a rule's gain must come from each condition, or it is not worth reading
CONDITION_COST = 5.0  # in units of the noise: about what the best cut of a useless column gains
_LEVEL_COST = 2.5  # likewise, for each further level that a set names


class Scoring(NamedTuple):
    """What a condition's gain depends on besides its rows."""

    sign: float  # that their weight must have
    penalty: float
    curvature: float  # of all rows
    noise: float
    fewest_rows: float = 10.0  # a rule on fewer is an anecdote
    most_curvature: float = math.inf  # of the rows that pass


class FieldCodes(NamedTuple):
    """Codes from `first` to before `stop` lie on a scale. A field without a scale has levels."""

    n_codes: int
    first: int
    stop: int
    direction: int  # +1 or -1 if the score may only rise or fall along the scale, else 0


def best_condition_for_rows(
    scoring: Scoring, field: Field, column: Codes, gradient: Floats, weight: Floats, direction: int = 0
) -> tuple[float, Bools]:
    """The gain of the best condition on these rows' codes, and the codes that pass it."""
    sums = np.zeros((field.n_codes + 1, 3))
    for position, values in ((GRADIENT, gradient), (CURVATURE, weight), (COUNT, None)):
        sums[1:, position] = np.bincount(column, values, field.n_codes)
    codes = FieldCodes(field.n_codes, field.scale.start, field.scale.stop, direction)
    allowed = np.empty(field.n_codes, bool)
    gain, _ = best_condition(scoring, codes, sums, allowed)
    return gain, allowed


@kernel
def best_condition(scoring: Scoring, codes: FieldCodes, sums: Floats, allowed: Bools) -> tuple[float, float]:
    """Fill in the best codes. Returns the gain with that condition, and with none on this field.

    `sums[c + 1]` is the histogram at code c. It is overwritten with the total of the codes up to c.
    """
    n_codes, first, stop, direction = codes
    has_levels = stop == 0
    allowed[:] = False
    best, low, high = 0.0, 0, 0
    if has_levels:
        best = _best_set(scoring, sums[1 : n_codes + 1], allowed)
    for code in range(n_codes):
        for column in range(3):
            sums[code + 1, column] += sums[code, column]
    for code in range(1 if has_levels else n_codes):  # missing, and special codes
        gain = _run_gain(scoring, sums, code, code + 1)
        if gain > best and not first <= code < stop:
            best, low, high = gain, code, code + 1
    gain, start, end = _best_run(scoring, sums, first, stop, scoring.sign * direction)
    if gain > best:
        best, low, high = gain, start, end
    if high:
        allowed[:] = False
        allowed[low:high] = True
    return best, _run_gain(scoring, sums, 0, n_codes)


@inlined
def _gain(scoring: Scoring, gradient: float, curvature: float, count: float) -> float:
    """From one Newton step on a weight for these rows, with the bias refitted."""
    if scoring.sign * gradient <= 0 or count < scoring.fewest_rows or curvature > scoring.most_curvature:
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
    above, start, below, end = _best_bounds(scoring, sums, first, stop, side)
    best, low, high = above, start, stop
    if below >= above:
        best, low, high = below, first, end
    if side != 0:
        return best, low, high
    if scoring.most_curvature < math.inf:  # a bound that lets in too many rows may do beside a second
        sign, penalty, curvature, noise, fewest_rows, _ = scoring
        any_size = Scoring(sign, penalty, curvature, noise, fewest_rows, math.inf)
        _, start, _, end = _best_bounds(any_size, sums, first, stop, side)
    elif best == 0:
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
def _best_bounds(
    scoring: Scoring, sums: Floats, first: int, stop: int, side: float
) -> tuple[float, int, float, int]:
    """The best lower bound alone and the best upper bound alone, each after its gain."""
    above, start = 0.0, first
    below, end = 0.0, stop
    for cut in range(first + 1, stop):
        gain = _run_gain(scoring, sums, cut, stop)
        if side >= 0 and gain > above:
            above, start = gain, cut
        gain = _run_gain(scoring, sums, first, cut)
        if side <= 0 and gain > below:
            below, end = gain, cut
    return above, start, below, end


@kernel
def _best_set(scoring: Scoring, histogram: Floats, allowed: Bools) -> float:
    """The best set of levels is those with the largest mean residuals."""
    seen, means, n_seen = np.empty(len(histogram), np.int64), np.empty(len(histogram)), 0
    for level in range(1, len(histogram)):
        if histogram[level, COUNT]:
            mean = histogram[level, GRADIENT] / (histogram[level, CURVATURE] + scoring.penalty)
            seen[n_seen], means[n_seen] = level, -scoring.sign * mean
            n_seen += 1
    order = stable_order(means[:n_seen])
    best, size, total = 0.0, 0, np.zeros(3)
    for taken in range(1, n_seen):
        for column in range(3):
            total[column] += histogram[seen[order[taken - 1]], column]
        named = min(taken, n_seen - taken)
        gain = _gain(scoring, total[GRADIENT], total[CURVATURE], total[COUNT])
        gain -= _LEVEL_COST * scoring.noise * (named - 1)
        if gain > best:
            best, size = gain, taken
    # A large set is said as "not the others", and so takes in the levels that none of these rows has.
    allowed[1 : len(histogram)] = 2 * size > n_seen
    for rank in range(n_seen):
        allowed[seen[order[rank]]] = rank < size
    return best


@kernel
def stable_order(values: Floats) -> Ints:
    """`argsort` of a field's few levels, by insertion: numba's own takes two seconds to compile."""
    order = np.empty(len(values), np.int64)
    for new in range(len(values)):
        place = new
        while place and values[order[place - 1]] > values[new]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = new
    return order
