"""How separated text is split into cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from clauselens.errors import TableError
from clauselens.tables.options import WHITESPACE, ReadOptions

# The limit on a cell is checked by the reader, where it can be set and its message can name a line.
csv.field_size_limit(2**31 - 1)

# Of two that fit, the earlier wins: between any of the others, a comma is a decimal mark.
# A space is not among them, since names and timestamps hold one in every row.
_SEPARATORS = "\t;|,"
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
    try:
        sniffed = sniffer.sniff(*_sample_and_separators(start))
    except csv.Error:
        sniffed = csv.excel
    separator = options.separator or sniffed.delimiter.replace(" ", WHITESPACE)
    quote = options.quote or sniffed.quotechar or '"'
    if separator in (quote, options.escape):
        raise TableError(f"{separator} cannot both separate cells and quote them. Set another separator.")
    return Dialect(separator, quote, options.escape)


def _sample_and_separators(start: str) -> tuple[str, str]:
    """Instruments and NumPy write # comments above aligned columns. Only there is a space on offer."""
    sample = _middle_lines(start)
    if start.startswith("#") and set(sample).isdisjoint(_SEPARATORS):
        return "".join(" ".join(line.split()) + "\n" for line in sample.split("\n")), " "
    return sample, _SEPARATORS


def _middle_lines(text: str) -> str:
    """Titles and comments stand at the top, and notes or a line that is cut short at the end."""
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")] or [text]
    first = len(lines) // 3
    end = max(1, len(lines) * 3 // 4)
    sample = "".join(f"{line}\n" for line in lines[first:end])[:_SAMPLE_CHARACTERS]
    whole_lines, _, _ = sample.rpartition("\n")
    return whole_lines or sample
