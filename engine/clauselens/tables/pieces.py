"""A file to score as plain values, with all that the reader has to say, for handing to another process."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
from pydantic import BaseModel

from clauselens.errors import ClauseLensError
from clauselens.schema import Schema
from clauselens.tables.cells import Cells
from clauselens.tables.conforming import Stray, read_chunks
from clauselens.tables.formats.containers import Source
from clauselens.tables.notes import Note
from clauselens.tables.options import Limits, ReadOptions


class Sheets(BaseModel):
    """Those of a workbook, and the one that was read."""

    names: tuple[str, ...] = ()
    read: str | int | None = None


@dataclass(frozen=True)
class Piece:
    rows: pd.DataFrame
    notes: list[Note]
    strays: list[Stray]


def read_pieces(
    source: Source, schema: Schema, options: ReadOptions, limits: Limits
) -> Iterator[Piece | Sheets]:
    """The sheets come last, also before an error, which may be because the wrong one was read."""
    notes: list[Note] = []
    strays: list[Stray] = []
    sheets = Sheets()

    def note_sheets(cells: Cells) -> None:
        sheets.names, sheets.read = cells.sheets, cells.found.sheet

    try:
        for rows in read_chunks(
            source, schema, (), options, notes.append, limits, note_sheets, strays.append
        ):
            yield Piece(rows, notes.copy(), sorted(strays, key=lambda stray: stray.row))
            notes.clear()
            strays.clear()
    except ClauseLensError:
        yield sheets
        raise
    yield sheets
