"""The step between two rows of a series. A *slot* is a time counted in steps."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Ints
from clauselens.tables.notes import counted

HOUR, DAY, WEEK = 3600, 86_400, 604_800  # in seconds
MICRO = 10**6  # microseconds in a second
_UNITS = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": 60, "second": 1}
_UNITS = {name: seconds * MICRO for name, seconds in _UNITS.items()} | {"millisecond": 1000, "microsecond": 1}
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

    def cycles(self) -> list[int]:
        """The steps after which closed times may come back, longest first."""
        return []

    def on_the_clock(self, slots: Ints) -> Ints:
        """The slots as if clocks never changed, so that a cycle always has as many."""
        return slots


@dataclass(frozen=True)
class FixedInterval(TimeStep):
    """Microseconds to weeks. Steps within a day count real time unless `by_clock`, and longer ones never."""

    seconds: float
    origin: float  # seconds since 1970
    zone: str | None = None
    unit: Literal["duration"] = "duration"
    by_clock: bool = False

    def slots(self, times: Times) -> tuple[Ints, Bools]:
        if self._is_local:
            times = times.tz_localize(None)
        if self.seconds % 1 == 0:  # a logger's fractions of a second do not put a row off its step
            times = times.as_unit("s")
        elapsed = microseconds_of(times) - self._origin
        slots = (elapsed + self._length // 2) // self._length
        slack = HOUR * MICRO if self.seconds >= DAY else 0  # local midnights in UTC move with the clocks
        return slots, np.abs(elapsed - slots * self._length) <= slack

    def times(self, slots: Ints) -> Times:
        times = pd.DatetimeIndex((self._origin + slots * self._length).astype("datetime64[us]"))
        if self._is_local or self.zone is None:
            return localized(times, self.zone)
        return times.tz_localize("UTC").tz_convert(self.zone)

    def say(self, steps: int) -> str:
        name = self._unit_name
        return counted(steps * self._length // _UNITS[name], name)

    def seasons(self) -> list[Season]:
        place = self._unit_name if self.seconds >= HOUR else "time"
        lengths = {"day": DAY, "week": WEEK}
        if self.seconds >= DAY:
            lengths["year"] = _YEAR
        if self.seconds <= 5 * 60:
            lengths = {"hour": HOUR, **lengths}
        return [Season(steps, name, place) for name in lengths if (steps := self._steps_in(lengths[name]))]

    def cycles(self) -> list[int]:
        return [steps for length in (WEEK, DAY) if (steps := self._steps_in(length))]

    def on_the_clock(self, slots: Ints) -> Ints:
        if self._is_local or self.zone is None:
            return slots + self._origin // self._length
        return microseconds_of(self.times(slots).tz_localize(None)) // self._length

    def _steps_in(self, seconds: int) -> int | None:
        """None unless it is two or more, and a whole number."""
        steps, rest = divmod(seconds * MICRO, self._length)
        return steps if steps > 1 and not rest else None

    @property
    def _length(self) -> int:
        return round(self.seconds * MICRO)

    @property
    def _origin(self) -> int:
        return round(self.origin * MICRO)

    @property
    def _is_local(self) -> bool:
        return self.by_clock or self.seconds >= DAY

    @property
    def _unit_name(self) -> str:
        return next(name for name, length in _UNITS.items() if self._length % length == 0)


@dataclass(frozen=True)
class BusinessDays(TimeStep):
    """Monday to Friday. A holiday is a gap."""

    time_of_day: int  # seconds
    zone: str | None = None
    unit: Literal["business day"] = "business day"

    def slots(self, times: Times) -> tuple[Ints, Bools]:
        days = _days_of(times, self.time_of_day)
        return np.busday_count(np.datetime64(0, "D"), days), np.is_busday(days)

    def times(self, slots: Ints) -> Times:
        days = np.busday_offset(np.datetime64(0, "D"), slots)
        return localized(_from_seconds(days.astype(np.int64) * DAY + self.time_of_day), self.zone)

    def say(self, steps: int) -> str:
        return counted(steps, "business day")

    def seasons(self) -> list[Season]:
        return [Season(5, "week", "day"), Season(5 * 52, "year", "day")]

    def cycles(self) -> list[int]:
        return [5]


@dataclass(frozen=True)
class Months(TimeStep):
    """Months, quarters or years. A time stands for its month; `day` 31 is the last of any month.

    With an `offset`, that says the day: pandas' name for one such as the last business day.
    """

    months: int
    origin: int  # months since 1970
    day: int
    zone: str | None = None
    unit: Literal["month"] = "month"
    time_of_day: int = 0  # seconds
    offset: str | None = None

    def slots(self, times: Times) -> tuple[Ints, Bools]:
        slots, beyond = np.divmod(months_of(times, self.time_of_day) - self.origin, self.months)
        return slots, beyond == 0

    def times(self, slots: Ints) -> Times:
        months = (self.origin + slots * self.months).astype("datetime64[M]")
        last_days = (months + 1).astype("datetime64[D]") - 1
        days = np.minimum(months.astype("datetime64[D]") + (self.day - 1), last_days)
        if self.offset is not None and len(slots):
            monthly = pd.date_range(months.min(), last_days.max(), freq=self.offset)
            days = monthly.to_numpy().astype("datetime64[D]")[(months - months.min()).astype(np.int64)]
        return localized(_from_seconds(days.astype(np.int64) * DAY + self.time_of_day), self.zone)

    def say(self, steps: int) -> str:
        name = self._unit_name
        return counted(steps * self.months // _MONTH_UNITS[name], name)

    def seasons(self) -> list[Season]:
        if self.months >= 12 or 12 % self.months:
            return []
        return [Season(12 // self.months, "year", self._unit_name)]

    def cycles(self) -> list[int]:
        return [season.steps for season in self.seasons()]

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
        return [Season(steps, "cycle", "step") for steps in (4, 5, 7, 12, 24, 52, 100)]

    def cycles(self) -> list[int]:
        """A year and a period of its own, as in 202313, start again after a hundred."""
        return [100] if self.size == 1 and self.name == "step" else []


AnyStep = FixedInterval | BusinessDays | Months | Count


def seconds_of(times: Times) -> Ints:
    """Since 1970: in UTC if the times have a zone, and otherwise as they are written."""
    return np.asarray(times.as_unit("s").asi8, np.int64)


def microseconds_of(times: Times) -> Ints:
    """To the nearest, since times that were worked out in floats lie a little to either side."""
    if times.unit == "ns":
        return np.asarray((times.asi8 + 500) // 1000, np.int64)
    return np.asarray(times.as_unit("us").asi8, np.int64)


def months_of(times: Times, time_of_day: int) -> Ints:
    return _days_of(times, time_of_day).astype("datetime64[M]").astype(np.int64)


def _days_of(times: Times, time_of_day: int) -> Array:
    """Among midnights, 23:00 is a midnight that was written in summer time."""
    seconds = seconds_of(times.tz_localize(None))
    is_early = (seconds % DAY == DAY - HOUR) & (time_of_day == 0) & (times.tz is not None)
    return np.asarray(seconds // DAY + is_early).astype("datetime64[D]")


def _from_seconds(seconds: Array) -> Times:
    return pd.DatetimeIndex(seconds.astype("datetime64[s]")).as_unit("us")


def localized(times: Times, zone: str | None) -> Times:
    """A time that the clock shows twice is the first of them, and one that it skips moves forward."""
    return times.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
