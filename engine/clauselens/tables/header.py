"""Finding the header among the first rows, and giving every column a name of its own."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import numpy as np
import pyarrow as pa

from clauselens.arrays import Array
from clauselens.errors import TableError
from clauselens.tables.cells import Record, matches
from clauselens.tables.dates import look_like_dates
from clauselens.tables.levels import name_key
from clauselens.tables.missing import among_values
from clauselens.tables.notes import Note, Remedy, Report, counted, listed, quoted
from clauselens.tables.numbers import ANY_NUMBER
from clauselens.tables.options import Limits

HEAD_ROWS = 300
"""How many rows are looked at to find the header."""

_UNIT = re.compile(r"[(\[].*[)\]]|[-%$€£]|°[CF]|[kmc]?[gmls]|km/h|m/s|years?|days?|USD|EUR|GBP")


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
    return looks[np.asarray(encoded.indices)].reshape(len(rows), width)


def usual_looks(looks: Array) -> Array:
    """(width,): NUMBER or DATE for the columns that mostly hold those, and BLANK for the others."""
    filled = (looks != Look.BLANK).sum(axis=0)
    usual = np.full(looks.shape[1], Look.BLANK)
    for look in (Look.NUMBER, Look.DATE):
        usual[(looks == look).sum(axis=0) > 0.6 * filled] = look
    return usual


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    unnamed: frozenset[str]
    cells: tuple[str, ...]
    """The header as it stands in the file; empty if there is none."""

    line: int
    """0 if there is none."""

    first_data_line: int


class _Head:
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
        self.typed = np.flatnonzero(self.usual)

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


def find_header(
    rows: Sequence[Record], header_row: int | None, limits: Limits, expected: Set[str], report: Report
) -> Header:
    """`rows` are the first that are not empty. `expected` are the names that a model looks for, if any."""
    if not rows:
        raise TableError("The file is empty: it has no filled cell.")
    head = _Head(rows, limits)
    if header_row is None:
        at, first = _by_names(rows, expected) or _guess(head)
    else:
        at, first = _as_told(head, header_row)
    if first >= len(rows):
        raise TableError(f"The file has a header ({quoted(rows[-1].text)}) but no rows of data.")
    _report_skipped(rows, at, first, report)
    if at is None:
        if header_row is None:
            message = f"There is no header: line {rows[first].line} looks like data. Columns are numbered."
            remedy = Remedy(label="Use it as the header", options={"header_row": rows[first].line})
            report(Note(kind="guess", message=message, remedy=remedy))
        width = max(head.width, *(row.reach for row in rows[first : first + 1]))
        names = tuple(f"column {number}" for number in range(1, width + 1))
        return Header(names, frozenset(names), (), 0, rows[first].line)
    cells = _over_every_column(rows[at], rows[first:], head.width)
    limits.check_cell(max(map(len, cells)), "in the header")
    group = rows[at - 1].cells if at > 0 and len(rows[at - 1].filled) > 1 else ()
    names, unnamed = unique_names(cells, report, group)
    return Header(names, unnamed, tuple(cells), rows[at].line, rows[first].line)


def _by_names(rows: Sequence[Record], expected: Set[str]) -> tuple[int, int] | None:
    """A row with every expected name, where there are too few rows below it for a guess."""
    wanted = {name_key(name) for name in expected}
    if wanted and len(rows) <= 5:
        for at, row in enumerate(rows):
            if wanted <= {name_key(cell) for cell in row.cells}:
                return at, at + 1
    return None


def _as_told(head: _Head, line: int) -> tuple[int | None, int]:
    if line == 0:
        return None, 0
    for at, row in enumerate(head.rows):
        if row.line == line:
            return at, at + 1
    raise TableError(f"Line {line:,} cannot be the header: it is empty, or past the end of the table.")


def _guess(head: _Head) -> tuple[int | None, int]:
    """The positions of the header, if there is one, and of the first row of data."""
    rows = head.rows
    full = [at for at in range(len(rows)) if head.is_full(at)] or [0]
    if len(rows) == 1 or not head.lower:
        is_data = (head.looks[full[0]] == Look.NUMBER).all() and len(rows) == 1
        return (None, 0) if is_data else (full[0], full[0] + 1)
    if len(head.typed) == 0:
        return _guess_among_words(head, full)
    above: list[int] = []
    for at in full:
        names, values = head.names_over_values(at), head.values(at)
        recurs = head.recurs(at) if values and not above else []
        if values and not above and not any(recurs):
            is_header = names > 0 or len(recurs) > 1 or head.numbers_its_columns(at)
        else:
            is_header = names > values and not (above and _is_stray_data(head, at))
        if is_header:
            above.append(at)
        elif values and not _is_fact_above_header(head, at, full):
            break
    if not above:
        first = next(at for at in range(len(rows)) if head.values(at) or at == full[0])
        is_unsure_header = head.values(first) == 0 and not any(head.recurs(first))
        are_words = all(re.search(r"\w", cell) and cell.upper() != "NA" for cell in rows[first].filled)
        is_complete = len(rows[first].filled) >= head.most_filled
        return (first, first + 1) if is_unsure_header and is_complete and are_words else (None, first)
    named = [at for at in above if not _are_units(rows[at])] or above[:1]
    best = max(named, key=lambda at: (_fits(head, at), len(set(rows[at].filled)), _nearness(rows, at)))
    first = best + 1
    while first < len(rows) - 1 and head.values(first) == 0 and not any(head.recurs(first)):
        if not (_are_units(rows[first]) or _is_rule(rows[first]) or head.names_over_values(first) > 1):
            break
        first += 1
    return best, first


def _is_stray_data(head: _Head, at: int) -> bool:
    """Whether a row under a header is data with a word for a number, as in `about 3, red`."""
    words = [head.rows[at].cells[c] for c in head.typed if head.looks[at, c] == Look.WORD]
    return any(head.recurs(at)) or (len(words) == 1 and bool(re.search(r"(^|[\s<>~])\d", words[0])))


def _fits(head: _Head, at: int) -> bool:
    """A title that happens to hold separators can be wider than the table."""
    return head.rows[at].reach <= max(len(head.rows[other].cells) for other in head.lower) + 1


def _nearness(rows: Sequence[Record], at: int) -> int:
    """Of two equal rows the lower is the header, unless it repeats the upper."""
    return -at if at > 0 and rows[at].cells == rows[at - 1].cells else at


def _is_fact_above_header(head: _Head, at: int, full: list[int]) -> bool:
    """Whether a row with a number in it is only a line such as `Year:, 2024` among the titles."""
    rows = head.rows
    if at > 12 or len(rows[at].filled) > 2:
        return False
    later = [other for other in full[:15] if other > at and head.values(other) == 0]
    is_set_apart = rows[at].cells[0].endswith(":") or len(rows[at].filled) < head.most_filled
    return is_set_apart and any(
        head.names_over_values(other) == len(head.typed) and rows[other].cells != rows[0].cells
        for other in later
    )


def _guess_among_words(head: _Head, full: list[int]) -> tuple[int | None, int]:
    rows = head.rows
    at = full[0]
    for following in full[1:4]:
        is_set_apart = rows[following].line > rows[at].line + 1 and _are_close(rows, following)
        is_sparser = len(set(rows[at].filled)) < len(set(rows[following].filled)) and bool(
            rows[at].cells[1:] != rows[at].filled[-len(rows[at].cells) + 1 :]
            or len(rows[at].cells) < head.width
        )
        if not (is_set_apart or is_sparser) or any(head.recurs(following)) or not head.recurs(following):
            break
        at = following
    recurs = head.recurs(at)
    return (None, at) if 2 * sum(recurs) > len(recurs) else (at, at + 1)


def _are_close(rows: Sequence[Record], at: int) -> bool:
    return at + 1 < len(rows) and rows[at + 1].line == rows[at].line + 1


def _are_units(row: Record) -> bool:
    marked = sum(bool(_UNIT.fullmatch(cell)) for cell in row.filled)
    dashes = row.filled.count("-")  # these alone could as well be missing values beside a label
    return marked == len(row.filled) or (2 * marked > len(row.filled) and marked > dashes)


def _is_rule(row: Record) -> bool:
    return all(re.fullmatch(r"[-=:+]{3,}", cell) for cell in row.filled)


def _over_every_column(header: Record, data: Sequence[Record], width: int) -> list[str]:
    """The header's cells. R leaves out the one above its row names; trailing separators add empty ones."""
    cells = list(header.cells)
    longer = [row for row in data if row.reach > len(cells)]
    if 2 * len(longer) > len(data) and width == len(cells) + 1:
        firsts = [row.cells[0] for row in data]
        is_count = not all(first.isdecimal() for first in firsts) or firsts[0] in ("0", "1")
        if len(set(firsts)) == len(firsts) and is_count:
            return ["", *cells]
    return cells if longer else cells + [""] * (width - len(cells))


