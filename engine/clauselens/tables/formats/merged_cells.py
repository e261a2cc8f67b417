"""A cell that is merged over several rows holds its value in the first, and means it for all."""

import zipfile
from collections.abc import Iterator
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import iterparse

from python_calamine import CalamineSheet

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class _Merge(NamedTuple):
    """Positions in the sheet, from 0."""

    column: int
    first_row: int
    last_row: int


def fill_merged(rows: list[list[Any]], sheet: CalamineSheet, file: IO[bytes]) -> None:
    """`rows` begin at the sheet's first filled cell. What is merged across columns is a title or a note."""
    top, left = sheet.start or (0, 0)
    for column, first, last in _merges(sheet, file):
        if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                if row[column - left] != "":
                    break
                row[column - left] = rows[first - top][column - left]


def _merges(sheet: CalamineSheet, file: IO[bytes]) -> Iterator[_Merge]:
    ranges = sheet.merged_cell_ranges
    for (first, column), (last, last_column) in ranges or ():
        if column == last_column:
            yield _Merge(column, first, last)
    if not ranges and zipfile.is_zipfile(file):
        archive = zipfile.ZipFile(file)
        if "content.xml" in archive.namelist() and b"number-rows-spanned" in archive.read("content.xml"):
            yield from _merges_in_ods(archive.open("content.xml"), sheet.name)


def _merges_in_ods(content: IO[bytes], sheet_name: str) -> Iterator[_Merge]:
    """Calamine does not report these."""
    row, is_wanted = 0, False
    for event, element in iterparse(content, ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            row, is_wanted = 0, element.get(f"{_TABLE}name") == sheet_name
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            column = 0
            for cell in element:
                height = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
                if is_wanted and height > 1 and cell.get(f"{_TABLE}number-columns-spanned", "1") == "1":
                    yield _Merge(column, row, row + height - 1)
                column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
            element.clear()
