"""The encoder: rows to codes, and the literals that each code satisfies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from clauselens.arrays import Array, Bools, Codes, Floats, Ints, Words, pack
from clauselens.encoding.columns import Rows, as_frame, composed, refuse_surrogates, with_names
from clauselens.encoding.conditions import Condition, Missing, MissingOr
from clauselens.encoding.fields import AnyField
from clauselens.encoding.fields.base import MAX_CODES, MISSING, Bit, Field
from clauselens.encoding.fields.bins import bin_columns, cut_table
from clauselens.encoding.fields.levels import OTHER
from clauselens.encoding.fields.number import Number
from clauselens.encoding.fields.text import HAS, LACKS, Term, Text
from clauselens.encoding.masks import include_literals
from clauselens.encoding.sparse import by_column, sparse_frame
from clauselens.errors import DataError
from clauselens.schema import Schema
from clauselens.tables.notes import first_few

_FEW_ROWS = 256  # up to here, pandas' cost for each column outweighs a copy of the whole table
_MOST_COPIED_BYTES = 1 << 27  # `to_numpy` may copy, and memory should not double for a short cut
LEADING_TERMS = 32  # of a text; a later one seldom meets another condition in enough rows
_NAMES_LISTED = 10  # in a message, which should fit on a few lines


@dataclass(frozen=True)
class Encoder:
    """Literal 2k is bit k plain, and literal 2k + 1 is bit k negated.

    A feature is a column of the table. It has one field, up to four if it is a date, and one more for each
    term if it is a text.
    A `complete` encoder has the bits for any set of levels, and prints such a set as a set.
    It has a `width` if its features were chosen from that many columns of a sparse matrix.
    If `missing_is_lowest`, a negated literal is the plain one's exact opposite, as in other libraries.
    """

    fields: tuple[AnyField, ...]
    bits: tuple[Bit, ...]
    complete: bool = False
    width: int | None = None
    missing_is_lowest: bool = False

    def __post_init__(self) -> None:
        for field in self.fields:
            if field.n_codes > MAX_CODES:
                raise DataError(f"Column {field.feature!r} has more than {MAX_CODES} codes.")
        if (np.diff(self.field_feature) < 0).any():
            raise DataError("The fields of one column must stand together.")
        for bit in self.bits:
            known = range(self.fields[bit.field].n_codes if 0 <= bit.field < len(self.fields) else 0)
            if bit.code not in known or (bit.versus or 0) not in known:
                raise DataError(f"{bit} refers to no field or code.")

    def __hash__(self) -> int:
        """Views are cached by encoder, and hashing every bit would take a millisecond at each look-up."""
        return hash((self.features, len(self.bits)))

    @cached_property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(field.feature for field in self.fields))

    @cached_property
    def fields_of(self) -> dict[str, list[Field]]:
        """By feature, in order."""
        fields: dict[str, list[Field]] = {feature: [] for feature in self.features}
        for field in self.fields:
            fields[field.feature].append(field)
        return fields

    @property
    def n_literals(self) -> int:
        return 2 * len(self.bits)

    @cached_property
    def field_feature(self) -> Ints:
        """(fields,): each field's position in `features`. It never decreases."""
        position = {feature: i for i, feature in enumerate(self.features)}
        return np.array([position[field.feature] for field in self.fields], np.int64)

    @cached_property
    def place_in_feature(self) -> Ints:
        """(fields,): 0 for a feature's first field, and so on."""
        return np.arange(len(self.fields)) - self.field_feature.searchsorted(self.field_feature)

    @cached_property
    def leading_fields(self) -> Ints:
        """Those worth searching for rules in: all but a text's later, less telling terms."""
        return np.flatnonzero(~self.is_term | (self.place_in_feature <= LEADING_TERMS))

    @cached_property
    def is_term(self) -> Bools:
        """(fields,): those that ask for a word of a text."""
        return np.array([isinstance(field, Term) for field in self.fields])

    @cached_property
    def cell_fields(self) -> Ints:
        """Those that read a cell themselves. A text's first field reads it for all of its words."""
        return np.flatnonzero(~self.is_term)

    @cached_property
    def text_features(self) -> tuple[str, ...]:
        return tuple(field.feature for field in self.fields if isinstance(field, Text))

    @property
    def has_text(self) -> bool:
        return bool(self.text_features)

    @cached_property
    def first_codes(self) -> Ints:
        """(fields + 1,): where each field begins if the codes of all are listed one after the other."""
        return np.cumsum([0, *(field.n_codes for field in self.fields)])

    @cached_property
    def field_named(self) -> dict[str, int]:
        """Each field's position, by its `name`."""
        return {field.name: position for position, field in enumerate(self.fields)}

    def codes_of(self, field: int) -> slice:
        """A field's part of the list of all codes."""
        return slice(self.first_codes[field], self.first_codes[field + 1])

    def scale_of(self, field: int) -> slice:
        """Likewise, for the codes on its scale."""
        first, scale = self.first_codes[field], self.fields[field].scale
        return slice(first + scale.start, first + scale.stop)

    @cached_property
    def code_places(self) -> tuple[Ints, Bools]:
        """Both (fields, most codes of any field): each code's place in that list, and whether it exists."""
        n_codes = np.diff(self.first_codes)
        codes = np.arange(n_codes.max())
        exists = codes < n_codes[:, None]
        return self.first_codes[:-1, None] + codes * exists, exists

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
            field, code, scale = bit.field, bit.code, self.fields[bit.field].scale
            if code == MISSING:
                pair[:] = (field, MISSING, MISSING, 0), (field, 1, MAX_CODES - 1, 0)
            elif code in scale:
                lowest = MISSING if self.missing_is_lowest else scale[0]
                pair[:] = (field, code, scale[-1], 0), (field, lowest, code - 1, 0)
            elif bit.versus is None:
                pair[:] = (field, code, code, 0), (field, code, code, 1)
            else:
                pair[:] = (field, code, code, 0), (field, bit.versus, bit.versus, 0)
        return tests.reshape(-1, 4)

    @cached_property
    def schema(self) -> Schema:
        return {field.feature: field.schema for field in self.fields}

    def select(self, X: Rows) -> pd.DataFrame:
        """The model's columns in its order: by name from a frame, by position from an array."""
        X = with_names(X)
        if isinstance(X, pd.DataFrame) and self._are_features(X.columns):
            return X
        if issparse(X):
            matrix = by_column(X)
            return sparse_frame(matrix, self._places_among(matrix.shape[1])).set_axis(self._columns, axis=1)
        frame = as_frame(X)
        if isinstance(X, pd.DataFrame):
            if not all(map(str.isascii, self.features)):
                own = {composed(name): name for name in self.features if name not in frame.columns}
                frame = frame.rename(columns=lambda name: own.pop(composed(name), name))
            if not (absent := self._columns.difference(frame.columns, sort=False).tolist()):
                return frame[self._columns]
            if self.features != tuple(f"x{i}" for i in range(frame.shape[1])):
                unknown = frame.columns.difference(self._columns, sort=False).tolist()
                instead = f" They have {_listed(unknown)}, which it does not know." if unknown else ""
                raise DataError(
                    f"The model needs the columns {_listed(absent)}; the rows lack them.{instead}"
                )
        elif frame.shape[1] != len(self.features) or self.width:
            frame = frame.iloc[:, self._places_among(frame.shape[1])]
        return frame.set_axis(self._columns, axis=1)

    def _are_features(self, names: pd.Index) -> bool:
        """A list of pandas' strings is slow to make, and a stream asks for every batch."""
        return self._columns.array.equals(names.values) or tuple(names.tolist()) == self.features

    def _places_among(self, n_columns: int) -> list[int]:
        """Where the features stand in a matrix of so many columns."""
        expected = self.width or len(self.features)
        if n_columns != expected:
            names = "" if self.width else f": {_listed(list(self.features))}"
            raise DataError(
                f"X has {n_columns} features, but ClauseLens is expecting {expected} "
                f"features as input{names}."
            )
        if self.width:
            return [int(feature.removeprefix("x")) for feature in self.features]
        return list(range(n_columns))

    def encode(self, X: Rows) -> Codes:
        frame = self.select(X)
        matrix = _matrix(frame)
        cuts = self._cut_table if len(frame) <= _FEW_ROWS else None
        if cuts is not None and matrix is not None and matrix.dtype.kind in "iuf" and matrix.dtype != "f4":
            return bin_columns(np.array(matrix.T, np.float64, order="C"), cuts)
        codes = np.empty((len(self.fields), len(frame)), np.uint8)
        start = 0
        for i, (feature, (first, *others)) in enumerate(self.fields_of.items()):
            stop = start + 1 + len(others)
            quick = None if matrix is None else first.encode_array(matrix[:, i])
            try:
                own = first.encode_feature(frame[feature], others) if quick is None else [quick]
            except UnicodeEncodeError:
                refuse_surrogates(f"Column {feature!r}", frame[feature])
                raise
            np.stack(own, out=codes[start:stop])
            start = stop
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

    def added_fields(self, old: "Encoder") -> Ints:
        """For each field gained since, the old field that it stands before. It comes last in its feature."""
        before, after = np.bincount(old.field_feature), np.bincount(self.field_feature)
        return np.repeat(np.cumsum(before), after - before)

    def widened_rows(self, codes: Codes, old: "Encoder") -> Codes:
        """Rows that the older encoder made. They are taken to lack the words gained since."""
        return np.insert(codes, self.added_fields(old), LACKS, axis=0)

    def truths(self, codes: Codes) -> Bools:
        """(literals, rows), one byte each: for small tables and naive references."""
        return self.passes[np.arange(self.n_literals)[:, None], codes[self.literal_field]]

    def describe(self, field: int, allowed: Bools) -> str:
        """The words for the codes of a field that an AND of its literals allows, such as `30 <= age < 45`."""
        described = self.fields[field]
        allowed = allowed[: described.n_codes]
        if allowed[MISSING] and allowed[1:].any():  # it counts as the lowest value
            allowed = np.append(False, allowed[1:])
        if allowed[MISSING]:
            return f"{described.feature} is missing"
        if allowed[1:].all():
            return f"{described.feature} is not missing"
        return described.describe(allowed, as_set=self.complete)

    def conditions(self, field: int, allowed: Bools) -> list[Condition]:
        """The same codes as conditions that all hold, for SQL and Python."""
        allowed = allowed[: self.fields[field].n_codes]
        if allowed[MISSING] and allowed[1:].any():
            present = np.append(False, allowed[1:])
            return [MissingOr(condition) for condition in self.conditions(field, present)]
        if allowed[MISSING] or allowed[1:].all():
            return [Missing(negated=not allowed[MISSING])]
        return self.fields[field].conditions(allowed)

    def literal_text(self, literal: int) -> str:
        return self.describe(int(self.literal_field[literal]), self.passes[literal])

    def completed(self) -> "Encoder":
        """With the bits that `mask_of` may need: one for each code off a scale. Old bits keep their place."""
        present = {(bit.field, bit.code) for bit in self.bits if bit.versus is None}
        spare = [
            Bit(position, code, spare=True)
            for position, field in enumerate(self.fields)
            if field.can_be_missing
            for code in range(field.n_codes)
            if code not in field.scale and (position, code) not in present
        ]
        return replace(self, bits=(*self.bits, *spare), complete=True)

    def mask_of(self, allowed: Mapping[int, Bools]) -> Words:
        """(words,): the include mask of the clause that allows, in each of these fields, just these codes.

        A complete encoder can say: a run of bins, any set of levels, one special code, the whole scale
        with any special codes, or "missing" alone. A field that allows every code needs no literal.
        """
        padded = np.zeros((len(allowed), self.passes.shape[1]), bool)
        for row, (field, codes) in zip(padded, allowed.items(), strict=True):
            n_codes = self.fields[field].n_codes
            row[:n_codes] = codes[:n_codes]
        masks = self.masks_of(np.zeros(len(allowed), np.int64), np.array(list(allowed), np.int64), padded)
        return np.asarray(np.bitwise_or.reduce(masks, axis=0))

    def masks_of(self, clause: Ints, field: Ints, allowed: Bools) -> Words:
        """(clauses, words): the same for many clauses, given each condition's clause, field and codes."""
        literals, starts, passes = self._narrowest_first
        include = np.zeros((clause.max(initial=-1) + 1, -(-self.n_literals // 64)), np.uint64)
        wanted, passing = pack(allowed), pack(self.code_places[1][field])
        spans = np.column_stack([starts[field], starts[field + 1]])
        include_literals(clause, wanted, spans, literals, passes, passing, include)
        for i in np.flatnonzero((passing != wanted).any(axis=1) | ~allowed.any(axis=1)):
            labels = [self.fields[field[i]].label(int(code)) for code in np.flatnonzero(allowed[i])]
            raise DataError(f"No clause allows just {labels} in {self.fields[field[i]].name!r}.")
        return include

    @cached_property
    def _narrowest_first(self) -> tuple[Ints, Ints, Words]:
        """The literals by field, where each field's begin, and the packed codes that each literal passes."""
        literals = np.lexsort((self.passes.sum(axis=1), self.literal_field))
        starts = self.literal_field[literals].searchsorted(np.arange(len(self.fields) + 1))
        return literals, starts, pack(self.passes)

    def seen_codes(self, field: int) -> list[int]:
        """A field's codes in order, then "other" and "missing" if the training rows had them."""
        optional = (self.fields[field].other, MISSING)
        usual = [code for code in range(self.fields[field].n_codes) if code not in optional]
        return usual + [code for code in optional if code is not None and (field, code) in self._with_bit]

    @cached_property
    def _with_bit(self) -> set[tuple[int, int | None]]:
        """The fields and codes that a bit was fitted to."""
        return {(bit.field, code) for bit in self.bits if not bit.spare for code in (bit.code, bit.versus)}

    def outside(self, field: int, column: pd.Series) -> Bools:
        """(rows,): the values beyond the training rows' range, or of a level that no bit was fitted to."""
        if self.fields[field].other in self.seen_codes(field):
            return np.zeros(len(column), bool)
        return self.fields[field].outside(column)

    def novel(self, codes: Codes) -> Bools:
        """(fields, rows): where a missing value or a level has no bit yet, and could be given one."""
        no_missing_bit, has_room = self._can_grow
        return np.asarray((codes == MISSING) & no_missing_bit | (codes == OTHER) & has_room)

    @cached_property
    def _can_grow(self) -> tuple[Bools, Bools]:
        no_missing_bit = np.diff(self.field_feature, prepend=-1) > 0  # a date's first field speaks for all
        no_missing_bit[[bit.field for bit in self.bits if bit.code == MISSING]] = False
        has_room = [field.has_room for field in self.fields]
        return no_missing_bit[:, None], np.array(has_room)[:, None]

    def of_fields(self, chosen: Ints) -> "Encoder":
        """With only these fields, which are in order, and their bits."""
        position = {old: new for new, old in enumerate(chosen.tolist())}
        bits = (replace(bit, field=position[bit.field]) for bit in self.bits if bit.field in position)
        return replace(self, fields=tuple(self.fields[i] for i in position), bits=tuple(bits))

    def with_terms(self, added: Sequence[Term], replacing: Mapping[Term, Term]) -> "Encoder":
        """With more terms of one text, last among its fields, and with others in the place of old ones."""
        fields = [replacing.get(field, field) if isinstance(field, Term) else field for field in self.fields]
        if not added:
            return replace(self, fields=tuple(fields))
        at = int(self.field_feature.searchsorted(self.features.index(added[0].feature), side="right"))
        moved = (replace(bit, field=bit.field + len(added)) if bit.field >= at else bit for bit in self.bits)
        new_bits = (Bit(at + i, HAS) for i in range(len(added)))
        return replace(self, fields=(*fields[:at], *added, *fields[at:]), bits=(*moved, *new_bits))

    def with_missing(self, field: int) -> "Encoder":
        """With one more bit, for a field's missing values."""
        return replace(self, bits=(*self.bits, Bit(field, MISSING)))

    def with_level(self, field: int, level: str) -> "Encoder":
        """With one more bit, for a new level. Old masks that only bar levels, even "other", let it pass."""
        fields = list(self.fields)
        new_bit = Bit(field, fields[field].n_codes)
        fields[field] = fields[field].with_level(level)
        return replace(self, fields=tuple(fields), bits=(*self.bits, new_bit))

    @cached_property
    def _cut_table(self) -> Floats | None:
        """If all fields are plain numbers, which one call can then encode."""
        numbers = [field for field in self.fields if isinstance(field, Number) and not field.special]
        return cut_table(numbers) if len(numbers) == len(self.fields) == len(self.features) else None

    @cached_property
    def _columns(self) -> pd.Index:
        return pd.Index(self.features)


def _matrix(frame: pd.DataFrame) -> Array | None:
    """All values at once, if that is cheaper than taking each column out of the DataFrame."""
    if len(frame) <= _FEW_ROWS:
        matrix = frame.to_numpy()
        is_widened = matrix.dtype != np.float32 and any(map(_is_short_float, set(frame.dtypes.array)))
        return None if is_widened else matrix
    dtype, *others = set(frame.dtypes)
    plain = not others and isinstance(dtype, np.dtype) and dtype.kind in "biuf"
    return frame.to_numpy() if plain and frame.size * dtype.itemsize < _MOST_COPIED_BYTES else None


def _is_short_float(dtype: object) -> bool:
    return bool(getattr(dtype, "numpy_dtype", dtype) == np.float32)


def _listed(names: list[str]) -> str:
    return first_few(names, _NAMES_LISTED, repr)
