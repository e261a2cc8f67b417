"""Reading from real databases, and writing to them."""

import sqlite3
import traceback
from contextlib import closing

import duckdb
import pandas as pd
import psycopg
import pyarrow as pa
import pytest

from clauselens import TableError, read_sql
from clauselens.databases import connected, tables_of
from clauselens.tables import Limits, TableWarning
from tests.postgresql import PASSWORD

SET_UP = """
DROP TABLE IF EXISTS "My Loans"; DROP TABLE IF EXISTS scores;
CREATE TABLE "My Loans" (id INTEGER, rate REAL, amount NUMERIC(10, 2), zip VARCHAR(5), paid BOOLEAN,
  due DATE, seen TIMESTAMPTZ, wait INTERVAL, opens TIME, nothing_yet INTEGER);
INSERT INTO "My Loans" VALUES
  (1, 0.7, 1200.50, '12345', TRUE, '2024-01-31', '2024-01-31 23:30:00-05:00',
   '2 days 04:00:00', '08:30:00', NULL),
  (2, NULL, 3, '54321', FALSE, NULL, '2024-07-01 12:00:00+02:00', '00:00:01.5', NULL, NULL),
  (3, 1.5, NULL, NULL, NULL, '1969-12-31', NULL, NULL, '23:59:59', NULL);
"""


def run(url, script):
    path = url.partition(":///")[2]
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)
    else:
        with duckdb.connect(path) if path else psycopg.connect(url) as database:
            database.execute(script)
    return url


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def url(request, tmp_path):
    if request.param == "postgresql":
        return run(request.getfixturevalue("postgresql_url"), SET_UP)
    return run(f"{request.param}:///{tmp_path}/my loans.db", SET_UP)


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def test_a_table_keeps_its_types(url):
    table = read_sql(url, "my loans")
    assert table.equals(read_sql(url, '-- all\nSELECT * FROM "My Loans" ORDER BY id;\n'))
    assert table["id"].dtype == "int64"
    assert cells(table["rate"]) == [0.7, None, 1.5]
    assert cells(table["amount"]) == [1200.5, 3, None]
    assert cells(table["zip"]) == ["12345", "54321", None]
    assert cells(table["paid"]) == [True, False, None] and table["paid"].dtype == "boolean"
    assert cells(table["due"]) == [pd.Timestamp("2024-01-31"), None, pd.Timestamp("1969-12-31")]
    assert cells(table["seen"]) == [pd.Timestamp("2024-02-01 04:30"), pd.Timestamp("2024-07-01 10:00"), None]
    assert cells(pd.to_timedelta(table["wait"]).dt.total_seconds()) == [187_200, 1.5, None]
    assert cells(table["opens"]) == ["08:30:00", None, "23:59:59"]
    assert table["nothing_yet"].isna().all()
    assert cells(read_sql(url, "My Loans", kinds={"zip": "number"})["zip"]) == [12345, 54321, None]
    assert len(set(read_sql(url, 'SELECT id, rate AS id FROM "My Loans"').columns)) == 2


def test_failures_name_their_cause(url):
    for query, cause in {
        "loans": 'no table "loans".*has .*"My Loans"',
        'SELECT nope FROM "My Loans"': "The query failed: .*nope",
        'SELECT * FROM "My Loans" WHERE': "The query failed: .*(syntax|incomplete)",
        'SELECT * FROM "My Loans" WHERE id > 3': "The result is empty",
    }.items():
        with pytest.raises(TableError, match=cause):
            read_sql(url, query)
    with pytest.raises(TableError, match="larger than the limit of 20 bytes"):
        read_sql(url, "My Loans", limits=Limits(max_bytes=20))
    with pytest.raises(TableError, match="10 columns"):
        read_sql(url, "My Loans", limits=Limits(max_columns=9))


def test_reading_changes_nothing(url, tmp_path):
    before = tables_of(url)
    for query in (
        'DELETE FROM "My Loans"',
        'SELECT 1; DELETE FROM "My Loans"',
        'SELECT 1) AS q; COMMIT; DELETE FROM "My Loans"; SELECT * FROM (SELECT 1',
        'WITH gone AS (DELETE FROM "My Loans" RETURNING *) SELECT * FROM gone',
        'WITH one AS (SELECT 1) DELETE FROM "My Loans" RETURNING *',
        'SELECT * INTO copied FROM "My Loans"',
        f"/**/ VACUUM INTO '{tmp_path}/copy.db'",
    ):
        with pytest.raises(TableError):
            read_sql(url, query)
    assert (len(read_sql(url, "My Loans")), tables_of(url)) == (3, before)
    assert not (tmp_path / "copy.db").exists()


