"""Reading the time of each row, from one column or from a date and an hour, and finding its step."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from clauselens.arrays import Array, Bools, Ints
from clauselens.errors import DataError
from clauselens.forecast.steps import (
    DAY,
    HOUR,
    WEEK,
    AnyStep,
    BusinessDays,
    Count,
    FixedInterval,
    Months,
    Times,
    months_of,
    seconds_of,
)
from clauselens.tables.notes import quoted
from clauselens.tables.values.dates import DateReadings

_USUAL_SHARE = 0.2  # of the intervals between rows; the shortest that is so common is the step
_SHORTEST_MONTH = 28 * DAY
_YEARS = (1000, 2200)  # whole numbers within these are taken for years
_DAYS_IN_DIGITS = (1900_01_01, 2200_01_01)
_QUARTER = r"(?i)\d{4}[- ]?Q[1-4]"
_AUTUMN = (2, 3, 4, 9, 10, 11)  # the months in which clocks go back, in the south and in the north


def read_times(table: pd.DataFrame, columns: Sequence[str], day_first: bool | None = None) -> Times:
    """`day_first` says how to read a text such as 3/4/2024. None leaves it to the column."""
    for name in columns:
        _refuse(table[name], table[name].isna().to_numpy(), "a time")
    times = _dates_or_counts(table[columns[0]], day_first)
    if len(columns) == 1:
        return times
    _refuse(table[columns[0]], np.full(len(table), not isinstance(times, pd.DatetimeIndex)), "a date")
    wall_times = times.tz_localize(None).normalize() + _times_of_day(table[columns[1]])
    return pd.DatetimeIndex(wall_times)


def is_day_first(column: pd.Series) -> bool:
    """Whether its texts have the day first. If they read either way, the more even series decides."""
    if pd.api.types.infer_dtype(column) != "string":
        return False
    readings = DateReadings.of(pa.array(column.dropna().drop_duplicates().str.strip(), pa.string()))
    if readings.evidence or not readings.either_way.any():
        return readings.evidence == {True}
    return _longest_gap(readings.day_first) < _longest_gap(readings.month_first)


def find_step(times: Times, series: Ints, name: str) -> AnyStep:
    """From the intervals between the rows of each series. `name` is the time's, for messages."""
    if not isinstance(times, pd.DatetimeIndex):
        counts = times.to_numpy()
        are_years = _YEARS[0] < counts.min() and counts.max() < _YEARS[1]
        size = _usual(_intervals(counts, series, name), name)
        return Count(size, _commonest(counts % size), "year" if are_years else "step")
    zone = None if times.tz is None else str(times.tz)
    elapsed = seconds_of(times)
    intervals = _intervals(elapsed, series, name)
    if np.quantile(intervals, _USUAL_SHARE) < DAY - HOUR:
        seconds = _usual(intervals, name)
        return FixedInterval(seconds, _commonest(elapsed % seconds), zone)
    days = np.round(intervals / DAY).astype(np.int64)
    if np.median(days) * DAY >= _SHORTEST_MONTH and not (days % 7 == 0).all():
        months = _usual(_intervals(months_of(times), series, name), name)
        day = _commonest(np.where(times.is_month_end, 31, times.day))
        return Months(months, _commonest(months_of(times) % months), day, zone)
    seconds, local = DAY * _usual(days[days > 0], name), seconds_of(times.tz_localize(None))
    origin = _commonest(local % seconds)
    if seconds == DAY and np.ptp(local) > WEEK and (times.day_of_week < 5).all():
        return BusinessDays(origin, zone)
    return FixedInterval(seconds, origin, zone)


def may_come_twice(times: Times) -> Bools:
    """Local times without a zone that a clock shows twice, on the Sunday night when it goes back."""
    if not isinstance(times, pd.DatetimeIndex) or times.tz is not None:
        return np.zeros(len(times), bool)
    is_night = (times.hour >= 1) & (times.hour <= 3)
    return np.asarray((times.day_of_week == 6) & is_night & times.month.isin(_AUTUMN))


def _dates_or_counts(column: pd.Series, day_first: bool | None) -> Times:
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.DatetimeIndex(column.dt.to_timestamp())
    if column.dtype.kind == "M":
        return pd.DatetimeIndex(column)
    if column.dtype.kind in "iuf":
        values = column.to_numpy(np.float64)
        _refuse(column, ~np.isfinite(values) | (values != np.round(values)), "a date or a whole number")
        if not (len(values) and _DAYS_IN_DIGITS[0] < values.min() and values.max() < _DAYS_IN_DIGITS[1]):
            return pd.Index(values.astype(np.int64))
        column = column.astype(np.int64)
    texts = column.astype("str").str.strip()
    if len(texts) and texts.str.fullmatch(_QUARTER).all():
        return pd.PeriodIndex(texts.str.replace("[- ]", "", regex=True), freq="Q").to_timestamp()
    if day_first is None:
        day_first = is_day_first(texts)
    readings = DateReadings.of(pa.array(texts, pa.string()))
    times = pd.DatetimeIndex(readings.dates(day_first))
    _refuse(column, np.asarray(times.isna()), "a date such as 2024-01-31")
    return times.tz_localize("UTC") if readings.has_zones else times


def _times_of_day(column: pd.Series) -> pd.TimedeltaIndex:
    """From hours such as 13, or texts such as 13:30."""
    if column.dtype.kind == "m":
        return pd.TimedeltaIndex(column)
    hours = pd.to_numeric(column.astype(object), errors="coerce")
    if hours.isna().any():
        clock = column.astype("str").str.extract(r"^\s*(\d\d?):(\d\d)(?::(\d\d))?\s*$").astype(float)
        hours = hours.fillna(clock[0] + clock[1] / 60 + clock[2].fillna(0) / HOUR)
    _refuse(column, ~hours.between(0, 24).to_numpy(), "an hour from 0 to 24, or a time such as 13:30")
    return pd.to_timedelta(np.round(hours.to_numpy(np.float64) * HOUR), unit="s")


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


def _longest_gap(dates: Array) -> int:
    return int(np.diff(np.sort(dates).astype(np.int64)).max(initial=0))


def _refuse(column: pd.Series, bad: Bools, expected: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        found = "nothing" if pd.isna(column.iloc[row]) else quoted(column.iloc[row])
        raise DataError(f"Row {row:,}, column {quoted(column.name)}: expected {expected}, found {found}.")
