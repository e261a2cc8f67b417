"""How separated text is split into cells."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from statistics import mode

import pyarrow as pa

from clauselens.arrays import Bools
from clauselens.errors import TableError
from clauselens.tables.cells import matches
from clauselens.tables.options import WHITESPACE, ReadOptions
from clauselens.tables.values.numbers import ANY_NUMBER

# The limit on a cell is checked by the reader, where it can be set and its message can name a line.
csv.field_size_limit(2**31 - 1)

# Of two that fit, the earlier wins: between any of the others, a comma is a decimal mark.
# Spaces are judged apart, since names and timestamps hold one in every row.
_SEPARATORS = "\t;|,"
NO_SEPARATOR = "\x1f"  # for a table of one column: a control character that text does not hold
_FIRST_LINES = 300
_MOST_LINES = 0.7  # the share that must agree; the rest may be notes
_SAMPLE_CHARACTERS = 2**13  # the sniffer's time can grow with the square of its sample
_CELL_BETWEEN_SPACES = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str
    escape: str | None

    @property
    def delimiter(self) -> str:
        """The character between cells, once `prepared` has been applied."""
        return "\t" if self.separator == WHITESPACE else self.separator

    def prepared(self, line: str) -> str:
        if self.separator != WHITESPACE:
            return line
        cells = _CELL_BETWEEN_SPACES.findall(line) if '"' in line else line.split()
        return "\t".join(cells) + "\n"

    def stray_backslash(self, text: str) -> int | None:
        """Where a backslash stands before a quote that neither ends its cell nor is doubled."""
        if self.escape or f"\\{self.quote}" not in text:
            return None
        found = re.search(rf"\\{self.quote}(?![{self.quote}{re.escape(self.delimiter)}\n])", text)
        return found.start() if found else None

    def split(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            map(self.prepared, lines),
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.separator != " ",
            strict=strict,
        )


def find_dialect(start: str, options: ReadOptions) -> Dialect:
    """What the user has set, and for the rest what `csv.Sniffer` makes of the start of the text."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    sample = _middle_lines(start)
    try:
        sniffed = sniffer.sniff(sample, _SEPARATORS)
    except csv.Error:
        sniffed = csv.excel
    separator = options.separator or _separator(start, sample.split("\n"), sniffed.delimiter)
    quote = options.quote or sniffed.quotechar or '"'
    if separator in (quote, options.escape):
        raise TableError(f"{separator} cannot both separate cells and quote them. Set another separator.")
    dialect = Dialect(separator, quote, options.escape)
    if separator != "\\" and dialect.stray_backslash(start) is not None:
        escaped = replace(dialect, escape="\\")
        if _is_well_quoted(escaped, start) and not _is_well_quoted(dialect, start):
            return escaped
    return dialect


def _separator(start: str, sample: list[str], sniffed: str) -> str:
    """The sniffer knows neither a table of one column, nor one between spaces."""
    lines = [line for line in start.split("\n") if line.strip() and not line.startswith("#")]
    first, *below = lines[:_FIRST_LINES] or [start]
    is_one_name = len(first.split()) == 1 and set(first).isdisjoint(_SEPARATORS) and not _numbers([first])[0]
    if is_one_name and _numbers(below).all():  # such as 1,5 and 1 200
        return NO_SEPARATOR
    is_aligned = all(re.search(r"\d\.?  +-?\d", line) for line in sample)
    if sniffed == "\t" and not is_aligned:
        return sniffed
    if start.startswith("#") and set("".join(sample)).isdisjoint(_SEPARATORS) and len(first.split()) > 1:
        return WHITESPACE
    # Between single spaces, two in a row stand around a missing value.
    has_equal_spaces = len({line.count(" ") for line in (first, *below[:-1])}) == 1 and "\t" not in start
    if (
        has_equal_spaces
        and "" not in first.split(" ")
        and _are_columns(first, sample, lambda s: s.split(" "))
    ):
        return " "
    return WHITESPACE if _are_columns(first, sample, _CELL_BETWEEN_SPACES.findall) else sniffed


def _are_columns(first: str, sample: list[str], split: Callable[[str], list[str]]) -> bool:
    """Whether lines that are split at their spaces make a table, with no other separator in it."""
    rows = [split(line) for line in sample]
    width = mode(map(len, rows))
    even = [row for row in rows if len(row) == width]
    cells = [cell for row in even for cell in row if not re.fullmatch('".*"', cell)]
    words = [cell for cell, is_number in zip(cells, _numbers(cells), strict=True) if not is_number]
    if width < 2 or len(even) < _MOST_LINES * len(rows) or not set("".join(words)).isdisjoint(_SEPARATORS):
        return False
    if len(words) < len(cells) / 2:
        return True
    if len(words) < len(cells):  # unlike addresses and timestamps, under one name
        return len(split(first)) == width
    return (
        len(split(first)) == width and len(even) == len(rows) and (width > 2 or len(set(words)) < len(rows))
    )


def _numbers(cells: list[str]) -> Bools:
    return matches(pa.array([cell.strip() for cell in cells], pa.string()), ANY_NUMBER)


def _is_well_quoted(dialect: Dialect, start: str) -> bool:
    try:
        list(dialect.split(start.splitlines(keepends=True), strict=True))
    except csv.Error as error:
        return "end of data" in str(error) and not start.endswith("\n")  # the start may end within a cell
    return True


def _middle_lines(text: str) -> str:
    """Titles and comments stand at the top, and notes or a line that is cut short at the end."""
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")] or [text]
    first = len(lines) // 3
    end = max(1, len(lines) * 3 // 4)
    sample = "".join(f"{line}\n" for line in lines[first:end])[:_SAMPLE_CHARACTERS]
    whole_lines, _, _ = sample.rpartition("\n")
    return whole_lines or sample
