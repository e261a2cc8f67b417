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


class Look(IntEnum):
    BLANK = 0
    NUMBER = 1
    DATE = 2
    WORD = 3


def looks_of(rows: Sequence[Record], width: int) -> Array:
    """(rows, width): what each cell looks like."""
    padded = [cell for row in rows for cell in (*row.cells[:width], *[""] * (width - len(row.cells)))]
    encoded = pa.array(padded, pa.string()).dictionary_encode()
    texts = encoded.dictionary
    looks = np.where(matches(texts, ANY_NUMBER), Look.NUMBER, Look.WORD)
    looks[among_values(texts) | matches(texts, "")] = Look.BLANK
    words = np.flatnonzero(looks == Look.WORD)
    looks[words[look_like_dates(texts.take(words))]] = Look.DATE
    return looks[np.asarray(encoded.indices, np.int64)].reshape(len(rows), width)


def usual_looks(looks: Array) -> Array:
    """(width,): NUMBER or DATE for the columns that mostly hold those, and BLANK for the others."""
    filled = (looks != Look.BLANK).sum(axis=0)
    usual = np.full(looks.shape[1], Look.BLANK)
    for look in (Look.NUMBER, Look.DATE):
        usual[(looks == look).sum(axis=0) > 0.6 * filled] = look
    return usual


class Head:
    """The first rows, measured against the kinds of values that their columns hold further down."""

    def __init__(self, rows: Sequence[Record], limits: Limits) -> None:
        self.rows = rows
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1) or Counter([1])
        self.width = max(widths, key=lambda width: (widths[width], width))
        limits.check_columns(max(row.reach for row in rows))
        self.looks = looks_of(rows, min(self.width, limits.max_columns))
        self.most_filled = max(len(row.filled[: self.width]) for row in rows)
        full = [at for at in range(len(rows)) if self.is_full(at)]
        self.lower = full[(len(full) + 1) // 3 :] if len(full) > 2 else full[1:]
        self.usual = usual_looks(self.looks[self.lower])
        self.typed = [column for column, look in enumerate(self.usual) if look != Look.BLANK]

    def is_full(self, at: int) -> bool:
        """Whether the row has too many cells to be a title."""
        row = self.rows[at]
        if len(row.filled) == 1 and self.most_filled > 1:
            return self.width == 2 and len(row.cells) == 2 and not row.cells[0]
        return len(row.filled) >= 0.4 * self.most_filled and not row.cells[0].startswith("# ")

    def names_over_values(self, at: int) -> int:
        """In how many columns of numbers or dates the row has something else, such as a word or a year."""
        looks = self.looks[at]
        return sum(
            looks[column] != Look.BLANK and (looks[column] != self.usual[column] or self._is_year(at, column))
            for column in self.typed
        )

    def values(self, at: int) -> int:
        return int((self.looks[at, self.typed] != Look.BLANK).sum()) - self.names_over_values(at)

    def _below(self, at: int, column: int) -> list[str]:
        """A column's cells further down. A few copies of the row itself may be repeats of a header."""
        rows = [self.rows[other].cells for other in self.lower if other > at]
        others = [cells for cells in rows if cells != self.rows[at].cells]
        rows = others if len(others) > 0.8 * len(rows) or len(rows) < 10 else rows
        return [cells[column] for cells in rows if column < len(cells) and cells[column]]

    def _is_year(self, at: int, column: int) -> bool:
        if not re.fullmatch(r"(19|20)\d\d", self.rows[at].cells[column]):
            return False
        below = self._below(at, column)
        neighbours = self.rows[at].cells[max(0, column - 1) : column + 2]
        years = [int(cell) for cell in neighbours if re.fullmatch(r"(19|20)\d\d", cell)]
        in_series = len(years) > 1 and all(abs(b - a) in (1, 5, 10) for a, b in pairwise(years))
        alike = r"(19|20)\d\d" if in_series else r"[12]\d{3}"
        return sum(bool(re.fullmatch(alike, cell)) for cell in below) <= 0.3 * in_series * len(below)

    def recurs(self, at: int) -> list[bool]:
        """For each column of a few repeated words, whether the row's cell is one of them."""
        cells = self.rows[at].cells[: self.looks.shape[1]]
        columns = [(cell, self._below(at, c)) for c, cell in enumerate(cells) if cell and not self.usual[c]]
        return [cell in below for cell, below in columns if len(below) >= 3 * len(set(below)) > 0]

    def numbers_its_columns(self, at: int) -> bool:
        """Whether the row counts 0, 1, 2, or rises in even steps like wavelengths."""
        cells = self.rows[at].cells
        labels = [cells[c] for c in self.typed if c < len(cells) and cells[c]]
        labels = list(cells) if all(cell.isdecimal() for cell in cells) else labels
        if not all(label.isdecimal() and len(label) < 10 for label in labels):
            return False
        steps = {int(b) - int(a) for a, b in pairwise(labels)}
        follows_suit = at + 1 < len(self.rows) and all(c.isdecimal() for c in self.rows[at + 1].filled)
        least = 5 if follows_suit else 2 if labels[:2] == ["0", "1"] else 4
        return len(labels) >= least and len(steps) == 1 and steps.pop() > 0
