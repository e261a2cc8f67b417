"""Polishing a rule: with its other conditions fixed, one histogram gives the best cut or set for each."""

import math
from typing import NamedTuple

import numpy as np

from clauselens import simd
from clauselens.arrays import Array, Bools, Codes, Floats, Ints, Words
from clauselens.encoding.fields.base import MAX_CODES
from clauselens.jit import inlined, kernel
from clauselens.recipes.scorecard.rows import Layout
from clauselens.recipes.scorecard.terms import MOST_CONDITIONS, UNUSED, Terms, mark_rows

_PASSES = 3
_GRADIENT, _CURVATURE, _COUNT = range(3)


class Goal(NamedTuple):
    """What a rule is judged on. Gains and costs are deviances."""

    codes: Codes
    gradient: Floats
    curvature: Floats
    total: float  # of the curvature
    penalty: float
    fewest_rows: int
    noise: float  # what one more free choice gains by chance
    share: float  # of a rule's gain, which each of its conditions must bring


class _Scratch(NamedTuple):
    marks: Words  # (MOST_CONDITIONS, words): the rows that pass each condition
    rows: Array  # (rows,) uint32: some rows, listed
    picked: Floats  # (rows, 2): their gradients and curvatures
    sums: Floats  # (MAX_CODES + 1, 3): a histogram of those
    trial: Bools  # (MAX_CODES,)


