"""The step between two rows of a series. A *slot* is a time counted in steps."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Ints
from clauselens.tables.notes import counted

HOUR, DAY, WEEK = 3600, 86_400, 604_800  # in seconds
_UNITS = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": 60, "second": 1}
_YEAR = 364 * DAY  # 52 weeks, so that a year before is the same day of the week
_MONTH_UNITS = {"year": 12, "quarter": 3, "month": 1}

Times = Any
"""A `pd.DatetimeIndex`, or a `pd.Index` of numbers where the time is a count such as the year."""


@dataclass(frozen=True)
class Season:
    """A pattern that comes back every so many steps. `place` is what stays the same, such as the hour."""

    steps: int
    name: str
    place: str


class TimeStep(Protocol):
    def slots(self, times: Times) -> tuple[Ints, Bools]:
        """The nearest slots, and which times fall on theirs."""

    def times(self, slots: Ints) -> Times: ...

    def say(self, steps: int) -> str:
        """Such as "24 hours"."""

    def seasons(self) -> list[Season]:
        """Those that the calendar suggests, shortest first."""


@dataclass(frozen=True)
class FixedInterval(TimeStep):
    """Seconds to weeks. Steps within a day count real time, and longer ones go by the local calendar."""

    seconds: int
    origin: int  # seconds since 1970
    zone: str | None = None
    unit: Literal["duration"] = "duration"

    def slots(self, times: Times) -> tuple[Ints, Bools]:
        if self.seconds >= DAY:
            times = times.tz_localize(None)
        elapsed = seconds_of(times) - self.origin
        slots = (elapsed + self.seconds // 2) // self.seconds
        slack = HOUR if self.seconds >= DAY else 0  # local midnights written in UTC move with the clocks
        return slots, np.abs(elapsed - slots * self.seconds) <= slack

    def times(self, slots: Ints) -> Times:
        times = _from_seconds(self.origin + slots * self.seconds)
        if self.seconds >= DAY or self.zone is None:
            return localized(times, self.zone)
        return times.tz_localize("UTC").tz_convert(self.zone)

    def say(self, steps: int) -> str:
        name = self._unit_name
        return counted(steps * self.seconds // _UNITS[name], name)

    def seasons(self) -> list[Season]:
        place = self._unit_name if self.seconds >= HOUR else "time"
        lengths = {"day": DAY, "week": WEEK}
        if self.seconds >= DAY:
            lengths["year"] = _YEAR
        if self.seconds <= 5 * 60:
            lengths = {"hour": HOUR, **lengths}
        fitting = {name: length for name, length in lengths.items() if length % self.seconds == 0}
        seasons = [Season(length // self.seconds, name, place) for name, length in fitting.items()]
        return [season for season in seasons if season.steps > 1]

    @property
    def _unit_name(self) -> str:
        return next(name for name, length in _UNITS.items() if self.seconds % length == 0)


@dataclass(frozen=True)
class BusinessDays(TimeStep):
    """Monday to Friday. A holiday is a gap."""

    time_of_day: int  # seconds
    zone: str | None = None
    unit: Literal["business day"] = "business day"

    def slots(self, times: Times) -> tuple[Ints, Bools]:
        days = times.tz_localize(None).to_numpy().astype("datetime64[D]")
        return np.busday_count(np.datetime64(0, "D"), days), np.is_busday(days)

    def times(self, slots: Ints) -> Times:
        days = np.busday_offset(np.datetime64(0, "D"), slots)
        return localized(_from_seconds(days.astype(np.int64) * DAY + self.time_of_day), self.zone)

    def say(self, steps: int) -> str:
        return counted(steps, "business day")

    def seasons(self) -> list[Season]:
        return [Season(5, "week", "day"), Season(5 * 52, "year", "day")]


@dataclass(frozen=True)
class Months(TimeStep):
    """Months, quarters or years. A time stands for its month; `day` 31 is the last of any month."""

    months: int
    origin: int  # months since 1970
    day: int
    zone: str | None = None
    unit: Literal["month"] = "month"

    def slots(self, times: Times) -> tuple[Ints, Bools]:
        slots, beyond = np.divmod(months_of(times) - self.origin, self.months)
        return slots, beyond == 0

    def times(self, slots: Ints) -> Times:
        months = (self.origin + slots * self.months).astype("datetime64[M]")
        last_days = (months + 1).astype("datetime64[D]") - 1
        days = np.minimum(months.astype("datetime64[D]") + (self.day - 1), last_days)
        return localized(_from_seconds(days.astype(np.int64) * DAY), self.zone)

    def say(self, steps: int) -> str:
        name = self._unit_name
        return counted(steps * self.months // _MONTH_UNITS[name], name)

    def seasons(self) -> list[Season]:
        if self.months >= 12 or 12 % self.months:
            return []
        return [Season(12 // self.months, "year", self._unit_name)]

    @property
    def _unit_name(self) -> str:
        return next(name for name, length in _MONTH_UNITS.items() if self.months % length == 0)


@dataclass(frozen=True)
class Count(TimeStep):
    """A time that is a whole number: a year, or the number of a period."""

    size: int
    origin: int
    name: Literal["year", "step"]
    unit: Literal["count"] = "count"

    def slots(self, times: Times) -> tuple[Ints, Bools]:
        slots, beyond = np.divmod(times.to_numpy() - self.origin, self.size)
        return slots.astype(np.int64), beyond == 0

    def times(self, slots: Ints) -> Times:
        return pd.Index(self.origin + slots * self.size)

    def say(self, steps: int) -> str:
        return counted(steps * self.size if self.name == "year" else steps, self.name)

    def seasons(self) -> list[Season]:
        """There is no calendar to go by, so these are the usual lengths, for the values to choose from."""
        if self.name == "year":
            return []
        return [Season(steps, "cycle", "step") for steps in (4, 5, 7, 12, 24, 52)]


AnyStep = FixedInterval | BusinessDays | Months | Count


def seconds_of(times: Times) -> Ints:
    """Since 1970: in UTC if the times have a zone, and otherwise as they are written."""
    return np.asarray(times.as_unit("s").asi8, np.int64)


def months_of(times: Times) -> Ints:
    return np.asarray(times.tz_localize(None).to_numpy().astype("datetime64[M]").astype(np.int64))


def _from_seconds(seconds: Array) -> Times:
    return pd.DatetimeIndex(seconds.astype("datetime64[s]")).as_unit("us")


def localized(times: Times, zone: str | None) -> Times:
    """A time that the clock shows twice is the first of them, and one that it skips moves forward."""
    return times.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
