"""A file's cells before they have kinds: what every format is turned into."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clauselens.arrays import Bools, Ints
from clauselens.tables.notes import Report
from clauselens.tables.options import ReadOptions

NO_TEXT = pa.scalar(None, pa.string())

BLOCK_CELLS = 2**18
"""How many cells a format holds as Python objects at a time: some tens of megabytes."""

_FEW = 200  # texts, and characters in one: Python matches so few before Arrow has compiled the pattern


@dataclass(frozen=True)
class Record:
    """One row as it stands in the file. `line` counts from 1."""

    line: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def reach(self) -> int:
        """The number of cells up to the last that is filled."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1]), 0)

    @property
    def text(self) -> str:
        return ", ".join(self.filled)


@dataclass(frozen=True)
class Block:
    """Consecutive rows, column by column. Text is trimmed, and an empty cell is null."""

    columns: Sequence[pa.Array]
    lines: Ints
    widths: Ints
    """How many cells each row had: fewer than the columns if it was short, more if it spilled over."""

    @classmethod
    def of_columns(cls, columns: Sequence[pa.Array], first_line: int) -> "Block":
        rows = len(columns[0])
        return cls(columns, first_line + np.arange(rows), np.full(rows, len(columns)))

    @classmethod
    def of_records(cls, records: Sequence[Record], width: int) -> "Block":
        texts = list(zip_longest(*(record.cells[:width] for record in records)))
        columns = [tidy(pa.array(column, pa.string())) for column in texts]
        columns += [pa.nulls(len(records), pa.string())] * (width - len(columns))
        widths = [len(r.cells) if len(r.cells) <= width else max(width, r.reach) for r in records]
        return cls(columns, np.array([r.line for r in records], np.int64), np.array(widths, np.int64))

    @classmethod
    def joined(cls, blocks: Sequence["Block"]) -> "Block":
        columns = [pa.concat_arrays(parts) for parts in zip(*(b.columns for b in blocks), strict=True)]
        lines, widths = zip(*((b.lines, b.widths) for b in blocks), strict=True)
        return cls(columns, np.concatenate(lines), np.concatenate(widths))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice) -> "Block":
        return Block([column[rows] for column in self.columns], self.lines[rows], self.widths[rows])

    def where(self, kept: Bools) -> "Block":
        return Block([column.filter(kept) for column in self.columns], self.lines[kept], self.widths[kept])

    def records(self) -> list[Record]:
        rows = zip(*(column.fill_null("").to_pylist() for column in self.columns), strict=True)
        return [
            Record(int(line), cells[:width])
            for line, width, cells in zip(self.lines, self.widths, rows, strict=True)
        ]


@dataclass(frozen=True)
class Cells:
    """An open table. `blocks` may be called again, to go through the rows once more."""

    names: Sequence[str]
    blocks: Callable[[Report], Iterator[Block]]
    found: ReadOptions = field(default_factory=ReadOptions)
    unnamed: frozenset[str] = frozenset()
    """The names that were made up."""

    native: frozenset[str] = frozenset()
    """Columns with numbers that the file stores as numbers, and whose decimal mark is so a point."""

    sheets: tuple[str, ...] = ()
    ordered: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Columns whose levels the file puts in order, with those levels."""

    declared_text: frozenset[str] = frozenset()
    """Columns that a database holds as text. Digits in them are codes, unless the user says otherwise."""


def tidy(column: pa.Array) -> pa.Array:
    if not is_text(column):
        return column
    trimmed = pc.utf8_trim_whitespace(column)
    if pc.min(pc.binary_length(trimmed)).as_py() != 0:
        return trimmed
    return pc.if_else(pc.equal(trimmed, ""), NO_TEXT, trimmed)


def is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type))


def truths(mask: pa.Array) -> Bools:
    """Null counts as false."""
    return np.asarray(mask.fill_null(False))


def matches(texts: pa.Array, pattern: str) -> Bools:
    """Which texts the pattern matches whole. It must mean the same to Python and to Arrow's RE2."""
    if len(texts) <= _FEW and (pc.max(pc.binary_length(texts)).as_py() or 0) <= _FEW:
        fits = re.compile(pattern, re.ASCII).fullmatch
        return np.array([text is not None and bool(fits(text)) for text in texts.to_pylist()], bool)
    return truths(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def spread(column: pa.Array, count: int = 100) -> pa.Array:
    """Up to `count` filled cells from all over a column."""
    filled = column.drop_null() if column.null_count else column
    return filled if len(filled) <= count else filled.take(np.arange(count) * len(filled) // count)


def as_text(value: object) -> str:
    """A typed value as a plain CSV would have it."""
    if isinstance(value, float):
        if value != value:
            return ""
        if value.is_integer() and abs(value) < 1e16:  # from there on, Python writes an exponent
            return str(int(value))
    if isinstance(value, date | time):
        return value.isoformat()
    return "" if value is None else str(value)
