"""Reading new rows by the kinds that a model was trained with."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clauselens.arrays import Ints
from clauselens.errors import DataError
from clauselens.schema import ColumnSchema, Schema
from clauselens.tables.cells import Cells, tidy
from clauselens.tables.checks.kinds import NOUNS, read_freely, typed, with_strays_noted
from clauselens.tables.formats.containers import Source, limits_for
from clauselens.tables.formats.json_lines import json_text
from clauselens.tables.notes import Note, Report, listed, quoted
from clauselens.tables.options import Limits, ReadOptions
from clauselens.tables.reading import open_cells, within_limits
from clauselens.tables.values.clocks import are_times
from clauselens.tables.values.columns import RawColumn, TypedColumn
from clauselens.tables.values.conventions import Conventions, find_conventions
from clauselens.tables.values.levels import name_key
from clauselens.tables.values.zones import with_zones_noted

_MOST_LEVELS = 10_000  # a schema keeps its levels, so it must not grow with a column of free text


class BadCell(DataError):
    """A cell is not of its column's kind."""


@dataclass(frozen=True, slots=True)
class Stray:
    """A cell that is not of its column's kind, and that a lenient reading took as missing."""

    row: int
    line: int
    column: str
    text: str


def schema_of(table: pd.DataFrame) -> dict[str, ColumnSchema]:
    """How further rows of a typed table are to be read."""
    return {name: _column_schema(table[name]) for name in table.columns}


def _column_schema(values: pd.Series) -> ColumnSchema:
    if values.isna().all():
        return ColumnSchema("empty")
    if pd.api.types.is_bool_dtype(values):
        return ColumnSchema("boolean")
    if pd.api.types.is_datetime64_any_dtype(values):
        return ColumnSchema("date")
    if pd.api.types.is_numeric_dtype(values):
        return ColumnSchema("number")
    if are_times(values):
        return ColumnSchema("time")
    levels = values.dropna().unique()
    if len(levels) > _MOST_LEVELS:
        return ColumnSchema("text")
    return ColumnSchema("category", tuple(map(str, levels)))


def read_by_schema(
    source: Source,
    schema: Schema,
    optional: Collection[str] = (),
    options: ReadOptions | None = None,
    on_note: Report | None = None,
    limits: Limits | None = None,
) -> pd.DataFrame:
    """A whole file. Columns outside the schema stay as text; `optional` ones may be absent.

    A cell that could be read two ways goes to `on_note`. If nobody listens there, it is refused.
    """
    limits = limits_for(source, limits or Limits())
    chunks = list(read_chunks(source, schema, optional, options, on_note, limits))
    table = pd.concat(chunks)
    table.attrs = chunks[-1].attrs
    return table


def read_chunks(
    source: Source,
    schema: Schema,
    optional: Collection[str] = (),
    options: ReadOptions | None = None,
    on_note: Report | None = None,
    limits: Limits | None = None,
    on_open: Callable[[Cells], object] | None = None,
    on_stray: Callable[[Stray], object] | None = None,
) -> Iterator[pd.DataFrame]:
    """As `read_by_schema`, a few megabytes at a time and so with no limit on size. The index counts rows."""
    options, limits = options or ReadOptions(), limits or Limits(max_bytes=sys.maxsize)
    report = _once_each(on_note)
    required = {name for name in schema if name not in optional}
    with open_cells(source, options, limits, required, report, optional) as cells:
        if on_open is not None:
            on_open(cells)
        names = _matched(cells.names, schema, required)
        wanted = {given for given, name in names.items() if name in schema and schema[name].kind in NOUNS}
        shown = find_conventions(cells, cells.blocks(_once_each(None)), ReadOptions(), wanted)
        # Options may stem from the model's own file, so what this file shows of itself comes first.
        own = {"decimal": shown.decimal, "day_first": shown.day_first}
        options = options.updated({name: value for name, value in own.items() if value is not None})
        conventions = Conventions(options.decimal, options.day_first, shown.continental)
        done = 0
        for block in within_limits(cells, limits, report):
            columns, zones = {}, {}
            for (given, name), texts in zip(names.items(), block.columns, strict=True):
                column = RawColumn(name, texts, conventions, options, given in cells.native)
                if name not in schema:
                    columns[name] = pd.Series(pd.array(column.texts, dtype="str"))
                    continue
                values = _conformed(column, schema[name], block.lines)
                if values.in_doubt is not None and on_note is None:
                    raise _in_doubt(column, schema[name], values.in_doubt, done)
                if len(values.strays) and not options.lenient:
                    at = values.strays[0]
                    raise _bad_cell(column, schema[name], at, f"Row {done + at:,} (line {block.lines[at]:,})")
                if on_stray is not None:
                    for at in values.strays.tolist():
                        on_stray(Stray(done + at, int(block.lines[at]), name, str(column.texts[at])))
                for note in with_strays_noted(column, values, schema[name].kind, block.lines).notes:
                    report(note)
                columns[name], zones[name] = values.series, values.zone
            chunk = pd.DataFrame(columns, copy=False).set_axis(pd.RangeIndex(done, done + len(block)))
            yield with_zones_noted(chunk, zones)
            done += len(block)


