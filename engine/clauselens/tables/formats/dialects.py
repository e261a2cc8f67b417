"""How separated text is split into cells, and finding that out from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from clauselens.tables.cells import matches
from clauselens.tables.options import WHITESPACE
from clauselens.tables.values.numbers import ANY_NUMBER

# The limit on a cell is checked by the reader, where it can be set and its message can name a line.
csv.field_size_limit(2**31 - 1)

_TOKEN = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')
_CANDIDATES = ("\t", ";", ",", "|", " ")
NO_SEPARATOR = "\x1f"
"""What a table of one column is split by: a control character that text does not hold."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None

    @property
    def delimiter(self) -> str:
        """The character between cells, once `prepared` has been applied."""
        return "\t" if self.separator == WHITESPACE else self.separator

    def prepared(self, line: str) -> str:
        if self.separator != WHITESPACE:
            return line
        return "\t".join(_TOKEN.findall(line) if '"' in line else line.split()) + "\n"

    def split(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            map(self.prepared, lines),
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.separator != " ",
            strict=strict,
        )


def find_dialect(start: str, separator: str | None = None) -> Dialect:
    """The dialect that splits the start of a file most evenly, into the cleanest cells."""
    lines = [f"{line}\n" for line in start.split("\n")]
    lines = [line for line in lines[: -1 if len(lines) > 20 else None] if line.strip()]
    lines = ([line for line in lines if not line.startswith("#")] or lines)[:300]
    if separator is None:
        present = [mark for mark in _CANDIDATES if mark in start]
        present += [WHITESPACE] if any(re.search(r"^ | [ \t\n]|\t ", line) for line in lines) else []
        scores = {mark: _score(Dialect(mark), lines) for mark in present}
        separator = max(scores, key=scores.__getitem__) if any(scores.values()) else NO_SEPARATOR
    usual = Dialect(separator)
    rivals = [usual]
    if '\\"' in start and separator != "\\":
        rivals.append(replace(usual, escape="\\"))
    if separator != "'" and re.search(
        rf"(?m)(^|{re.escape(separator)}) ?'.*'($|{re.escape(separator)})", start
    ):
        rivals.append(replace(usual, quote="'"))
    return max(rivals, key=lambda dialect: _score(dialect, lines) + _is_well_quoted(dialect, lines))


def _score(dialect: Dialect, lines: list[str]) -> float:
    """0 if the dialect does not make a table of the lines."""
    rows = [row for row in dialect.split(lines) if row]
    split = [row for row in rows if len(row) > 1]
    if not split or (len(split) < 0.3 * len(rows) and len(split) < 3):
        return 0
    width, count = Counter(map(len, split)).most_common(1)[0]
    cells = pa.array([cell.strip() for row in split[-50:] for cell in row[:200]], pa.string())
    is_number = matches(cells, ANY_NUMBER)
    if dialect.separator in (" ", WHITESPACE):
        is_even = count >= 0.7 * len(rows) and is_number.any()
        if not (is_even or (count == len(rows) > 2)) or _are_single_values(lines):
            return 0
    elif (dialect.separator == "," and len(rows[0]) == 1 and _are_single_values(lines)) or (
        len(split) < 0.5 * len(rows) and len(rows[0]) == 1 and not is_number.any()
    ):
        return 0
    clean = (is_number | ~matches(cells, r"""(?s).*[\t;,|"].*|'.*'""")).mean()
    is_aligned = "" in split[0][1:-1] or matches(cells, "").mean() > 0.4
    penalty = {" ": 1.0 if is_aligned else 0.1, WHITESPACE: 0.1}.get(dialect.separator, 0)
    return float((count + len(split)) / len(rows) + clean + 0.01 * (len(rows[0]) == width) - penalty)


def _are_single_values(lines: list[str]) -> bool:
    """A name above numbers such as 1,5 or times such as 2024-01-31 12:00."""
    below = pa.array([line.strip() for line in lines[1:]], pa.string())
    value = rf"{ANY_NUMBER}|[-/.\d]+ \d\d?:\d\d.{{0,12}}"
    return len(lines) > 1 and bool(re.fullmatch(r"[^\s,]+", lines[0].strip()) and matches(below, value).all())


def _is_well_quoted(dialect: Dialect, lines: list[str]) -> bool:
    try:
        list(dialect.split(lines, strict=True))
    except csv.Error as error:
        return "end of data" in str(error) and len(lines) > 100
    return True
