"""The outcome that some rows really had: a class's share or the mean value, with its uncertainty."""

import math
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Array, Floats
from clauselens.model.target import Target


class Observed(NamedTuple):
    """`low` and `high` bound the mean with 95% confidence. What too few rows cannot tell is NaN."""

    rows: int
    mean: float
    low: float
    high: float


def outcome_values(target: Target, truth: Array, output: int) -> Floats:
    """(rows,): 1 or 0 for being of the output's class, given class numbers; or the values themselves."""
    return target.task.outcomes(truth, output)


def observe(target: Target, values: Floats, exposure: Floats | None = None) -> Observed:
    """`values` are some rows' `outcome_values`. A rate counts by its exposure."""
    if exposure is None:
        exposure = np.ones(len(values))
    if not exposure.any():
        return Observed(len(values), math.nan, math.nan, math.nan)
    mean = float(np.average(values, weights=exposure))
    squares = float(np.square((values - mean) * exposure / exposure.mean()).sum())
    return observed_from(target, len(values), mean, squares)


def part_of(exposure: Floats | None, rows: Array) -> Floats | None:
    return None if exposure is None else exposure[rows]


def observed_from(target: Target, rows: int, mean: float, squares: float) -> Observed:
    """`squares` are summed about the mean."""
    return Observed(rows, mean, *target.task.confidence_bounds(rows, mean, squares))
