"""What every kind of field answers. A field gives each value of a column a code of one byte."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Codes, Floats
from clauselens.encoding.conditions import Condition
from clauselens.encoding.cuts import Binning
from clauselens.encoding.words import Splitter
from clauselens.errors import DataError
from clauselens.schema import ColumnSchema, Kind

if TYPE_CHECKING:
    from clauselens.encoding.fields.bins import Bins

MISSING = 0  # the code of a missing value, in every field
MAX_CODES = 256  # a code is one byte
MAX_TERMS = 2000  # by default: about as accurate as all of a text's terms


@dataclass(frozen=True)
class Bit:
    """A yes-or-no question about a field: is it at least this code (on the scale), or this very code?

    A missing value satisfies neither literal of any bit but its own. In a category of two levels,
    `versus` is the other one, and the negated literal asks for it by name. A `spare` bit was added by
    `Encoder.completed`, so it is no sign that a training row had the code.
    """

    field: int
    code: int
    versus: int | None = None
    spare: bool = False


class FitSettings(NamedTuple):
    """What fitting one column may draw on."""

    guide: Array | None  # (rows,): the target, as class numbers or floats; -1 or NaN hides a row
    n_bins: int
    binning: Binning
    special: tuple[float, ...] = ()
    max_terms: int = MAX_TERMS  # of a text column
    word_guide: Array | None = None  # like `guide`, for choosing those
    cuts: tuple[float, ...] | None = None  # given by hand: numbers, or positions among ordered levels


@dataclass(frozen=True)
class Field(ABC):
    """Its dataclass fields are its saved form. `allowed` is always (n_codes,): the codes that pass."""

    feature: str

    other: ClassVar[int | None] = None
    """The code that rare and unseen values share, if there is one."""

    can_be_missing: ClassVar[bool] = True

    is_long: ClassVar[bool] = False
    """Whether a value may take several lines to type."""

    # Fitting

    @classmethod
    @abstractmethod
    def accepts(cls, column: pd.Series, kind: Kind) -> bool:
        """Whether to fit a column, whose values are of this kind, with this class."""

    @classmethod
    @abstractmethod
    def fit(cls, column: pd.Series, settings: FitSettings) -> tuple[list[Self], list[Bit]]:
        """The column's fields, and their bits other than "missing", with those fields counted from 0."""

    @property
    def has_room(self) -> bool:
        """Whether `with_level` can give a value of a stream a code of its own."""
        return False

    def with_level(self, level: str) -> Self:
        raise DataError(f"Column {self.feature!r} takes no new levels.")

    # Codes

    @property
    @abstractmethod
    def schema(self) -> ColumnSchema:
        """How to read the column from a file."""

    @property
    @abstractmethod
    def n_codes(self) -> int: ...

    @property
    def scale(self) -> range:
        """The codes that are in order, lowest first. They begin at 1. Any other code stands alone."""
        return range(0)

    @property
    def bins(self) -> "Bins | None":
        """The numbers behind the scale, if it can be drawn along an axis."""
        return None

    def bounds(self, code: int) -> tuple[float, float]:
        """The edges of a code's bin, or NaN if it is not a bin."""
        return math.nan, math.nan

    @abstractmethod
    def encode(self, column: pd.Series) -> Codes: ...

    def encode_array(self, values: Array) -> Codes | None:
        """A short cut past pandas, for a feature of one field. None if the values need more care."""
        return None

    def encode_feature(self, column: pd.Series, others: Sequence["Field"]) -> list[Codes]:
        """For a feature's first field and its others. A column that is slow to read can be read just once."""
        return [field.encode(column) for field in (self, *others)]

    # Words and exports

    @property
    def part_name(self) -> str:
        """What tells it from the other fields of its feature, such as "month". Empty for the main one."""
        return ""

    @property
    def name(self) -> str:
        return f"{self.part_name} of {self.feature}" if self.part_name else self.feature

    @abstractmethod
    def label(self, code: int) -> str:
        """A code in words, without the column's name."""

    @abstractmethod
    def describe(self, allowed: Bools, as_set: bool) -> str:
        """The words for some, but not all, of the codes other than MISSING. `as_set` permits `in {...}`."""

    @abstractmethod
    def conditions(self, allowed: Bools) -> list[Condition]:
        """The same for exports: conditions that all hold, on the value that `export/source.py` describes."""

    @property
    def splitter(self) -> Splitter | None:
        """What splits a value into words, if it has any."""
        return None

    def examples(self, others: Sequence["Field"], random: np.random.Generator, count: int) -> list[Any]:
        """Values to check an export on, which tell nothing of any training row. Asked of a first field.

        Where there is no end of them, it makes up so many.
        """
        return [*self.schema.levels] or [None]

    # What-if

    @abstractmethod
    def alternatives(self, cell: pd.Series, others: Sequence["Field"]) -> tuple[Array, Floats]:
        """Values to try in place of a cell's, and the cost of each move, from 0 to 1.

        It is asked of a feature's first field, and `others` are the rest.
        """

    @property
    def choices(self) -> tuple[str, ...] | None:
        """The values to pick from, or None if a value is typed."""
        return None

    @abstractmethod
    def parse(self, typed: str) -> float | str | pd.Timestamp:
        """The value that a person typed. Raises `DataError` if it is none."""

    def outside(self, column: pd.Series) -> Bools:
        """(rows,): the values that lie beyond those it was fitted to."""
        outside: Bools = self.encode(column) == self.other
        return outside


def membership(name: str, values: Sequence[str], negated: bool) -> str:
    """Such as `job is "cook"` or `job not in {"clerk", "cook"}`."""
    if len(values) == 1:
        return f"{name} {'is not' if negated else 'is'} {values[0]}"
    return f"{name} {'not in' if negated else 'in'} {{{', '.join(values)}}}"
