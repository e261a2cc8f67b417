"""Reading the time of each row, from one column or from a date and an hour."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from clauselens.arrays import Array, Bools
from clauselens.errors import DataError
from clauselens.forecast.steps import DAY, HOUR, Times, seconds_of
from clauselens.tables.notes import quoted
from clauselens.tables.values.dates import DateReadings
from clauselens.tables.values.zones import in_its_zone, zone_of

_DAYS_IN_DIGITS = (1900_01_01, 2200_01_01)
_QUARTER = r"(?i)\d{4}[- ]?Q[1-4]"
_WEEK = r"(?i)\d{4}[- ]?W\d\d"
_AUTUMN = (2, 3, 4, 9, 10, 11)  # the months in which clocks go back, in the south and in the north
_QUARTERS, _WEEKS = "%Y%q", "%G%V"
_WESTMOST = 10 * HOUR  # behind UTC, of the zones that change their clocks
_LATE_WEEK = 50
_FORMATS_BY_DIGITS = {
    5: [_QUARTERS],
    6: ["%Y%m", _WEEKS],
    7: ["%Y%j"],
    10: ["%Y%m%d%H"],
    12: ["%Y%m%d%H%M"],
    14: ["%Y%m%d%H%M%S"],
}


def read_times(
    table: pd.DataFrame, columns: Sequence[str], day_first: bool | None = None, digits: str | None = None
) -> Times:
    """`day_first` says how to read a text such as 3/4/2024, and None leaves it to the column.

    `digits` is the format of dates that are written as whole numbers.
    """
    for name in columns:
        _refuse(table[name], table[name].isna().to_numpy(), "a time")
    column = in_its_zone(table[columns[0]])
    times = _dates_or_counts(column, day_first)
    if digits is not None and not isinstance(times, pd.DatetimeIndex):
        times = _from_digits(times.astype("str"), digits)
        example = as_digits(pd.DatetimeIndex(["2024-01-31"]), digits)[0]
        _refuse(column, np.asarray(times.isna()), f"a time such as {example}")
    if isinstance(times, pd.DatetimeIndex):
        times = _as_local_midnights(times)
    if len(columns) == 1:
        return times
    _refuse(column, np.full(len(table), not isinstance(times, pd.DatetimeIndex)), "a date")
    wall_times = times.tz_localize(None).normalize() + _times_of_day(table[columns[1]])
    return pd.DatetimeIndex(wall_times)


def digits_format(table: pd.DataFrame, columns: Sequence[str]) -> str | None:
    """The format in which whole numbers such as 202312 are all dates, if there is one."""
    column = table[columns[0]]
    if len(columns) > 1 or column.dtype.kind == "M":
        return None
    numbers = pd.to_numeric(column.drop_duplicates().astype(object), errors="coerce")
    if numbers.empty or not (numbers % 1 == 0).all() or numbers.abs().max() > 2**53:
        return None
    texts = pd.Index(numbers.astype(np.int64)).astype("str")
    if not texts.str.match("19|2[01]").mean() > 0.5:
        return None
    # Numbers such as 202401 to 202412, all of one year, could as well be a running count.
    if len(texts[0]) < len("20240131") and texts.str[:4].nunique() == 1:
        return None
    formats = _FORMATS_BY_DIGITS.get(len(texts[0]), [])
    if (numbers % 100).max() < _LATE_WEEK:  # a year of 13 periods is not one of weeks
        formats = [digits for digits in formats if digits != _WEEKS]
    return next((digits for digits in formats if _from_digits(texts, digits).notna().all()), None)


def as_digits(times: Times, digits: str) -> Times:
    if digits == _QUARTERS:
        times = times.to_period("Q")
    return times.strftime(digits).astype(np.int64)


def is_day_first(column: pd.Series) -> bool:
    """Whether its texts have the day first. If they read either way, the more even series decides."""
    if pd.api.types.infer_dtype(column) != "string":
        return False
    readings = DateReadings.of(pa.array(column.dropna().drop_duplicates().str.strip(), pa.string()))
    if readings.evidence or not readings.either_way.any():
        return readings.evidence == {True}
    return _longest_gap(readings.day_first) < _longest_gap(readings.month_first)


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
    if pd.api.types.infer_dtype(column) == "string" and column.str.fullmatch(r"\d{1,15}").all():
        column = column.astype(np.int64)
    if column.dtype.kind in "iuf":
        values = column.to_numpy(np.float64)
        _refuse(column, ~np.isfinite(values) | (values != np.round(values)), "a date or a whole number")
        if not (len(values) and _DAYS_IN_DIGITS[0] < values.min() and values.max() < _DAYS_IN_DIGITS[1]):
            return pd.Index(values.astype(np.int64))
        column = column.astype(np.int64)
    texts = column.astype("str").str.strip()
    if len(texts) and texts.str.fullmatch(_QUARTER).all():
        return pd.PeriodIndex(texts.str.replace("[- ]", "", regex=True), freq="Q").to_timestamp()
    if len(texts) and texts.str.fullmatch(_WEEK).all():
        times = _from_digits(pd.Index(texts.str.replace(r"\D", "", regex=True)), _WEEKS)
        _refuse(column, np.asarray(times.isna()), "a week of that year")
        return times
    if day_first is None:
        day_first = is_day_first(texts)
    readings = DateReadings.of(pa.array(texts, pa.string()))
    moments = readings.dates(day_first)
    times = pd.DatetimeIndex(moments)
    _refuse(column, np.asarray(times.isna()), "a date such as 2024-01-31")
    zone = readings.zone(moments)
    return times if zone is None else times.tz_localize("UTC").tz_convert(zone)


def _as_local_midnights(times: Times) -> Times:
    """Databases store a local day's start in UTC, where it moves by an hour twice a year."""
    if str(times.tz) != "UTC" or times.empty:
        return times
    time_of_day = seconds_of(times) % DAY
    offsets = (_WESTMOST - time_of_day) % DAY - _WESTMOST
    if np.ptp(offsets) != HOUR:
        return times
    local = times.tz_convert(zone_of(times.tz_localize(None).to_numpy(), offsets.astype("timedelta64[s]")))
    return local if (local.hour == 0).all() else times


def _from_digits(texts: pd.Index, digits: str) -> Times:
    """NaT unless a text is just what the format writes: pandas would take 20181 for January."""
    if digits == _QUARTERS:
        months = texts.str[4:].map({"1": "01", "2": "04", "3": "07", "4": "10"}.get)
        return pd.to_datetime(texts.str[:4] + months.fillna(""), format="%Y%m", errors="coerce")
    monday = ("1", "%u") if digits == _WEEKS else ("", "")
    times = pd.to_datetime(texts + monday[0], format=digits + monday[1], errors="coerce")
    return times.where(times.strftime(digits) == texts)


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


def _longest_gap(dates: Array) -> int:
    return int(np.diff(np.sort(dates).astype(np.int64)).max(initial=0))


def _refuse(column: pd.Series, bad: Bools, expected: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        found = "nothing" if pd.isna(column.iloc[row]) else quoted(column.iloc[row])
        raise DataError(f"Row {row:,}, column {quoted(column.name)}: expected {expected}, found {found}.")
