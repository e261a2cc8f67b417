"""What a report holds, and the figures of a notebook. Drawing them is tested in a browser."""

import json
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from dash import dcc, html
from sklearn.metrics import confusion_matrix

from clauselens import ChecklistClassifier, ClauseLensError, TsetlinClassifier, TsetlinRegressor
from clauselens.tables import Split, prepare
from clauselens_dashboard import Figures
from clauselens_dashboard.reporting import report_of_table
from clauselens_dashboard.shell.markup import markup
from clauselens_dashboard.text import number
from tests.engine.explain.models import mixed_table

TABLE = mixed_table(0, 150).assign(customer=[f"secret-{n}" for n in range(150)])
X = TABLE.drop(columns="customer")
TARGETS = {
    "two": pd.Series(X["rate"] > 0, name="y"),
    "three": pd.Series(np.digitize(X["rate"], [-0.5, 0.5]) * 5, name="y"),
    "regression": pd.Series(X["rate"] + X["rooms"], name="y"),
}


@pytest.fixture(scope="module", params=TARGETS)
def trained(request):
    kind = TsetlinRegressor if request.param == "regression" else TsetlinClassifier
    y = TARGETS[request.param]
    return kind(n_clauses=64, epochs=3, random_state=7).fit(X, y), y


def data_of(report):
    return json.loads(re.search(r'id="report-data">(.*?)</script>', report)[1])


def words_of(report):
    return re.search(r"<main>(.*)</main>", report, re.DOTALL)[1]


def toward_explained(model, row):
    values = model.shapley(X[row : row + 1]).values[0]
    return values if values.ndim == 1 else values[:, list(model.classes_).index(model.predict(X)[row])]


def test_a_report_explains_each_row_as_the_model_does(trained):
    model, y = trained
    report = report_of_table(model, TABLE.assign(y=y), "t.csv", "abc123")
    data = data_of(report)
    assert len(data["rows"]) == 150
    for row in (0, 149):
        shown = {feature: text for feature, _, _, text in data["rows"][str(row)]["contributions"]}
        assert shown == {
            f: number(v, signed=True) for f, v in zip(X, toward_explained(model, row), strict=True)
        }
    assert {name.split("/")[0] for name, figure in data["figures"].items() if go.Figure(figure).data} == {
        "importance",
        "ranges",
        "clusters",
    }
    for words in (
        "contains values from 150 rows",
        "abc123",
        "Seed</dt><dd>7",
        "n_clauses = 64",
        "left out</dt><dd>customer",
    ):
        assert words in words_of(report)
    assert "secret-" not in report


def test_a_report_without_rows_holds_none(trained):
    model, y = trained
    report = report_of_table(model, TABLE.assign(y=y), with_rows=False)
    assert data_of(report).keys() == {"config", "figures"}
    assert not any(name.startswith("clusters") for name in data_of(report)["figures"])
    assert "contains no rows" in words_of(report)


def test_a_table_without_the_target_gets_a_report_without_metrics(trained):
    report = report_of_table(trained[0], X[:1])
    assert "No labelled rows" in words_of(report)
    assert "truly" not in data_of(report)["rows"]["0"]["headline"]


def test_the_split_is_made_again_for_the_file_that_a_model_was_trained_on():
    table, split = TABLE.assign(y=TARGETS["regression"]), Split(share=0.4, seed=3)
    problem = prepare(table, "y", drop=["customer"], split=split)
    model = TsetlinRegressor(n_clauses=64, epochs=3, random_state=0).fit(*problem.training())
    model.origin_ = {"sha256": "abc", "split": split.model_dump()}
    X_test, y_test = problem.testing()
    words = words_of(report_of_table(model, table, sha256="abc", with_rows=False))
    assert "40% held out at random, stratified, seed 3" in words
    assert f"<strong>{number(np.sqrt(((model.predict(X_test) - y_test) ** 2).mean()))}</strong>" in words
    assert "Split</dt><dd>not known" in words_of(report_of_table(model, table, sha256="def", with_rows=False))


