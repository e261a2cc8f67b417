"""Tables in SQLite, DuckDB and PostgreSQL. One is fetched as Parquet, and from there on is a file."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from clauselens.databases.connection import DatabaseConnection, connected
from clauselens.tables import Limits, read_table

__all__ = ["DatabaseConnection", "connected", "fetch", "read_sql", "tables_of"]


def read_sql(url: str, query: str, *, limits: Limits | None = None, **overrides: object) -> pd.DataFrame:
    """Read a query, or a table by its name, as a DataFrame with typed columns. Nothing is changed.

    `url` is such as `sqlite:///loans.db`, `duckdb:///loans.duckdb` or `postgresql://user@host/loans`.
    `overrides` are as for `read_table`.
    """
    with TemporaryDirectory() as folder:
        path = Path(folder, "result.parquet")
        for _ in fetch(url, query, path, limits):
            pass
        return read_table(path, limits=limits, **overrides)


def fetch(url: str, query: str, to: Path, limits: Limits | None = None) -> Iterator[int]:
    """Writes the result as Parquet, and meanwhile yields how many rows have come."""
    with connected(url) as database:
        yield from database.fetch(query, to, limits)


def tables_of(url: str) -> list[str]:
    with connected(url) as database:
        return database.tables()
