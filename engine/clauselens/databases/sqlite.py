"""SQLite, where any cell may have any type. Arrow's own driver stops at the first that differs."""

import re
import sqlite3
from collections.abc import Iterator, Sequence

import pyarrow as pa

from clauselens.databases.driver import BATCH_ROWS, Driver, existing_file, identifier
from clauselens.databases.url import DatabaseUrl
from clauselens.tables.cells import BLOCK_CELLS, as_text
from clauselens.tables.formats.parquet import DECLARED_TEXT

_STEPS_BETWEEN_SIGNALS = 100_000  # a few milliseconds
_COLUMN_TYPES = {"bool": "BOOLEAN", "int": "INTEGER", "double": "REAL", "timestamp": "TIMESTAMP"}


class SqliteDriver(Driver):
    dialect = "sqlite"
    errors = (sqlite3.Error,)

    def __init__(self, url: DatabaseUrl, writable: bool) -> None:
        address = url.path if writable else f"{existing_file(url).as_uri()}?mode=ro"
        self._connection = sqlite3.connect(address, uri=not writable, isolation_level=None)
        self._connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)  # so that Ctrl-C is noticed

    def tables(self) -> list[tuple[str, ...]]:
        query = "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        return sorted(self._connection.execute(query))

    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        """Only a SELECT can be a view, and a view tells the types that its columns were declared with."""
        self._connection.execute("DROP VIEW IF EXISTS temp.clauselens_result")
        self._connection.execute(f"CREATE TEMP VIEW clauselens_result AS {query}")
        about = self._connection.execute("PRAGMA temp.table_info(clauselens_result)").fetchall()
        names, types = [column[1] for column in about], [column[2].upper() for column in about]
        marks = [DECLARED_TEXT if re.search("CHAR|CLOB|TEXT", declared) else None for declared in types]
        cursor = self._connection.execute("SELECT * FROM temp.clauselens_result")
        while rows := cursor.fetchmany(min(BATCH_ROWS, BLOCK_CELLS // len(names))):
            columns = list(map(_column, zip(*rows, strict=True), types))
            fields = [pa.field(n, c.type, metadata=m) for n, c, m in zip(names, columns, marks, strict=True)]
            yield pa.RecordBatch.from_arrays(columns, schema=pa.schema(fields))

    def create(self, name: tuple[str, ...], rows: pa.RecordBatchReader) -> None:
        table, types = identifier(".".join(name)), [_declared(field.type) for field in rows.schema]
        columns = [f"{identifier(name)} {kind}" for name, kind in zip(rows.schema.names, types, strict=True)]
        insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})"
        self._connection.execute("BEGIN")
        self._connection.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        for batch in rows:
            cells = [_cells(column, kind) for column, kind in zip(batch.columns, types, strict=True)]
            self._connection.executemany(insert, zip(*cells, strict=True))
        self._connection.execute("COMMIT")

    def close(self) -> None:
        self._connection.close()


def _column(cells: Sequence[object], declared: str) -> pa.Array:
    held = set(map(type, cells)) - {type(None)}
    if held == {int} and "BOOL" in declared and {*cells} <= {0, 1, None}:
        return pa.array(cells).cast(pa.bool_())
    if held == {int, float}:
        return pa.array([float(cell) if isinstance(cell, int) else cell for cell in cells])
    if len(held) <= 1 and bytes not in held:
        return pa.array(cells)
    return pa.array(
        [as_text(cell.decode(errors="replace") if isinstance(cell, bytes) else cell) for cell in cells]
    )


def _declared(kind: pa.DataType) -> str:
    return next(
        (declared for start, declared in _COLUMN_TYPES.items() if str(kind).startswith(start)), "TEXT"
    )


def _cells(column: pa.Array, declared: str) -> list[object]:
    return list((column.cast(pa.string()) if declared in ("TEXT", "TIMESTAMP") else column).to_pylist())
