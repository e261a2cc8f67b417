"""Polishing a rule: each condition in turn becomes the best one given the others, or goes. One may come."""

import math
from typing import NamedTuple

import numpy as np

from clauselens import simd
from clauselens.arrays import Array, Bools, Codes, Floats, Ints, Words
from clauselens.encoding.best_condition import (
    CONDITION_COST,
    CONDITION_SHARE,
    COUNT,
    CURVATURE,
    GRADIENT,
    FieldCodes,
    Scoring,
    best_condition,
)
from clauselens.encoding.fields.base import MAX_CODES
from clauselens.jit import inlined, kernel
from clauselens.model.loss import Loss, row_gain, row_moved, row_slopes
from clauselens.recipes.scorecard.clauses import MOST_CONDITIONS, UNUSED, Clauses, mark_rows
from clauselens.recipes.scorecard.rows import Layout, Rows

_PASSES = 3  # over a rule's conditions; nearly all have come to rest by then
_DISCOUNT = 0.5  # of a polished clause's effect is taken out, so that the next looks elsewhere
_NEWTON_STEPS = 3  # for one weight, from a good start
_NONE = np.int64(UNUSED)  # as a place. A plain constant would have its kernel compiled once more
_LONGEST_STEP = 2.0  # in log-odds: Newton's method overshoots where a class is rare


class _Work(NamedTuple):
    """The rows, what is expected of them as rules come and go, and room to work in."""

    codes: Codes
    y: Floats
    weight: Floats
    loss: Loss
    expected: Floats
    marks: Words  # (MOST_CONDITIONS, words): the rows that pass each condition of the rule at hand
    listed: Array  # (rows,) uint32: some rows
    residuals: Floats  # (rows, 2): the gradient and curvature of each listed row
    sums: Floats  # (MAX_CODES + 1, 3): their histogram
    trial: Bools  # (MAX_CODES,): the codes of a condition


