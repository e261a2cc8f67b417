"""What the ordered kinds of field share: a scale of numbers, cut into bins."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Codes, Floats
from clauselens.encoding.conditions import Compared, Condition
from clauselens.encoding.fields.base import MISSING, Bit, Field
from clauselens.errors import DataError
from clauselens.jit import kernel

_BLOCK = 1024  # values searched in step: 8 kB, which stays in the first cache


@dataclass(frozen=True)
class Bins(Field):
    """Code c holds cuts[c - 2] <= value < cuts[c - 1].

    `low` and `high` are the finite extremes of the training rows; `whole` says that all were integers.
    """

    part: str
    cuts: tuple[float, ...]
    low: float
    high: float
    whole: bool

    def __post_init__(self) -> None:
        if not all(a < b for a, b in pairwise(self.cuts)):
            raise DataError(f"Column {self.feature!r} has cuts out of order.")

    @abstractmethod
    def measure(self, column: pd.Series) -> Array:
        """Each value's place on the scale, or NaN if it has none."""

    @abstractmethod
    def spell(self, value: float) -> str:
        """A place on the scale as a person reads it, with no digit lost."""

    def examples(self, others: Sequence[Field], random: np.random.Generator, count: int) -> list[Any]:
        return [self.spell(place) for place in self._places_to_check]

    @property
    def _places_to_check(self) -> list[float]:
        """One in each bin. A value on a cut is the likeliest to go astray."""
        return [min(self.cuts, default=1.0) - 1, *self.cuts]

    @property
    def is_quantity(self) -> bool:
        """Whether a place on the scale is shown as the number that it is."""
        return False

    @property
    def is_time(self) -> bool:
        """Whether the scale is seconds since 1970."""
        return False

    @property
    def n_codes(self) -> int:
        return self.scale.stop

    @property
    def scale(self) -> range:
        return range(1, len(self.cuts) + 2)

    @property
    def bins(self) -> "Bins | None":
        return self

    @property
    def edges(self) -> tuple[float, ...]:
        """The outer bins end at the extremes of the training rows."""
        return (self.low, *self.cuts, self.high)

    def bounds(self, code: int) -> tuple[float, float]:
        if code not in self.scale:
            return super().bounds(code)
        return self.edges[code - 1], self.edges[code]

    def bits(self, position: int) -> list[Bit]:
        """One for each code but the first bin, which every value on the scale is at least."""
        return [Bit(position, code) for code in range(2, self.n_codes)]

    def encode(self, column: pd.Series) -> Codes:
        return self._encode_numbers(self.measure(column))

    def label(self, code: int) -> str:
        if code == MISSING:
            return "missing"
        low, high = map(self.spell, self.bounds(code))
        if code == self.scale[-1]:
            return f">= {low}"
        if code == self.scale[0]:
            return f"< {high}"
        return f"{low} to < {high}"

    def describe(self, allowed: Bools, as_set: bool) -> str:
        match self._cuts_around(allowed):
            case {">=": low, "<": high}:
                return f"{self._in_a_clause(low)} <= {self.name} < {self._in_a_clause(high)}"
            case one_side:
                ((operator, cut),) = one_side.items()
                return f"{self.name} {operator} {self._in_a_clause(cut)}"

    def _in_a_clause(self, cut: float) -> str:
        return self.spell(cut)

    def conditions(self, allowed: Bools) -> list[Condition]:
        cuts = self._cuts_around(allowed)
        return [Compared(operator, self._exported(cut)) for operator, cut in cuts.items()]

    def outside(self, column: pd.Series) -> Bools:
        values = self.measure(column)
        return np.asarray((values < self.low) | (values > self.high))

    def _exported(self, cut: float) -> float:
        """A cut in the exports' units."""
        return float(cut)

    def _cuts_around(self, allowed: Bools) -> dict[str, float]:
        """The cuts that bound a run of bins, by operator. An open end has none."""
        first, last = np.flatnonzero(allowed[: self.scale.stop])[[0, -1]]
        cuts = {}
        if first > self.scale[0]:
            cuts[">="] = self.edges[first - 1]
        if last < self.scale[-1]:
            cuts["<"] = self.edges[last]
        return cuts

    def _costs(self, now: float, places: Array) -> Floats:
        """Each move as a share of the training rows' range. Any move from off the scale costs 1."""
        if np.isnan(now):
            return np.ones(len(places))
        distances = np.abs(places - np.clip(now, self.low, self.high))
        return np.asarray(distances / (self.high - self.low or 1.0))

    def _encode_numbers(self, values: Array) -> Codes:
        if len(self.cuts) == 1 and values.dtype.kind in "biu":  # a bit: no need to widen it to a float
            values = values.view(np.uint8) if values.dtype == bool else values
            return np.add(values >= math.ceil(self.cuts[0]), 1, dtype=np.uint8)
        cuts = self._short_cuts if values.dtype == np.float32 else self._padded_cuts
        values = np.ascontiguousarray(values, np.float64).view()
        values.flags.writeable = False  # as pandas hands them out; numba compiles each kind apart
        return _bin_codes(values, cuts)

    @cached_property
    def _short_cuts(self) -> Floats:
        """A float32 0.7 is 0.69999999, but it prints as 0.7, and so passes a cut at 0.7."""
        cuts = self._padded_cuts.copy()
        for i, cut in enumerate(self.cuts):
            if not float(cut).is_integer() and float(str(np.float32(cut))) >= cut:
                cuts[i] = min(cut, float(np.float32(cut)))
        return cuts

    @cached_property
    def _padded_cuts(self) -> Floats:
        return np.asarray(cut_table([self])[0])


