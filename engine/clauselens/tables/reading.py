"""From a file to a typed table: the one way in for the page, the API, the command line and Python."""

import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import JsonValue

from clauselens.errors import TableError
from clauselens.schema import Kind
from clauselens.tables.cells import Block, Cells, is_text
from clauselens.tables.checks.kinds import kind_of, read_as, read_freely
from clauselens.tables.formats.arff import is_arff, open_arff
from clauselens.tables.formats.containers import Source, limits_for, unpacked
from clauselens.tables.formats.decoding import TextFile
from clauselens.tables.formats.delimited import open_delimited
from clauselens.tables.formats.json_lines import is_json, open_json
from clauselens.tables.formats.parquet import open_parquet
from clauselens.tables.formats.picture_zip import open_picture, open_pictures
from clauselens.tables.formats.workbooks import open_workbook
from clauselens.tables.layout.sums import without_sum
from clauselens.tables.notes import Note, Report, TableWarning, counted, listed, no_such_column, quoted
from clauselens.tables.options import Limits, ReadOptions
from clauselens.tables.values.columns import RawColumn, TypedColumn
from clauselens.tables.values.conventions import Conventions, find_conventions
from clauselens.tables.values.zones import with_zones_noted
from clauselens.threads import each

_LONG_ROWS = 20_000  # shorter columns take their time in Python, where threads do not help
_MOST_THREADS = 4  # each holds a column twice, as text and as values


@dataclass(frozen=True)
class Reading:
    table: pd.DataFrame
    kinds: dict[str, Kind]
    notes: tuple[Note, ...]
    options: ReadOptions
    """What the user asked for."""

    found: ReadOptions
    """What was used, whether asked for or found from the file."""

    sheets: tuple[str, ...] = ()


def read_table(source: Source, *, limits: Limits | None = None, **overrides: object) -> pd.DataFrame:
    """Read a file as a DataFrame with typed columns.

    `overrides` are the fields of `ReadOptions`. Whatever is ambiguous or unreadable gives a `TableWarning`.
    """
    reading = read(source, ReadOptions().updated(overrides), limits)
    for note in reading.notes:
        if note.is_doubt:
            changes = note.remedy.options if note.remedy else {}
            advice = "".join(f" Otherwise pass {name}={value!r}." for name, value in changes.items())
            warnings.warn(note.message + advice, TableWarning, stacklevel=2)
    return reading.table


def read(source: Source, options: ReadOptions | None = None, limits: Limits | None = None) -> Reading:
    """Read a file, with the kind of each column and a note on every guess and every dropped row."""
    options, limits = options or ReadOptions(), limits_for(source, limits or Limits())
    notes: list[Note] = []
    with open_cells(source, options, limits, frozenset(), notes.append) as cells:
        for name in (*options.kinds, *options.missing):
            if name not in cells.names:
                raise TableError(no_such_column(name, cells.names, "to override"))
        blocks = list(within_limits(cells, limits, notes.append))
    if not options.keep_totals:
        blocks, dropped = without_sum(blocks)
        notes += [dropped] if dropped else []
    conventions = find_conventions(cells, blocks, options, set(cells.names))
    if conventions.decimal == "," and options.decimal is None:
        notes.append(Note(kind="guess", message="The decimal mark is the comma."))
    table, kinds = _typed(cells, blocks, conventions, options, notes.append)
    if options.drop_duplicates:
        table = _without_duplicates(table, notes.append)
    found = cells.found.updated({"decimal": conventions.decimal, "day_first": conventions.day_first})
    return Reading(table, kinds, _merged(notes), options, found, cells.sheets)


@contextmanager
def open_cells(
    source: Source,
    options: ReadOptions,
    limits: Limits,
    expected: Set[str],
    report: Report,
    optional: Collection[str] = (),
) -> Iterator[Cells]:
    with unpacked(source, limits, report) as (file, file_format):
        if file_format == "parquet":
            yield open_parquet(file, limits, report)
        elif file_format == "pictures":
            yield open_pictures(file, limits, expected, report, optional)
        elif file_format == "picture":
            yield open_picture(file, limits, expected, report)
        elif file_format == "workbook":
            yield open_workbook(file, options, limits, expected, report)
        else:
            text = TextFile(file, options.encoding, report)
            if is_json(text.start):
                yield open_json(text, limits, report)
            elif is_arff(text.start):
                yield open_arff(text, limits, report)
            else:
                yield open_delimited(text, options, limits, expected, report)