def test_a_new_table_appears_whole_or_not_at_all(url):
    batch = pa.record_batch(
        {'the "key"': [1, 2], "p": [0.25, None], "said": ["it's", None], "yes": [True, False]}
    )

    def failing():
        yield batch
        raise TableError("a bad cell")

    with pytest.raises(TableError, match=r"^a bad cell$"), connected(url, writable=True) as database:
        database.create("scores", failing())
    assert "scores" not in tables_of(url)
    with connected(url, writable=True) as database:
        database.create("scores", [batch, batch])
    found = {name: cells(column) for name, column in read_sql(url, "scores").items()}
    assert found == {name: values * 2 for name, values in batch.to_pydict().items()}
    with pytest.raises(TableError, match="already has"), connected(url, writable=True) as database:
        database.create("Scores", [batch])


def test_sqlite_may_change_a_columns_type_at_any_row(tmp_path):
    counting = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40000)"
    columns = "IIF(i < 40000, i, 0.5) a, IIF(i < 40000, NULL, 7) b, IIF(i < 40000, i, '') c"
    url = run(f"sqlite:///{tmp_path}/t.db", f"CREATE TABLE t AS {counting} SELECT {columns} FROM n")
    table = read_sql(url, "t")
    assert (cells(table.iloc[0]), cells(table.iloc[-1])) == ([1, None, 1], [0.5, 7, None])
    run(url, "CREATE TABLE u (x TEXT); INSERT INTO u VALUES ('1.5'), ('2.5')")
    with pytest.warns(TableWarning, match="numbers stay text"):
        read_sql(url, "u")


def test_postgresqls_further_types_come_as_it_prints_them(postgresql_url):
    run(postgresql_url, "CREATE TYPE mood AS ENUM ('sad'); CREATE SEQUENCE ticket")
    key = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    query = f"SELECT 'sad'::mood, '{key}'::uuid, ARRAY[1, 2], '{{}}'::jsonb, 'ab'::char(4), '::1'::inet"
    assert read_sql(postgresql_url, query).iloc[0].tolist() == ["sad", key, "{1,2}", "{}", "ab", "::1/128"]
    with pytest.raises(TableError, match="read-only"):
        read_sql(postgresql_url, "SELECT nextval('ticket')")


def test_duckdb_reads_no_other_file(tmp_path):
    (tmp_path / "other.csv").write_text("a\n1\n")
    with pytest.raises(TableError, match="disabled"):
        read_sql(run(f"duckdb:///{tmp_path}/t.db", "SELECT 1"), f"SELECT * FROM '{tmp_path}/other.csv'")


def test_a_failed_connection_says_why_and_keeps_the_password(postgresql_url, tmp_path):
    place = postgresql_url.rpartition("@")[2]
    assert len(read_sql(f"postgresql+psycopg://tester:{PASSWORD}@{place}", "SELECT 1 AS one")) == 1
    (tmp_path / "text.db").write_text("no database" * 99)
    secret = "hunter" + "2"
    for url, cause in {
        f"postgresql://tester:{secret}@{place}": "password authentication failed",
        f"postgresql://tester:{secret}@/x?host={tmp_path}": "Cannot connect.*No such file",
        f"postgresql://tester:{secret}@[broken/x": "Cannot connect.*IPv6",
        f"mysql://tester:{secret}@host/x": "sqlite, duckdb or postgresql",
        f"tester:{secret}@host": "Expected a database's URL",
        f"sqlite:///{tmp_path}/absent.db": "there is no file",
        f"sqlite:///{tmp_path}/text.db": "not a database",
        f"duckdb:///{tmp_path}/text.db": "not a valid DuckDB",
    }.items():
        with pytest.raises(TableError, match=cause) as raised:
            read_sql(url, "t")
        assert secret not in "".join(traceback.format_exception(raised.value))
    assert not (tmp_path / "absent.db").exists()
