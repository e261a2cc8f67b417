"""Finding the calendar of a table's series: their step, and the times at which each is closed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from clauselens.arrays import Array, Ints
from clauselens.errors import DataError
from clauselens.forecast.opening import OpeningHours
from clauselens.forecast.steps import (
    DAY,
    HOUR,
    MICRO,
    WEEK,
    AnyStep,
    BusinessDays,
    Count,
    FixedInterval,
    Months,
    Times,
    microseconds_of,
    months_of,
    seconds_of,
)
from clauselens.tables.notes import quoted

_USUAL_SHARE = 0.2  # of the intervals between rows; the shortest that is so common is the step
_SHORTEST_MONTH = 28 * DAY
_YEARS = (1000, 2200)  # whole numbers within these are taken for years
_FINEST_TIMETABLE = 60  # seconds
_WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")


def find_step(times: Times, series: Ints, name: str) -> AnyStep:
    """From the intervals between the rows of each series. `name` is the time's, for messages."""
    if not isinstance(times, pd.DatetimeIndex):
        counts = times.to_numpy()
        are_years = _YEARS[0] < counts.min() and counts.max() < _YEARS[1]
        size = _usual(_intervals(counts, series, name), name)
        return Count(size, _commonest(counts % size), "year" if are_years else "step")
    intervals = _intervals(microseconds_of(times), series, name) / MICRO
    if np.quantile(intervals, _USUAL_SHARE) < DAY - HOUR:
        return _within_a_day(times, series, name)
    days = np.round(intervals / DAY).astype(np.int64)
    common_days = int(np.gcd.reduce(days))
    if np.median(days) * DAY >= _SHORTEST_MONTH > common_days * DAY:
        months = _months(times, series, name)
        if (days % 7).any() or months.offset is not None:
            return months
    usual = _days(times, _usual(days[days > 0], name))
    finest = _days(times, common_days)
    return finest if not _fits(usual, times) and _is_timetable(finest, times) else usual


def find_openings(step: AnyStep, slots: Ints, groups: pd.Series) -> tuple[OpeningHours, ...]:
    """Those of single series, and last that of all rows together. `groups` are the names, as text."""
    shared = OpeningHours.find(step, slots)
    names_of: dict[OpeningHours, list[str]] = {}
    if groups.nunique() > 1:
        for name, own_slots in pd.Series(slots).groupby(groups.to_numpy()):
            own = OpeningHours.find(step, own_slots.to_numpy())
            if own not in (None, shared):
                names_of.setdefault(own, []).append(str(name))
    named = [replace(opening, groups=tuple(names)) for opening, names in names_of.items()]
    return (*named, shared) if shared else tuple(named)


def _within_a_day(times: Times, series: Ints, name: str) -> FixedInterval:
    """Real time, unless the rows keep to a wall clock: every six hours from midnight, or a timetable."""
    moments, zone = microseconds_of(times), _zone(times)
    exact = _intervals(moments, series, name)
    length = _commonest(exact)
    if length % MICRO and (np.median(exact) < MICRO * 0.9 or not (exact % length).any()):
        length = _usual(exact, name)
        first_on_time = moments[moments % length == _commonest(moments % length)].min()
        return FixedInterval(length / MICRO, first_on_time / MICRO, zone)  # slots from 1970 would be too many
    elapsed, local = seconds_of(times), seconds_of(times.tz_localize(None))
    seconds = _usual(_intervals(elapsed, series, name), name)
    real = FixedInterval(seconds, _commonest(elapsed % seconds), zone)
    if _fits(real, times) and (zone is None or HOUR % seconds == 0):
        return real
    finest = int(np.gcd.reduce(_intervals(local, series, name)))
    by_clock = FixedInterval(finest, _commonest(local % finest), zone, by_clock=True)
    if finest == seconds and not _fits(real, times):
        return by_clock
    return by_clock if finest >= _FINEST_TIMETABLE and _is_timetable(by_clock, times) else real


def _days(times: Times, n_days: int) -> FixedInterval | BusinessDays:
    local = seconds_of(times.tz_localize(None))
    origin = _commonest(local % (n_days * DAY))
    if n_days == 1 and np.ptp(local) > WEEK and (times.day_of_week < 5).all():
        return BusinessDays(origin, _zone(times))
    return FixedInterval(n_days * DAY, origin, _zone(times))


def _months(times: Times, series: Ints, name: str) -> Months:
    """Of the ways to name a day of the month, the first that gives the most rows their date."""
    time_of_day = _commonest(seconds_of(times.tz_localize(None)) % DAY)
    numbers, day = months_of(times, time_of_day), _commonest(times.day)
    months = _usual(_intervals(numbers, series, name), name)
    plain = Months(months, _commonest(numbers % months), day, _zone(times), time_of_day=time_of_day)
    weekday, week = _WEEKDAYS[_commonest(times.day_of_week)], min(_commonest((times.day + 6) // 7), 4)
    offsets = ("BMS", "BME", f"WOM-{week}{weekday}", f"LWOM-{weekday}")
    ways = [replace(plain, day=31), plain, *(replace(plain, offset=offset) for offset in offsets)]
    distinct = times.unique()
    slots, _ = plain.slots(distinct)
    return max(ways, key=lambda way: (way.times(slots).day == distinct.day).sum())


def _fits(step: AnyStep, times: Times) -> bool:
    return bool(step.slots(times)[1].all())


def _is_timetable(step: AnyStep, times: Times) -> bool:
    """Whether the series is closed at some steps, and no row comes at one."""
    slots, on_time = step.slots(times)
    opening = OpeningHours.find(step, slots)
    return opening is not None and bool((on_time & opening.holds(step, slots)).all())


def _zone(times: Times) -> str | None:
    """Arrow has a name for the zones of pytz and dateutil too."""
    return None if times.tz is None else str(pa.timestamp("us", times.tz).tz)


def _intervals(moments: Ints, series: Ints, name: str) -> Ints:
    order = np.lexsort((moments, series))
    intervals = np.diff(moments[order])
    intervals = intervals[(intervals > 0) & (np.diff(series[order]) == 0)]
    if not len(intervals):
        raise DataError(f"Too little history: expected a series of times in {quoted(name)}, found one time.")
    return np.asarray(intervals)


def _usual(intervals: Ints, name: str) -> int:
    lengths, counts = np.unique(intervals, return_counts=True)
    common = lengths[counts >= _USUAL_SHARE * len(intervals)]
    if not len(common):
        raise DataError(
            f"The times in {quoted(name)} are irregular: no interval between rows is common. "
            "Sum or average the rows by hour, day or month first."
        )
    return int(common[0])


def _commonest(values: Array) -> int:
    return int(pd.Series(values).mode()[0])
