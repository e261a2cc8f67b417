"""An encoder whose bits are those of another library's machine, in the same order."""

import math
from collections import Counter
from collections.abc import Iterable
from numbers import Real

import numpy as np
import pandas as pd

from clauselens.encoding import Encoder
from clauselens.encoding.columns import numbers
from clauselens.encoding.fields.base import MAX_CODES, Bit
from clauselens.encoding.fields.bins import extent
from clauselens.encoding.fields.boolean import Boolean
from clauselens.encoding.fields.number import Number
from clauselens.errors import SettingError

BitMeanings = Iterable[str | tuple[str, float]]
"""For each bit: the name of a column of 0 and 1, or `(column, cut)` for `column >= cut`."""

_FIRST_BIN = 1  # code 0 is a missing value


def encoder_of(bits: BitMeanings | None, n_bits: int, rows: pd.DataFrame | None = None) -> Encoder:
    """`rows` tell how far each column reaches. Without them it ends a little beyond its outer cuts."""
    meanings = _checked(bits, n_bits)
    cuts: dict[str, set[float]] = {}
    for column, cut in meanings:
        cuts.setdefault(column, set()).add(1.0 if cut is None else cut)
    numeric = {column for column, cut in meanings if cut is not None}
    fields = {
        column: _number(column, sorted(own), rows) if column in numeric else _boolean(column)
        for column, own in cuts.items()
    }
    position = {column: number for number, column in enumerate(fields)}
    asked = []
    for column, cut in meanings:
        bins_below = 1 + fields[column].cuts.index(1.0 if cut is None else cut)
        asked.append(Bit(position[column], _FIRST_BIN + bins_below))
    return Encoder(tuple(fields.values()), tuple(asked), missing_is_lowest=True)


def _checked(bits: BitMeanings | None, n_bits: int) -> list[tuple[str, float | None]]:
    if bits is None:
        return [(f"x{bit}", None) for bit in range(n_bits)]
    if isinstance(bits, str) or not isinstance(bits, Iterable):
        raise SettingError(f"bits: expected a list with an entry for each bit, found {bits!r}.")
    meanings = [_meaning(bit) for bit in bits]
    if len(meanings) != n_bits:
        raise SettingError(f"bits: the machine has {n_bits:,} bits, and {len(meanings):,} are described.")
    for column, count in Counter(column for column, cut in meanings if cut is None).items():
        if count > 1:
            raise SettingError(f"bits: {count} bits have the name {column!r}. Expected a name for each.")
    return meanings


def _meaning(bit: object) -> tuple[str, float | None]:
    match bit:
        case str():
            return str(bit), None
        case (column, Real() as cut) if math.isfinite(cut):
            return str(column), float(cut)
    raise SettingError(f"bits: expected a name, or (column, cut) with a finite cut, found {bit!r}.")


def _boolean(column: str) -> Boolean:
    return Boolean(column, "boolean", cuts=(1.0,), low=0.0, high=1.0, whole=True)


def _number(column: str, cuts: list[float], rows: pd.DataFrame | None) -> Number:
    if len(cuts) > MAX_CODES - 2:
        raise SettingError(f"bits: expected at most {MAX_CODES - 2} cuts of {column!r}, found {len(cuts)}.")
    step = (cuts[-1] - cuts[0]) / (len(cuts) - 1) if len(cuts) > 1 else 1.0
    low, high, whole = cuts[0] - step, cuts[-1] + step, False
    if rows is not None and column in rows:
        values = numbers(rows[column])
        low, high, whole = extent(values[~np.isnan(values)], cuts)
    return Number(column, "value", tuple(cuts), min(low, cuts[0]), max(high, cuts[-1]), whole)
