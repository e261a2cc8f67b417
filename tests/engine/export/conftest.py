"""Real databases. Each gives run(name, table, query), which loads the table and returns the result."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import psycopg
import pytest

TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP", "O": "TEXT"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def runner(connection, mark):
    def run(name, table, query):
        columns = ", ".join(f"{quoted(c)} {TYPES[dtype.kind]}" for c, dtype in table.dtypes.items())
        cells = table.astype({c: "str" for c in table if table[c].dtype.kind == "M"})
        cursor = connection.cursor()
        cursor.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
        cursor.execute(f"CREATE TABLE {quoted(name)} ({columns})")
        rows = cells.astype(object).where(table.notna(), None).to_numpy().tolist()
        cursor.executemany(f"INSERT INTO {quoted(name)} VALUES ({', '.join([mark] * table.shape[1])})", rows)
        cursor.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])

    return run


@pytest.fixture
def in_sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield runner(connection, "?")


@pytest.fixture
def in_duckdb():
    with duckdb.connect() as connection:
        yield runner(connection, "?")


@pytest.fixture(scope="module")
def in_postgresql(postgresql_url):
    with psycopg.connect(postgresql_url, autocommit=True) as connection:
        yield runner(connection, "%s")


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request):
    return request.getfixturevalue(f"in_{request.param}")
