"""PostgreSQL, through Arrow's own driver, which streams a query's rows in binary."""

from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
from adbc_driver_postgresql import StatementOptions, dbapi

from clauselens.databases.driver import Driver, identifier, typed_batch
from clauselens.databases.url import DatabaseUrl

_CONNECT_SECONDS = 10  # or a host that is switched off is waited for for minutes
_BATCH_BYTES = 2**22
_TABLES = """
    SELECT CAST(n.nspname AS TEXT), CAST(c.relname AS TEXT), pg_table_is_visible(c.oid)
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname NOT IN ('pg_catalog', 'information_schema')
    ORDER BY 1, 2"""


class PostgresqlDriver(Driver):
    dialect = "postgresql"
    errors = (dbapi.Error,)

    def __init__(self, url: DatabaseUrl, writable: bool) -> None:
        address = url.revealed("postgresql")
        if "connect_timeout=" not in address:
            address += f"{'&' if '?' in address else '?'}connect_timeout={_CONNECT_SECONDS}"
        self._connection = dbapi.connect(address)
        self._cursor = self._connection.cursor()
        if not writable:
            self._cursor.execute("SET TRANSACTION READ ONLY")
        self._cursor.execute("SET LOCAL jit = off")  # compiling a model's query takes longer than running it
        self._stop_when_left()

    def tables(self) -> list[tuple[str, ...]]:
        found = self._cursor.execute(_TABLES).fetchall()
        return [(name,) if is_visible else (schema, name) for schema, name, is_visible in found]

    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        """As a subquery, it can only be one SELECT."""
        subquery = f"(\n{query}\n) AS clauselens_result"
        schema = self._cursor.adbc_execute_schema(f"SELECT * FROM {subquery}")
        places = [f"c{place}" for place in range(len(schema))]
        columns = [f"{_converted(c, f)} AS {identifier(f.name)}" for c, f in zip(places, schema, strict=True)]
        self._cursor.adbc_statement.set_options(
            **{StatementOptions.BATCH_SIZE_HINT_BYTES.value: _BATCH_BYTES}
        )
        self._cursor.execute(f"SELECT {', '.join(columns)} FROM {subquery}({', '.join(places)})")
        yield from map(typed_batch, self._cursor.fetch_record_batch())

    def create(self, name: tuple[str, ...], rows: pa.RecordBatchReader) -> None:
        *schema, table = name
        self._cursor.adbc_ingest(table, rows, "create", db_schema_name=schema[0] if schema else None)
        self._connection.commit()

    def close(self) -> None:
        with suppress(dbapi.Error):  # the connection may be lost already
            self._cursor.close()
            self._connection.close()

    def _stop_when_left(self) -> None:
        """So that a cancelled reading ends on the database's side too. Servers on Windows cannot do that."""
        self._cursor.execute(
            "DO $$ BEGIN SET LOCAL client_connection_check_interval = 1000; "
            "EXCEPTION WHEN OTHERS THEN NULL; END $$"
        )


def _converted(column: str, field: pa.Field) -> str:
    """The driver passes on a type that it does not know as its raw bytes, and a decimal as text."""
    if (field.metadata or {}).get(b"ADBC:postgresql:typname") == b"numeric":
        return f"CAST({column} AS DOUBLE PRECISION)"
    kind, types = field.type, pa.types
    is_known = types.is_primitive(kind) and not types.is_time(kind)
    return column if is_known or types.is_interval(kind) else f"CAST({column} AS TEXT)"