@kernel
def polish(goal: Goal, layout: Layout, rules: Terms, weights: Floats, rate: float) -> Floats:
    """Improve the rules in place, one after the other, and return their gains: 0 for a needless one.

    A rule's own weight is given back to the gradient first. Afterwards `rate` times its best weight is
    taken out, so that later rules look for something else. `weights` is kept up to date.
    """
    n_rows = len(goal.gradient)
    scratch = _Scratch(
        np.empty((MOST_CONDITIONS, n_rows // 64), np.uint64),
        np.empty(n_rows, np.uint32),
        np.empty((n_rows, 2)),
        np.empty((MAX_CODES + 1, 3)),
        np.empty(MAX_CODES, np.bool_),
    )
    gains = np.zeros(len(weights))
    for rule in range(len(weights)):
        fields, allowed = rules.fields[rule], rules.allowed[rule]
        for place in range(MOST_CONDITIONS):
            if fields[place] != UNUSED:
                mark_rows(goal.codes[fields[place]], allowed[place], scratch.marks[place])
        if weights[rule]:
            _shift(goal, scratch, _list_rows(goal, scratch, fields, UNUSED), -weights[rule])
        gains[rule] = _polish_one(goal, layout, scratch, fields, allowed, rules.sign[rule])
        count = _list_rows(goal, scratch, fields, UNUSED)
        best = scratch.picked[:count, 0].sum() / (scratch.picked[:count, 1].sum() + goal.penalty)
        weights[rule] = rate * best if gains[rule] > 0 else 0.0
        _shift(goal, scratch, count, weights[rule])
    return gains


@kernel
def _polish_one(
    goal: Goal, layout: Layout, scratch: _Scratch, fields: Ints, allowed: Bools, sign: float
) -> float:
    gain, sound = 0.0, False
    for turn in range(_PASSES):
        changed, sound = False, True
        for place in range(MOST_CONDITIONS):
            field = fields[place]
            if field == UNUSED:
                continue
            count = _list_rows(goal, scratch, fields, place)
            gain, without = _best_condition(goal, layout, scratch, field, count, sign)
            needless = gain - without < goal.share * gain + 2 * goal.noise
            if needless and (fields != UNUSED).sum() > 2:
                fields[place], gain, changed = UNUSED, without, True
                allowed[place] = False
            elif gain > 0 and (scratch.trial != allowed[place]).any():
                allowed[place], changed = scratch.trial, True
                mark_rows(goal.codes[field], allowed[place], scratch.marks[place])
            sound = sound and not (needless and fields[place] != UNUSED) and gain > 0
        if turn < _PASSES - 1 and _grow(goal, layout, scratch, fields, allowed, sign):
            changed = True
        if not changed:
            break
    return gain if sound and (fields != UNUSED).sum() > 1 else 0.0


@kernel
def _grow(goal: Goal, layout: Layout, scratch: _Scratch, fields: Ints, allowed: Bools, sign: float) -> bool:
    """Add the best condition on another field, if it gains more than the best of so many would by chance."""
    place = fields.argmin()
    if fields[place] != UNUSED:
        return False
    count = _list_rows(goal, scratch, fields, UNUSED)
    best = 2 * goal.noise * (1 + math.log(len(goal.codes)))
    for field in range(len(goal.codes)):
        if field in fields:
            continue
        gain, without = _best_condition(goal, layout, scratch, field, count, sign)
        if gain * (1 - goal.share) - without > best:
            best, fields[place], allowed[place] = gain * (1 - goal.share) - without, field, scratch.trial
    if fields[place] == UNUSED:
        return False
    mark_rows(goal.codes[fields[place]], allowed[place], scratch.marks[place])
    return True


@kernel
def _list_rows(goal: Goal, scratch: _Scratch, fields: Ints, skipped: int) -> int:
    """List the rows that pass all conditions but the skipped one, and return their number."""
    marks, rows, picked, gradient, curvature = (
        scratch.marks,
        scratch.rows,
        scratch.picked,
        goal.gradient,
        goal.curvature,
    )
    count = 0
    for at in range(marks.shape[1]):
        word = ~np.uint64(0)
        for place in range(MOST_CONDITIONS):
            if place != skipped and fields[place] != UNUSED:
                word &= marks[place, at]
        while word:
            row = np.uint32(64 * at + simd.lowest_bit(word))
            rows[count], picked[count, 0], picked[count, 1] = row, gradient[row], curvature[row]
            count += 1
            word = simd.without_lowest_bit(word)
    return count


@kernel
def _shift(goal: Goal, scratch: _Scratch, count: int, weight: float) -> None:
    """Bring the gradient up to date with a weight added on the listed rows."""
    for row in scratch.rows[:count]:
        goal.gradient[row] -= weight * goal.curvature[row]


@inlined
def _gain(goal: Goal, sign: float, gradient: float, curvature: float, count: float) -> float:
    """The fall in deviance from a weight of this sign on some rows, with the bias refitted."""
    if sign * gradient <= 0 or count < goal.fewest_rows:
        return 0.0
    return gradient * gradient / (max(curvature * (1 - curvature / goal.total), 0.0) + goal.penalty)


@inlined
def _run_gain(goal: Goal, sign: float, sums: Floats, start: int, stop: int) -> float:
    gradient, curvature = sums[stop, 0] - sums[start, 0], sums[stop, 1] - sums[start, 1]
    return _gain(goal, sign, gradient, curvature, sums[stop, 2] - sums[start, 2])


@kernel
def _best_condition(
    goal: Goal, layout: Layout, scratch: _Scratch, field: int, count: int, sign: float
) -> tuple[float, float]:
    """Put a field's best codes for the listed rows in `scratch.trial`. Returns the gains with and without."""
    sums, trial, column, n_codes = scratch.sums, scratch.trial, goal.codes[field], layout.n_codes[field]
    rows, picked = scratch.rows, scratch.picked
    sums[: n_codes + 1] = 0
    bins = sums[1:]
    for i in range(count):
        code = column[rows[i]]
        bins[code, _GRADIENT] += picked[i, 0]
        bins[code, _CURVATURE] += picked[i, 1]
        bins[code, _COUNT] += 1
    trial[:] = False
    best, low, high = 0.0, 0, 0
    if layout.has_levels[field]:
        best = _best_set(goal, sign, bins[:n_codes], trial)
    for code in range(n_codes):  # from here on, sums[c] is the total of the codes before c
        for column_ in range(3):
            sums[code + 1, column_] += sums[code, column_]
    first, stop = layout.first[field], layout.stop[field]
    for code in range(1 if layout.has_levels[field] else n_codes):
        gain = 0.0 if first <= code < stop else _run_gain(goal, sign, sums, code, code + 1)
        if gain > best:
            best, low, high = gain, code, code + 1
    gain, start, end = _best_run(goal, sign, sums, first, stop, sign * layout.direction[field])
    if gain > best:
        best, low, high = gain, start, end
    if high:
        trial[:] = False
        trial[low:high] = True
    return best, _run_gain(goal, sign, sums, 0, n_codes)


@kernel
def _best_run(
    goal: Goal, sign: float, sums: Floats, first: int, stop: int, side: float
) -> tuple[float, int, int]:
    """The best run of a scale's codes. `side` is +1 if it must reach the top, and -1 if the bottom."""
    above, below, start, end = 0.0, 0.0, first, stop
    for cut in range(first + 1, stop):
        gain = _run_gain(goal, sign, sums, cut, stop) if side >= 0 else 0.0
        if gain > above:
            above, start = gain, cut
        gain = _run_gain(goal, sign, sums, first, cut) if side <= 0 else 0.0
        if gain > below:
            below, end = gain, cut
    best, low, high = (above, start, stop) if above > below else (below, first, end)
    if side != 0 or best == 0:
        return best, low, high
    # A second bound has to pay for itself, as a condition does.
    cost = goal.share * best + 3 * goal.noise
    for cut in range(start + 1, stop):
        gain = _run_gain(goal, sign, sums, start, cut) - cost
        if gain > best:
            best, low, high = gain, start, cut
    for cut in range(first + 1, end):
        gain = _run_gain(goal, sign, sums, cut, end) - cost
        if gain > best:
            best, low, high = gain, cut, end
    return best, low, high


@kernel
def _best_set(goal: Goal, sign: float, bins: Floats, trial: Bools) -> float:
    """The best set of levels is those with the largest mean residuals. Each one named has a cost."""
    seen = 1 + np.flatnonzero(bins[1:, _COUNT])
    order = seen[
        np.argsort(-sign * bins[seen, _GRADIENT] / (bins[seen, _CURVATURE] + goal.penalty), kind="mergesort")
    ]
    best, size, gradient, curvature, count = 0.0, 0, 0.0, 0.0, 0.0
    for taken in range(1, len(order)):
        level = bins[order[taken - 1]]
        gradient, curvature, count = gradient + level[0], curvature + level[1], count + level[2]
        named = min(taken, len(order) - taken)
        gain = _gain(goal, sign, gradient, curvature, count) - 1.5 * goal.noise * (named - 1)
        if gain > best:
            best, size = gain, taken
    if 2 * size > len(order):  # shorter to say as "not the others", which takes in the levels without rows
        trial[1 : len(bins)] = True
        trial[order[size:]] = False
    else:
        trial[order[:size]] = True
    return best
