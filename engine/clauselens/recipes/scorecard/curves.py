"""Curves over all bins of every field, by backfitting: each field in turn fits what the others leave."""

from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Codes, Floats
from clauselens.jit import kernel
from clauselens.model.loss import Loss, held_slopes, is_additive
from clauselens.recipes.scorecard.rows import Layout, Rows
from clauselens.recipes.scorecard.smoothing import keep_direction, smooth_levels, smooth_scale

_LONGEST_MOVE = 1.5  # in log-odds; a Newton step overshoots wildly where a class is rare
_LOGIT_SPREAD = 2.5  # what a curve is expected to span, in log-odds
_VALUE_SPREAD = 1.0  # and in standard deviations of the target
_FAINT_SPREAD = 0.5  # for asking whether a column says anything at all
_TINY = 1e-12  # in place of no weight, so that nothing is divided by 0
_RATES = (0.25, 0.4, 0.6, 0.8, 1.0, 1.0)  # by sweep: short first moves let columns that say the same share it
_WARM_RATES = (1.0, 1.0)  # from curves that are nearly right
_NEEDED = 2.5  # evidence for a curve whose column says nothing alone


class FittedCurves(NamedTuple):
    values: Floats  # (fields, codes)
    curvature: Floats  # (fields, codes): how much the rows say about each value, in units of the noise
    variance: Floats  # (fields, codes): the prior's, of the jump into a bin or of a code off the scale
    evidence: Floats  # (fields,): for the curve, given the others
    bias: Floats  # (1,)

    @classmethod
    def flat(cls, layout: Layout, bias: float) -> "FittedCurves":
        n_fields = len(layout.n_codes)
        values, curvature, variance = np.zeros((3, n_fields, layout.n_codes.max()))
        return cls(values, curvature, variance, np.zeros(n_fields), np.array([bias]))

    def scores(self, codes: Codes) -> Floats:
        return add_values(self.values, codes) + self.bias


def code_shares(rows: Rows, layout: Layout) -> Floats:
    """(fields, codes): the share of the rows that has each code."""
    shares, unused = np.zeros((2, len(layout.n_codes), layout.n_codes.max()))
    by_row = np.repeat(rows.weight[:, None] / rows.weight.sum(), 2, axis=1)
    for field, column in enumerate(rows.codes):
        _histogram(column, by_row, shares[field], unused[field])
    return np.asarray(shares)


def evidence_alone(rows: Rows, layout: Layout) -> Floats:
    """(fields,): the evidence for each field's curve if there were no other curves."""
    curves = FittedCurves.flat(layout, rows.flat_score())
    everything = np.ones(len(layout.n_codes), bool)
    _sweep_rows(curves, rows, layout, curves.scores(rows.codes), everything, usual=_FAINT_SPREAD, rate=0.0)
    return curves.evidence


def fit_curves(
    rows: Rows, layout: Layout, relevant: Bools, offset: Floats, start: FittedCurves | None = None
) -> FittedCurves:
    """Fit what `offset` leaves. A field gets a curve if it is `relevant`, or clearly helps the others."""
    rates: tuple[float, ...]
    if start is None:
        curves, rates = FittedCurves.flat(layout, rows.flat_score()), _RATES
    else:
        curves, rates = FittedCurves(*(array.copy() for array in start)), _WARM_RATES
    usual = _LOGIT_SPREAD if rows.loss.is_logistic else _VALUE_SPREAD
    scores = curves.scores(rows.codes) + offset
    for rate in rates:
        scores = _sweep_rows(curves, rows, layout, scores, relevant, usual, rate)
    return curves


def _sweep_rows(
    curves: FittedCurves,
    rows: Rows,
    layout: Layout,
    scores: Floats,
    relevant: Bools,
    usual: float,
    rate: float,
) -> Floats:
    weight = rows.weight / rows.noise(scores)
    needed = np.where(relevant, -np.inf, _NEEDED)
    scores = rows.whole(scores)
    state = scores.copy() if rows.loss.is_squared else np.exp(scores)
    _sweep(curves, layout, rows.codes, rows.y, weight, rows.loss, state, needed, usual, rate)
    return rows.without_offset(state if rows.loss.is_squared else np.log(state))


