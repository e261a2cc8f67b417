"""Spreadsheets (xlsx, xls, ods), read by calamine."""

import os
from collections.abc import Iterator, Set
from contextlib import contextmanager
from itertools import islice
from typing import IO

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from clauselens.errors import TableError
from clauselens.tables.cells import BLOCK_CELLS, Block, Cells, Record, as_text
from clauselens.tables.formats.merged_cells import fill_merged
from clauselens.tables.formats.unpacked_sizes import BYTES_A_CELL, check_workbook
from clauselens.tables.layout.body import clean_blocks
from clauselens.tables.layout.header import HEAD_ROWS, find_header
from clauselens.tables.notes import Note, Remedy, Report, listed, quoted
from clauselens.tables.options import Limits, ReadOptions


def open_workbook(
    file: IO[bytes], options: ReadOptions, limits: Limits, expected: Set[str], report: Report
) -> Cells:
    limits = limits.for_file(file.seek(0, os.SEEK_END))  # a workbook is held whole, even for scoring
    with _refusing_damage():
        check_workbook(file, limits)
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        names = tuple(s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet)
        sheet = _chosen(workbook, names, options.sheet) if options.sheet else _likeliest(workbook, report)
        limits.check_columns(sheet.width)
        limits.check_bytes(sheet.width * sheet.height * BYTES_A_CELL)
        rows = sheet.to_python(skip_empty_area=True)
        fill_merged(rows, sheet, file)
    top = (sheet.start or (0, 0))[0] + 1

    def records(first_line: int) -> Iterator[Record]:
        for line, row in enumerate(islice(rows, first_line - top, None), first_line):
            yield Record(line, [as_text(value).strip() for value in row])

    head = list(islice((r for r in records(top) if r.filled), HEAD_ROWS + (options.header_row or 0)))
    header = find_header(head, options.header_row, limits, expected, report)

    def raw_blocks() -> Iterator[Block]:
        remaining = records(header.first_data_line)
        while some := list(islice(remaining, BLOCK_CELLS // sheet.width + 1)):
            yield Block.of_records(some, len(header.names))

    def blocks(report: Report) -> Iterator[Block]:
        return clean_blocks(raw_blocks(), header, options.updated({"separator": None}), report)

    native = frozenset(
        name
        for at, name in enumerate(header.names[: sheet.width])
        if any(isinstance(value := row[at], float) and not value.is_integer() for row in rows)
    )
    found = ReadOptions(sheet=sheet.name, header_row=header.line)
    return Cells(header.names, blocks, found, header.unnamed, native, names)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (TableError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is no Exception
        raise TableError(
            f"The file cannot be read as a spreadsheet: {quoted(error, 120)}. "
            "If it has a password or is damaged, save it again as xlsx or CSV."
        ) from None


def _chosen(workbook: CalamineWorkbook, names: tuple[str, ...], sheet: str | int) -> CalamineSheet:
    by_position = {str(number): name for number, name in enumerate(names, 1)}
    name = sheet if sheet in names else by_position.get(str(sheet))
    if not isinstance(name, str):
        raise TableError(f"There is no sheet {quoted(sheet)}. The sheets are {listed(names, 20)}.")
    return workbook.get_sheet_by_name(name)


def _likeliest(workbook: CalamineWorkbook, report: Report) -> CalamineSheet:
    """The first visible sheet that is not much smaller than the largest, as a cover sheet is."""
    every = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet for sheet in every if sheet.visible == SheetVisibleEnum.Visible] or every
    sizes = {}
    for entry in visible:
        sheet = workbook.get_sheet_by_name(entry.name)
        if sheet.height:
            sizes[sheet.name] = sheet.height * sheet.width
    if not sizes:
        raise TableError("The spreadsheet is empty.")
    name = next(name for name, size in sizes.items() if 4 * size >= max(sizes.values()))
    others = [other for other in sizes if other != name]
    if others:
        remedy = Remedy(label=f"Read {quoted(others[0], 24)}", options={"sheet": others[0]})
        message = f"Read the sheet {quoted(name)}. The workbook also has {listed(others)}."
        report(Note(kind="ambiguous", message=message, remedy=remedy))
    return sheet if sheet.name == name else workbook.get_sheet_by_name(name)
