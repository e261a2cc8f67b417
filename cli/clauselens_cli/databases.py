"""A database on the command line: a table of it in place of a file, and scores as a new table."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from clauselens.databases import connected, fetch, tables_of
from clauselens.errors import SettingError
from clauselens.tables.notes import counted, listed
from clauselens_cli.terminal import progress_bar, tell


@contextmanager
def fetched(url: str, query: str | None) -> Iterator[Path]:
    """A Parquet file, which is named after the table, since reports and models recall a file's name."""
    if query is None:
        raise SettingError(f"Name a table or a query with --query. The database has {_tables(url)}.")
    with TemporaryDirectory() as folder:
        path = Path(folder, query if re.fullmatch(r"\w[\w .-]{0,60}", query) else "query")
        with progress_bar("Reading from the database", unit="rows") as show:
            for n_rows in fetch(url, query, path):
                show(n_rows, None)
        yield path


def _tables(url: str) -> str:
    return listed(tables_of(url), 20) or "no tables"


def write_table(url: str, table: str, pieces: Iterable[pd.DataFrame], carried: pa.Table | None) -> None:
    """`carried` replaces the columns of its names, which so keep the types that they had in the database."""
    n_rows = 0

    def batches() -> Iterator[pa.RecordBatch]:
        nonlocal n_rows
        for piece in pieces:
            columns = {name: _column(piece[name]) for name in piece.columns}
            if carried is not None:
                own = carried.slice(n_rows, len(piece))
                columns |= {name: own[name].combine_chunks() for name in own.column_names}
            n_rows += len(piece)
            yield pa.record_batch(columns)

    with connected(url, writable=True) as database:
        database.create(table, batches())
    tell(f"Wrote {counted(n_rows, 'row')} to the table {table}.")


def columns_of(file: Path, names: list[str]) -> pa.Table | None:
    """Those of a Parquet file that has them all."""
    if not names or not file.is_file():
        return None
    try:
        columns = pyarrow.parquet.ParquetFile(file).read(names)
    except pa.ArrowInvalid:
        return None
    return columns if len(columns.column_names) == len(set(names)) else None


def _column(values: pd.Series) -> pa.Array:
    column = pa.array(values)
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    is_text = pa.types.is_null(column.type) or pa.types.is_large_string(column.type)
    return column.cast(pa.string()) if is_text else column