def test_a_checklist_report_shows_the_card():
    model = ChecklistClassifier(n_clauses=1, penalty=1, random_state=0).fit(X, TARGETS["two"])
    words = words_of(report_of_table(model, TABLE.assign(y=TARGETS["two"])))
    assert (
        re.findall('class="item">(.*?)<', words)
        == [markup(item) for item in re.findall(r"\[ \] (.*)", str(model.rule_))]
        != []
    )


def part_of(report, name):
    return re.search(rf'id="{name}-panel"[^>]*>(.*?)</section>', report, re.DOTALL)[1]


def test_a_report_to_sign_follows_the_edits_and_the_cutoff():
    y = TARGETS["two"]
    plain = TsetlinClassifier(random_state=0).fit(X, y)
    step = plain.curves().text[0]
    model = plain.edit(step, 0, reason="<b>unfair</b>").with_cutoff(0.9)
    table = TABLE.assign(y=y, sex=["f", "m"] * 74 + ["x", "x"])
    before, report = (report_of_table(each, table, with_rows=False) for each in (plain, model))
    assert "from a probability of 0.9 up" in part_of(report, "decisions")
    assert "Reason: &lt;b&gt;unfair" in part_of(report, "decisions")
    cells = re.findall(r'<td class="numeric">(\d+)<', part_of(report, "confusion"))
    assert list(map(int, cells)) == confusion_matrix(y, model.predict(X)).ravel().tolist()
    groups = re.findall(r">(\w)</td><td[^>]*>(\d+)<", part_of(report, "groups").partition(">sex<")[2])
    assert groups[:2] == [("f", "74"), ("m", "74")]
    assert ("x", "2") not in groups
    assert "sc-card" in words_of(report)
    assert part_of(report, "signatures") != part_of(before, "signatures")


def test_a_report_of_many_classes_shows_the_largest():
    y = pd.Series(np.repeat(np.arange(30), np.arange(30) + 5), name="y")
    table = pd.DataFrame({"a": y + np.random.default_rng(0).random(len(y)), "y": y})
    model = TsetlinClassifier(max_rules=0, random_state=0).fit(table[["a"]], y)
    report = report_of_table(model, table, with_rows=False)
    assert re.findall(r"<summary[^>]*>y is (\d+)<", report) == [str(n) for n in range(20, 30)]
    assert "22 others" in part_of(report, "confusion")
    cells = re.findall(r'<td class="numeric">(\d+)<', part_of(report, "confusion"))
    assert (len(cells), sum(map(int, cells))) == (81, len(y))


def test_markup_keeps_text_as_text():
    component = html.P(
        ["<b>", 0, None], title='"><i>', className="a", hidden=False, style={"marginTop": "1px"}
    )
    assert (
        markup(component) == '<p class="a" style="margin-top:1px" title="&#34;&gt;&lt;i&gt;">&lt;b&gt;0</p>'
    )
    with pytest.raises(TypeError, match="Graph"):
        markup(dcc.Graph())


def test_figures_one_by_one_have_the_models_numbers(trained):
    model, y = trained
    figures, values = Figures(model, X, y), np.abs(model.shapley(X).values)
    *bars, labels = figures.importance().data
    assert max(labels.x) < figures.importance().layout.xaxis.range[1]
    means = dict(zip(X, values.reshape(*X.shape, -1).mean(axis=(0, 2)), strict=True))
    assert dict(
        zip(bars[0].customdata, np.sum([bar.x for bar in bars], axis=0), strict=True)
    ) == pytest.approx(means)
    assert sorted(figures.row(3).data[0].x) == pytest.approx(sorted(toward_explained(model, 3)))
    assert sum(len(trace.customdata or ()) for trace in figures.clusters().data) == len(X)
    assert set(figures.ranges(limit=1).data[0].customdata) == {bars[0].customdata[0]}
    assert sum(figures.effect("job").data[0].y) == len(X)
    with pytest.raises(ClauseLensError, match="height"):
        figures.effect("height")
