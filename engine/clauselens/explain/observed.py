"""The outcome that some rows really had: a class's share or the mean value, with its uncertainty."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from clauselens.arrays import Array, Floats
from clauselens.model.target import Target

_Z = 1.959964  # standard errors on each side of a 95% interval


class Observed(NamedTuple):
    """`low` and `high` bound the mean with 95% confidence. What too few rows cannot tell is NaN."""

    rows: int
    mean: float
    low: float
    high: float


def outcome_values(target: Target, truth: Array, output: int) -> Floats:
    """(rows,): 1 or 0 for being of the output's class, given class numbers; or the values themselves."""
    if target.is_regression:
        return np.asarray(truth, np.float64)
    return np.asarray(truth == output, np.float64)


def observe(target: Target, values: Floats) -> Observed:
    """`values` are some rows' `outcome_values`."""
    if not len(values):
        return Observed(0, math.nan, math.nan, math.nan)
    squares = float(np.square(values - values.mean()).sum())
    return observed_from(target, len(values), float(values.mean()), squares)


def observed_from(target: Target, rows: int, mean: float, squares: float) -> Observed:
    """Wilson's interval for a share, and Student's for a mean. `squares` are summed about the mean."""
    if not target.is_regression:
        shrink = 1 + _Z**2 / rows
        centre = (mean + _Z**2 / (2 * rows)) / shrink
        reach = _Z * math.sqrt(mean * (1 - mean) / rows + (_Z / (2 * rows)) ** 2) / shrink
        return Observed(rows, mean, max(centre - reach, 0.0), min(centre + reach, 1.0))
    if rows < 2:
        return Observed(rows, mean, math.nan, math.nan)
    reach = float(stdtrit(rows - 1, 0.975)) * math.sqrt(squares / (rows - 1) / rows)
    return Observed(rows, mean, mean - reach, mean + reach)
