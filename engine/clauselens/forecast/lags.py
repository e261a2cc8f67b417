"""The table of lags. Every lag is at least the horizon, so one regressor serves all the steps ahead.

Steps cannot extrapolate, so the regressor learns how far the target is from a recent *level* of its series.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Floats
from clauselens.encoding import columns
from clauselens.forecast.series import SeriesLayout, Timeline
from clauselens.forecast.steps import Season, Times

_MONTHS = np.array(["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"])
_DAYS = np.array(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])

CALENDAR: dict[str, Callable[[Times], Any]] = {
    "minute of the hour": lambda times: times.minute,
    "hour of the day": lambda times: times.hour + times.minute / 60,
    "day of the week": lambda times: _DAYS[times.day_of_week],
    "weekend": lambda times: times.day_of_week >= 5,
    "day of the month": lambda times: times.day,
    "day of the year": lambda times: times.day_of_year,
    "month of the year": lambda times: _MONTHS[times.month - 1],
}


@dataclass(frozen=True)
class Recent:
    """The last value of a column that was known `back` steps before, or its mean over so many `steps`."""

    name: str
    column: str
    back: int
    steps: int = 1
    kind: Literal["recent"] = "recent"

    @property
    def reach(self) -> int:
        return self.back + self.steps

    def of(self, timeline: Timeline, horizon: int) -> Any:
        if self.steps == 1:
            return timeline.latest(self.column, self.back)
        return timeline.mean_of_latest(self.column, self.back, self.steps)


@dataclass(frozen=True)
class Seasonal:
    """The mean of the target at each of these numbers of steps before, which are a season apart."""

    name: str
    backs: tuple[int, ...]
    kind: Literal["seasonal"] = "seasonal"

    @property
    def reach(self) -> int:
        return self.backs[-1] + 60  # the clocks may have gone back by 60 minutes

    def of(self, timeline: Timeline, horizon: int) -> Floats:
        values = np.array([timeline.at_same_time(back, horizon) for back in self.backs])
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0))


Lag = Recent | Seasonal


@dataclass(frozen=True)
class Difference:
    """How far one lag is above another."""

    name: str
    lag: Lag
    against: Lag


@dataclass(frozen=True)
class Level:
    """What a forecast starts from: one of the lags, or its `fallback` where a gap leaves it missing.

    With a `floor`, distances are percentages: of the level, or of the floor if the level is smaller.
    """

    lag: Lag
    fallback: Recent
    floor: float | None = None

    def unit(self, level: Floats) -> Floats:
        """What a distance of 1 is in the target's units."""
        if self.floor is None:
            return np.ones(len(level))
        return np.maximum(level, self.floor) / 100

    def distance(self, values: Floats, level: Floats) -> Floats:
        return (values - level) / self.unit(level)


@dataclass(frozen=True)
class Lags:
    """All that was decided from the training rows before the regressor saw them."""

    layout: SeriesLayout
    horizon: int
    seasons: tuple[Season, ...]
    level: Level
    lags: tuple[Lag, ...]
    changes: tuple[Difference, ...]
    calendar: tuple[str, ...]
    naive: Lag
    """The seasonal naive forecast, or the last value if there is no season."""
    never_negative: bool

    @property
    def ahead(self) -> str:
        """The horizon in words."""
        return self.layout.say(self.horizon)

    @property
    def learnt(self) -> str:
        """The name of the regressor's target."""
        above = "above" if self.level.floor is None else "% above"
        return f"{self.layout.target}, {above} its recent level"

    @property
    def naive_name(self) -> str:
        return f"{self.layout.target}, seasonal naive forecast"

    @property
    def made(self) -> list[str]:
        """The names of all that is worked out from the user's columns."""
        names = [lag.name for lag in self.lags] + [change.name for change in self.changes]
        return [*names, *self.calendar, self.learnt, self.naive_name]

    @property
    def reach(self) -> int:
        """The most steps that a row looks back."""
        compared = [lag for change in self.changes for lag in (change.lag, change.against)]
        return max(lag.reach for lag in (*self.lags, *compared))

    def without(self, names: list[str]) -> "Lags":
        lags = tuple(lag for lag in self.lags if lag.name not in names)
        used = {lag.column for lag in lags if isinstance(lag, Recent)}
        return replace(
            self,
            layout=replace(self.layout, lagged=tuple(name for name in self.layout.lagged if name in used)),
            lags=lags,
            changes=tuple(change for change in self.changes if change.name not in names),
            calendar=tuple(name for name in self.calendar if name not in names),
        )

    def features(self, timeline: Timeline) -> pd.DataFrame:
        """In the order in which the rows were given. A row without history has no level."""
        layout = self.layout
        table: dict[str, Any] = {lag.name: lag.of(timeline, self.horizon) for lag in self.lags}
        for change in self.changes:
            values, against = (self._numbers(lag, timeline) for lag in (change.lag, change.against))
            table[change.name] = self.level.distance(values, against)
        table |= {name: np.asarray(CALENDAR[name](timeline.times)) for name in self.calendar}
        table |= {name: timeline.rows[name].array for name in layout.known}
        if layout.group is not None:
            table[layout.group] = _as_levels(timeline.rows[layout.group])
        return pd.DataFrame(table).iloc[timeline.position].reset_index(drop=True)

    def naive_forecasts(self, timeline: Timeline) -> Floats:
        """Where a gap leaves one missing, the level's fallback stands in."""
        values, fallback = (self._numbers(lag, timeline) for lag in (self.naive, self.level.fallback))
        return np.where(np.isnan(values), fallback, values)[timeline.position]

    def levels(self, features: pd.DataFrame) -> Floats:
        return features[self.level.lag.name].fillna(features[self.level.fallback.name]).to_numpy(np.float64)

    def distances(self, features: pd.DataFrame, y: Floats) -> pd.Series:
        """What the regressor learns: missing where the target or the level is."""
        return pd.Series(self.level.distance(y, self.levels(features)), features.index, name=self.learnt)

    def weights(self, features: pd.DataFrame) -> Floats | None:
        """A miss of one percent counts for more where the level is high."""
        if self.level.floor is None:
            return None
        return self.level.unit(self.levels(features))

    def summary(self) -> str:
        layout, zone = self.layout, getattr(self.layout.step, "zone", None)
        seasons = ", ".join(f"{season.name} ({layout.step.say(season.steps)})" for season in self.seasons)
        lines = [
            f"Forecasts {layout.target} {self.ahead} ahead, in steps of {layout.step.say(1)}.",
            f"Seasons: {seasons or 'none found'}.",
            f"A forecast starts from a recent level: {self.level.lag.name}.",
            f"The baseline repeats {self.naive.name}.",
        ]
        if zone is not None and zone[0] in "+-":
            lines.append(f"Times stay at UTC{zone}, since the table shows no change of clocks.")
        elif zone is not None:
            lines.append(f"Times go by the clocks of {zone}.")
        if layout.openings:
            lines.append("Times at which a series has had hardly any rows lately count as closed.")
        return "\n".join(lines)

    def in_units(self, features: pd.DataFrame, distances: Floats) -> Floats:
        """From what the regressor says to the target's units."""
        level = self.levels(features)
        values = level + self.level.unit(level) * distances
        return np.maximum(values, 0) if self.never_negative else values

    def _numbers(self, lag: Lag, timeline: Timeline) -> Floats:
        return np.asarray(lag.of(timeline, self.horizon), np.float64)


def _as_levels(group: pd.Series) -> Array:
    """Store 12 is not more than store 11, so a group is never a number."""
    positions, names = columns.levels(group)
    return np.array([*names, None], object)[positions]
