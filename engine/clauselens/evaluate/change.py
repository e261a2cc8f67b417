"""The change detector: from which point on have a stream's errors been clearly larger than before?

Every split of the errors into an earlier and a later part is tested, by the cumulative sum (CUSUM) of the
earlier part. A model that learns a stream asks row by row, and the drift report asks block by block.
"""

import math

import numpy as np

from clauselens.arrays import Floats
from clauselens.jit import kernel

# Hundreds of splits are tested, again and again, so the usual two or three deviations would be chance.
LIMIT_DEVIATIONS = 4.0

_MARGIN_ROWS = 30  # on each side of a split, for the mean to be near normal
_STRIDE_ROWS = 10  # neighbouring splits say nearly the same
_WINDOW_BLOCKS = 40  # older errors are those of another model, as it goes on learning
_VARIANCE_FLOOR = 1e-3  # errors that never vary would divide by zero
_TINY = 1e-300  # in place of a 0 that has no logarithm


def last_change(errors: Floats, skewed: bool = False) -> int:
    """The row from which the errors have been clearly larger, or 0 if there is none. NaN is skipped.

    Where large errors are rare, a few close together pass for a change, unless they are taken as `skewed`.
    """
    return _clearest_rise(errors, _MARGIN_ROWS, _STRIDE_ROWS, 0.0, math.inf, skewed)


def block_changes(errors: Floats, settling: int) -> list[int]:
    """The blocks from which the errors rose, as someone who watched them arrive would have found.

    `errors` has one value a block, in units of its standard deviation by chance. After a change, the watch
    begins afresh `settling` blocks later.
    """
    changes: list[int] = []
    for stop in range(1, len(errors) + 1):
        start = max(stop - _WINDOW_BLOCKS, 0)
        if changes:
            start = max(start, changes[-1] + settling)
        # A rise adds to the variance, and among a few blocks it would hide itself. So that is capped.
        rise = _clearest_rise(
            errors[start:stop], margin=0, stride=1, least_variance=1.0, most_variance=2.0, skewed=False
        )
        if rise:
            changes.append(start + rise)
    return changes


@kernel
def _clearest_rise(
    errors: Floats, margin: int, stride: int, least_variance: float, most_variance: float, skewed: bool
) -> int:
    """The first position after the split that is furthest over the limit, or 0 if none is over it."""
    positions, sums_before = (
        np.empty(len(errors) // stride + 1, np.int64),
        np.empty(len(errors) // stride + 1),
    )
    n_splits, n, total, squares = 0, 0, 0.0, 0.0
    for position, error in enumerate(errors):
        if math.isnan(error):
            continue
        if n == n_splits * stride:
            positions[n_splits], sums_before[n_splits] = position, total
            n_splits += 1
        n += 1
        total += error
        squares += error * error
    mean = total / max(n, 1)
    variance = squares / max(n, 1) - mean * mean
    variance = min(max(variance, least_variance), most_variance)

    change, clearest = 0, LIMIT_DEVIATIONS
    for split in range(n_splits):
        n_before = split * stride
        shortfall = n_before * mean - sums_before[split]
        if shortfall > 0 and margin <= n_before < n - margin:
            deviation = math.sqrt(n_before * (n - n_before) / n * variance + _VARIANCE_FLOOR)
            clarity = shortfall / deviation
            if skewed and clarity > clearest:
                deviance = _deviance(sums_before[split], n_before * mean)
                deviance += _deviance(total - sums_before[split], (n - n_before) * mean)
                clarity = min(clarity, math.sqrt(deviance * mean / variance))
            if clarity > clearest:
                change, clearest = positions[split], clarity
    return change


@kernel
def _deviance(found: float, expected: float) -> float:
    """Poisson's, of a sum. Divided by variance / mean, its root is near normal even for rare events."""
    return 2 * (found * math.log(max(found, _TINY) / expected) - found + expected)
