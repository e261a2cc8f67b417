"""Dates in their usual spellings. Each cell is matched by itself, so a column may mix them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clauselens.arrays import Array, Bools, Floats
from clauselens.tables.cells import matches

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
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_NAME = rf"(?P<month>{'|'.join(_MONTHS)})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FULL_YEAR = r"(?P<year>[12]\d{3})"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_TIME = (
    r"(?:(?:t|,? +(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    "[ \u202f]?"
    r"(?:(?P<half>[ap])\.?m\.?)? ?(?:z|utc|gmt)?"
    r"(?:(?P<zone_hour>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_UNORDERED = (
    rf"(?P<first>\d\d?)[-/](?P<next>\d\d?)[-/]{_YEAR}",
    rf"(?P<first>\d\d?)\. ?(?P<next>\d\d?)\. ?{_FULL_YEAR}",
    r"(?P<first>\d\d)\.(?P<next>\d\d)\.(?P<year>\d\d)",  # any shorter is a version number
)
_ORDERED = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"{_DAY}(?: of | de |[-/ ])?{_NAME}(?: de |,? |[-/])?{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
    rf"{_FULL_YEAR}[-/ ]{_NAME}[-/ ]{_DAY}",
    rf"{_FULL_YEAR}年(?P<month>\d\d?)月(?P<day>\d\d?)日",
    rf"{_FULL_YEAR}[-/m](?P<month>0[1-9]|1[0-2])",
    rf"(?P<month>\d\d?)/{_FULL_YEAR}",
    rf"{_NAME}[-/ ]{_FULL_YEAR}",
)
_COMPACT = rf"{_FULL_YEAR}(?P<month>\d\d)(?P<day>\d\d)"
_PARTS = ("year", "month", "day", "first", "next", "hour", "minute", "second", "half")
_PARTS_OF_ZONE = ("zone_hour", "zone_minute")
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "us")


def _whole(pattern: str) -> str:
    return f"^{_WEEKDAY}{pattern}{_TIME}$"


def look_like_dates(texts: pa.Array) -> Bools:
    lower = pc.utf8_lower(texts)
    found = np.zeros(len(texts), bool)
    if matches(lower, r".{0,24}\d.{0,8}[-/. a-z年].{0,12}\d.{0,30}|\D+[-/ ]\d{4}").any():
        for pattern in (*_UNORDERED, *_ORDERED):
            found |= matches(lower, _whole(pattern))
    return found


def from_serials(days: Floats) -> Array:
    """Dates from a spreadsheet's count of days, for 1927 to 2173; NaT outside."""
    seconds = np.where((days >= 10_000) & (days < 100_000), np.round(days * 86_400), np.nan)
    dates: Array = _SPREADSHEET_EPOCH + seconds.astype("timedelta64[s]")
    return dates


@dataclass(frozen=True)
class DateParts:
    """The numbers in each text, NaN where it has none. `first` and `next` are day and month in some order."""

    parts: dict[str, Floats]

    @classmethod
    def of(cls, texts: pa.Array, compact: bool = False) -> "DateParts":
        """`compact` admits 20240131, which could as well be a number."""
        lower = pc.utf8_lower(texts)
        parts = {name: np.full(len(texts), np.nan) for name in (*_PARTS, *_PARTS_OF_ZONE)}
        left = np.arange(len(texts))
        for pattern in (_ORDERED[0], *_UNORDERED, *_ORDERED[1:], *[_COMPACT] * compact):
            if len(left) == 0:
                break
            fits = matches(lower.take(left), _whole(pattern))
            if fits.any():
                found = pc.extract_regex(lower.take(left[fits]), _whole(pattern))
                for part in found.type:
                    parts[part.name][left[fits]] = _numbers(part.name, found.field(part.name))
                left = left[~fits]
        return cls(parts)

    @property
    def evidence(self) -> set[bool]:
        """The values of `day_first` that some text can only be read with."""
        first, following = self.parts["first"], self.parts["next"]
        only = {True: (first > 12) & (following <= 12), False: (following > 12) & (first <= 12)}
        return {day_first for day_first, texts in only.items() if texts.any()}

    @property
    def either_way(self) -> Bools:
        first, following = self.parts["first"], self.parts["next"]
        return np.asarray((first <= 12) & (following <= 12) & (first != following))

    @property
    def has_zones(self) -> bool:
        return bool(np.nan_to_num(self.parts["zone_hour"]).any())

    @property
    def has_short_years(self) -> bool:
        return bool((self.parts["year"] < 0).any())

    def dates(self, day_first: bool) -> Array:
        """In UTC where a zone is given; NaT for what is no date. `day_first` settles what is open."""
        p = self.parts
        leads = (p["first"] > 12) | (day_first & (p["next"] <= 12))
        month = np.where(np.isnan(p["first"]), p["month"], np.where(leads, p["next"], p["first"]))
        day = np.where(np.isnan(p["first"]), p["day"], np.where(leads, p["first"], p["next"]))
        short = p["year"] + 100
        year = np.where(p["year"] >= 0, p["year"], short + np.where(short < 69, 2000, 1900))
        months = np.where((month >= 1) & (month <= 12) & (year > 0), (year - 1970) * 12 + month - 1, np.nan)
        start = np.datetime64("1970-01") + months.astype("timedelta64[M]")
        days = start + (np.nan_to_num(day, nan=1) - 1).astype("timedelta64[D]")
        dates = days + np.round(self._seconds() * 1e6).astype("timedelta64[us]")
        return np.where(days.astype("datetime64[M]") == start, dates, np.datetime64("NaT", "us"))

    def _seconds(self) -> Floats:
        hour, minute, second, zone_hour, zone_minute = (
            np.nan_to_num(self.parts[name]) for name in ("hour", "minute", "second", *_PARTS_OF_ZONE)
        )
        on_the_clock = (hour <= 24) & (minute < 60) & (second < 61)
        hour = np.where(np.isnan(self.parts["half"]), hour, hour % 12 + self.parts["half"])
        minutes = (hour - zone_hour) * 60 + minute - np.copysign(zone_minute, zone_hour)
        return np.where(on_the_clock, minutes * 60 + second, np.nan)


def _numbers(part: str, texts: pa.Array) -> Floats:
    """A year of two digits comes back less 100, so that its sign tells it from a full one."""
    encoded = texts.dictionary_encode()
    words: dict[str, float] = {"": np.nan, "a": 0, "p": 12, **_MONTHS}
    values = [
        words[text] if text in words else float(text) - 100 * (part == "year" and len(text) == 2)
        for text in encoded.dictionary.to_pylist()
    ]
    return np.array(values, float)[np.asarray(encoded.indices, np.int64)]


def iso(texts: pa.Array) -> "pd.Series[pd.Timestamp] | None":
    """The quick way, for ISO dates without a zone. None if any cell needs a closer look."""
    try:
        pc.cast(texts.drop_null()[:20], pa.timestamp("us"))
        dates: pd.Series[pd.Timestamp] = pc.cast(texts, pa.timestamp("us")).to_pandas()
    except pa.ArrowInvalid:
        return None
    return dates
