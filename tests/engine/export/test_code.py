"""The exports predict what the model does."""

import json
import sqlite3
import subprocess
import sys
from dataclasses import replace

import duckdb
import numpy as np
import onnx
import pandas as pd
import pytest

from clauselens import SettingError, TsetlinClassifier, TsetlinRegressor
from clauselens.encoding import fit_encoder
from clauselens.export import ExportOptions, exported
from clauselens.export.python import to_python
from clauselens.export.sql import to_sql
from clauselens.model.checklist import Branch, Checklist, DecisionList, SearchReport
from clauselens.model.checklist_rule import Clause, Rule
from clauselens.model.target import Target
from tests.engine.explain.models import TARGETS, drawn, mixed_table, written
from tests.engine.export.runners import onnx_outputs, run_javascript

NAME = 'the "loans"; --'
AWKWARD = {"age": 'a"ge\n', "job": "jo'b {x}", "rate": "größe.%", "rooms": "score"}
LEVELS = {"cook": "o'cook\\", "clerk": '"""clerk\n'}


def awkward_table(seed, n_rows=120):
    table = mixed_table(seed, n_rows).replace({"job": LEVELS})
    table["owner"] = table["owner"].astype("boolean").mask(table.index % 9 == 0)
    table["zone"] = [
        f"zone {n}" for n in np.random.default_rng(seed).geometric(0.15, n_rows)
    ]  # some are rare
    return table.rename(columns=AWKWARD)


TRAINING = awkward_table(0)
NEW = pd.concat([TRAINING[:40], awkward_table(1, 40)], ignore_index=True)
NEW.loc[::7, AWKWARD["job"]] = "unseen"
NEW.loc[::11, AWKWARD["rate"]] = None  # never missing in training


PLAIN = fit_encoder(TRAINING, n_bins=4)
SPECIAL = fit_encoder(TRAINING, n_bins=4, special={"score": [1, 3], AWKWARD["age"]: [40]}).completed()