class Polisher:
    """Works on what these scores miss, and changes the rules that it is given in place."""

    def __init__(self, rows: Rows, layout: Layout, scores: Floats, penalty: float) -> None:
        n_rows, expected = len(scores), rows.expected(scores).copy()
        self._layout = layout
        curvature = float(rows.residuals(scores).curvature.sum())
        self._scoring = Scoring(0.0, penalty, curvature, rows.noise(scores))
        self._work = _Work(
            rows.codes,
            rows.y,
            rows.weight,
            rows.loss,
            expected,
            np.empty((MOST_CONDITIONS, n_rows // 64), np.uint64),
            np.empty(n_rows, np.uint32),
            np.empty((n_rows, 2)),
            np.empty((MAX_CODES + 1, 3)),
            np.empty(MAX_CODES, bool),
        )

    def polish_new(self, clauses: Clauses) -> Bools:
        """Returns those that became rules: with two conditions or more, none of them needless."""
        sound = np.zeros(clauses.size, bool)
        for i, (fields, allowed) in enumerate(zip(clauses.fields, clauses.allowed, strict=True)):
            scoring = self._scoring._replace(sign=float(clauses.sign[i]))
            sound[i] = _polish(self._work, scoring, self._layout, fields, allowed)
            if sound[i]:
                weight, _ = _best_weight(self._work, fields, allowed, scoring.penalty, 0.0, 1)
                _add_weight(self._work, fields, allowed, _DISCOUNT * weight)
        return sound

    def polish_own(self, rules: Clauses, weights: Floats) -> None:
        """For rules that the scores include. A change stays only if the exact deviance bears it out."""
        for i, (fields, allowed) in enumerate(zip(rules.fields, rules.allowed, strict=True)):
            _add_weight(self._work, fields, allowed, -weights[i])
            new_fields, new_allowed = fields.copy(), allowed.copy()
            scoring = self._scoring._replace(sign=float(rules.sign[i]))
            sound = _polish(self._work, scoring, self._layout, new_fields, new_allowed)
            if sound and not (np.array_equal(new_allowed, allowed) and np.array_equal(new_fields, fields)):
                _, old_merit = self._merit(fields, allowed, rules.penalty[i], weights[i])
                weight, merit = self._merit(new_fields, new_allowed, rules.penalty[i], weights[i])
                if merit > old_merit and weight * scoring.sign > 0:
                    fields[:], allowed[:], weights[i] = new_fields, new_allowed, weight
            _add_weight(self._work, fields, allowed, weights[i])

    def _merit(self, fields: Ints, allowed: Bools, penalty: float, start: float) -> tuple[float, float]:
        """A rule's best weight, and its gain less the cost of its conditions."""
        weight, gain = _best_weight(self._work, fields, allowed, penalty, start, _NEWTON_STEPS)
        cost = CONDITION_SHARE * gain + CONDITION_COST * self._scoring.noise
        return weight, gain - cost * np.count_nonzero(fields != UNUSED)


@kernel
def _polish(work: _Work, scoring: Scoring, layout: Layout, fields: Ints, allowed: Bools) -> bool:
    """Returns whether the result is sound."""
    _mark(work, fields, allowed)
    sound = False
    for turn in range(_PASSES):
        changed, sound = False, True
        for place in range(MOST_CONDITIONS):
            if fields[place] == UNUSED:
                continue
            count = _list_rows(work, fields, place)
            gain, without = _try_field(work, scoring, layout, fields[place], count)
            needless = gain * (1 - CONDITION_SHARE) - without < CONDITION_COST * scoring.noise
            if needless and _length(fields) > 2:
                fields[place], changed = UNUSED, True
                allowed[place] = False
                continue
            sound = sound and not needless
            if gain > 0:
                changed |= _take_trial(work, fields, allowed, place)
        if turn < _PASSES - 1:
            changed |= _grow(work, scoring, layout, fields, allowed)
        if not changed:
            break
    return sound and _length(fields) > 1


@kernel
def _grow(work: _Work, scoring: Scoring, layout: Layout, fields: Ints, allowed: Bools) -> bool:
    """Add the best condition on another field, if it gains more than the best of so many would by chance."""
    place = 0
    while place < MOST_CONDITIONS and fields[place] != UNUSED:
        place += 1
    if place == MOST_CONDITIONS:
        return False
    count = _list_rows(work, fields, _NONE)
    best = scoring.noise * (CONDITION_COST + 2 * math.log(len(work.codes)))
    for field in range(len(work.codes)):
        if field in fields:
            continue
        gain, without = _try_field(work, scoring, layout, field, count)
        if gain * (1 - CONDITION_SHARE) - without > best:
            best, fields[place] = gain * (1 - CONDITION_SHARE) - without, field
            _take_trial(work, fields, allowed, place)
    return bool(fields[place] != UNUSED)


@inlined
def _length(fields: Ints) -> int:
    length = 0
    for field in fields:
        length += field != UNUSED
    return length


@kernel
def _take_trial(work: _Work, fields: Ints, allowed: Bools, place: int) -> bool:
    """Make `work.trial` the condition at this place. Returns whether that changes it."""
    changed = False
    for code in range(MAX_CODES):
        changed |= allowed[place, code] != work.trial[code]
        allowed[place, code] = work.trial[code]
    mark_rows(work.codes[fields[place]], allowed[place], work.marks[place])
    return changed


@kernel
def _mark(work: _Work, fields: Ints, allowed: Bools) -> None:
    for place in range(MOST_CONDITIONS):
        if fields[place] != UNUSED:
            mark_rows(work.codes[fields[place]], allowed[place], work.marks[place])


@kernel
def _list_rows(work: _Work, fields: Ints, skipped: int | np.int64) -> int:
    """List the rows that pass all marked conditions but the skipped one, and return their number."""
    _, y, weight, loss, expected, marks, listed, residuals, _, _ = work
    count = 0
    for at in range(marks.shape[1]):
        word = ~np.uint64(0)
        for place in range(MOST_CONDITIONS):
            if place != skipped and fields[place] != UNUSED:
                word &= marks[place, at]
        while word:
            row = np.uint32(64 * at + simd.lowest_bit(word))
            listed[count] = row
            pull, curvature = row_slopes(loss, expected[row], y[row])
            residuals[count, GRADIENT] = weight[row] * pull
            residuals[count, CURVATURE] = weight[row] * curvature
            count += 1
            word = simd.without_lowest_bit(word)
    return count


@kernel
def _try_field(work: _Work, scoring: Scoring, layout: Layout, field: int, count: int) -> tuple[float, float]:
    """Make `work.trial` the best condition for the listed rows. Returns the gain with it, and without."""
    column, listed, residuals, histogram = work.codes[field], work.listed, work.residuals, work.sums[1:]
    work.sums[: layout.n_codes[field] + 1] = 0
    for i in range(count):
        code = column[listed[i]]
        histogram[code, GRADIENT] += residuals[i, GRADIENT]
        histogram[code, CURVATURE] += residuals[i, CURVATURE]
        histogram[code, COUNT] += 1
    first, stop = layout.first[field], layout.stop[field]
    codes = FieldCodes(layout.n_codes[field], first, stop, layout.direction[field])
    return best_condition(scoring, codes, work.sums, work.trial)


@kernel
def _add_weight(work: _Work, fields: Ints, allowed: Bools, weight: float) -> None:
    _mark(work, fields, allowed)
    factor, expected = math.exp(weight), work.expected
    for row in work.listed[: _list_rows(work, fields, _NONE)]:
        expected[row] = row_moved(work.loss, expected[row], weight, factor)


@kernel
def _best_weight(
    work: _Work, fields: Ints, allowed: Bools, penalty: float, weight: float, n_steps: int
) -> tuple[float, float]:
    """By Newton's method from this weight. Returns it, and how far it lowers the penalised deviance."""
    _mark(work, fields, allowed)
    rows = work.listed[: _list_rows(work, fields, _NONE)]
    _, y, row_weight, loss, expected, _, _, _, _, _ = work
    for _ in range(n_steps):
        factor, gradient, curvature = math.exp(weight), -penalty * weight, penalty
        for row in rows:
            moved = row_moved(loss, expected[row], weight, factor)
            own_pull, own_curvature = row_slopes(loss, moved, y[row])
            gradient += row_weight[row] * own_pull
            curvature += row_weight[row] * own_curvature
        weight += min(max(gradient / curvature, -_LONGEST_STEP), _LONGEST_STEP)
    factor, gain = math.exp(weight), -penalty * weight**2
    for row in rows:
        gain += 2 * row_weight[row] * row_gain(loss, expected[row], y[row], weight, factor)
    return weight, gain