def read_records(
    rows: Sequence[Mapping[str, object]],
    schema: Schema,
    optional: Collection[str] = (),
    options: ReadOptions | None = None,
    as_objects: bool = False,
) -> pd.DataFrame:
    """JSON rows as a table of the schema's columns. Each row must name all but the `optional` ones.

    Nobody reads notes here, so a cell that could be read two ways is refused unless `options` say which.
    `as_objects` gives the same values in one untyped block, which for a row or two is several times quicker.
    """
    options = options or ReadOptions()
    conventions = Conventions(options.decimal, options.day_first)
    required = {name for name in schema if name not in optional}
    try:
        by_column = {name: list(map(itemgetter(name), rows)) for name in schema}
    except KeyError:
        rows = [
            row if row.keys() >= schema.keys() else _renamed(row, schema, required, n)
            for n, row in enumerate(rows)
        ]
        by_column = {name: [row.get(name) for row in rows] for name in schema}
    columns: dict[str, Any] = {}
    zones = {}
    for name, expected in schema.items():
        given = by_column[name]
        types = set(map(type, given))
        if (quick := _already_typed(given, types, expected, name in options.missing)) is not None:
            is_text = quick.dtype == object and not as_objects
            columns[name] = pd.array(quick, dtype="str") if is_text else quick
            continue
        if types & {list, dict}:
            at = next(at for at, value in enumerate(given) if isinstance(value, list | dict))
            raise DataError(
                f"Row {at:,}, column {quoted(name)}: expected one value, found {quoted(given[at])}."
            )
        texts = tidy(pa.array([json_text(value) for value in given], pa.string()))
        column = RawColumn(name, texts, conventions, options, native=float in types)
        values = _conformed(column, expected, np.arange(len(rows)))
        if len(values.strays):
            raise _bad_cell(column, expected, values.strays[0], f"Row {values.strays[0]:,}")
        if values.in_doubt is not None:
            raise _in_doubt(column, expected, values.in_doubt, 0)
        columns[name], zones[name] = values.series, values.zone
    if as_objects:
        cells = np.array([np.asarray(column, object) for column in columns.values()]).T
        return pd.DataFrame(
            cells, columns=pd.Index(list(columns), dtype=np.dtype(object)), dtype=object, copy=False
        )
    return with_zones_noted(pd.DataFrame(columns, index=pd.RangeIndex(len(rows)), copy=False), zones)


def _already_typed(given: list[Any], types: set[type], expected: ColumnSchema, has_own_marks: bool) -> Any:
    """The column, if its cells are plain numbers or known levels, as a program sends them. Else None."""
    with_gaps = set() if has_own_marks else {NoneType}
    if expected.kind == "number" and types <= {float, int, *with_gaps}:
        with suppress(OverflowError):
            return np.array(given, np.int64 if types == {int} else np.float64)
    may_be_levels = expected.kind == "category" and types <= {str, NoneType} and not has_own_marks
    if may_be_levels and (set(given) - {None}).issubset(expected.levels):
        return np.array(given, object)
    return None


def _renamed(row: Mapping[str, object], schema: Schema, required: set[str], number: int) -> dict[str, object]:
    try:
        return {name: row[given] for given, name in _matched(list(row), schema, required).items()}
    except DataError as error:
        raise DataError(f"Row {number:,}: {error}") from None


def _matched(given: Sequence[str], schema: Schema, required: set[str]) -> dict[str, str]:
    """Each given name as the schema spells it, where the two differ only in case or spacing."""
    absent = {name_key(name): name for name in schema.keys() - set(given)}
    names = {name: name if name in schema else absent.pop(name_key(name), name) for name in given}
    lacking = [name for name in schema if name in required and name in absent.values()]
    if lacking:
        unknown = [name for name in names.values() if name not in schema]
        instead = f" Found instead: {listed(unknown, 10)}." if unknown else ""
        raise DataError(f"The model needs columns that are missing: {listed(lacking, 10)}.{instead}")
    return names


def _conformed(column: RawColumn, expected: ColumnSchema, lines: Ints) -> TypedColumn:
    if expected.kind in NOUNS:
        return typed(column, expected.kind)
    if expected.kind in ("constant", "empty") and not expected.levels:
        return TypedColumn(read_freely(column, lines).series, np.empty(0, np.int64))
    return column.as_known_words(expected.levels)


def _bad_cell(column: RawColumn, expected: ColumnSchema, at: int, row: str) -> BadCell:
    found = quoted(column.texts[at])
    return BadCell(f"{row}, column {quoted(column.name)}: expected {NOUNS[expected.kind]}, found {found}.")


def _in_doubt(column: RawColumn, expected: ColumnSchema, at: int, first_row: int) -> DataError:
    advice = "dates as 2024-01-31" if expected.kind == "date" else "numbers as 1234.5, without grouping"
    where = f"Row {first_row + at:,}, column {quoted(column.name)}"
    return DataError(f"{where}: {quoted(column.texts[at])} is ambiguous. Write {advice}.")


def _once_each(on_note: Report | None) -> Report:
    """Every chunk would repeat the notes on its columns."""
    seen: set[object] = set()

    def report(note: Note) -> None:
        topic = (note.column, note.kind) if note.column else note.message
        if on_note is not None and topic not in seen:
            seen.add(topic)
            on_note(note)

    return report
