"""Rows on their way to a server, which reads them by its run's kinds. So cells stay text where they can."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain

import pandas as pd

from clauselens.arrays import Ints
from clauselens.errors import TableError
from clauselens.tables.cells import is_text, matches
from clauselens.tables.checks.kinds import read_freely
from clauselens.tables.formats.containers import Source
from clauselens.tables.formats.dialects import find_dialect
from clauselens.tables.formats.json_lines import is_json, parse_line
from clauselens.tables.layout.names import unique_names
from clauselens.tables.notes import Report, counted
from clauselens.tables.options import Limits, ReadOptions
from clauselens.tables.reading import open_cells, within_limits
from clauselens.tables.values.columns import RawColumn
from clauselens.tables.values.conventions import find_conventions

Row = tuple[int, dict[str, object]]
"""A line's number, and its cells by name."""


def file_rows(source: Source, options: ReadOptions, report: Report) -> Iterator[Row]:
    """The rows of a file of any format, in flat memory."""
    limits = Limits(max_bytes=sys.maxsize)
    with open_cells(source, options, limits, frozenset(), report) as cells:
        conventions = find_conventions(cells, cells.blocks(lambda note: None), options, set(cells.names))
        for block in within_limits(cells, limits, report):
            columns = {
                name: _portable(
                    RawColumn(name, texts, conventions, options, name in cells.native), block.lines
                )
                for name, texts in zip(cells.names, block.columns, strict=True)
                if name not in cells.unnamed or texts.null_count < len(texts) or cells.found.header_row == 0
            }
            for line, *values in zip(block.lines.tolist(), *columns.values(), strict=True):
                yield line, dict(zip(columns, values, strict=True))


def _portable(column: RawColumn, lines: Ints) -> list[object]:
    """Fractions and dates in a spelling that needs no context, since the server sees a few rows at a time."""
    if not is_text(column.cells) or matches(column.texts, ".*[-.,/].*").any():
        values = read_freely(column, lines)
        if values.series.dtype.kind in "fiM" and not any(note.is_doubt for note in values.notes):
            series = values.series
            if values.zone is not None:
                series = series.dt.tz_localize("UTC").dt.tz_convert(values.zone)
            return [_as_json(value) for value in series.tolist()]
    return list(column.texts.to_pylist())


def _as_json(value: object) -> object:
    if value is pd.NaT or value != value:
        return None
    return str(value) if isinstance(value, pd.Timestamp) or value in (float("inf"), -float("inf")) else value


def line_rows(lines: Iterable[str], options: ReadOptions, report: Report) -> Iterator[Row]:
    """JSON Lines, or separated text under a header. Each row is given as soon as its line has come."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if number >= (options.header_row or 0))
    filled = ((number, line) for number, line in numbered if line.strip() and not re.match("sep=|# ", line))
    start, first = next(filled, (0, ""))
    if not first:
        raise TableError("The input is empty.")
    if is_json(first):
        for number, line in chain([(start, first)], numbered):
            if line.strip():
                yield number, parse_line(line, number)
        return
    if re.search(r"[\0\x1f]", first):
        raise TableError("A pipe must carry plain text. Give a packed or binary file by its name instead.")
    rows = find_dialect(first, options).split(chain([first], (line for _, line in numbered)))
    header = next(rows)
    names, unnamed = unique_names(header, report)
    for number, cells in enumerate(rows, start + 1):
        if any(cell.strip() for cell in cells[len(names) :]):
            found, expected = counted(len(cells), "cell"), counted(len(names), "name")
            raise TableError(f"Line {number:,} has {found}, but the header has {expected}.")
        if cells != header and any(cell.strip() for cell in cells):
            named = zip(names, chain(cells, [""] * len(names)), strict=False)
            yield number, {name: cell or None for name, cell in named if cell or name not in unnamed}
