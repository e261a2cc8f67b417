"""Reading a table or a query from a database into a Parquet file, and writing a new table."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

import pyarrow as pa
import pyarrow.parquet

from clauselens.databases.driver import Driver, identifier
from clauselens.databases.url import DatabaseUrl
from clauselens.errors import DatabaseError
from clauselens.tables.notes import listed, quoted
from clauselens.tables.options import Limits

_DRIVERS = {"sqlite": "sqlite", "duckdb": "duckdb", "postgresql": "postgresql", "postgres": "postgresql"}
_QUERY = re.compile(r"(?is)\s*(\(|--|/\*|(select|with|values|from)\b\s*[\s*(\"'])")
_LONGEST_CAUSE = 400  # characters; a database may quote the whole of a long query


class DatabaseConnection:
    """Made by `connected`."""

    def __init__(self, driver: Driver, url: DatabaseUrl) -> None:
        self._driver, self._url = driver, url
        self.dialect = driver.dialect

    def tables(self) -> list[str]:
        return [".".join(parts) for parts in self._tables()]

    def select(self, query: str) -> str:
        """The query as one statement, or that for all rows of the table with this name."""
        text = query.strip()
        if _QUERY.match(text) and text not in self.tables():
            return text.rstrip("; \t\r\n")
        if name := self._table_named(text):
            return f"SELECT * FROM {identifier(*name)}"
        raise DatabaseError(
            f"There is no table {quoted(text)}, and a query must start with SELECT or WITH. "
            f"The database has {listed(self.tables(), 10) or 'no tables'}."
        )

    def fetch(self, query: str, to: Path, limits: Limits | None = None) -> Iterator[int]:
        """Writes the result as Parquet, and meanwhile yields how many rows have come."""
        limits = limits or Limits()
        schemas, n_rows, n_bytes = [], 0, 0
        with TemporaryFile() as spool:  # the columns' types are known only after the last row
            with _explained("The query failed", self._url, self._driver.errors):
                for batch in self._driver.batches(self.select(query)):
                    n_rows, n_bytes = n_rows + len(batch), n_bytes + batch.nbytes
                    limits.check_columns(batch.num_columns)
                    limits.check_bytes(max(n_bytes, n_rows * batch.num_columns))
                    spool.write(batch.serialize())
                    schemas.append(batch.schema)
                    yield n_rows
            if not n_rows:
                raise DatabaseError(f"The result is empty: {quoted(query.strip(), 200)} has no rows.")
            spool.seek(0)
            common = _common(schemas)
            # Packed, a table of few values would look like an archive that unpacks without end.
            with pyarrow.parquet.ParquetWriter(to, common, compression="none", use_dictionary=False) as file:
                for schema in schemas:
                    batch = pa.ipc.read_record_batch(pa.ipc.read_message(spool), schema)
                    file.write_batch(batch.cast(common, safe=False))

    def check_new(self, table: str) -> None:
        if not table.strip():
            raise DatabaseError("Expected a name for the new table.")
        if self._table_named(table):
            raise DatabaseError(f"The database already has a table {quoted(table)}. Choose a new name.")

    def create(self, table: str, batches: Iterable[pa.RecordBatch]) -> None:
        """There must be a first batch, which gives the types. A dot in the name follows a schema."""
        self.check_new(table)
        batches = iter(batches)
        first = next(batches)
        failures: list[BaseException] = []

        def alike() -> Iterator[pa.RecordBatch]:
            try:
                yield from (batch.cast(first.schema) for batch in chain([first], batches))
            except BaseException as error:  # a driver would pass it on as its own
                failures.append(error)
                raise

        try:
            with _explained("The table cannot be written", self._url, self._driver.errors):
                rows = pa.RecordBatchReader.from_batches(first.schema, alike())
                self._driver.create(tuple(table.split(".", 1)), rows)
        except DatabaseError as error:
            raise (failures[0] if failures else error) from None

    def _tables(self) -> list[tuple[str, ...]]:
        with _explained("Cannot open the database", self._url, self._driver.errors):
            return self._driver.tables()

    def _table_named(self, text: str) -> tuple[str, ...] | None:
        """As typed, or quoted, or else in another case."""
        names = {name: parts for parts in self._tables() for name in (".".join(parts), identifier(*parts))}
        text = text if text in names else re.sub(r"^(public|main)\.", "", text)  # the usual schemas
        alike = {parts for name, parts in names.items() if name.casefold() == text.casefold()}
        return names.get(text) or (alike.pop() if len(alike) == 1 else None)


@contextmanager
def connected(url: str, writable: bool = False) -> Iterator[DatabaseConnection]:
    address = DatabaseUrl(url)
    kind = _driver_for(address.scheme)
    with _explained("Cannot connect to the database", address, kind.errors):
        driver = kind(address, writable)
    try:
        yield DatabaseConnection(driver, address)
    finally:
        driver.close()


def _driver_for(scheme: str) -> type[Driver]:
    if scheme not in _DRIVERS:
        raise DatabaseError(f"Expected a URL of sqlite, duckdb or postgresql, found one of {quoted(scheme)}.")
    name = _DRIVERS[scheme]
    try:
        driver: type[Driver] = getattr(import_module(f"{__package__}.{name}"), f"{name.title()}Driver")
    except ModuleNotFoundError:
        raise DatabaseError(f"Reading {name} needs its driver: install clauselens[databases].") from None
    return driver


@contextmanager
def _explained(failure: str, url: DatabaseUrl, errors: tuple[type[Exception], ...]) -> Iterator[None]:
    """With the database's own words for the cause, but without the driver's codes or the password."""
    try:
        yield
    except (*errors, pa.ArrowException, OSError, UnicodeError) as error:
        cause = url.without_password(str(error))
        if cause == "interrupted":  # how SQLite tells of Ctrl-C
            raise KeyboardInterrupt from None
        cause = re.sub(
            r"(?s)^.*?(\[libpq\].*?: +(ERROR: +)?)|\s(LINE \d+:|Query was:|SQLSTATE:).*", "", cause
        )
        raise DatabaseError(f"{failure}: {' '.join(cause.split())[:_LONGEST_CAUSE].rstrip('.')}.") from None


def _common(schemas: list[pa.Schema]) -> pa.Schema:
    """Integers beside floats are floats, and any other mixture is text."""
    fields = []
    for place, field in enumerate(schemas[0]):
        types = {schema.field(place).type for schema in schemas} - {pa.null()}
        if types == {pa.int64(), pa.float64()}:
            types = {pa.float64()}
        fields.append(field.with_type(types.pop() if len(types) == 1 else pa.string()))
    return pa.schema(fields)
