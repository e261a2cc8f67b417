"""Drawn tables, loaded by each database's own importer, get the model's answer in every export."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest

from clauselens.encoding import fit_encoder
from clauselens.export import ExportOptions, exported
from clauselens.export.sql import to_sql
from tests.engine.explain.models import drawn
from tests.engine.export.conftest import quoted
from tests.engine.export.runners import RUNNERS

N_SEEDS = int(os.environ.get("CLAUSELENS_TEST_SEEDS", "3"))  # together, three use every kind of column
N_ROWS = 60
ZONES = ["America/New_York", "Asia/Kathmandu", "Pacific/Auckland"]
WORDS = ["refund", "Don’t", "ÉTÉ", "été", "late", "Да", "50%", "and", "very", "good", "退款"]


def levels(*names, ordered=False, unseen=()):
    """The training rows lack the `unseen` ones, and a name in brackets is only in those."""

    def draw(random, is_training):
        known = [name.strip("[]") for name in names]
        offered = known if is_training else [*(name for name in names if name[0] != "["), *unseen]
        return pd.Categorical(
            random.choice(offered, N_ROWS), [*known, *unseen][: len(known) if is_training else None], ordered
        )

    return draw


def times(unit, span, zone=None):
    def draw(random, _):
        start = pd.Timestamp(
            random.choice(["1969-06-01", "2023-12-01"]) if zone is None else "2023-12-01", tz=zone
        )
        return start + pd.to_timedelta(random.integers(0, span, N_ROWS), unit)

    return draw


def prose(random, _):
    return [" ".join(random.choice(WORDS, 9)) + random.choice(["", ".", ', "so"']) for _ in range(N_ROWS)]


# Each with the types that a person might give it in PostgreSQL, whose importer guesses none.
COLUMNS = {
    "tenths": (lambda r, _: r.integers(-30, 30, N_ROWS) / 10, ["REAL", "NUMERIC(8,3)", "FLOAT8", "TEXT"]),
    "any size": (lambda r, _: r.normal(size=N_ROWS) * 10.0 ** r.integers(-9, 18, N_ROWS), ["FLOAT8"]),
    "coded": (lambda r, _: r.choice([-99.9, 0, 1, 2, 7], N_ROWS), ["NUMERIC", "REAL"]),
    "count": (lambda r, _: pd.array(r.integers(0, 9, N_ROWS), "Int64"), ["SMALLINT", "NUMERIC(6,2)"]),
    "truth": (lambda r, _: pd.array(r.random(N_ROWS) < 0.5, "boolean"), ["BOOLEAN", "TEXT"]),
    "yes": (levels("yes", "no"), ["BOOLEAN", "VARCHAR(5)"]),
    "Y or N": (levels("Y", "N", "[unknown]"), ["BOOLEAN", "CHAR(3)"]),
    "sex": (levels("F", "[M]"), ["BOOLEAN", "CHAR(1)"]),
    "flag": (levels("0", "1"), ["BOOLEAN", "INTEGER", "REAL"]),
    "zip": (levels("01234", "00501", "99950", unseen=["10001"]), ["INTEGER", "TEXT"]),
    "size": (levels("1", "2.5", "4.50", "1e3", "0.00001", unseen=["7"]), ["FLOAT8", "NUMERIC(12,6)"]),
    "long code": (levels("1234567890123456789", "1234567890123456788", "5"), ["BIGINT", "NUMERIC"]),
    'the "job", 100%': (levels("o'cook\\", "a,b", "Ärztin", "None", unseen=["pilot"]), ["TEXT", "CHAR(9)"]),
    "grade": (levels("low", "fair", "good", ordered=True, unseen=["odd"]), ["TEXT"]),
    "rank": (levels("30", "4", "100", ordered=True), ["INTEGER", "NUMERIC(5,1)"]),
    "day": (times("D", 900), ["DATE", "TIMESTAMP", "TEXT"]),
    "moment": (times("ms", 3 * 10**10), ["TIMESTAMP", "TEXT"]),
    "zoned": (times("h", 9000, "Europe/Berlin"), ["TIMESTAMPTZ", "TEXT"]),
    "in utc": (times("min", 600_000, "UTC"), ["TIMESTAMPTZ"]),
    "clock": (lambda r, _: [f"{h:02}:{m:02}" for h, m in r.integers(0, 24, (N_ROWS, 2))], ["TIME", "TEXT"]),
    "wait": (lambda r, _: pd.to_timedelta(r.integers(-(10**5), 10**6, N_ROWS), "s"), ["INTERVAL", "TEXT"]),
    "note": (prose, ["TEXT"]),
}
# A database may lose what tells these apart, and then the query has to give NULL.
LOSSY = {
    "version": (levels("1.1", "1.10", "2.0"), ["FLOAT8", "NUMERIC(4,2)", "TEXT"]),
    "agreed": (levels("true", "yes", "no"), ["BOOLEAN"]),
    "term": (levels("01/02/2024", "13/02/2024", "[none]"), ["DATE"]),
    "slot": (levels("08:30", "12:00", "[any]"), ["TIME"]),
    "uuid": (levels("A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "[none]"), ["UUID"]),
}


@cache
def case(seed, is_lossy):
    """A model of some of the columns, new rows, and their scores."""
    random, kinds = np.random.default_rng(seed), COLUMNS | LOSSY
    order = np.random.default_rng(seed // 3).permutation([*(LOSSY if is_lossy else COLUMNS)]).tolist()

    def table(is_training):
        cells = pd.DataFrame({name: kinds[name][0](random, is_training) for name in order[seed % 3 :: 3]})
        return cells.mask(random.random(cells.shape) < 0.1).assign(row=np.arange(N_ROWS))

    training, new = table(True), table(False)
    special = {"coded": [-99.9]} if "coded" in training else None
    encoder = fit_encoder(training, training["row"], n_bins=12, special=special).completed()
    model = drawn(training, "regression", seed, n_clauses=250, n_literals=2, encoder=encoder)
    return model, new, model.predictions(encoder.encode(new))


def through_sqlite(path, query, seed, request):
    if not shutil.which("sqlite3"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("SQLite's own shell is not installed")
    names = pd.read_csv(path, nrows=0).columns
    typed = f"CREATE TABLE drawn ({', '.join(f'{quoted(name)} NUMERIC' for name in names)});"
    commands = (
        [typed, f".import --csv --skip 1 {path} drawn"] if seed % 2 else [f".import --csv {path} drawn"]
    )
    subprocess.run(["sqlite3", path.with_suffix(".db"), *commands], check=True)
    with closing(sqlite3.connect(path.with_suffix(".db"))) as database:
        return database.execute(query).fetchall()


def through_duckdb(path, query, seed, request):
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute(f"SET TimeZone = '{ZONES[seed % 3]}'")
        database.execute("CREATE TABLE drawn AS FROM read_csv(?, header = true)", [str(path)])
        return database.execute(query).fetchall()


def through_postgresql(path, query, seed, request):
    random, kinds = np.random.default_rng(seed), COLUMNS | LOSSY | {"row": (None, ["INTEGER"])}
    columns = [f"{quoted(name)} {random.choice(kinds[name][1])}" for name in pd.read_csv(path, nrows=0)]
    with psycopg.connect(request.getfixturevalue("postgresql_url")) as database:
        database.execute(f"SET TimeZone = '{ZONES[seed % 3]}'; SET DateStyle = 'ISO, DMY'")
        database.execute(f"CREATE TEMPORARY TABLE drawn ({', '.join(columns)})")
        with database.cursor().copy("COPY drawn FROM STDIN (FORMAT csv, HEADER)") as copy:
            copy.write(path.read_bytes())
        return database.execute(query).fetchall()


IMPORTERS = {"sqlite": through_sqlite, "duckdb": through_duckdb, "postgresql": through_postgresql}


@pytest.mark.parametrize("is_lossy", [False, True])
@pytest.mark.parametrize("dialect", IMPORTERS)
@pytest.mark.parametrize("seed", range(N_SEEDS))
def test_a_query_gives_the_models_answer_or_none(seed, dialect, is_lossy, tmp_path, request):
    model, rows, right = case(seed, is_lossy)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    named, common = (
        f"SELECT prediction FROM ({to_sql(model, 'drawn', None, d)}) AS q" for d in (dialect, None)
    )
    found = IMPORTERS[dialect](tmp_path / "rows.csv", f"{named} UNION ALL {common}", seed, request)
    found, right = np.array(found, float)[:, 0], np.tile(right, 2)
    answered = ~np.isnan(found) if is_lossy else slice(None)
    assert found[answered] == pytest.approx(right[answered], abs=1e-9)


@pytest.mark.parametrize("is_lossy", [False, True])
@pytest.mark.parametrize("name", ["python", "javascript", "onnx"])
@pytest.mark.parametrize("seed", range(N_SEEDS))
def test_code_gives_the_models_answer(seed, name, is_lossy):
    model, rows, right = case(seed, is_lossy)
    if name == "onnx" and "note" in rows:
        with pytest.raises(ValueError, match="text in column 'note'"):
            exported(model, name, ExportOptions())
        rows = rows.drop(columns="note")
        model = drawn(rows, "regression", seed, n_clauses=250, n_literals=2, n_bins=12)
        right = model.predictions(model.encoder.encode(rows))
    assert RUNNERS[name](exported(model, name, ExportOptions()), rows) == pytest.approx(right, abs=1e-9)
