"""A column of dates, as up to four fields: the time itself, its month, its weekday and its hour."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Codes, Floats
from clauselens.encoding import columns
from clauselens.encoding.cuts import choose_cuts
from clauselens.encoding.fields.base import Bit, Field, FitSettings
from clauselens.encoding.fields.bins import Bins, extent, without_rows
from clauselens.errors import DataError
from clauselens.schema import ColumnSchema, Kind

DatePart = Literal["time", "month", "weekday", "hour"]

_HOUR, _DAY = 3600, 86400
_CALENDAR = 400 * _DAY  # long enough to hold every month with every weekday


@dataclass(frozen=True)
class Date(Bins):
    """One part of a date. Time is seconds since 1970; January is 1, Monday 0."""

    part: DatePart

    @classmethod
    def accepts(cls, column: pd.Series, kind: Kind) -> bool:
        return kind == "date" or column.dtype.kind == "M"

    @classmethod
    def fit(cls, column: pd.Series, settings: FitSettings) -> tuple[list[Self], list[Bit]]:
        times = columns.dates(column)
        missing = np.asarray(times.isna())
        fields = []
        for part in get_args(DatePart):
            values, guide = without_rows(missing, _part_of(times, part), settings.guide)
            if part == "time":
                cuts = _round_times(choose_cuts(values, guide, settings.n_bins, settings.binning), values)
            else:
                cuts = np.unique(values)[1:].tolist()
            if cuts or part == "time":
                fields.append(cls(str(column.name), part, tuple(cuts), *extent(values, cuts)))
        return fields, [bit for position, field in enumerate(fields) for bit in field.bits(position)]

    @property
    def schema(self) -> ColumnSchema:
        return ColumnSchema("date")

    @property
    def is_time(self) -> bool:
        return self.part == "time"

    @property
    def part_name(self) -> str:
        return "" if self.is_time else self.part

    def measure(self, column: pd.Series) -> Array:
        return _part_of(columns.dates(column), self.part)

    def encode_feature(self, column: pd.Series, others: Sequence[Field]) -> list[Codes]:
        return super().encode_feature(pd.Series(columns.dates(column)), others)  # text is parsed once

    def spell(self, value: float) -> str:
        match self.part:
            case "time":
                return str(np.datetime64(int(value), "s")).removesuffix("T00:00:00").replace("T", " ")
            case "month":
                return calendar.month_name[int(value)]
            case "weekday":
                return calendar.day_name[int(value)]
            case "hour":
                return str(int(value))

    def parse(self, typed: str) -> pd.Timestamp:
        try:
            return pd.Timestamp(typed)
        except ValueError:
            raise DataError(f"Expected a date such as 2024-01-31, found {typed!r}.") from None

    def alternatives(self, cell: pd.Series, others: Sequence[Field]) -> tuple[Array, Floats]:
        """Times that reach every mix of a bin of time with a month, a weekday and an hour."""
        now = float(self.measure(cell)[0])
        edges = np.array(self.edges, np.int64)
        if any(field.part_name == "hour" for field in others):
            step, origin = _HOUR, 0
        else:
            step, origin = _DAY, edges[0]  # without an hour to choose, keep the usual time of day
        anchors = edges if np.isnan(now) else np.append(edges, int(now))
        steps = (anchors[:, None] - origin) // step + np.arange(-_CALENDAR // step, _CALENDAR // step)
        times = np.union1d(edges, origin + step * pd.unique(steps.ravel())).astype("datetime64[s]")
        for field in (self, *others):
            times = times[~field.outside(pd.Series(times))]
        return times, self._costs(now, times.astype(np.int64))


def _part_of(times: pd.DatetimeIndex, part: DatePart) -> Floats:
    if part == "time":
        return columns.seconds(times)
    return np.asarray(times.day_of_week if part == "weekday" else getattr(times, part), np.float64)


def _round_times(cuts: list[float], seconds: Array) -> list[float]:
    """Cuts moved to the start of a year, month, day, hour or minute, where that splits the rows alike."""
    distinct = np.unique(seconds)
    rounded = []
    for i in distinct.searchsorted(cuts):
        above = np.datetime64(int(distinct[i]), "s")
        starts = (above.astype(f"M8[{unit}]").astype("M8[s]").astype(np.int64) for unit in "YMDhms")
        rounded.append(float(next(start for start in starts if start > distinct[i - 1])))
    return rounded
