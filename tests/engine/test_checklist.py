"""A checklist as its user meets it: printed, picked, saved, and as a scikit-learn estimator."""

import json
import operator
import re
import zipfile
from io import BytesIO
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import clauselens
from clauselens import ChecklistClassifier, ClauseLensError
from clauselens.checklist import search
from clauselens.checklist.annealing import QUICK
from clauselens.errors import DataError, ModelFileError, SettingError
from clauselens.estimators.imitation import imitate
from clauselens.estimators.loading import from_bytes


def patients(rows, seed=0, classes=("low", "high")):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.integers(18, 90, rows).astype(float),
            "dose": random.normal(size=rows).round(2),
            "ward": random.choice(["north", 'say "ah"', "größe", None], rows),
            "smokes": random.random(rows) < 0.4,
        }
    )
    X.loc[random.random(rows) < 0.15, "age"] = np.nan
    risk = 1.0 * (X.age > 60) + X.age.isna() + X.smokes + (X.ward == 'say "ah"') + X.dose.abs()
    risk += random.normal(0, 0.3, rows)
    return X, pd.Series(np.array(classes)[pd.qcut(risk, len(classes), labels=False)], name="risk")


def ticked(item, row):
    name, test, value = re.fullmatch(r"(\w+) (>=|<|is not|is) (.+)", item).groups()
    if value == "missing":
        return pd.isna(row[name]) == (test == "is")
    compare = {">=": operator.ge, "<": operator.lt, "is": operator.eq, "is not": operator.ne}[test]
    return pd.notna(row[name]) and compare(row[name], json.loads(value))


def enough(heading, ticks):
    if re.search("(all|both) of these", heading):
        return all(ticks)
    number = re.search(r"at least (\d+)", heading)
    return sum(ticks) >= (int(number[1]) if number else 1)


def by_hand(printed, row):
    """Apply the printed text, knowing nothing else of the model."""
    for block in re.split(r"\n(?=\S)", printed):
        heading, *groups = re.split(r"\n  (?=Group)", block)
        answer = json.loads(re.search(r'redict (".*?")', heading)[1])
        verdicts = [
            enough(group.splitlines()[0], [ticked(item, row) for item in re.findall(r"\[ \] (.*)", group)])
            for group in groups or [heading]
        ]
        if " if " not in heading or (enough(heading, verdicts) if groups else verdicts[0]):
            return answer
    raise AssertionError(printed)


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(search, "THOROUGH", QUICK)


@pytest.fixture(scope="module")
def model():
    return ChecklistClassifier(n_clauses=3, penalty=1, random_state=0).fit(*patients(400))


@pytest.mark.parametrize("classes", [("low", "high"), ("low", "middle", "high")])
def test_the_printed_rule_gives_predicts_answers_at_every_size(classes, quick):
    model = ChecklistClassifier(n_clauses=3, penalty=1, random_state=0).fit(*patients(400, classes=classes))
    X, _ = patients(60, seed=1)
    X.loc[:5, "ward"] = "never seen"
    X.loc[3:9, "dose"] = np.nan
    printed = []
    for size in model.curve()["size"]:
        printed.append(str(model.pick(size).rule_))
        assert printed[-1].count("[ ]") == model.rule_size_ == size
        assert [by_hand(printed[-1], row) for row in X.to_dict("records")] == model.predict(X).tolist()
        assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()
    assert any("Group 2" in text for text in printed)


def test_the_curve_has_each_rules_own_accuracy(model):
    X, y = patients(400)
    curve, copy = model.curve(), from_bytes(model.to_bytes())
    assert curve["size"].iloc[0] == 0
    assert curve["size"].is_monotonic_increasing and curve.accuracy.is_monotonic_increasing
    assert curve.accuracy.tolist() == pytest.approx([copy.pick(n).score(X, y) for n in curve["size"]])
    pd.testing.assert_frame_equal(curve, model.curve(X, y))
    with pytest.raises(SettingError, match="found 999"):
        copy.pick(999)


def test_ties_go_to_the_rule_that_is_more_often_right(quick):
    rows = (
        [(1, 0, "a")] * 30 + [(1, 0, "c")] * 10 + [(0, 1, "b")] * 30 + [(0, 0, "c")] * 30 + [(0, 0, "d")] * 31
    )
    table = pd.DataFrame(rows, columns=["p", "q", "y"])
    model = ChecklistClassifier(n_clauses=1, penalty=2, random_state=0).fit(table[["p", "q"]], table.y)
    asked = pd.DataFrame({"p": [1, 1, 0], "q": [1, 0, 0]})
    assert model.predict(asked).tolist() == ["b", "a", "d"]
    assert model.predict_proba(asked)[1] == pytest.approx(np.array([30.25, 0.25, 10.25, 0.25]) / 41)


def test_default_settings_learn_three_classes(quick):
    X, y = load_iris(return_X_y=True, as_frame=True)
    model = ChecklistClassifier(random_state=0).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.9
    assert model.rule_size_ <= 8


def test_rare_positives_get_a_rule():
    X = np.random.default_rng(0).random((20_000, 3))
    y = (X[:, 0] > 0.9) & (X[:, 1] > 0.8)
    predicted = ChecklistClassifier(random_state=0).fit(X, y).predict(X)
    assert predicted[y].mean() > 0.9 and y[predicted].mean() > 0.9


