"""Real databases. Each gives run(name, table, query), which loads the table and returns the result."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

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
def in_postgresql():
    found = [
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")),
        *filter(None, [shutil.which("initdb")]),
    ]
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    programs = Path(found[0]).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        quietly = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        setup = ["-D", "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([programs / "initdb", *setup], check=True, **quietly)
        serve = ["-D", "data", "-F", "-k", folder, "-c", "listen_addresses="]
        with subprocess.Popen([programs / "postgres", *serve], **quietly) as server:
            try:
                with connect_when_ready(folder, server) as connection:
                    yield runner(connection, "%s")
            finally:
                server.terminate()


def connect_when_ready(folder, server):
    deadline = time.monotonic() + 120
    while True:
        try:
            return psycopg.connect(host=folder, user="tester", dbname="postgres", autocommit=True)
        except psycopg.OperationalError:
            if server.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.1)


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request):
    return request.getfixturevalue(f"in_{request.param}")
