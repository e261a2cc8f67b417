"""The commands that work on files."""

import io
import json
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from sklearn.metrics import accuracy_score, roc_auc_score

import clauselens
from clauselens.tables import Split, delimited, prepare
from tests.server import samples

TABLE = samples.table()
X = TABLE[samples.FEATURES]


def frame(outcome):
    return pd.read_csv(io.StringIO(outcome.out))


def test_help_imports_nothing_heavy():
    probe = "import sys, clauselens_cli.main; print({'numpy', 'pandas', 'dash', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


def test_inspect(cli):
    TABLE.assign(copy=TABLE["y"], when="01/02/2024").to_csv("t.csv", index=False, sep=";", decimal=",")
    shown = cli("inspect", "t.csv", "--target", "y").out
    assert "600 rows, 6 columns" in shown
    assert all(words in shown for words in ("semicolon", "--drop copy", "--month-first"))
    dataset = json.loads(cli("inspect", "t.csv", "--json", "--day-first", "--kind", "b=category").out)
    assert dataset["id"] and dataset["rows"] == 600
    assert [column["kind"] for column in dataset["columns"]][:3] == ["number", "category", "category"]
    assert {(note["column"], note["kind"]) for note in dataset["warnings"]} == {
        ("copy", "leak"),
        ("when", "constant"),
    }


def test_train_prints_true_held_out_metrics_and_equals_plain_python(train):
    printed = train("--seed", 3, "--drop", "b").out
    model, problem = clauselens.load("model"), prepare(TABLE, "y", drop=["b"], split=Split(seed=3))
    rows, y = problem.testing()
    assert f"{roc_auc_score(y, model.decision_function(rows)):.3f}" in printed
    assert f"{accuracy_score(y, model.predict(rows)):.1%}" in printed
    assert [line.split()[0] for line in printed.splitlines()[-2:]] == ["a", "colour"]
    plain = clauselens.TsetlinClassifier(random_state=3, **samples.QUICK).fit(*problem.training())
    np.testing.assert_allclose(model.decision_function(rows), plain.decision_function(rows))


def test_predict_keeps_order_across_chunks_and_reads_another_dialect(cli, train, monkeypatch):
    train()
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 3000)
    other = X.iloc[:, ::-1].assign(colour=X["colour"].str.upper(), id=[f"{n:04d}" for n in range(600)])
    other.to_csv("other.csv", index=False, sep=";", decimal=",")
    outcome = cli("predict", "model", "other.csv", "--carry", "id")
    found, model = frame(outcome), clauselens.load("model")
    assert list(found.columns) == ["id", "prediction", "probability_no", "probability_yes"]
    assert outcome.out.splitlines()[-1].startswith("0599,")
    assert found["prediction"].tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(found.iloc[:, 2:], model.predict_proba(X))


def test_predict_remembers_the_marks_for_missing_of_training(cli, train):
    gaps = TABLE.assign(a=TABLE["a"].mask(TABLE["y"] == "no"))
    gaps.fillna(999).to_csv("gaps.csv", index=False)
    train("--missing", "a=999", file="gaps.csv")
    expected = clauselens.load("model").predict_proba(gaps)
    np.testing.assert_allclose(frame(cli("predict", "model", "gaps.csv")).iloc[:, 1:], expected)


@pytest.mark.parametrize("target", ["y", "colour", "a"])
def test_explanations_add_up_to_the_score(cli, train, target):
    train(target=target)
    found, model = frame(cli("explain", "model", "table.csv")), clauselens.load("model")
    scores = model.predict(TABLE) if target == "a" else model.decision_function(TABLE)
    if target == "y":
        np.testing.assert_allclose(frame(cli("explain", "model", "table.csv", "--class", "no")), -found)
    if target == "colour":
        assert found.pop("class").tolist() == model.predict(TABLE).tolist()
        of_red = frame(cli("explain", "model", "table.csv", "--class", "red")).drop(columns="class")
        np.testing.assert_allclose(of_red.sum(axis=1), scores[:, 2], atol=1e-9)
        scores = scores.max(axis=1)
    assert list(found.columns) == ["base_value", *TABLE.columns.drop(target)]
    np.testing.assert_allclose(found.sum(axis=1), scores, atol=1e-9)


def test_a_checklist_is_printed_and_explained(cli):
    arguments = ["--target", "y", "--model", "checklist", "--set", "n_clauses=1", "--set", "penalty=4"]
    printed = cli("train", "table.csv", *arguments, "--out", "model").out
    assert str(clauselens.load("model").rule_) in printed
    found = frame(cli("explain", "model", "table.csv"))
    assert found["reason_1"][(TABLE["colour"] == "red") & (TABLE["a"] < 0.4)].str.contains("red").all()