def within_limits(cells: Cells, limits: Limits, report: Report) -> Iterator[Block]:
    """Short rows are filled up, so the cells count toward the size even where the file leaves them out."""
    count = 0
    for block in cells.blocks(report):
        count += len(block) * len(cells.names)
        limits.check_bytes(count)
        for name, column in zip(cells.names, block.columns, strict=True):
            if is_text(column) and column.nbytes > limits.max_cell_bytes:
                sizes = np.asarray(pc.binary_length(column).fill_null(0))
                limits.check_cell(sizes.max(), f"of {quoted(name)} on line {block.lines[sizes.argmax()]:,}")
        yield block


def _typed(
    cells: Cells, blocks: list[Block], conventions: Conventions, options: ReadOptions, report: Report
) -> tuple[pd.DataFrame, dict[str, Kind]]:
    """Empties `blocks`, so that each column's text is let go as soon as it has values."""
    lines = np.concatenate([block.lines for block in blocks])
    parts = dict(zip(cells.names, zip(*(block.columns for block in blocks), strict=True), strict=True))
    blocks.clear()
    empty = {name for name, pieces in parts.items() if all(p.null_count == len(p) for p in pieces)}
    for name in _margins(cells, empty):
        del parts[name]
    names = list(parts)

    def typed(at: int) -> tuple[TypedColumn, Kind]:
        name = names[at]
        column = RawColumn(
            name, pa.concat_arrays(parts.pop(name)), conventions, options, name in cells.native
        )
        chosen = options.kinds.get(name)
        if name in cells.ordered and not chosen:
            return column.as_ordered(cells.ordered[name]), "category"
        values = read_as(column, chosen, lines) if chosen else read_freely(column, lines)
        if name in cells.declared_text and not chosen:
            values = _kept_as_text(column, values)
        # A text or sheet has its index in front. Parquet, which has no header row, has it behind.
        is_index = name in cells.unnamed and (
            cells.found.header_row is None or (at == 0 and cells.found.header_row > 0)
        )
        return values, chosen or kind_of(name, values.series, is_index)

    n_jobs = 1
    if len(lines) >= _LONG_ROWS:
        n_jobs = min(pa.cpu_count(), _MOST_THREADS)
    columns, kinds, zones = {}, {}, {}
    for name, (values, kind) in zip(names, each(typed, len(names), n_jobs), strict=True):
        columns[name], kinds[name], zones[name] = values.series, kind, values.zone
        for note in values.notes:
            report(note)
    made_up = [name for name in columns if name in cells.unnamed]
    if made_up and cells.found.header_row != 0:
        report(Note(kind="guess", message=f"Columns without a name were numbered: {listed(made_up, 3)}."))
    return with_zones_noted(pd.DataFrame(columns, copy=False), zones), kinds


def _kept_as_text(column: RawColumn, values: TypedColumn) -> TypedColumn:
    if values.series.dtype.kind not in "iuf" or values.series.isna().all():
        return values
    are_whole = (values.series.dropna() % 1 == 0).all()
    message = "the numbers stay text, which is the column's type in the database."
    kinds: JsonValue = {column.name: "number"}
    note = column.note("guess" if are_whole else "ambiguous", message, "Read as numbers", kinds=kinds)
    words = column.as_words()
    return TypedColumn(words.series, words.strays, (*words.notes, note))


def _margins(cells: Cells, empty: Set[str]) -> list[str]:
    """Columns with neither name nor values. Without a header only the last ones, so that numbers stay."""
    margins = [name for name in cells.names if name in empty and name in cells.unnamed]
    if len(margins) == len(cells.names):
        raise TableError("The file is empty: it has no filled cell.")
    if cells.found.header_row != 0:
        return margins
    last = max(at for at, name in enumerate(cells.names) if name not in empty)
    return list(cells.names[last + 1 :])


def _without_duplicates(table: pd.DataFrame, report: Report) -> pd.DataFrame:
    unique = table.drop_duplicates(ignore_index=True)
    report(Note(kind="dropped", message=f"Dropped {counted(len(table) - len(unique), 'duplicate row')}."))
    return unique


def _merged(notes: list[Note]) -> tuple[Note, ...]:
    """The same guess in several columns becomes one note, to keep the list short."""
    groups: dict[object, list[Note]] = defaultdict(list)
    for note in notes:
        is_routine = note.column is not None and note.kind == "guess" and note.remedy is None
        if is_routine:
            guess = note.message.removeprefix(f"In {quoted(note.column)}, ")
            groups[guess].append(note)
        else:
            groups[id(note)].append(note)
    merged = []
    for shared, same in groups.items():
        if len(same) == 1:
            merged.append(same[0])
        else:
            columns = listed((note.column for note in same), 3)
            merged.append(Note(kind="guess", message=f"In {columns}, {shared}"))
    return tuple(merged)
