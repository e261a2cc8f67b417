"""What the cells of a few rows look like, which tells a header or a note from data."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise

import numpy as np
import pyarrow as pa

from clauselens.arrays import Array
from clauselens.tables.cells import Record, matches
from clauselens.tables.options import Limits
from clauselens.tables.values.dates import look_like_dates
from clauselens.tables.values.missing import among_values
from clauselens.tables.values.numbers import ANY_NUMBER

_MOSTLY = 0.6  # of a column's filled cells; the header and a few notes are among the rest
_FULL_ROW = 0.4  # of the fullest row's cells; a title has fewer, and a row with gaps seldom does
_YEAR = re.compile(r"(19|20)\d\d")
_YEAR_STEPS = (1, 5, 10)  # between neighbouring columns that are named by years
_REPEATS_OF_A_LEVEL = 3  # on average, in a column of a few words


class CellType(IntEnum):
    BLANK = 0
    NUMBER = 1
    DATE = 2
    WORD = 3


def cell_types(rows: Sequence[Record], width: int) -> Array:
    """(rows, width): what each cell looks like."""
    padded = [cell for row in rows for cell in (*row.cells[:width], *[""] * (width - len(row.cells)))]
    encoded = pa.array(padded, pa.string()).dictionary_encode()
    texts = encoded.dictionary
    types = np.where(matches(texts, ANY_NUMBER), CellType.NUMBER, CellType.WORD)
    types[among_values(texts) | matches(texts, "")] = CellType.BLANK
    words = np.flatnonzero(types == CellType.WORD)
    types[words[look_like_dates(texts.take(words))]] = CellType.DATE
    return types[np.asarray(encoded.indices, np.int64)].reshape(len(rows), width)


def usual_types(types: Array) -> Array:
    """(width,): NUMBER or DATE for the columns that mostly hold those, and BLANK for the others."""
    filled = (types != CellType.BLANK).sum(axis=0)
    usual = np.full(types.shape[1], CellType.BLANK)
    for cell_type in (CellType.NUMBER, CellType.DATE):
        usual[(types == cell_type).sum(axis=0) > _MOSTLY * filled] = cell_type
    return usual


class FirstRows:
    """The first rows, measured against the kinds of values that their columns hold further down."""

    def __init__(self, rows: Sequence[Record], limits: Limits) -> None:
        self.rows = rows
        uncommented = (row for row in rows if not row.cells[0].startswith("# "))
        widths = Counter(len(row.cells) for row in uncommented if len(row.cells) > 1) or Counter([1])
        self.width = max(widths, key=lambda width: (widths[width], width))
        limits.check_columns(max(row.reach for row in rows))
        self.types = cell_types(rows, min(self.width, limits.max_columns))
        self.most_filled = max(len(row.filled[: self.width]) for row in rows)
        full = [at for at in range(len(rows)) if self.is_full(at)]
        # The lower two thirds are taken to be data, whatever stands above them.
        self.lower = full[max(1, (len(full) + 1) // 3) :]
        self.usual = usual_types(self.types[self.lower])
        self.typed = [column for column, cell_type in enumerate(self.usual) if cell_type != CellType.BLANK]

    def is_full(self, at: int) -> bool:
        """Whether the row has too many cells to be a title."""
        row = self.rows[at]
        if len(row.filled) == 1 and self.most_filled > 1:
            return self.width == 2 and len(row.cells) == 2 and not row.cells[0]
        return len(row.filled) >= _FULL_ROW * self.most_filled and not self._is_comment(row)

    def _is_comment(self, row: Record) -> bool:
        """Aligned text is split at the space after the #. But a header can name its first column so."""
        return row.cells[0].startswith("# ") or (row.cells[0] == "#" and len(row.cells) != self.width)

    def names_over_values(self, at: int) -> int:
        """In how many columns of numbers or dates the row has something else, such as a word or a year."""
        types = self.types[at]
        return sum(
            types[column] != CellType.BLANK
            and (types[column] != self.usual[column] or self._is_year(at, column))
            for column in self.typed
        )

    def values(self, at: int) -> int:
        return int((self.types[at, self.typed] != CellType.BLANK).sum()) - self.names_over_values(at)

    def _below(self, at: int, column: int) -> list[str]:
        """A column's cells further down. A few copies of the row itself may be repeats of a header."""
        rows = [self.rows[other].cells for other in self.lower if other > at]
        others = [cells for cells in rows if cells != self.rows[at].cells]
        is_rare = len(others) > 0.8 * len(rows)  # a row that is a fifth of all is data
        if is_rare or len(rows) < 10:
            rows = others
        return [cells[column] for cells in rows if column < len(cells) and cells[column]]

    def _is_year(self, at: int, column: int) -> bool:
        """Whether the cell is a year that names a column of other numbers."""
        cells = self.rows[at].cells
        if not _YEAR.fullmatch(cells[column]):
            return False
        below = self._below(at, column)
        neighbours = cells[max(0, column - 1) : column + 2]
        years = [int(cell) for cell in neighbours if _YEAR.fullmatch(cell)]
        in_series = len(years) > 1 and all(abs(b - a) in _YEAR_STEPS for a, b in pairwise(years))
        if not in_series:
            return not any(re.fullmatch(r"[12]\d{3}", cell) for cell in below)
        years_below = sum(bool(_YEAR.fullmatch(cell)) for cell in below)
        return years_below <= 0.3 * len(below)  # some values fall among the years by chance

    def recurs(self, at: int) -> list[bool]:
        """For each column of a few repeated words, whether the row's cell is one of them."""
        cells = self.rows[at].cells[: self.types.shape[1]]
        found = []
        for column, cell in enumerate(cells):
            if cell and self.usual[column] == CellType.BLANK:
                below = self._below(at, column)
                if below and len(below) >= _REPEATS_OF_A_LEVEL * len(set(below)):
                    found.append(cell in below)
        return found

    def numbers_its_columns(self, at: int) -> bool:
        """Whether the row counts 0, 1, 2, or rises in even steps like wavelengths."""
        cells = self.rows[at].cells
        labels = [cells[c] for c in self.typed if c < len(cells) and cells[c]]
        if all(cell.isdecimal() for cell in cells):
            labels = list(cells)
        if not all(label.isdecimal() and len(label) < 10 for label in labels):
            return False
        steps = {int(b) - int(a) for a, b in pairwise(labels)}
        follows_suit = at + 1 < len(self.rows) and all(c.isdecimal() for c in self.rows[at + 1].filled)
        # Data can count up too. The likelier that is here, the more labels it takes to call the row a header.
        if follows_suit:
            least = 5
        elif labels[:2] == ["0", "1"]:
            least = 2
        else:
            least = 4
        return len(labels) >= least and len(steps) == 1 and steps.pop() > 0
