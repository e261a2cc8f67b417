"""Dates in their usual spellings. A pattern says which cells are dates, and pandas reads them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clauselens.arrays import Array, Bools, Floats
from clauselens.tables.cells import matches
from clauselens.tables.values.zones import zone_of

# pandas knows the months of one language only.
_MONTH_NAMES = (
    "jan january januar janvier janv enero ene janeiro gennaio gen januari",
    "feb february februar février févr febrero fevereiro fev febbraio februari",
    "mar march märz mär mrz mars marzo março maart mrt",
    "apr april avril avr abril abr aprile",
    "may mai mayo maio maggio mag mei",
    "jun june juni juin junio junho giugno giu",
    "jul july juli juillet juil julio julho luglio lug",
    "aug august août agosto ago augustus",
    "sep sept september septembre septiembre setembro set settembre",
    "oct october oktober okt octobre octubre outubro ottobre ott",
    "nov november novembre noviembre novembro",
    "dec december dezember dez décembre déc diciembre dic dezembro dicembre",
)
_IN_ENGLISH = {name: names[:3] for names in _MONTH_NAMES for name in names.split()}
_QUARTERS = {"1": "jan", "2": "apr", "3": "jul", "4": "oct"}

# Left to itself, pandas takes much else for a date, such as "May", "12:30" or the version "1.2.10".
_MONTH = rf"(?:{'|'.join(_IN_ENGLISH)})\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?:\d{4}|\d\d)"
_FULL_YEAR = r"[12]\d{3}"
_DATES = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",  # 2024-03-25
    rf"\d\d?[-/]\d\d?[-/]{_YEAR}",  # 3/25/24
    rf"\d\d?\. ?\d\d?\. ?{_FULL_YEAR}|\d\d\.\d\d\.\d\d",  # 25.03.2024
    rf"{_DAY}(?: of | de |[-/ ])?{_MONTH}(?: de |,? |[-/])?{_YEAR}",  # 25 Mar 2024
    rf"{_MONTH}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",  # March 25th, 2024
    rf"{_FULL_YEAR}[-/ ]{_MONTH}[-/ ]{_DAY}",  # 2024-Mar-25
    rf"{_FULL_YEAR}年\d\d?月\d\d?日",
    rf"{_FULL_YEAR}[-/m](?:0[1-9]|1[0-2])",  # 2024-03
    rf"(?:\d\d?/|{_MONTH}[-/ ]){_FULL_YEAR}",  # 3/2024, Mar 2024
    rf"{_FULL_YEAR}[- ]?q[1-4]|q[1-4][-/ ]{_FULL_YEAR}",  # 2024Q1
)
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?" + "[ \u202f]?" + r"(?:[ap]\.?m\.?)?"
_ZONE = r"[-+]\d\d:?(?:\d\d)?"
_TIME = rf"(?:t|,? +(?:at )?)(?P<clock>{_CLOCK}) ?(?P<zone>(?:z|utc|gmt)?(?:{_ZONE})?)"

# The formats are for a date whose parts have been set apart by spaces. The first that fits is used.
_FORMATS = (
    *("%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%Y %b %d"),
    *("%Y %m", "%m %Y", "%b %Y", "%Y%m%d"),
)
_DAY_FIRST = ("%d %m %Y", "%d %m %y")
_MONTH_FIRST = ("%m %d %Y", "%m %d %y")
_CLOCK_FORMATS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p", "%I:%M:%S.%f%p")

USUAL_LATEST_YEAR = 2068  # that two digits stand for, in POSIX and in pandas
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "us")
_SECONDS_IN_A_DAY = 86_400


def _cell_pattern(*dates: str) -> str:
    return rf"^(?:{_WEEKDAY})?(?P<date>{'|'.join(dates)})(?:{_TIME})?$"


def look_like_dates(texts: pa.Array) -> Bools:
    return matches(pc.utf8_lower(texts), _cell_pattern(*_DATES))


def from_serials(days: Floats) -> Array:
    """Dates from a spreadsheet's count of days. Five digits cover 1927 to 2173; others give NaT."""
    has_five_digits = (days >= 10_000) & (days < 100_000)
    seconds = np.where(has_five_digits, np.round(days * _SECONDS_IN_A_DAY), np.nan)
    dates: Array = _SPREADSHEET_EPOCH + seconds.astype("timedelta64[s]")
    return dates


