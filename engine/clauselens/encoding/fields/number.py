"""A column of numbers, some of which may be special codes, such as -9 for "not asked"."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Codes, Floats
from clauselens.encoding import columns
from clauselens.encoding.conditions import Among, Condition
from clauselens.encoding.cuts import choose_cuts, clear_of_short_floats
from clauselens.encoding.fields.base import MAX_CODES, Bit, Field, FitSettings, membership
from clauselens.encoding.fields.bins import Bins, extent, without_rows
from clauselens.errors import DataError
from clauselens.schema import ColumnSchema, Kind
from clauselens.tables.values.typed import typed_number


@dataclass(frozen=True)
class Number(Bins):
    """Each `special` value has a code of its own after the bins, and passes no `<` or `>=`."""

    part: Literal["value"]
    special: tuple[float, ...] = ()
    float_bytes: int = 8  # of the training column, whose codes were rounded to fit them

    @classmethod
    def accepts(cls, column: pd.Series, kind: Kind) -> bool:
        return kind == "number" or (kind == "empty" and column.dtype.kind == "f")

    @classmethod
    def fit(cls, column: pd.Series, settings: FitSettings) -> tuple[list[Self], list[Bit]]:
        values, special = columns.numbers(column), settings.special
        float_bytes = min(values.dtype.itemsize, 8) if values.dtype.kind == "f" and special else 8
        off_scale = np.isnan(values) | np.isin(values, _spellings(special, float_bytes))
        values, guide = without_rows(off_scale, values, settings.guide)
        n_bins = min(settings.n_bins, MAX_CODES - 1 - len(special))
        cuts = list(settings.cuts or ())
        if settings.cuts is None:
            cuts = clear_of_short_floats(choose_cuts(values, guide, n_bins, settings.binning), values)
        field = cls(str(column.name), "value", tuple(cuts), *extent(values, cuts), special, float_bytes)
        return [field], field.bits(0)

    @property
    def schema(self) -> ColumnSchema:
        return ColumnSchema("number")

    @property
    def n_codes(self) -> int:
        return self.scale.stop + len(self.special)

    @property
    def is_quantity(self) -> bool:
        return True

    def measure(self, column: pd.Series) -> Array:
        values = columns.numbers(column)
        if self.special:
            return np.where(np.isin(values, _spellings(self.special, self.float_bytes)), np.nan, values)
        return values

    def encode(self, column: pd.Series) -> Codes:
        return self._encode_numbers(columns.numbers(column))

    def encode_array(self, values: Array) -> Codes | None:
        numbers = columns.plain_numbers(values)
        return None if numbers is None else self._encode_numbers(numbers)

    def _encode_numbers(self, values: Array) -> Codes:
        codes = super()._encode_numbers(values)
        for value, code in self._special_codes.items():
            codes[values == np.float64(value)] = code
        return codes

    @cached_property
    def _special_codes(self) -> dict[float, int]:
        """By each of their spellings."""
        exact = {value: code for code, value in enumerate(self.special, start=self.scale.stop)}
        return {
            s: code for value, code in exact.items() for s in _spellings([value], self.float_bytes)
        } | exact

    def spell(self, value: float) -> str:
        return repr(float(value)).removesuffix(".0")

    def label(self, code: int) -> str:
        if code >= self.scale.stop:
            return self.spell(self.special[code - self.scale.stop])
        return super().label(code)

    def describe(self, allowed: Bools, as_set: bool) -> str:
        on_scale = allowed[self.scale]
        if on_scale.any() and not on_scale.all():
            return super().describe(allowed, as_set)
        negated = bool(on_scale.any())
        named = self._special_where(allowed != negated)
        return membership(self.name, [self.spell(value) for value in named], negated)

    def conditions(self, allowed: Bools) -> list[Condition]:
        if not allowed[self.scale].any():
            return [Among(self._spellings_where(allowed), negated=False)]
        conditions = super().conditions(allowed)
        if barred := self._spellings_where(~allowed):
            conditions.append(Among(barred, negated=True))
        return conditions

    def _spellings_where(self, chosen: Bools) -> tuple[float, ...]:
        return tuple(value for value, code in self._special_codes.items() if chosen[code])

    def _special_where(self, chosen: Bools) -> tuple[float, ...]:
        return tuple(self.special[i] for i in np.flatnonzero(chosen[self.scale.stop :]))

    def examples(self, others: Sequence[Field], random: np.random.Generator, count: int) -> list[Any]:
        return [float(place) for place in (*self._places_to_check, *self.special)]

    def parse(self, typed: str) -> float:
        if (value := typed_number(typed)) is None:
            raise DataError(f"Expected a number, found {typed!r}.")
        return value

    def alternatives(self, cell: pd.Series, others: Sequence[Field]) -> tuple[Array, Floats]:
        places = self._ends_of_bins()
        costs = self._costs(float(self.measure(cell)[0]), places)
        if self.whole and np.abs(places).max(initial=0) < columns.EXACT_INTEGERS:
            return places.astype(np.int64), costs
        return places, costs

    def _ends_of_bins(self) -> Floats:
        """The first and last value of each bin that is not special, with one decimal more than the cuts."""
        if self.whole:
            firsts = [Decimal(cut) for cut in np.ceil(self.cuts).tolist()]
            step = Decimal(1)
        else:
            firsts = [Decimal(repr(float(cut))).normalize() for cut in self.cuts]
            exponent = min((int(cut.as_tuple().exponent) for cut in firsts), default=0)
            step = Decimal(1).scaleb(exponent - 1)
        upward = [self._past_special(first, step) for first in firsts]
        downward = [self._past_special(first - step, -step) for first in firsts]
        places = np.array([*upward, *downward, self.low]).clip(self.low, self.high)
        return places[~np.isin(places, self.special)]

    def _past_special(self, place: Decimal, step: Decimal) -> float:
        for _ in self.special:
            if float(place) in self.special:
                place += step
        return float(place)


def _spellings(special: Sequence[float], float_bytes: int) -> list[float]:
    """Each code as given, and its twin among short floats: -99.9 is -99.9000015 in four bytes."""
    spellings = list(special)
    for code in special:
        # 99999999 would become a round amount, which is a code only in a column that had no more digits.
        is_long_integer = code.is_integer() and abs(code) < columns.EXACT_INTEGERS
        for size in {float_bytes} if is_long_integer else {float_bytes, 4}:
            limits = np.finfo(f"f{size}")
            if float(limits.tiny) <= abs(code) <= float(limits.max):
                short = limits.dtype.type(code)
                spellings.append(float(str(short)) if float(short) == code else float(short))
    return list(dict.fromkeys(spellings))