def test_exports_predict_as_the_model_does(cli, train):
    train()
    expected = clauselens.load("model").predict(X).tolist()
    cli("export", "model", "--format", "python", "--out", "exported.py")
    assert list(map(runpy.run_path("exported.py")["predict"], X.to_dict("records"))) == expected
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("my rows", database, index=False)
        query = cli("export", "model", "--format", "sql", "--table", "my rows").out
        assert pd.read_sql(query, database)["prediction"].tolist() == expected


def test_the_report_has_the_metrics_that_train_printed(cli, train):
    pd.concat([TABLE, TABLE[:50]]).to_csv("table.csv", index=False)
    auc = train("--drop-duplicates", "--drop", "b", "--split-by-time", "b").out.split("AUC")[1].split()[0]
    cli("report", "model", "table.csv", "--out", "with.html")
    samples.table(seed=1).to_csv("other.csv", index=False)
    cli("report", "model", "other.csv", "--out", "without.html", "--no-rows")
    assert f">{auc}<" in Path("with.html").read_text(encoding="utf-8")
    assert "contains no rows" in Path("without.html").read_text(encoding="utf-8")


def test_a_cluster_gives_the_same_files(cli, train, monkeypatch):
    train()
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 2000)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        there = ["--scheduler", cluster.scheduler_address]
        for command in ("predict", "explain"):
            assert cli(command, "model", "table.csv", *there).out == cli(command, "model", "table.csv").out
        tuned = cli(
            "tune", "table.csv", "--target", "y", "--trials", 2, "--set", "epochs=2", "--out", "best", *there
        )
    assert "Cross-validated AUC" in tuned.out
    assert clauselens.load("best").score(X, TABLE["y"]) > 0.85


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train empty.csv --target y --out m", "The file is empty"),
        ("train paper.pdf --target y --out m", "not a table"),
        ("train gone.csv --target y --out m", "No such file"),
        ("train table.csv --target color --out m", 'Did you mean "colour"'),
        ("train one.csv --target y --out m", "only one value"),
        ("train table.csv --target y --set specificity=0 --out m", "specificity: expected a number from 1"),
        ("train table.csv --target y --set speed=9 --out m", "Unknown setting 'speed'"),
        ("train table.csv --target y --set epochs --out m", "NAME=VALUE"),
        ("train table.csv --target a --model checklist --out m", "predicts classes"),
        ("train table.csv --target y --out nowhere/m", "folder does not exist"),
        ("train table.csv --target y --out table.csv", "also an input"),
        ("inspect table.csv --kind a=numeric", "kinds.a"),
        ("predict table.csv table.csv", "model file"),
        ("serve --port 99999", "port"),
        ("serve gone.csv", "no such file"),
        ("feed ftp://127.0.0.1 --run r table.csv", "Expected a server's address"),
    ],
)
def test_a_mistake_gives_one_message(cli, arguments, cause):
    Path("empty.csv").touch()
    Path("paper.pdf").write_bytes(b"%PDF-1.7")
    TABLE.assign(y="yes").to_csv("one.csv", index=False)
    outcome = cli(*arguments.split(), code=1)
    assert outcome.out == ""
    assert outcome.err.count("\n") == 1 and cause in outcome.err


def test_a_bad_cell_leaves_an_earlier_output_whole(cli, train):
    train()
    Path("bad.csv").write_text(Path("table.csv").read_text() + "high,0.5,red,no\n0.1,0.5,red,no\n")
    Path("out.csv").write_text("earlier")
    message = cli("predict", "model", "bad.csv", "--out", "out.csv", code=1).err
    assert all(words in message for words in ("line 602", '"a"', "--lenient"))
    assert Path("out.csv").read_text() == "earlier"
    assert not list(Path().glob(".*"))
    assert len(frame(cli("predict", "model", "bad.csv", "--lenient"))) == 602


def test_users_text_steers_neither_terminal_nor_spreadsheet(cli, train):
    name = "\x1b[31m[bold]a\x9b"
    odd = TABLE.rename(columns={"a": name}).replace({"yes": "=1+1"})
    odd.to_csv("odd.csv", index=False)
    outcomes = [
        cli("inspect", "odd.csv"),
        train(file="odd.csv"),
        cli("inspect", "odd.csv", "--target", "z", code=1),
    ]
    for outcome in outcomes:
        assert r"\x1b[31m[bold]a\x9b" in outcome.out + outcome.err
        assert not {"\x1b", "\x9b"} & set(outcome.out + outcome.err)
    assert set(frame(cli("predict", "model", "odd.csv"))["prediction"]) == {"no", "'=1+1"}