def test_a_rule_that_is_not_worth_its_size_is_said_to_be_so(quick):
    X, y = patients(101)
    model = ChecklistClassifier(n_clauses=1, penalty=1000).fit(X, y)
    assert str(model.rule_) == 'No rule that is worth its size was found. Always predict "low".'
    assert set(model.predict(X)) == {"low"}


def test_the_search_reports_each_improvement_and_watching_changes_nothing(model):
    seen = []
    watched = ChecklistClassifier(**model.get_params()).fit(*patients(400), callback=seen.append)
    objectives = [snapshot.model.objective for snapshot in seen]
    assert len(seen) > 50 and seen[-1].progress.fraction == 1
    assert objectives == sorted(objectives, reverse=True)
    assert [step.objective for step in model.rule_.search.improvements] == list(dict.fromkeys(objectives))
    assert watched.to_bytes() == model.to_bytes()


def test_resumed_equals_unbroken_even_without_a_seed(quick):
    X, y = patients(200)
    unbroken = ChecklistClassifier(n_clauses=2, penalty=1)
    steps = unbroken.steps(X, y)
    *_, half_way = islice(steps, 3)
    resumed = from_bytes(unbroken.to_bytes())
    list(steps)
    assert min(progress.fraction for progress in resumed.steps(X, y, resume=True)) == half_way.fraction
    assert resumed.to_bytes() == unbroken.to_bytes()


def test_the_file_keeps_the_picked_rule(model, tmp_path):
    X, _ = patients(50, seed=2)
    picked = from_bytes(model.to_bytes()).pick(model.curve()["size"][2])
    picked.save(tmp_path / "m.clauselens")
    loaded = clauselens.load(tmp_path / "m.clauselens")
    assert str(loaded.rule_) == str(picked.rule_) != str(model.rule_)
    assert (loaded.decision_function(X) == picked.decision_function(X)).all()
    assert loaded.get_params() == model.get_params()


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("picked", 999),
        ("picked", -1),
        ("curve 1 otherwise", 2),
        ("curve 1 counts", [[1, 1]]),
        ("curve 1 counts 0 0", -5),
        ("curve 1 branches 0 output", -1),
        ("curve 1 branches 0 rule threshold", 7),
        ("curve 1 branches 0 rule clauses 0 threshold", 0),
        ("curve 1 branches 0 rule clauses 0 literals 0", 10**6),
        ("curve 1 branches 0 rule clauses 0 literals 0", -1),
        ("search penalty", float("nan")),
    ],
)
def test_a_damaged_file_is_refused(model, path, value):
    header = json.loads(zipfile.ZipFile(BytesIO(model.to_bytes())).read("clauselens.json"))
    *outer, last = (int(key) if key.isdigit() else key for key in path.split())
    part = header["checklist"]
    for key in outer:
        part = part[key]
    part[last] = value
    with zipfile.ZipFile(damaged := BytesIO(), "w") as file:
        file.writestr("clauselens.json", json.dumps(header))
    with pytest.raises(ModelFileError, match="damaged"):
        from_bytes(damaged.getvalue())


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1], [2], [3]], [0.5, 1.5, 2.25], "continuous. A checklist predicts classes"),
        (np.arange(300)[:, None], np.arange(300), "300 different numbers"),
        ([[1], [2]], ["a", "a"], "only one class"),
        ([[1], [1]], ["a", "b"], "whose values differ"),
    ],
)
def test_unsuitable_data_is_refused(X, y, message):
    with pytest.raises(DataError, match=message):
        ChecklistClassifier().fit(X, y)


@pytest.mark.parametrize(
    "setting", [{"solver": "sat"}, {"n_clauses": 0}, {"penalty": -1}, {"time_limit": 0}, {"penalty": "1"}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        ChecklistClassifier(**setting).check_settings()


def test_scikit_learns_checks(quick):
    check_estimator(ChecklistClassifier(n_clauses=2, penalty=0.5, random_state=0))


def test_imitation_follows_the_model_and_not_the_truth(quick):
    (X, y), (X_test, y_test) = patients(400), patients(200, seed=1)
    stump = DecisionTreeClassifier(max_depth=1).fit(X[["smokes"]], y)
    imitation = imitate(stump, X[["smokes"]], n_clauses=1, penalty=1)
    assert imitation.agreement(X_test[["smokes"]]) == 1
    assert imitation.accuracy(X_test[["smokes"]], y_test) == stump.score(X_test[["smokes"]], y_test) < 0.9


def test_an_imitation_leaves_out_a_condition_that_mends_few_rows(quick):
    X = pd.DataFrame({"common": np.arange(2000) % 2 == 0, "rare": np.arange(2000) % 400 == 1})
    tree = DecisionTreeClassifier().fit(X, X.common | X.rare)
    assert imitate(tree, X).checklist.rule_size_ == 1  # 5 rows are fewer than 4 in 1,000
    assert imitate(tree, X, penalty=1).checklist.rule_size_ == 2


def test_a_regressor_is_imitated_about_its_median(quick):
    X = pd.DataFrame({"rooms": np.arange(100) // 10})
    imitation = imitate(LinearRegression().fit(X, 100 * X.rooms + 30), X, n_clauses=1, penalty=1, n_bins=10)
    assert str(imitation.checklist.rule_).splitlines()[:2] == [
        'Predict ">= 500" if this holds:',
        "  [ ] rooms >= 5",
    ]
    with pytest.raises(ClauseLensError, match="same answer"):
        imitate(LinearRegression().fit(X, np.zeros(100)), X)
