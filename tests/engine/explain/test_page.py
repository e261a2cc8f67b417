"""The scorecard as HTML, read back as a person would read it."""

import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from clauselens import TsetlinClassifier, TsetlinRegressor
from clauselens.encoding.fields.number import Number
from clauselens.encoding.labels import short_label

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "<b>size</b>": RANDOM.integers(100, size=2000),
        "kind": RANDOM.choice(["<script>", "a & b", "c"], 2000),
        "constant": 1,
    }
)
LARGE, ODD = X["<b>size</b>"] >= 50, X.kind == "<script>"


class Page(HTMLParser):
    def __init__(self, estimator):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(estimator._repr_mimebundle_()["text/html"])

    def handle_starttag(self, name, attributes):
        self.tags.append(name)

    def handle_data(self, text):
        self.texts.append(text)


def test_every_step_and_rule_is_there_with_its_evidence_and_names_stay_text():
    y = np.where(RANDOM.random(2000) < 0.1 + 0.7 * (LARGE ^ ODD), "yes", "no")
    model = TsetlinClassifier(random_state=0).fit(X, y)
    page = Page(model)
    words = "".join(page.texts)
    said = model.model_.target.task.say_outcome
    assert len(model.rules())
    for rule in model.rules().itertuples():
        assert (
            f"If {rule.text.replace(' AND ', ' and ')}On {rule.rows:,} rows, {said(rule.observed)} are yes"
            in words
        )
    for step in model.curves().itertuples():
        assert f"{step.weight:+.2f}{step.rows:,}{said(step.observed)}".replace("-", "−") in words
    assert re.search("add nothing on their own: .*constant", words)
    assert not {"script", "b"} & set(page.tags)
    assert model._repr_html_() == model._repr_mimebundle_()["text/html"]


def test_each_of_many_classes_has_its_own_and_a_long_curve_is_sketched():
    classes = TsetlinClassifier(random_state=0).fit(X, (LARGE.astype(int) + ODD).rename("y"))
    assert [text for text in Page(classes).texts if text.startswith("y is")] == ["y is 0", "y is 1", "y is 2"]
    slope = TsetlinRegressor(random_state=0, max_rules=0, n_bins=40).fit(
        X, X["<b>size</b>"] * 1000.0 + 9000 * ODD
    )
    assert Page(slope).tags.count("path") == 1 + len(slope.pieces().query("feature != 'kind'"))


def test_a_text_column_is_one_card():
    notes = pd.DataFrame(
        {
            "note": [
                " ".join(RANDOM.choice([*["good", "bad", "the", "a", "was", "it", "very"], f"w{i}"], 6))
                for i in range(400)
            ]
        }
    )
    page = Page(TsetlinClassifier(random_state=0).fit(notes, notes.note.str.contains("good")))
    assert page.texts.count("words in note") == 1
    assert '"good"' in page.texts


def test_other_models_keep_the_diagram_of_scikit_learn():
    for model in (TsetlinClassifier(), TsetlinClassifier(n_clauses=8, epochs=1).fit(X, LARGE)):
        assert "sk-estimator" in model._repr_html_()


@pytest.mark.parametrize(
    ("whole", "codes", "label"),
    [
        (True, [1], "0"),
        (True, [1, 2], "< 5"),
        (True, [2], "1 to 4"),
        (True, [3, 4], "≥ 5"),
        (True, [4], "9"),
        (False, [2, 3], "1 to < 9"),
        (False, [0, 5], "missing, -9"),
    ],
)
def test_a_step_is_labelled_without_its_column(whole, codes, label):
    field = Number("x", "value", (1.0, 5.0, 9.0), 0.0, 9.0, whole, special=(-9.0,))
    assert short_label(field, np.isin(range(field.n_codes), codes)) == label


def test_under_a_log_link_each_line_gives_its_percentage():
    model = TsetlinRegressor(link="log", max_rules=0, random_state=0).fit(X, np.where(LARGE, 40, 10))
    for step in model.curves().itertuples():
        assert f"{step.weight:+.2f} ({np.expm1(step.weight):+.0%})".replace("-", "−") in Page(model).texts
