"""Would more rows still help? The learning curve's last stretch is carried on to twice the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

_STRETCH = 20  # the curve is fitted from this fraction of its last count on: before, it has another shape
_FEWEST_POINTS = 4  # two for the fit, and two to tell how far to trust it
_FEWEST_ROWS = 100  # fewer give models that differ by luck alone
_END_POINTS = 3  # the last two doublings or so
_FLAT = 0.1  # of the loss: a reader would not call an end that moves by more level
_WORTHWHILE = 0.02  # of the loss: a smaller fall would not repay gathering as many rows again


@dataclass(frozen=True)
class Outlook:
    """`gain` is by how much twice `rows` should lower the loss, give or take `error`, one standard error."""

    trend: Literal["helps", "level", "unclear"]
    rows: int
    gain: float
    error: float


def more_rows(
    rows: Sequence[int],
    losses: Sequence[float],
    total: int | None = None,
    final: float | None = None,
    negligible: float = 0.0,
) -> Outlook | None:
    """Fit `loss = floor + slope / sqrt(rows)` to the held-out losses of models of so many rows.

    Of the models of one count, the first is used, since the later ones differ by effort and not by rows.
    `total` is the count to double, by default the largest. None if the curve is too short to tell.
    A curve is level only if its end is flat, the `final` model's loss included, or moves by no more than
    is `negligible`. More rows help only if it has lately fallen.
    """
    counts, first = np.unique(np.asarray(rows, np.int64), return_index=True)
    if counts.max(initial=0) < _FEWEST_ROWS:
        return None
    in_stretch = counts * _STRETCH >= counts[-1]
    if in_stretch.sum() < _FEWEST_POINTS:
        return None
    x, y = counts[in_stretch] ** -0.5, np.asarray(losses, np.float64)[first][in_stretch]
    (slope, _), covariance = np.polyfit(x, y, 1, cov=True)

    total = total or int(counts[-1])
    step = total**-0.5 - (2 * total) ** -0.5
    gain = min(max(float(slope * step), 0.0), float(y[-1]))  # a loss cannot fall below 0
    error = float(np.sqrt(covariance[0, 0]) * step)
    end = [*y[-_END_POINTS:], y[-1] if final is None else final]
    if gain <= _WORTHWHILE * y[-1]:
        is_flat = np.ptp(end) <= max(_FLAT * y[-1], negligible)
        return Outlook("level" if is_flat else "unclear", total, gain, error)
    has_fallen = max(end[-2:]) < end[0]
    return Outlook("helps" if gain > 2 * error and has_fallen else "unclear", total, gain, error)