def _report_skipped(rows: Sequence[Record], at: int | None, first: int, report: Report) -> None:
    above = rows[: first if at is None else at]
    if above:
        message = (
            f"Skipped {counted(len(above), 'line')} above the table: {listed((r.text for r in above), 2)}."
        )
        report(Note(kind="dropped", message=message))
    if at is not None and first > at + 1:
        below = listed((row.text for row in rows[at + 1 : first]), 2)
        report(Note(kind="dropped", message=f"Skipped what stands between header and data: {below}."))


def unique_names(
    cells: Sequence[str], report: Report, group: Sequence[str] = ()
) -> tuple[tuple[str, ...], frozenset[str]]:
    """A name for every column, and those that were made up. A repeated name takes its group's in front."""
    given = [re.sub(r"\s*[\n\r\t]\s*", " ", unicodedata.normalize("NFC", cell.strip())) for cell in cells]
    counts = Counter(given)
    taken = {name for name in given if name}
    names: dict[str, str] = {}
    heading = ""
    for at, name in enumerate(given):
        heading = " ".join(group[at].split()) if at < len(group) and group[at] else heading
        wanted = f"{heading} {name}".strip() if name and counts[name] > 1 else name or f"column {at + 1}"
        unique, copy = wanted, 1
        while unique in names or (unique != name and unique in taken):
            copy += 1
            unique = f"{wanted} ({copy})"
        names[unique] = name
    renamed = [unique for unique, name in names.items() if name and unique != name]
    if renamed:
        report(Note(kind="guess", message=f"Repeated column names were told apart: {listed(renamed, 3)}."))
    return tuple(names), frozenset(unique for unique, name in names.items() if not name)
