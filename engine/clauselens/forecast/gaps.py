"""Gaps so long that the row after one may have a mistyped year."""

import numpy as np

from clauselens.arrays import Ints
from clauselens.forecast.series import say_time
from clauselens.forecast.steps import DAY, AnyStep, Count, seconds_of

_LONG = 360 * DAY  # the next year's date for this one's is further off, and a seasonal break is not
_FEWEST_STEPS = 10  # a few missing quarters or years are no slip
_FEWEST_COUNTS = 1000  # where the time is a mere number


def long_gaps(step: AnyStep, slots: Ints) -> list[tuple[int, int]]:
    """The slots before and after each."""
    distinct = np.unique(slots)
    is_long = np.diff(distinct) > _FEWEST_STEPS
    if not isinstance(step, Count):
        is_long &= np.diff(seconds_of(step.times(distinct))) > _LONG
    elif step.name == "step":
        is_long &= np.diff(distinct) > _FEWEST_COUNTS
    return list(zip(distinct[:-1][is_long].tolist(), distinct[1:][is_long].tolist(), strict=True))


def say_gap(step: AnyStep, before: int, after: int) -> str:
    first, second = (say_time(time) for time in step.times(np.array([before, after])))
    return f"The row at {second} comes after a gap of {step.say(after - before)} since {first}"


def say_last_gap(step: AnyStep, slots: Ints) -> str:
    """Empty unless the latest time comes after a long gap."""
    return "".join(say_gap(step, *gap) for gap in long_gaps(step, np.unique(slots)[-2:]))
