"""A curve of many fine steps, said as a few straight *pieces*. The model itself keeps the steps."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Floats, Ints
from clauselens.model.task.wording import digits

MOST_PIECES = 7  # along one scale: about what a reader keeps in mind
_CLOSE_ENOUGH = 0.02  # of the curve's height, as the usual distance from a step to its piece


class CurvePiece(NamedTuple):
    """Neighbouring steps of a curve, or a single one. From `start` to `end` is a straight line."""

    lines: range  # in its term
    allowed: Bools  # the field's codes in it
    start: float  # the weight of its first step
    end: float
    rows: float
    observed: float
    slope: float = np.nan  # for one unit of the column, if it holds a quantity
    deviation: float = 0.0  # the most by which a step is off the line
    start_at: float = np.nan  # the quantity at which the weight is `start`
    end_at: float = np.nan

    def slope_in_words(self) -> str:
        """Such as "+0.05 a unit from 20 to 35". Empty for a single step, and for what is no quantity."""
        if np.isnan(self.slope):
            return ""
        decimals = max(2 - int(np.floor(np.log10(self.end_at - self.start_at))), 0)
        low, high = (np.format_float_positional(x, decimals, trim="-") for x in (self.start_at, self.end_at))
        return f"{digits(self.slope, 2, sign=True)} a unit from {low} to {high}"


def straight_runs(x: Floats, y: Floats, rows: Floats) -> list[range]:
    """The fewest runs of these points that each lie close to the line between their own ends.

    For each number of runs, dynamic programming finds those with the least squared error.
    """
    share = (rows / (rows.sum() or 1) + 1 / len(rows)) / 2  # a thin tail counts for something too
    cost = _chord_errors(x, y, share)
    allowed_error = (_CLOSE_ENOUGH * np.ptp(y)) ** 2
    least = cost[0]  # [j]: the error of the best runs over the points up to j
    starts: list[Ints] = []  # for each further run, [j]: where it starts if it is the last and ends at j
    while least[-1] > allowed_error and len(starts) + 1 < MOST_PIECES:
        with_one_more = least[:-1, None] + cost[1:]
        starts.append(with_one_more.argmin(axis=0) + 1)
        least = with_one_more.min(axis=0)
    borders = [len(x)]
    for start_of in reversed(starts):
        borders.append(int(start_of[borders[-1] - 1]))
    return [range(*ends) for ends in pairwise([0, *reversed(borders)])]


def _chord_errors(x: Floats, y: Floats, weight: Floats) -> Floats:
    """[i, j]: the squared error of the points i to j from the line through those two. Infinite if j < i."""
    dx, dy = np.triu(x - x[:, None]), np.triu(y - y[:, None])
    slope = np.divide(dy, dx, out=np.zeros_like(dy), where=dx > 0)
    xx, xy, yy = (np.cumsum(weight * product, axis=1) for product in (dx * dx, dx * dy, dy * dy))
    errors = np.maximum(yy - 2 * slope * xy + slope**2 * xx, 0)
    errors[np.tril_indices(len(x), -1)] = np.inf
    return np.asarray(errors)
