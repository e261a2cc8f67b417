"""A field gives each value of a column a code, and puts a set of codes into words."""

import calendar
import json
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Codes, Floats
from clauselens.encoding import columns
from clauselens.jit import kernel

MISSING = 0
OTHER = 1
MAX_CODES = 256

DatePart = Literal["time", "month", "weekday", "hour"]
Part = Literal["value", "boolean"] | DatePart
DATE_PARTS: tuple[DatePart, ...] = ("time", "month", "weekday", "hour")


def measure(column: pd.Series, part: Part) -> Array:
    """The numbers that a part is cut on. Time is seconds since 1970; January is 1, Monday 0."""
    if part in ("value", "boolean"):
        return columns.numbers(column)
    times = columns.dates(column)
    if part == "time":
        return columns.seconds(times)
    return np.asarray(times.day_of_week if part == "weekday" else getattr(times, part), np.float64)


@dataclass(frozen=True)
class Bins:
    """A number, a boolean or one part of a date. Code c holds cuts[c - 2] <= value < cuts[c - 1].

    `low` and `high` are the finite extremes of the training rows; `whole` says that all were integers.
    """

    feature: str
    part: Part
    cuts: tuple[float, ...]
    low: float
    high: float
    whole: bool

    @property
    def n_codes(self) -> int:
        return len(self.cuts) + 2

    @property
    def name(self) -> str:
        return f"{self.part} of {self.feature}" if self.part in DATE_PARTS[1:] else self.feature

    def encode(self, column: pd.Series) -> Codes:
        return self._encode_numbers(measure(column, self.part))

    def encode_array(self, values: Array) -> Codes | None:
        """A short cut for plain numbers. None if the values need the care of `encode`."""
        if self.part in DATE_PARTS or values.dtype.kind not in "biufO":
            return None
        try:
            return self._encode_numbers(values.astype(np.float64) if values.dtype == object else values)
        except (TypeError, ValueError):
            return None

    def _encode_numbers(self, values: Array) -> Codes:
        if len(self.cuts) == 1 and values.dtype.kind in "biu":  # a bit: no need to widen it to a float
            values = values.view(np.uint8) if values.dtype == bool else values
            return np.add(values >= math.ceil(self.cuts[0]), 1, dtype=np.uint8)
        values = np.ascontiguousarray(values, np.float64).view()
        values.flags.writeable = False  # as pandas hands them out; numba compiles each kind apart
        return _bin_codes(values, self._padded_cuts)

    def bounds(self, code: int) -> tuple[float, float]:
        """A bin's edges; the outer bins end at the extremes of the training rows."""
        edges = (self.low, *self.cuts, self.high)
        return edges[code - 1], edges[code]

    def spell(self, value: float) -> str:
        """A value as a person reads it, with no digit lost."""
        match self.part:
            case "boolean":
                return "true" if value else "false"
            case "time":
                return str(np.datetime64(int(value), "s")).removesuffix("T00:00:00").replace("T", " ")
            case "month":
                return calendar.month_name[int(value)]
            case "weekday":
                return calendar.day_name[int(value)]
        return repr(float(value)).removesuffix(".0")

    def label(self, code: int) -> str:
        """A code in words, without the column's name."""
        if code == MISSING:
            return "missing"
        if self.part == "boolean":
            return self.spell(code - 1)
        low, high = map(self.spell, self.bounds(code))
        if self.cuts and code == 1:
            return f"< {high}"
        return f">= {low}" if code == self.n_codes - 1 else f"{low} to < {high}"

    def describe(self, allowed: Bools) -> str:
        """The words for a run of bins, none of them the missing one."""
        first, last = (int(code) for code in np.flatnonzero(allowed)[[0, -1]])
        if self.part == "boolean":
            return f"{self.name} is {self.label(first)}"
        low, high = self.spell(self.bounds(first)[0]), self.spell(self.bounds(last)[1])
        if first == 1:
            return f"{self.name} < {high}"
        return f"{self.name} >= {low}" if last == self.n_codes - 1 else f"{low} <= {self.name} < {high}"

    @cached_property
    def _padded_cuts(self) -> Floats:
        padded = np.full(1 << len(self.cuts).bit_length(), np.nan)
        padded[: len(self.cuts)] = self.cuts
        return padded


@kernel
def _bin_codes(values: Floats, cuts: Floats) -> Codes:
    """A binary search of many values in step, without branches. NaN pads the cuts to a power of two."""
    codes = np.zeros(len(values), np.uint8)
    for first in range(0, len(values), 1024):
        block, found = values[first : first + 1024], codes[first : first + 1024]
        step = len(cuts) // 2
        while step:
            ahead = cuts[step - 1 :]
            for i in range(len(block)):
                found[i] += step * (block[i] >= ahead[found[i]])
            step //= 2
        for i in range(len(block)):
            found[i] += not math.isnan(block[i])
    return codes


@dataclass(frozen=True)
class Levels:
    """A category. Code 1 is any rare or unseen level, and code c is levels[c - 2]."""

    feature: str
    levels: tuple[str, ...]

    @property
    def n_codes(self) -> int:
        return len(self.levels) + 2

    @property
    def name(self) -> str:
        return self.feature

    def encode(self, column: pd.Series) -> Codes:
        positions, names = columns.levels(column)
        return np.array([*(self._codes.get(name, OTHER) for name in names), MISSING], np.uint8)[positions]

    def encode_array(self, values: Array) -> Codes | None:
        """A short cut for a few rows of text. None if the values need the care of `encode`."""
        if values.dtype != object:
            return None
        codes, present = np.zeros(len(values), np.uint8), ~pd.isna(values)
        names = (value if type(value) is str else columns.level_text(value) for value in values[present])
        codes[present] = [self._codes.get(name, OTHER) for name in names]
        return codes

    def label(self, code: int) -> str:
        """A code in words, without the column's name."""
        return ("missing", "other")[code] if code < 2 else self.levels[code - 2]

    def describe(self, allowed: Bools) -> str:
        """The words for a set of levels that leaves out the missing one."""
        if allowed.sum() == 1:
            return f"{self.name} is {self._quoted(int(allowed.argmax()))}"
        barred = np.flatnonzero(~allowed)[1:]
        return " AND ".join(f"{self.name} is not {self._quoted(int(code))}" for code in barred)

    def _quoted(self, code: int) -> str:
        return "other" if code == OTHER else json.dumps(self.label(code), ensure_ascii=False)

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels, start=2)}


Field = Bins | Levels