def drawn_checklist(n_branches, encoder=PLAIN):
    rng = np.random.default_rng(n_branches)

    def rule(n_clauses):
        literals = rng.integers(0, encoder.n_literals, (n_clauses, 6)).tolist()
        return Rule(tuple(Clause(tuple(some), 3) for some in literals), (n_clauses + 1) // 2)

    branches = tuple(Branch(rule(1 + 2 * i), i + 1) for i in range(n_branches))
    card = DecisionList(branches, 0, ((1, 1, 1),) * (n_branches + 1))
    return Checklist(
        encoder, Target("y", ("it's", "maybe", 'so "so"')), card, (card,), SearchReport("anneal", 3, 1)
    )


MODELS = {
    **{kind: lambda kind=kind: drawn(TRAINING, kind, 1, n_clauses=150, n_bins=8) for kind in TARGETS},
    "thousands of clauses": lambda: drawn(TRAINING, "regression", 0, n_clauses=3000),
    "no clauses": lambda: drawn(TRAINING, "three", 0, n_clauses=0),
    "ties": lambda: replace(drawn(TRAINING, "three", 2, n_clauses=9), weight=np.ones(9), bias=np.zeros(3)),
    "special codes": lambda: drawn(TRAINING, "regression", 3, 300, encoder=SPECIAL),
    "checklist with special codes": lambda: drawn_checklist(2, SPECIAL),
    "checklist": lambda: drawn_checklist(2),
    "empty checklist": lambda: drawn_checklist(0),
}


def predictions(model, table):
    found = model.predictions(model.encoder.encode(table)).tolist()
    return pytest.approx(found, abs=1e-9) if model.target.is_regression else found


def imported(model):
    namespace = {}
    exec(to_python(model), namespace)
    return namespace


@pytest.mark.parametrize("kind", MODELS)
def test_sql_predicts_as_the_model_does(kind, database):
    model = MODELS[kind]()
    result = database(NAME, NEW, to_sql(model, NAME))
    assert result["prediction"].tolist() == predictions(model, NEW)
    assert result["score"].tolist() == NEW["score"].tolist()


@pytest.mark.parametrize("kind", MODELS)
def test_python_predicts_as_the_model_does(kind):
    model = MODELS[kind]()
    predict = imported(model)["predict"]
    assert [predict(row) for row in NEW.to_dict("records")] == predictions(model, NEW)
    assert [predict(row) for _, row in NEW.iterrows()] == predictions(model, NEW)


@pytest.mark.parametrize("kind", MODELS)
def test_javascript_and_onnx_predict_as_the_model_does(kind):
    model = MODELS[kind]()
    assert run_javascript(exported(model, "javascript", ExportOptions()), NEW) == predictions(model, NEW)
    with pytest.raises(SettingError, match="column 'score'"):
        exported(model, "onnx", ExportOptions())

    fields = [replace(f, feature=f.feature.replace("score", "prediction")) for f in model.encoder.fields]
    model = replace(model, encoder=replace(model.encoder, fields=tuple(fields)))
    content, rows = exported(model, "onnx", ExportOptions()), NEW.rename(columns={"score": "prediction"})
    onnx.checker.check_model(content, full_check=True)
    scores, found = onnx_outputs(content, rows)
    assert found[:, 0].tolist() == predictions(model, rows)
    assert scores == pytest.approx(model.scores(model.encoder.encode(rows)), abs=1e-9)


def test_onnx_holds_check_rows_and_fails_on_a_bad_date():
    model = drawn(mixed_table(0), "three", 0)
    content = exported(model, "onnx", ExportOptions())
    checks = json.loads(onnx.load_from_string(content).metadata_props[0].value)
    rows = pd.DataFrame([check["row"] for check in checks])
    assert onnx_outputs(content, rows)[0] == pytest.approx(np.array([check["scores"] for check in checks]))
    with pytest.raises(Exception, match="Column 'since' needs a date"):
        onnx_outputs(content, rows.assign(since="31.12.2024"))


@pytest.mark.parametrize("kind", ["three", "special codes"])
def test_a_querys_check_rows_get_what_they_expect(kind, database):
    query = to_sql(MODELS[kind](), "clauselens_check")
    comment = "\n".join(line[3:] for line in query.split("\n") if line.startswith("--"))
    made_up = comment[comment.index("WITH made_up") : comment.rindex(";")]
    found = database(
        "t",
        NEW[:1],
        query.replace("WITH clauselens_rows", f"WITH clauselens_check AS ({made_up}), clauselens_rows"),
    )
    assert len(found) == 5
    assert found["prediction"].tolist() == pytest.approx(found["clauselens_expected"].astype(float).tolist())


def test_columns_whose_names_differ_only_in_case(in_postgresql, tmp_path):
    table = pd.DataFrame({"x": np.arange(20), "X": np.arange(20)[::-1]})
    model = drawn(table, "regression", 0)
    for dialect in (None, "postgresql"):
        found = in_postgresql("t", table, to_sql(model, "t", None, dialect))["prediction"]
        assert found.tolist() == predictions(model, table)
    with pytest.raises(SettingError, match="'x' and 'X'"):
        to_sql(model, "t", None, "duckdb")
    table.to_csv(tmp_path / "t.csv", index=False)
    assert duckdb.sql(to_sql(model, f"{tmp_path}/t.csv")).df()["prediction"].isna().all()


def test_a_column_that_is_named_as_the_target_but_for_case(database, tmp_path):
    table = pd.DataFrame({"price": np.arange(20), "Price": np.arange(20)[::-1]})
    model = drawn(table[["Price"]], "regression", 0)
    assert database("t", table[["Price"]], to_sql(model, "t"))["prediction"].tolist() == predictions(
        model, table
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    assert duckdb.sql(to_sql(model, f"{tmp_path}/t.csv")).df()["prediction"].isna().all()


def test_a_model_too_large_for_a_database_is_refused(monkeypatch):
    monkeypatch.setattr("clauselens.export.sql.query.MOST_CONDITIONS", 100)
    with pytest.raises(SettingError, match="the limit for SQL is 100"):
        to_sql(MODELS["two"](), "t")


def test_weekdays_are_right_around_leap_days(database):
    starts = ("1900-02-20", "2000-02-20", "2023-12-25", "2100-02-20")
    days = [
        *pd.date_range("2024-01-01", periods=24, freq="17D"),
        *(d for s in starts for d in pd.date_range(s, periods=14)),
    ]
    table = pd.DataFrame({"day": days})
    names = ["Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    model = written(
        table, TARGETS["regression"], [("price", 1, [f"weekday of day >= {name}"]) for name in names]
    )
    assert (
        database("t", table, to_sql(model, "t"))["prediction"].tolist()
        == table["day"].dt.day_of_week.tolist()
    )


def test_values_on_a_cut_and_levels_stored_as_floats(database):
    values = [0.1, np.nextafter(0.1, 1), 1 / 3, np.nextafter(1 / 3, 1), 1e-30, 2.5e22, -np.inf, np.inf]
    table = pd.DataFrame({"v": values, "prediction": [1.0, 2.0, 3.0, 1.5] * 2})
    model = drawn(table.astype({"prediction": "category"}), "regression", 0, n_clauses=60, n_bins=16)
    assert database("t", table, to_sql(model, "t"))["prediction"].tolist() == predictions(model, table)
    assert list(map(imported(model)["predict"], table.to_dict("records"))) == predictions(model, table)


def test_a_column_that_is_not_there_is_an_error(in_sqlite):
    model, fewer = MODELS["two"](), NEW.drop(columns="zone")
    with pytest.raises(sqlite3.OperationalError, match="zone"):
        in_sqlite("t", fewer, to_sql(model, "t"))
    with pytest.raises(ValueError, match="'zone'"):
        imported(model)["predict"](fewer.iloc[0].to_dict())


def test_a_trained_model_runs_without_any_installed_package(tmp_path):
    model = TsetlinClassifier(n_clauses=64, epochs=3, random_state=0).fit(TRAINING, TRAINING["score"] > 2)
    (tmp_path / "model.py").write_text(model.to_python(), encoding="ascii")
    script = (
        "import json, sys, model; print(json.dumps([model.predict(row) for row in json.load(sys.stdin)]))"
    )
    rows = NEW.to_json(orient="records", date_format="iso")
    ran = subprocess.run(
        [sys.executable, "-S", "-c", script],
        cwd=tmp_path,
        input=rows,
        text=True,
        capture_output=True,
        check=True,
    )
    assert json.loads(ran.stdout) == model.predict(NEW).tolist()


def test_sql_decides_as_the_model_does_on_the_cutoff_itself(database):
    table = mixed_table(0, 300)
    fitted = TsetlinClassifier(random_state=0).fit(table, table["age"].fillna(0) + 9 * table["rooms"] > 60)
    fitted = fitted.edit(fitted.curves().text[0], 0.1)
    probability = fitted.predict_proba(table)[:, 1]
    for p in [*probability[:3], *np.nextafter(probability[:3], 1)]:
        found = database("rows", table, fitted.with_cutoff(p).to_sql("rows"))
        assert found["prediction"].astype(bool).tolist() == (probability >= p).tolist()


@pytest.fixture(scope="module", params=["identity", "log"])
def counter(request):
    """A model of counts, whose errors' size depends on every code of every field."""
    table = awkward_table(2, 4500).assign(note=["no rain today", "rain again", None] * 1500)
    y = np.random.default_rng(0).poisson(table["score"] ** 2 / 2 + table["note"].eq("rain again"))
    settings = {"link": request.param, "special": {"score": [3]}, "max_rules": 0, "random_state": 0}
    fitted = TsetlinRegressor(**settings).fit(table, y)
    spread, random = fitted.model_.spread(0.8), np.random.default_rng(0)
    for position, field in enumerate(fitted.model_.encoder.fields):
        spread.factors[position] = random.choice([0.8, 1.25], field.n_codes)
    rows = NEW.assign(note=table["note"])
    return fitted, rows, pytest.approx(fitted.predict_interval(rows, 0.8).to_numpy(), abs=1e-9)


def test_sql_gives_the_models_intervals(counter, database):
    fitted, rows, expected = counter
    found = database("t", rows, fitted.to_sql("t", coverage=0.8))
    assert found[["prediction_low", "prediction_high"]].to_numpy(float) == expected


def test_code_gives_the_models_intervals(counter):
    (fitted, rows, expected), module = counter, {}
    exec(fitted.to_python(coverage=0.8), module)
    assert np.array([module["interval"](row) for row in rows.to_dict("records")]) == expected
    assert np.array(run_javascript(fitted.export("javascript", coverage=0.8), rows, "interval")) == expected
    with pytest.raises(SettingError, match="holds classes"):
        to_python(MODELS["two"](), 0.8)
