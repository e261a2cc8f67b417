"""A column of categories, which have no order."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Codes, Floats, Ints
from clauselens.encoding import columns
from clauselens.encoding.banded import refuse_raw_numbers
from clauselens.encoding.conditions import Among, Condition
from clauselens.encoding.fields.base import MAX_CODES, MISSING, Bit, Field, FitSettings, membership
from clauselens.errors import DataWarning
from clauselens.schema import ColumnSchema, Kind
from clauselens.tables.values.levels import key as level_key

OTHER = 1
_FIRST_LEVEL = 2
_FEW_LEVELS = 12  # up to here every level is kept, however rare: so few bits cost nothing
_RARE_BELOW = 3  # a level in fewer rows than this can only be memorised
_FEW_WORDS = 3  # different ones; more beside numbers are codes, such as 12, 14B and C7


@dataclass(frozen=True)
class Levels(Field):
    """Code 1 is any rare or unseen level, and code c is levels[c - 2]."""

    levels: tuple[str, ...]

    other = OTHER

    @classmethod
    def accepts(cls, column: pd.Series, kind: Kind) -> bool:
        return True

    @classmethod
    def fit(cls, column: pd.Series, settings: FitSettings) -> tuple[list[Self], list[Bit]]:
        """The commonest levels, in order of their names."""
        columns.refuse_words_among_numbers(column)
        positions, names = columns.levels(column)
        counts = np.bincount(positions[positions >= 0], minlength=len(names))
        _warn_of_numbers(column, names, counts)
        common = np.argsort(-counts, kind="stable")[: MAX_CODES - _FIRST_LEVEL]
        if len(names) > _FEW_LEVELS:
            common = common[counts[common] >= _RARE_BELOW]
        field = cls(str(column.name), tuple(sorted(names[i] for i in common)))
        has_rare = len(common) < len(names)
        seen = range(OTHER if has_rare else _FIRST_LEVEL, field.n_codes)
        if len(seen) < 2:
            return [field], []
        if len(seen) == 2:
            return [field], [Bit(0, seen[1], versus=seen[0])]
        return [field], [Bit(0, code) for code in seen]

    @property
    def has_room(self) -> bool:
        return self.n_codes < MAX_CODES

    def with_level(self, level: str) -> Self:
        return replace(self, levels=(*self.levels, level))

    @property
    def schema(self) -> ColumnSchema:
        return ColumnSchema("category", tuple(self._codes))

    @property
    def n_codes(self) -> int:
        return _FIRST_LEVEL + len(self.levels)

    def encode(self, column: pd.Series) -> Codes:
        positions, names = columns.levels(column)
        return np.array([*self._codes_of(names), MISSING], np.uint8)[
            positions
        ]  # a missing value's position is -1

    def encode_array(self, values: Array) -> Codes | None:
        if values.dtype != object:
            return None
        codes, present = np.zeros(len(values), np.uint8), ~pd.isna(values)
        names = [v if type(v) is str and v.isascii() else columns.level_text(v) for v in values[present]]
        codes[present] = self._codes_of(names)
        return codes

    def _codes_of(self, names: list[str]) -> list[int]:
        """Case and spacing may tell codes apart, so a near miss stays unknown. But it is said."""
        codes = [self._codes.get(name, OTHER) for name in names]
        unknown = [name for name, code in zip(names, codes, strict=True) if code == OTHER]
        refuse_raw_numbers(self.feature, self.levels, unknown)
        for name in unknown:
            if known := self._by_key.get(level_key(name)):
                message = f"Column {self.feature!r}: {name!r} counts as another level than {known!r}."
                warnings.warn(f"{message} If they are one, spell them alike.", DataWarning, stacklevel=2)
                break
        return codes

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {level_key(level): level for level in self.levels}

    @cached_property
    def _codes(self) -> dict[str, int]:
        """Older models kept accents as they were given."""
        return {columns.composed(level): code for code, level in enumerate(self.levels, start=_FIRST_LEVEL)}

    def label(self, code: int) -> str:
        return ("missing", "other", *self.levels)[code]

    def describe(self, allowed: Bools, as_set: bool) -> str:
        inside, barred = self._quoted(allowed), self._quoted(~allowed)
        if len(inside) == 1:
            return membership(self.name, inside, negated=False)
        if not as_set or len(barred) == 1:
            return " AND ".join(membership(self.name, [level], negated=True) for level in barred)
        if allowed[OTHER] and len(barred) <= len(inside):
            return membership(self.name, barred, negated=True)
        return membership(self.name, inside, negated=False)

    def _quoted(self, chosen: Bools) -> list[str]:
        quoted = [json.dumps(level, ensure_ascii=False) for level in self._levels_where(chosen)]
        return ["other", *quoted] if chosen[OTHER] else quoted

    def _levels_where(self, chosen: Bools) -> tuple[str, ...]:
        return tuple(self.levels[i] for i in np.flatnonzero(chosen[_FIRST_LEVEL:]))

    def conditions(self, allowed: Bools) -> list[Condition]:
        negated = bool(allowed[OTHER])
        return [Among(tuple(map(columns.composed, self._levels_where(allowed != negated))), negated)]

    def alternatives(self, cell: pd.Series, others: Sequence[Field]) -> tuple[Array, Floats]:
        return columns.like_cell(self.levels, cell), np.ones(len(self.levels))

    @property
    def choices(self) -> tuple[str, ...]:
        return self.levels

    def parse(self, typed: str) -> str:
        return typed


def _warn_of_numbers(column: pd.Series, names: list[str], counts: Ints) -> None:
    """One word in a file makes pandas read all of its column as text."""
    if len(names) <= _FEW_LEVELS or isinstance(column.dtype, pd.CategoricalDtype):
        return
    is_word = pd.to_numeric(pd.Series(names, dtype=object), errors="coerce").isna().to_numpy()
    if 0 < is_word.sum() <= _FEW_WORDS and 2 * counts[is_word].sum() < counts.sum():
        warnings.warn(
            f"Column {column.name!r} holds numbers but for {names[is_word.argmax()]!r}, so each is learnt "
            "as a level. Convert it to numbers, or to a pandas category if levels are meant.",
            DataWarning,
            stacklevel=2,
        )