def without_rows(dropped: Bools, values: Array, guide: Array | None) -> tuple[Array, Array | None]:
    """The values to cut on, and their target."""
    if not dropped.any():
        return values, guide
    return values[~dropped], None if guide is None else guide[~dropped]


def extent(values: Array, cuts: list[float]) -> tuple[float, float, bool]:
    """`low`, `high` and `whole` of these training values."""
    floating = values.dtype.kind == "f"
    finite = values[np.isfinite(values)] if floating else values
    if not len(finite):
        return 0.0, 0.0, True
    ends = [float(finite.min()), float(finite.max()), *cuts]
    whole = not floating or bool((finite == np.rint(finite)).all())
    return min(ends), max(ends), whole


def cut_table(fields: Sequence[Bins]) -> Floats:
    """(fields, a power of two): their cuts, and NaN after the last of each."""
    most_cuts = max(len(field.cuts) for field in fields)
    table = np.full((len(fields), 1 << most_cuts.bit_length()), np.nan)
    for row, field in zip(table, fields, strict=True):
        row[: len(field.cuts)] = field.cuts
    return table


@kernel
def bin_columns(values: Floats, cuts: Floats) -> Codes:
    """(fields, rows): the codes of such values, by a `cut_table`."""
    codes = np.empty(values.shape, np.uint8)
    for field in range(len(values)):
        for row, code in enumerate(_bin_codes(values[field], cuts[field])):
            codes[field, row] = code
    return codes


@kernel
def _bin_codes(values: Floats, cuts: Floats) -> Codes:
    """A binary search of many values in step, without branches. NaN pads the cuts to a power of two."""
    codes = np.zeros(len(values), np.uint8)
    for first in range(0, len(values), _BLOCK):
        block, found = values[first : first + _BLOCK], codes[first : first + _BLOCK]
        step = len(cuts) // 2
        while step:
            ahead = cuts[step - 1 :]
            for i in range(len(block)):
                found[i] += step * (block[i] >= ahead[found[i]])
            step //= 2
        for i in range(len(block)):
            found[i] += not math.isnan(block[i])
    return codes
