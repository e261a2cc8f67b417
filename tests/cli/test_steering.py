"""The options that steer a scorecard, its intervals, and the surrogate command."""

import html
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import clauselens
from tests.server.samples import table


@pytest.fixture
def sales(cli):
    frame, random = table(1500), np.random.default_rng(1)
    frame["y"] = random.poisson(np.exp(1 + 3 * frame.a))
    frame.loc[::10, "b"] = -9
    frame.assign(w=random.random(1500)).to_csv("sales.csv", index=False)
    return ["sales.csv", "--target", "y", "--out", "model"]


def test_the_hints_name_options_that_reach_the_model(cli, sales):
    hints = " ".join(cli("train", *sales).err.split())
    assert "--special b=-9" in hints
    assert "--link log" in hints
    options = [
        "--special",
        "b=-9",
        "--link",
        "log",
        "--increasing",
        "a",
        "--decreasing",
        "b",
        "--weight",
        "w",
    ]
    assert "--" not in cli("train", *sales, *options).err
    model = clauselens.load("model")
    assert (model.special, model.link, model.monotonic) == ({"b": [-9]}, "log", {"a": 1, "b": -1})
    assert model.feature_names_in_.tolist() == ["a", "b", "colour"]
    scored = pd.read_csv(io.StringIO(cli("predict", "model", "sales.csv", "--coverage", 0.8).out))
    pd.testing.assert_frame_equal(
        scored[["low", "high"]], model.predict_interval(pd.read_csv("sales.csv"), 0.8)
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--increasing", "a", "--decreasing", "a"], "not both"),
        (["--increasing", "A1"], "There is no column"),
        (["--special", "b=none"], "COL=NUMBER"),
        (["--weight", "b"], "found -9"),
    ],
)
def test_bad_options_are_refused(cli, sales, options, words):
    assert words in " ".join(cli("train", *sales, *options, code=1).err.split())


def test_rows_that_weigh_nothing_change_neither_model_nor_metrics(cli):
    clean = table().assign(w=1.5)
    clean.to_csv("clean.csv", index=False)
    pd.concat([table(200, 1).assign(y="no", w=0), clean]).to_csv("padded.csv", index=False)
    printed = [
        cli("train", f"{name}.csv", "--target", "y", "--weight", "w", "--out", name).out.split(
            "Top features"
        )[0]
        for name in ("clean", "padded")
    ]
    assert printed[0] == printed[1]
    assert clauselens.load("clean").curves().equals(clauselens.load("padded").curves())


def test_a_surrogate_says_first_how_faithful_it_is_and_where_not(cli):
    frame = table(3000).drop(columns="y")
    unlearnable = np.sin(1e4 * frame.b * frame.a) * (frame.colour == "red")
    frame.assign(risk=expit(6 * frame.a - 3 + unlearnable)).to_csv("scores.csv", index=False)
    printed = cli("surrogate", "scores.csv", "--target", "risk", "--out", "model").out
    assert printed.startswith(
        f"It imitates risk with an R² of {clauselens.load('model').fidelity_:.3f}, on 600"
    )
    assert 'colour is "red"' in printed
    assert cli("summary", "model").out.splitlines()[0] == printed.splitlines()[0]
    cli("report", "model", "scores.csv", "--out", "report.html", "--no-rows")
    assert "R² says how faithfully, on 600 held-out rows" in Path("report.html").read_text()


def test_summary_and_report_say_how_the_model_was_made(cli, sales):
    with pd.ExcelWriter("book.xlsx") as book:
        table(30).to_excel(book, sheet_name="old", index=False)
        pd.read_csv("sales.csv")[:400].to_excel(book, sheet_name="new", index=False)
    options = ["--sheet", "new", "--increasing", "a", "--special", "b=-9", "--weight", "w"]
    printed = cli("train", "book.xlsx", *sales[1:], *options).out
    cli("report", "model", "book.xlsx", "--out", "report.html", "--no-rows")
    report = html.unescape(Path("report.html").read_text())
    for words in ('sheet = "new"', "can only rise with a", "b: -9", "20% held out"):
        assert words in cli("summary", "model").out
        assert words in report
    weighted_rmse = re.search(r"RMSE\W+([\d.]+)", printed)[1]
    assert f"<strong>{weighted_rmse}</strong>" in report