def in_century_until(moments: Array, latest_year: int) -> Array:
    """Each moved by whole centuries, into the hundred years that end with this one."""
    years = moments.astype("datetime64[Y]").astype(np.int64) + 1970
    centuries = np.where(np.isnat(moments), 0, (latest_year - years) // 100)
    months = moments.astype("datetime64[M]")
    moved: Array = months + (1200 * centuries).astype("timedelta64[M]") + (moments - months)
    return moved


@dataclass(frozen=True)
class DateReadings:
    """Each text read with the day first and with the month first: in UTC, and NaT where it is no date."""

    day_first: Array
    month_first: Array
    offsets: Array  # from UTC, and NaT where a text has none
    short_years: Bools

    @classmethod
    def of(cls, texts: pa.Array) -> "DateReadings":
        """The texts are taken for dates, so 20240131 counts as one."""
        pattern = _cell_pattern(*_DATES, _FULL_YEAR + r"\d{4}")
        parts = pc.extract_regex(pc.utf8_lower(texts), pattern)
        date, clock, zone = (part.fill_null("").to_pandas() for part in parts.flatten())
        # Days and times of day repeat far more than timestamps do, so each is read apart, and once.
        codes, distinct = pd.factorize(date)
        days = pd.Series([_spaced(text) for text in distinct], dtype="str")
        offsets = _offsets(zone)
        times = _times_of_day(clock) - np.where(zone == "", np.timedelta64(0, "us"), offsets)
        return cls(
            day_first=_parsed(days, (*_DAY_FIRST, *_FORMATS))[codes] + times,
            month_first=_parsed(days, (*_MONTH_FIRST, *_FORMATS))[codes] + times,
            offsets=offsets,
            short_years=days.str.fullmatch(r"\w{1,3} \w+ \d\d").to_numpy(bool)[codes],
        )

    @property
    def has_zones(self) -> bool:
        return bool(np.abs(self.offsets[pd.notna(self.offsets)]).any())

    def zone(self, moments: Array) -> str | None:
        """That of the texts with an offset, if any has one. `moments` are what they were read as."""
        is_known = pd.notna(self.offsets) & pd.notna(moments)
        return zone_of(moments[is_known], self.offsets[is_known]) if is_known.any() else None

    @property
    def evidence(self) -> set[bool]:
        """The values of `day_first` that some text can only be read with."""
        by_day, by_month = pd.notna(self.day_first), pd.notna(self.month_first)
        only = {True: by_day & ~by_month, False: by_month & ~by_day}
        return {day_first for day_first, texts in only.items() if texts.any()}

    @property
    def either_way(self) -> Bools:
        both = pd.notna(self.day_first) & pd.notna(self.month_first)
        return np.asarray(both & (self.day_first != self.month_first))

    def dates(self, day_first: bool) -> Array:
        """`day_first` is the order in texts that can be read either way."""
        if day_first:
            return np.where(pd.notna(self.day_first), self.day_first, self.month_first)
        return np.where(pd.notna(self.month_first), self.month_first, self.day_first)


def _spaced(date: str) -> str:
    """From "25 de marzo de 2024" to "25 mar 2024". A quarter becomes its first month."""
    if quarter := re.search("q([1-4])", date):
        return f"{_QUARTERS[quarter[1]]} {date.replace(quarter[0], '').strip('-/ ')}"
    words = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th|er)", " ", date))
    return " ".join(_IN_ENGLISH.get(word, word) for word in words if word.isdigit() or word in _IN_ENGLISH)


def _parsed(texts: pd.Series, formats: Iterable[str]) -> Array:
    moments = np.full(len(texts), np.datetime64("NaT", "us"))
    for spelling in formats:
        unread = np.isnat(moments)
        if unread.any():
            read = pd.to_datetime(texts[unread], format=spelling, utc=True, errors="coerce")
            moments[unread] = read.dt.tz_localize(None)
    return moments


def _offsets(zone: pd.Series) -> Array:
    codes, distinct = pd.factorize(zone)
    digits = distinct.str.replace("[a-z:]", "", regex=True)
    digits = digits.where(digits != "", "+").str.ljust(len("+0000"), "0")
    offsets = np.datetime64("1900-01-01") - _parsed(pd.Series("0" + digits), ["%H%z"])
    return np.asarray(np.where(distinct == "", np.timedelta64("NaT", "us"), offsets)[codes])


def _times_of_day(clock: pd.Series) -> Array:
    """The time since midnight. Without a clock it is midnight."""
    clock = clock.replace("", "0:00").str.replace("[ \u202f]", "", regex=True)
    clock = clock.str.replace(r"([ap])\.?m\.?", r"\1m", regex=True)
    codes, distinct = pd.factorize(clock)
    ends_the_day = distinct.str.startswith("24:")  # as meters write it; pandas stops at 23:59
    times = pd.Series(distinct.str.replace("^24:", "00:", regex=True))
    moments = _parsed(times, _CLOCK_FORMATS)
    since_midnight = moments - np.datetime64("1900-01-01")  # the day that a time alone is given
    return np.asarray(since_midnight + ends_the_day * np.timedelta64(1, "D"))[codes]


def iso(texts: pa.Array) -> "pd.Series[pd.Timestamp] | None":
    """The quick way, for ISO dates without a zone. None if any cell needs a closer look."""
    try:
        pc.cast(texts.drop_null()[:20], pa.timestamp("us"))  # a cast that fails is slow on a whole column
        dates: pd.Series[pd.Timestamp] = pc.cast(texts, pa.timestamp("us")).to_pandas()
    except pa.ArrowInvalid:
        return None
    return dates
