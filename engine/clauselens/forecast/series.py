"""Which columns make a table a set of series, and its rows placed in them."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Floats, Ints
from clauselens.encoding import columns
from clauselens.errors import DataError
from clauselens.forecast.opening import OpeningHours
from clauselens.forecast.steps import AnyStep, Count, FixedInterval, Times, localized, seconds_of
from clauselens.forecast.times import as_digits, may_come_twice, read_times
from clauselens.tables.notes import counted, listed, no_such_column, quoted

_SLOTS_A_SERIES = 1 << 40  # more than there are seconds between any two dates


@dataclass(frozen=True)
class SeriesLayout:
    """The columns' parts. `lagged` are the others that are used, and only for their past values."""

    time: tuple[str, ...]
    target: str
    group: str | None
    known: tuple[str, ...]
    lagged: tuple[str, ...]
    step: AnyStep
    day_first: bool = False
    digits: str | None = None
    """The format of dates that are written as whole numbers, such as 202312."""
    openings: tuple[OpeningHours, ...] = ()
    """A series keeps to the first that names it, or that names none."""
    knows_offsets: bool = False
    """Older models were given a file's times in UTC, without their offsets, and must still be."""

    @property
    def time_name(self) -> str:
        return " + ".join(self.time)

    @property
    def values(self) -> list[str]:
        """The columns beside the time."""
        group = [] if self.group is None else [self.group]
        return [*group, self.target, *self.known, *self.lagged]

    def tidy(self, table: pd.DataFrame) -> pd.DataFrame:
        """The columns of `values`, row for row, with slots as the index. Absent ones are missing."""
        require_columns(table, self.time, "for the time")
        require_columns(table, [] if self.group is None else [self.group], "for the group")
        rows = table.reindex(columns=self.values).set_axis(pd.Index(self._slots(table)))
        rows[self.target] = target_values(rows[self.target])
        return rows

    def times_of(self, table: pd.DataFrame) -> Times:
        """In the series' own zone. Times without one are taken to be in that."""
        times = read_times(table, self.time, self.day_first, self.digits)
        if isinstance(self.step, Count) == isinstance(times, pd.DatetimeIndex):
            expected = "whole numbers" if isinstance(self.step, Count) else "dates"
            raise DataError(
                f"Column {quoted(self.time_name)}: expected {expected}, found {quoted(times[0])}."
            )
        if isinstance(self.step, Count):
            return times
        is_typed_with_zone = isinstance(table[self.time[0]].dtype, pd.DatetimeTZDtype)
        if times.tz is not None and not (self.knows_offsets or is_typed_with_zone):
            times = times.tz_convert("UTC")
        return _in_zone(times, self.step.zone)

    def as_written(self, times: Times) -> Times:
        return times if self.digits is None else as_digits(times, self.digits)

    def say(self, steps: int) -> str:
        """Steps that pass over closed times, such as "8 open hours"."""
        if not self.openings:
            return self.step.say(steps)
        if self.step.say(1).startswith("1 "):
            return self.step.say(steps).replace(" ", " open ", 1)
        return f"{counted(steps, 'open step')} of {self.step.say(1)}"

    def shifted(self, rows: pd.DataFrame, by: Ints | int) -> Ints:
        """The slots so many open steps after these tidy rows, or before them where `by` is negative."""
        slots = rows.index.to_numpy()
        steps = np.broadcast_to(by, slots.shape)
        shifted: Ints = slots + steps
        for opening, is_own in self._rows_by_opening(rows):
            shifted[is_own] = opening.shifted(self.step, slots[is_own], steps[is_own])
        return shifted

    def open_steps_in(self, length: int) -> int:
        """In a season of so many steps, for the series that is open least."""
        return min((opening.steps_in(length) for opening in self.openings), default=length)

    @property
    def open_share(self) -> float:
        return min((opening.is_open.mean() for opening in self.openings), default=1.0)

    def names_of(self, rows: pd.DataFrame) -> pd.Series:
        """Each row's group as text. It is empty without one."""
        if self.group is None:
            return pd.Series("", rows.index)
        positions, names = columns.levels(rows[self.group])
        return pd.Series(np.array([*names, ""], object)[positions], rows.index)

    def series_of(self, rows: pd.DataFrame) -> Ints:
        return series_numbers(rows, self.group)

    def checked(self, table: pd.DataFrame) -> pd.DataFrame:
        """The tidy rows. Of those with a target, each series may have one at a time."""
        rows = self.tidy(table)
        keys = pd.Series(_keys(self.series_of(rows), rows.index.to_numpy()))
        keys = keys[rows[self.target].notna().to_numpy()]
        earlier = keys.groupby(keys).cumcount()
        times = self.step.times(rows.index.to_numpy()[keys.index])
        repeated = earlier.to_numpy() > may_come_twice(times)
        if repeated.any():
            second = int(keys.index[repeated][0])
            first = int(keys.index[keys == keys[second]][0])
            raise DataError(
                f"Rows {first:,} and {second:,} have the same time, {say_time(times[repeated.argmax()])}. "
                + self._remedy(table.iloc[keys.index], keys)
            )
        return rows

    def _rows_by_opening(self, rows: pd.DataFrame) -> Iterator[tuple[OpeningHours, Bools]]:
        if not self.openings:
            return
        names, is_left = self.names_of(rows), np.ones(len(rows), bool)
        for opening in self.openings:
            is_own = names.isin(opening.groups).to_numpy() if opening.groups else is_left
            if is_own.any():
                yield opening, is_own
            is_left = is_left & ~is_own

    def _remedy(self, table: pd.DataFrame, keys: pd.Series) -> str:
        """Names the columns that tell the rows of one time apart, and have few values."""
        others = table.drop(columns=[*self.time, self.target]).reset_index(drop=True)
        sizes = others.nunique().sort_values(kind="stable")
        apart = [
            name
            for name in sizes.index[sizes <= len(table) // 4]
            if not pd.DataFrame({"key": keys.to_numpy(), "other": others[name]}).duplicated().any()
        ]
        if self.group is not None and not apart:
            return f"Expected one row for each time and group of {quoted(self.group)}: sum or drop repeats."
        if not apart:
            return "If the table holds many series, name the column that tells them apart as the group."
        return (
            f"If the table holds many series, name {listed(apart, 1)} as the group column. "
            "If that is the hour, give it as the second part of the time."
        )

    def _slots(self, table: pd.DataFrame) -> Ints:
        if table.empty:
            return np.zeros(0, np.int64)
        times, name = self.times_of(table), quoted(self.time_name)
        slots, on_time = self.step.slots(times)
        if not on_time.all():
            row = int(on_time.argmin())
            raise DataError(
                f"The times in {name} are irregular: row {row:,} is at {say_time(times[row])}, between the "
                f"steps of {self.step.say(1)}. Round the times, or sum or average the rows by step."
            )
        return slots


@dataclass(frozen=True, eq=False)
class Timeline:
    """Tidy rows in order of series and time. Every look back stays within a row's own series."""

    layout: SeriesLayout
    rows: pd.DataFrame
    keys: Ints  # (rows,), ascending: the series and the slot in one number
    position: Ints  # (rows,): where each of the rows as they were given now stands
    _keys_before: dict[int, Ints] = field(default_factory=dict, repr=False)  # each is worked out once

    @classmethod
    def of(cls, layout: SeriesLayout, rows: pd.DataFrame) -> Self:
        keys = _keys(layout.series_of(rows), rows.index.to_numpy())
        order = np.argsort(keys, kind="stable")
        return cls(layout, rows.iloc[order], keys[order], np.argsort(order))

    @cached_property
    def times(self) -> Times:
        return self.layout.step.times(self.rows.index.to_numpy())

    @cached_property
    def y(self) -> Floats:
        return self.rows[self.layout.target].to_numpy(np.float64)

    def before(self, back: int) -> Ints:
        """The keys so many open steps before each row."""
        if not back or not self.layout.openings:
            return self.keys - back
        if back not in self._keys_before:
            steps_back = self.rows.index.to_numpy() - self.layout.shifted(self.rows, -back)
            self._keys_before[back] = self.keys - steps_back
        return self._keys_before[back]

    def latest(self, column: str, back: int) -> Any:
        """The last value known so many steps before each row."""
        keys, values = self._known(column)
        found = self._last_at(keys, self.before(back))
        return pd.api.extensions.take(values.array, found, allow_fill=True)

    def mean_of_latest(self, column: str, back: int, steps: int) -> Floats:
        """The mean over so many steps that end at that last value."""
        keys, values = self._known(column)
        if not len(keys):
            return np.full(len(self.keys), np.nan)
        starts, stops = keys.searchsorted(keys - steps, "right"), np.arange(len(keys)) + 1
        # Each window is summed by itself. A running sum would round by where the table happens to begin.
        numbers = np.append(columns.numbers(values).astype(np.float64), 0.0)
        sums = np.add.reduceat(numbers, np.column_stack([starts, stops]).ravel())[::2]
        return np.append(sums / (stops - starts), np.nan)[self._last_at(keys, self.before(back))]

    def at_same_time(self, back: int, least: int) -> Floats:
        """The target so many steps before by the local clock, but at least `least` open steps before."""
        keys, values = self._known(self.layout.target)
        wanted = self.keys - np.maximum(back - self._clock_moved(back), least)
        found = self._last_at(keys, wanted)
        is_exact = np.append(keys, 0)[found] == wanted
        is_exact &= wanted <= self.before(least)
        return np.where(is_exact, np.append(values.to_numpy(np.float64), np.nan)[found], np.nan)

    def _known(self, column: str) -> tuple[Ints, pd.Series]:
        has_value = self.rows[column].notna().to_numpy()
        return self.keys[has_value], self.rows[column][has_value]

    def _last_at(self, keys: Ints, wanted: Ints) -> Ints:
        """Positions in `keys`, or -1 where the series has nothing so early."""
        found = keys.searchsorted(wanted, "right") - 1
        same_series = np.append(keys, 0)[found] // _SLOTS_A_SERIES == self.keys // _SLOTS_A_SERIES
        return np.where(same_series, found, -1)

    def _clock_moved(self, back: int) -> Ints | int:
        """The steps by which the clocks have gone forward since then."""
        step = self.layout.step
        if not isinstance(step, FixedInterval) or step.zone is None:
            return 0
        then = step.times(self.rows.index.to_numpy() - back)
        by_the_clock = seconds_of(self.times.tz_localize(None)) - seconds_of(then.tz_localize(None))
        return np.round(by_the_clock / step.seconds).astype(np.int64) - back


def series_numbers(table: pd.DataFrame, group: str | None) -> Ints:
    """From 0, in order of their names. The rows without a group are one series."""
    if group is None:
        return np.zeros(len(table), np.int64)
    positions, names = columns.levels(table[group])
    return np.append(np.argsort(np.argsort(names)) + 1, 0)[positions]


def target_values(column: pd.Series) -> Floats:
    values = columns.numbers(column).astype(np.float64)
    if np.isinf(values).any():
        row = np.isinf(values).argmax()
        raise DataError(f"Row {row:,}, column {quoted(column.name)}: expected a finite number, found inf.")
    return values


def require_columns(table: pd.DataFrame, names: tuple[str, ...] | list[str], purpose: str) -> None:
    for name in names:
        if name not in table.columns:
            raise DataError(no_such_column(name, table.columns, purpose))


def say_time(time: object) -> str:
    """Without the seconds, or the time of day, where they are zero. A time of day has its offset."""
    if not isinstance(time, pd.Timestamp):
        return str(time)
    if time.time() == datetime.time():
        return f"{time:%Y-%m-%d}"
    return _with_time_of_day(time)


def say_times(times: pd.Series) -> list[str]:
    """For a list, in which midnight keeps its time of day if the others have one."""
    said = [say_time(time) for time in times]
    if not any(" " in words for words in said):
        return said
    return [_with_time_of_day(time) for time in times]


def _with_time_of_day(time: pd.Timestamp) -> str:
    if time.microsecond:
        return time.isoformat(" ", "microseconds" if time.microsecond % 1000 else "milliseconds")
    return time.isoformat(" ", "seconds" if time.second else "minutes")


def _keys(series: Ints, slots: Ints) -> Ints:
    return np.asarray((series + 1) * _SLOTS_A_SERIES + slots + _SLOTS_A_SERIES // 2, np.int64)


def _in_zone(times: Times, zone: str | None) -> Times:
    """Times without a zone are taken to be in the series' own."""
    if times.tz is None:
        return localized(times, zone)
    return times.tz_localize(None) if zone is None else times.tz_convert(zone)
