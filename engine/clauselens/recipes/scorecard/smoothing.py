"""One field's curve from its histogram of residuals, as the mean of a Bayesian posterior.

Along a scale the prior is a random walk: neighbouring bins share strength, and sparse tails go flat. Codes
off the scale are drawn independently. The prior's *spread*, in units of the score, is chosen by the
*evidence*: the log of how much likelier it makes the rows than a flat curve does.

Bin b has `curvature[b]`, and `information[b]`: its curvature times the value that it would take alone.
"""

import math

import numpy as np

from clauselens.arrays import Floats
from clauselens.jit import kernel

_SPREADS = 2.0 ** np.arange(-6.0, 3.5)  # the spreads tried, as multiples of the usual one
_SPREAD_DOUBT = 0.8  # the standard deviation of the log of that multiple
_LEAPS_ALONE = 2.0  # the log of the odds against a curve that does nothing but leap
_MOST_LEAPS = 4  # a curve with more is served as well by the walk
_TINY = 1e-12


@kernel
def _walk(information: Floats, curvature: Floats, variance: Floats, values: Floats) -> float:
    """Fill in the values, and return their evidence. `variance[b]` is that of the jump into bin b.

    This is a Kalman filter in information form, and its smoother.
    """
    n = len(information)
    precisions = np.empty(n)
    precision, carried, evidence, damped = curvature[0] + _TINY, information[0], 0.0, 1.0
    for b in range(1, n):
        precisions[b - 1], values[b - 1] = precision, carried
        kept = 1 / (1 + precision * variance[b])
        evidence += carried * carried * variance[b] * kept
        damped *= kept
        if damped < 1e-200:
            evidence, damped = evidence + math.log(damped), 1.0
        precision, carried = precision * kept + curvature[b], carried * kept + information[b]
    values[n - 1] = carried / precision
    for b in range(n - 1, 0, -1):
        values[b - 1] = (values[b] + variance[b] * values[b - 1]) / (1 + precisions[b - 1] * variance[b])
    total = curvature.sum() + _TINY
    level = carried * carried / precision - information.sum() ** 2 / total
    return float(evidence + level + math.log(damped) - math.log(precision / total)) / 2


@kernel
def _shrink(information: Floats, curvature: Floats, variance: float, values: Floats) -> float:
    """Likewise, for codes that are drawn independently around a common mean."""
    precision, carried, evidence = _TINY, 0.0, 0.0
    for b in range(len(information)):
        kept = 1 / (1 + curvature[b] * variance)
        precision, carried = precision + curvature[b] * kept, carried + information[b] * kept
        evidence += information[b] * information[b] * variance * kept + math.log(kept)
    for b in range(len(information)):
        values[b] = (carried / precision + variance * information[b]) / (1 + curvature[b] * variance)
    total = curvature.sum() + _TINY
    level = carried * carried / precision - information.sum() ** 2 / total
    return float(evidence + level - math.log(precision / total)) / 2


@kernel
def smooth_levels(
    information: Floats, curvature: Floats, usual: float, values: Floats
) -> tuple[float, float]:
    """Fill in the values. Returns the spread and its evidence."""
    best, chosen = -np.inf, usual
    for multiple in _SPREADS:
        merit = _shrink(information, curvature, (usual * multiple) ** 2 / 4, values) - _unlikeliness(multiple)
        if merit > best:
            best, chosen = merit, usual * multiple
    return chosen, _shrink(information, curvature, chosen**2 / 4, values)


@kernel
def smooth_scale(
    information: Floats, curvature: Floats, usual: float, variance: Floats, values: Floats
) -> float:
    """Fill in the values and the variance of each jump. Returns the evidence.

    A walk blurs a threshold, so it is tried with a few free leaps too.
    """
    n = len(information)
    leaps = np.zeros(n)
    n_leaps = _place_leaps(information, curvature, leaps)
    best, chosen, share = -np.inf, usual, 0.0
    for with_leaps in range(2 if n_leaps else 1):
        for multiple in _SPREADS:
            _fill_variance(variance, usual * multiple, float(with_leaps), leaps)
            merit = _walk(information, curvature, variance, values) - with_leaps * n_leaps * math.log(n - 1)
            merit -= min(_unlikeliness(multiple), _LEAPS_ALONE) if with_leaps else _unlikeliness(multiple)
            if merit > best:
                best, chosen, share = merit, usual * multiple, float(with_leaps)
    _fill_variance(variance, chosen, share, leaps)
    return _walk(information, curvature, variance, values) - share * n_leaps * math.log(n - 1)


@kernel
def _fill_variance(variance: Floats, spread: float, with_leaps: float, leaps: Floats) -> None:
    for i in range(len(leaps)):
        variance[i] = spread**2 / (len(leaps) - 1) + with_leaps * leaps[i]


@kernel
def _unlikeliness(multiple: float) -> float:
    return (math.log(multiple) / _SPREAD_DOUBT) ** 2 / 2


@kernel
def _place_leaps(information: Floats, curvature: Floats, variance: Floats) -> int:
    """Split the scale where that clearly gains most, again and again. Returns the number of splits."""
    n = len(information)
    clear = 2 * math.log(n) + 8  # a chi-squared that the best of n splits of noise seldom reaches
    for count in range(_MOST_LEAPS):
        best, where, size, start = clear, 0, 0.0, 0
        for stop in range(1, n + 1):
            if stop < n and variance[stop] == 0:
                continue
            all_information, all_curvature = information[start:stop].sum(), curvature[start:stop].sum()
            left_information, left = 0.0, _TINY
            for b in range(start + 1, stop):
                left_information, left = left_information + information[b - 1], left + curvature[b - 1]
                right = max(all_curvature - left, _TINY)
                leap = (all_information - left_information) / right - left_information / left
                gain = leap * leap * left * right / (left + right)
                if gain > best and min(left, right) > 1e-6:
                    best, where, size = gain, b, leap
            start = stop
        if where == 0:
            return count
        variance[where] = min(size * size, 25.0)
    return _MOST_LEAPS


@kernel
def keep_direction(values: Floats, curvature: Floats, direction: int) -> None:
    """Pool adjacent bins that go against the direction: isotonic regression, in place."""
    means, weights, stops = np.empty(len(values)), np.empty(len(values)), np.empty(len(values), np.int64)
    top = -1
    for b in range(len(values)):
        top += 1
        means[top], weights[top], stops[top] = values[b], curvature[b] + _TINY, b + 1
        while top and direction * (means[top] - means[top - 1]) < 0:
            pooled = weights[top] + weights[top - 1]
            means[top - 1] += (means[top] - means[top - 1]) * weights[top] / pooled
            weights[top - 1], stops[top - 1] = pooled, stops[top]
            top -= 1
    for pool in range(top, -1, -1):
        values[: stops[pool]] = means[pool]
