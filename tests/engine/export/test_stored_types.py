"""However a database stores a column, the query gives the model's answer or NULL, and never another."""

import datetime

import numpy as np
import pandas as pd
import pytest

from clauselens.export.python import to_python
from clauselens.export.sql import to_sql
from tests.engine.explain.models import drawn

TENTHS = pd.DataFrame({"x": np.arange(1, 10) / 10})


def model_of(table):
    return drawn(table, "regression", 0, n_clauses=200, n_bins=16)


def answers(model, table):
    return pytest.approx(model.predictions(model.encoder.encode(table)).tolist(), abs=1e-9)


def stored_as(kind, model, database, table, setting=""):
    """The predictions for the column x, once the database has turned it into that type."""
    database("source", table, "SELECT 1")
    typed = f"typed AS (SELECT CAST(x AS {kind}) AS x FROM source), clauselens_rows AS"
    query = to_sql(model, "typed").replace("clauselens_rows AS", typed, 1)
    if setting:
        database("other", table, f"SELECT set_config('DateStyle', '{setting}', false)")
    return database("other", table, f"SELECT prediction FROM ({query}) AS q ORDER BY clauselens_row")[
        "prediction"
    ].tolist()


@pytest.mark.parametrize("kind", ["REAL", "DOUBLE PRECISION", "NUMERIC(10,2)", "TEXT"])
@pytest.mark.parametrize("learnt_as", ["float64", "float32"])
def test_decimals_on_a_cut(database, kind, learnt_as):
    table = TENTHS.astype(learnt_as)
    model = model_of(table)
    assert stored_as(kind, model, database, TENTHS) == answers(model, table)


@pytest.mark.parametrize("kind", ["SMALLINT", "BIGINT", "REAL", "NUMERIC(10,2)"])
@pytest.mark.parametrize(
    "dtype", ["int64", "category", pd.CategoricalDtype([100, 0, 20, 3], ordered=True), "bool"]
)
def test_whole_numbers_codes_and_truths(database, kind, dtype):
    table = pd.DataFrame({"x": [0, 3, 20, 100]}).astype({"x": dtype})
    model = model_of(table)
    assert stored_as(kind, model, database, table.astype("int64")) == answers(model, table)


def test_words_among_numbers_in_sqlite(in_sqlite):
    table = pd.DataFrame({"x": [-2, 0, 0.5, 1500, np.nan, np.nan, np.inf]})
    strays = ["pending", "1,500", "5%", "1.2.3", "2024-01-01", "45-"]
    cells = pd.DataFrame({"x": ["-2", "0", " .5", "1.5e3", "NA", "", "inf", *strays]})
    model = model_of(table)
    assert in_sqlite("t", cells, to_sql(model, "t"))["prediction"][:7].tolist() == answers(model, table)
    for kind in ("regression", "two", "three"):
        found = in_sqlite("t", cells, to_sql(drawn(table, kind, 0), "t"))["prediction"]
        assert found.isna().tolist() == [False] * 7 + [True] * len(strays)


@pytest.mark.parametrize(
    "style", ["SQL, DMY", "SQL, MDY", "German", "Postgres, DMY", "Postgres, MDY", "ISO, MDY"]
)
def test_date_styles_of_postgresql(in_postgresql, style):
    for kind, step in (("DATE", "23D"), ("TIMESTAMP", "557h"), ("TIMESTAMPTZ", "557h"), ("TEXT", "557h")):
        table = pd.DataFrame({"x": [*pd.date_range("2023-01-02", periods=30, freq=step), pd.NaT]})
        model = model_of(table)
        assert stored_as(kind, model, in_postgresql, table.astype("str"), style) == answers(model, table)


def test_a_zoned_time_that_prints_no_offset(in_postgresql):
    times = pd.date_range("2023-01-02", periods=30, freq="557h", tz="UTC")
    table = pd.DataFrame({"x": times})
    model = model_of(table)
    for zone in ("America/New_York", "Asia/Kathmandu", "America/Sao_Paulo"):
        settings = (
            f"SET DateStyle = 'SQL, DMY'; SET TimeZone = '{zone}'; ALTER TABLE t ALTER x TYPE TIMESTAMPTZ"
        )
        in_postgresql("t", table.astype("str"), f"SELECT 1; {settings} USING CAST(x AS TIMESTAMPTZ)")
        named, common = (
            f"SELECT prediction FROM ({to_sql(model, 't', None, d)}) q" for d in ("postgresql", None)
        )
        assert in_postgresql("other", table[:0], named)["prediction"].tolist() == answers(model, table)
        assert in_postgresql("other", table[:0], common)["prediction"].isna().all()
    in_postgresql("other", table[:0], "SELECT 1; RESET ALL")


def test_levels_in_columns_that_ignore_case_or_keep_accents_apart(in_sqlite, in_duckdb):
    table = pd.DataFrame({"x": ["cook", "Cook", "Ärztin", "A\u0308rztin", "pilot"]})
    model = model_of(table[:3])
    typed = "typed AS (SELECT x COLLATE NOCASE AS x FROM source), clauselens_rows AS"

    def found(database, dialect):
        query = to_sql(model, "typed", None, dialect).replace("clauselens_rows AS", typed, 1)
        return database("source", table, query)["prediction"]

    for database, dialect in ((in_sqlite, "sqlite"), (in_sqlite, None), (in_duckdb, "duckdb")):
        assert found(database, dialect).tolist() == answers(model, table)
    assert found(in_duckdb, None).isna().tolist() == [True, True, False, False, False]


@pytest.mark.parametrize(
    "values",
    [
        pd.to_timedelta([-90, -0.5, 0, 60.1, 60.2, 3600, 86400, 200_000, None], unit="s"),
        [datetime.time(hour, 20) for hour in range(0, 24, 3)],
        ["12:05 AM", "8:30 am", "12:00 PM", "1:15:30 p.m.", "23:59", "36:15", "2 days", None],
        pd.Categorical(["low", "it's fair", "top", None], ["low", "it's fair", "good", "top"], ordered=True),
    ],
)
def test_ordered_kinds_in_both_exports(database, values):
    table = pd.DataFrame({"x": values})
    model = model_of(table)
    assert stored_as("TEXT", model, database, table.astype("str")) == answers(model, table)
    module = {}
    exec(to_python(model), module)
    assert [module["predict"](row) for row in table.to_dict("records")] == answers(model, table)


@pytest.mark.parametrize("name", ["duckdb", "postgresql"])
def test_intervals(request, name):
    table = pd.DataFrame({"x": pd.to_timedelta([0, 90.5, 3600, 86400, 200_000], unit="s")})
    model, database = model_of(table), request.getfixturevalue(f"in_{name}")
    assert stored_as("INTERVAL", model, database, table.astype("str")) == answers(model, table)
