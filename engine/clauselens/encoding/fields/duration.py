"""A column of durations or times of day."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Floats
from clauselens.encoding import columns
from clauselens.encoding.cuts import choose_cuts
from clauselens.encoding.fields.base import Bit, Field, FitSettings
from clauselens.encoding.fields.bins import Bins, extent, without_rows
from clauselens.errors import DataError
from clauselens.schema import ColumnSchema, Kind
from clauselens.tables.values.clocks import DAY, HOUR, MINUTE

_MICRO = 10**6  # exports compare whole microseconds, which no sum rounds
_ROUND_STEPS = (DAY * _MICRO, HOUR * _MICRO, 15 * MINUTE * _MICRO, MINUTE * _MICRO, _MICRO, 1000, 1)


@dataclass(frozen=True)
class Duration(Bins):
    """The scale is seconds. A "clock" is spelt `36:15`, and a "duration" `1 day 12:15:00`."""

    part: Literal["duration", "clock"]

    @classmethod
    def accepts(cls, column: pd.Series, kind: Kind) -> bool:
        return kind == "time" or column.dtype.kind == "m"

    @classmethod
    def fit(cls, column: pd.Series, settings: FitSettings) -> tuple[list[Self], list[Bit]]:
        seconds = columns.durations(column)
        values, guide = without_rows(np.isnan(seconds), seconds, settings.guide)
        cuts = _round_cuts(choose_cuts(values, guide, settings.n_bins, settings.binning), values)
        low, high, _ = extent(values, cuts)
        counts_days = column.dtype.kind == "m" or column.astype("str").str.contains("day").any()
        field = cls(str(column.name), "duration" if counts_days else "clock", tuple(cuts), low, high, False)
        return [field], field.bits(0)

    @property
    def schema(self) -> ColumnSchema:
        return ColumnSchema("time")

    def measure(self, column: pd.Series) -> Array:
        return columns.durations(column)

    def spell(self, value: float) -> str:
        whole, micro = divmod(round(value * _MICRO), _MICRO)
        days = ""
        if self.part == "duration" and abs(value) >= DAY:
            count, whole = divmod(whole, DAY)  # as in Python, only the days are negative
            days = f"{count} day " if abs(count) == 1 else f"{count} days "
        elif value < 0:
            return f"-{self.spell(-value)}"
        clock = f"{whole // HOUR:02}:{whole % HOUR // MINUTE:02}"
        if micro:
            clock += f":{whole % MINUTE:02}.{micro:06}".rstrip("0")
        elif whole % MINUTE or self.part == "duration":
            clock += f":{whole % MINUTE:02}"
        return days + clock

    def _exported(self, cut: float) -> float:
        return round(cut * _MICRO)

    def parse(self, typed: str) -> str:
        try:
            return self.spell(self.measure(pd.Series([typed]))[0])
        except ValueError:
            raise DataError(f"Expected a time such as 08:30 or 2 days 04:00, found {typed!r}.") from None

    def alternatives(self, cell: pd.Series, others: Sequence[Field]) -> tuple[Array, Floats]:
        """The first and last second of each bin, of the cell's own type."""
        cuts = np.array(self.cuts)
        step = min(1.0, np.diff(self.edges[:-1]).min(initial=1.0))
        places = np.concatenate([cuts, cuts - step, [self.low]]).clip(self.low, self.high)
        costs = self._costs(float(self.measure(cell)[0]), places)
        spans = np.rint(places * _MICRO).astype("timedelta64[us]")
        held = pd.api.types.infer_dtype(cell)
        if held.startswith("timedelta"):
            return spans, costs
        if held == "time":
            return pd.DatetimeIndex(np.datetime64(0, "us") + spans).time, costs
        return np.array([self.spell(place) for place in places], object), costs


def _round_cuts(cuts: list[float], seconds: Array) -> list[float]:
    """Cuts moved to a whole day, hour, minute or second, where that splits the rows alike."""
    distinct = np.unique(seconds)
    rounded = []
    for i in distinct.searchsorted(cuts):
        below, above = (round(value * _MICRO) for value in distinct[i - 1 : i + 1])
        starts = (above // step * step for step in _ROUND_STEPS)
        rounded.append(next(start for start in starts if start > below) / _MICRO)
    return rounded