@kernel
def _sweep(
    curves: FittedCurves,
    layout: Layout,
    codes: Codes,
    y: Floats,
    weight: Floats,
    loss: Loss,
    state: Floats,
    needed: Floats,
    usual: float,
    rate: float,
) -> None:
    """Move each curve by this share of its Newton step. `state` is the score, or exp() of it under a link."""
    by_row = np.empty((len(y), 2))
    stale = True  # whether `by_row` lags behind the state
    for field in range(len(codes)):
        if stale:
            _derive(loss, state, y, weight, by_row)
        n_codes, column = layout.n_codes[field], codes[field]
        values, curvature = curves.values[field, :n_codes], curves.curvature[field, :n_codes]
        information = np.empty(n_codes)
        _histogram(column, by_row, information, curvature)
        for code in range(n_codes):
            information[code] += curvature[code] * values[code]
        move = _smooth(curves, layout, field, information, usual)
        is_useful = curves.evidence[field] >= needed[field]
        stale = rate > 0 and bool(is_useful or values.any())
        if not stale:
            continue
        longest = np.inf if is_additive(loss) else _LONGEST_MOVE
        for code in range(n_codes):
            step = min(max((move[code] - values[code]) * rate, -longest), longest)
            move[code] = step if is_useful else -values[code]
            values[code] += move[code]
        curves.bias[0] += _centre(values, curvature)
        _apply(loss, move, column, state)


@kernel
def _centre(values: Floats, weights: Floats) -> float:
    """Take their weighted mean out of the values, and return it."""
    total = 0.0
    for i in range(len(values)):
        total += values[i] * weights[i]
    mean = total / (weights.sum() + _TINY)
    for i in range(len(values)):
        values[i] -= mean
    return float(mean)


@kernel
def _apply(loss: Loss, move: Floats, column: Codes, state: Floats) -> None:
    if is_additive(loss):
        for row in range(len(state)):
            state[row] += move[column[row]]
    else:
        factor = np.exp(move)
        for row in range(len(state)):
            state[row] *= factor[column[row]]


@kernel
def _derive(loss: Loss, state: Floats, y: Floats, weight: Floats, by_row: Floats) -> None:
    """Fill in each row's gradient and curvature, side by side."""
    for row in range(len(y)):
        pull, curvature = held_slopes(loss, state[row], y[row])
        by_row[row, 0] = weight[row] * pull
        by_row[row, 1] = weight[row] * curvature


@kernel
def _histogram(column: Codes, by_row: Floats, gradient: Floats, curvature: Floats) -> None:
    sums = np.zeros((2, len(gradient), 2))  # two, so that equal neighbours do not wait on each other
    for pair in range(len(column) // 2):
        even, odd = 2 * pair, 2 * pair + 1
        sums[0, column[even], 0] += by_row[even, 0]
        sums[0, column[even], 1] += by_row[even, 1]
        sums[1, column[odd], 0] += by_row[odd, 0]
        sums[1, column[odd], 1] += by_row[odd, 1]
    for code in range(len(gradient)):
        gradient[code] = sums[0, code, 0] + sums[1, code, 0]
        curvature[code] = sums[0, code, 1] + sums[1, code, 1]


@kernel
def _smooth(curves: FittedCurves, layout: Layout, field: int, information: Floats, usual: float) -> Floats:
    """The field's new values. Beside the codes off the scale, the whole scale counts as one more level."""
    first, stop, n_codes = layout.first[field], layout.stop[field], len(information)
    curvature, variance = curves.curvature[field, :n_codes].copy(), curves.variance[field, :n_codes]
    shape, evidence = np.zeros(n_codes), 0.0
    if stop - first > 1:
        scale = slice(first, stop)
        evidence = smooth_scale(information[scale], curvature[scale], usual, variance[scale], shape[scale])
        if layout.direction[field]:
            keep_direction(shape[scale], curvature[scale], layout.direction[field])
        _centre(shape[scale], curvature[scale])
        for pooled in (information, curvature):
            pooled[first] = pooled[scale].sum()
            pooled[first + 1 : stop] = 0
    levels = np.empty(n_codes)
    level_spread, level_evidence = smooth_levels(information, curvature, usual, levels)
    levels[first:stop] = levels[first]
    variance[: first + 1] = variance[stop:] = (level_spread / 2) ** 2
    curves.evidence[field] = max(evidence, level_evidence, evidence + level_evidence)  # either part, or both
    for code in range(n_codes):
        levels[code] += shape[code]
    return levels


@kernel
def add_values(values: Floats, codes: Codes) -> Floats:
    scores = np.zeros(codes.shape[1])
    for field in range(len(codes)):
        curve, column = values[field], codes[field]
        if curve.any():
            for row in range(len(scores)):
                scores[row] += curve[column[row]]
    return scores
