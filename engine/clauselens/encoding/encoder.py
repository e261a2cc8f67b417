"""The encoder: rows to codes, and the literals that each code satisfies."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Codes, Ints, Words, pack
from clauselens.encoding.columns import Rows, as_frame
from clauselens.encoding.fields import DATE_PARTS, MAX_CODES, MISSING, OTHER, Bins, Field, Levels
from clauselens.errors import DataError
from clauselens.schema import ColumnSchema, Schema


@dataclass(frozen=True)
class Bit:
    """A yes-or-no question about a field: is it missing (code 0), at least this bin, or this level?

    A missing value satisfies neither literal of any bit but its own. In a category of two levels,
    `versus` is the other one, and the negated literal asks for it by name.
    """

    field: int
    code: int
    versus: int | None = None


@dataclass(frozen=True)
class Encoder:
    """Literal 2k is bit k plain, and literal 2k + 1 is bit k negated.

    A feature is a column of the table. It has one field, or up to four if it is a date.
    """

    fields: tuple[Field, ...]
    bits: tuple[Bit, ...]

    def __post_init__(self) -> None:
        for field in self.fields:
            ordered = isinstance(field, Levels) or all(a < b for a, b in pairwise(field.cuts))
            if field.n_codes > MAX_CODES or not ordered:
                raise DataError(f"Column {field.feature!r} has too many codes, or cuts out of order.")
        for bit in self.bits:
            known = range(self.fields[bit.field].n_codes if 0 <= bit.field < len(self.fields) else 0)
            if bit.code not in known or (bit.versus or 0) not in known:
                raise DataError(f"{bit} refers to no field or code.")

    @cached_property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(field.feature for field in self.fields))

    @property
    def n_literals(self) -> int:
        return 2 * len(self.bits)

    @cached_property
    def field_feature(self) -> Ints:
        """(fields,): each field's position in `features`. It never decreases."""
        position = {feature: i for i, feature in enumerate(self.features)}
        return np.array([position[field.feature] for field in self.fields], np.int64)

    @cached_property
    def literal_field(self) -> Ints:
        """(literals,): each literal's position in `fields`."""
        return np.repeat(np.array([bit.field for bit in self.bits], np.int64), 2)

    @cached_property
    def passes(self) -> Bools:
        """(literals, most codes of any field): whether a code of the literal's field satisfies it."""
        n_codes = np.array([field.n_codes for field in self.fields])
        codes = np.arange(n_codes.max())
        field, low, high, outside = self.literal_tests.T[:, :, None]
        inside = (low <= codes) & (codes <= high)
        return np.asarray(np.where(outside, ~inside & (codes != MISSING), inside) & (codes < n_codes[field]))

    @cached_property
    def literal_tests(self) -> Ints:
        """(literals, 4): field, lowest and highest code, and 1 for "present but outside that range"."""
        tests = np.zeros((len(self.bits), 2, 4), np.int64)
        for pair, bit in zip(tests, self.bits, strict=True):
            field, code, last = bit.field, bit.code, MAX_CODES - 1
            if code == MISSING:
                pair[:] = (field, MISSING, MISSING, 0), (field, 1, last, 0)
            elif isinstance(self.fields[field], Bins):
                pair[:] = (field, code, last, 0), (field, 1, code - 1, 0)
            elif bit.versus is None:
                pair[:] = (field, code, code, 0), (field, code, code, 1)
            else:
                pair[:] = (field, code, code, 0), (field, bit.versus, bit.versus, 0)
        return tests.reshape(-1, 4)

    @cached_property
    def schema(self) -> Schema:
        return {field.feature: _column_schema(field) for field in self.fields}

    def select(self, X: Rows) -> pd.DataFrame:
        """The model's columns in its order: by name from a DataFrame, by position from an array."""
        if isinstance(X, pd.DataFrame) and tuple(X.columns.tolist()) == self.features:
            return X
        frame = as_frame(X)
        if isinstance(X, pd.DataFrame):
            if not (absent := self._columns.difference(frame.columns, sort=False).tolist()):
                return frame[self._columns]
            if self.features != tuple(f"x{i}" for i in range(frame.shape[1])):
                unknown = frame.columns.difference(self._columns, sort=False).tolist()
                instead = f" They have {_listed(unknown)}, which it does not know." if unknown else ""
                raise DataError(
                    f"The model needs the columns {_listed(absent)}; the rows lack them.{instead}"
                )
        elif frame.shape[1] != len(self.features):
            raise DataError(
                f"X has {frame.shape[1]} features, but ClauseLens is expecting {len(self.features)} "
                f"features as input: {_listed(list(self.features))}."
            )
        return frame.set_axis(self._columns, axis=1)

    def encode(self, X: Rows) -> Codes:
        frame = self.select(X)
        matrix = _matrix(frame)
        codes = np.empty((len(self.fields), len(frame)), np.uint8)
        for i, (field, column) in enumerate(zip(self.fields, self.field_feature.tolist(), strict=True)):
            quick = None if matrix is None else field.encode_array(matrix[:, column])
            codes[i] = field.encode(frame[field.feature]) if quick is None else quick
        return codes

    def holds(self, codes: Codes) -> bool:
        """Whether these could be rows that this encoder made."""
        if codes.ndim != 2 or len(codes) != len(self.fields):
            return False
        return bool((codes.max(axis=1, initial=0) < [field.n_codes for field in self.fields]).all())

    def covers(self, include: Words) -> bool:
        """Whether these masks (clauses, words) include only literals that exist."""
        return not (include & ~pack(np.arange(64 * include.shape[1]) < self.n_literals)).any()

    def widened(self, include: Words) -> Words:
        """Masks that were made before this encoder gained bits."""
        return np.pad(include, ((0, 0), (0, -(-self.n_literals // 64) - include.shape[1])))

    def truths(self, codes: Codes) -> Bools:
        """(literals, rows), one byte each: for small tables and naive references."""
        return self.passes[np.arange(self.n_literals)[:, None], codes[self.literal_field]]

    def describe(self, field: int, allowed: Bools) -> str:
        """The words for the codes of a field that an AND of its literals allows, such as `30 <= age < 45`."""
        described = self.fields[field]
        allowed = allowed[: described.n_codes]
        if allowed[MISSING]:
            return f"{described.feature} is missing"
        return f"{described.feature} is not missing" if allowed[1:].all() else described.describe(allowed)

    def literal_text(self, literal: int) -> str:
        return self.describe(int(self.literal_field[literal]), self.passes[literal])

    def novel(self, codes: Codes) -> Bools:
        """(fields, rows): where a missing value or a level has no bit yet, and could be given one."""
        no_missing_bit, has_room = self._can_grow
        return np.asarray((codes == MISSING) & no_missing_bit | (codes == OTHER) & has_room)

    @cached_property
    def _can_grow(self) -> tuple[Bools, Bools]:
        no_missing_bit = np.diff(self.field_feature, prepend=-1) > 0  # a date's first field speaks for all
        no_missing_bit[[bit.field for bit in self.bits if bit.code == MISSING]] = False
        has_room = [isinstance(field, Levels) and field.n_codes < MAX_CODES for field in self.fields]
        return no_missing_bit[:, None], np.array(has_room)[:, None]

    def with_missing(self, field: int) -> "Encoder":
        """With one more bit, for a field's missing values."""
        return replace(self, bits=(*self.bits, Bit(field, MISSING)))

    def with_level(self, field: int, level: str) -> "Encoder":
        """With one more bit, for a new level of a category."""
        old = self.fields[field]
        assert isinstance(old, Levels)
        fields = (*self.fields[:field], Levels(old.feature, (*old.levels, level)), *self.fields[field + 1 :])
        return Encoder(fields, (*self.bits, Bit(field, old.n_codes)))

    @cached_property
    def _columns(self) -> pd.Index:
        return pd.Index(self.features)


def _matrix(frame: pd.DataFrame) -> Array | None:
    """All values at once, if that is cheaper than taking each column out of the DataFrame."""
    if len(frame) <= 256:
        return frame.to_numpy()
    dtype, *others = set(frame.dtypes)
    plain = not others and isinstance(dtype, np.dtype) and dtype.kind in "biuf"
    return frame.to_numpy() if plain and frame.size * dtype.itemsize < 1 << 27 else None  # it may copy


def _column_schema(field: Field) -> ColumnSchema:
    if isinstance(field, Levels):
        return ColumnSchema("category", field.levels)
    if field.part in DATE_PARTS:
        return ColumnSchema("date")
    return ColumnSchema("boolean" if field.part == "boolean" else "number")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return ", ".join(map(repr, names[:10])) + more
