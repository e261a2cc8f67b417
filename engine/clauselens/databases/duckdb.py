"""DuckDB. Its queries could read any file or address, so they are confined to the database itself."""

from collections.abc import Iterator

import duckdb
import pyarrow as pa

from clauselens.databases.driver import BATCH_ROWS, Driver, existing_file, identifier, typed_batch
from clauselens.databases.url import DatabaseUrl
from clauselens.errors import DatabaseError

_CONFINED = (
    "enable_external_access",
    "autoinstall_known_extensions",
    "autoload_known_extensions",
    "python_enable_replacements",
)


class DuckdbDriver(Driver):
    dialect = "duckdb"
    errors = (duckdb.Error,)

    def __init__(self, url: DatabaseUrl, writable: bool) -> None:
        path = url.path if writable else existing_file(url)
        self._connection = duckdb.connect(path, not writable, dict.fromkeys(_CONFINED, False))
        self._connection.execute("SET enable_progress_bar = false")

    def tables(self) -> list[tuple[str, ...]]:
        query = "SELECT table_schema, table_name FROM information_schema.tables ORDER BY ALL"
        found = self._connection.execute(query).fetchall()
        return [(name,) if schema == "main" else (schema, name) for schema, name in found]

    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        statements = self._connection.extract_statements(query)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise DatabaseError("Expected one query that only reads, such as SELECT * FROM loans.")
        yield from map(typed_batch, self._connection.sql(query).to_arrow_reader(BATCH_ROWS))

    def create(self, name: tuple[str, ...], rows: pa.RecordBatchReader) -> None:
        self._connection.begin()
        self._connection.register("clauselens_batch", rows.schema.empty_table())
        self._connection.execute(f"CREATE TABLE {identifier(*name)} AS FROM clauselens_batch")
        for batch in rows:
            self._connection.register("clauselens_batch", pa.table(batch))
            self._connection.execute(f"INSERT INTO {identifier(*name)} FROM clauselens_batch")
        self._connection.commit()

    def close(self) -> None:
        self._connection.close()
