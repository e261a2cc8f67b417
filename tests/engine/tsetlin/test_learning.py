import gc
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from clauselens import ClauseLensError, SettingError, TsetlinClassifier, TsetlinRegressor
from clauselens.estimators.loading import from_bytes
from tests.engine.tsetlin.samples import people

recipes = pytest.mark.parametrize("recipe", ["paper", "cascade"])
X, VALUE, ANSWER = people()
NEW_X, NEW_VALUE, NEW_ANSWER = people(seed=1)


@parametrize_with_checks(
    [TsetlinClassifier(n_clauses=64, epochs=3), TsetlinRegressor(n_clauses=64, epochs=3)]
)
def test_scikit_learn_checks(estimator, check):
    """Only the scorecard takes row weights, and the cascade says so."""
    try:
        check(estimator)
    except (ValueError, AssertionError) as error:
        assert 'only recipe="scorecard" takes weights' in f"{error} {error.__context__}"


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(StandardScaler(), TsetlinClassifier(epochs=5, random_state=0))
    search = GridSearchCV(pipeline, {"tsetlinclassifier__n_clauses": [1, 64]}, cv=3).fit(
        *load_iris(return_X_y=True)
    )
    assert search.best_params_ == {"tsetlinclassifier__n_clauses": 64}
    assert search.best_score_ > 0.92


@pytest.mark.parametrize(("recipe", "accuracy", "auc"), [("paper", 0.95, 0.98), ("cascade", 0.96, 0.99)])
def test_breast_cancer_over_ten_splits(recipe, accuracy, auc):
    scores = cross_validate(
        TsetlinClassifier(recipe=recipe, random_state=0),
        *load_breast_cancer(return_X_y=True),
        cv=StratifiedShuffleSplit(10, test_size=0.3, random_state=0),
        scoring=["accuracy", "roc_auc"],
    )
    assert scores["test_accuracy"].mean() >= accuracy
    assert scores["test_roc_auc"].mean() >= auc


@recipes
def test_it_learns_classes_and_numbers_from_every_kind_of_column(recipe):
    settings = {"recipe": recipe, "random_state": 0, "n_clauses": 301}
    assert TsetlinClassifier(**settings).fit(X, ANSWER).score(NEW_X, NEW_ANSWER) > 0.9
    assert TsetlinRegressor(**settings).fit(X, VALUE).score(NEW_X, NEW_VALUE) > 0.85
    assert cross_val_score(TsetlinClassifier(**settings), *load_iris(return_X_y=True), cv=3).mean() > 0.92


@recipes
def test_the_seed_alone_decides_the_model(recipe):
    def fitted(seed=0, callback=None, **settings):
        model = TsetlinClassifier(recipe=recipe, n_clauses=64, epochs=3, random_state=seed, **settings)
        return model.fit(X, pd.qcut(VALUE, 7, labels=False), callback).decision_function(pd.concat([X] * 15))

    seen = []
    assert np.array_equal(fitted(), fitted(callback=seen.append))
    assert np.array_equal(fitted(), fitted(n_jobs=2))
    assert not np.array_equal(fitted(), fitted(seed=1))
    assert len(seen) >= 50
    assert [s.progress.rows_seen for s in seen] == sorted({s.progress.rows_seen for s in seen})
    assert (seen[-1].progress.fraction, seen[-1].progress.epoch) == (1, 3)


@recipes
@pytest.mark.parametrize("halt", [1, 23, 45])
def test_a_fit_that_is_saved_half_way_ends_as_an_unbroken_one(recipe, halt, monkeypatch):
    whole = TsetlinRegressor(recipe=recipe, n_clauses=64, epochs=4, random_state=0).fit(X, VALUE)
    model = TsetlinRegressor(**whole.get_params())
    for step, _ in enumerate(model.steps(X, VALUE), start=1):
        model.predict(NEW_X.head(3))
        if step == halt:
            break
    model = from_bytes(model.to_bytes())
    # A later release may cut otherwise.
    monkeypatch.setattr("clauselens.encoding.fields.number.choose_cuts", None)
    with pytest.raises(ClauseLensError, match="rows that the fit began with"):
        list(model.steps(NEW_X, NEW_VALUE, resume=True))
    assert list(model.steps(X, VALUE, resume=True))
    assert model.to_bytes() == whole.to_bytes()


def test_scores_are_the_same_in_a_new_process(tmp_path):
    model = TsetlinClassifier(random_state=0).fit(X, ANSWER)
    model.save(tmp_path / "m.clauselens")
    NEW_X.to_parquet(tmp_path / "rows.parquet")
    program = (
        "import clauselens, numpy, pandas; rows = pandas.read_parquet('rows.parquet');"
        "numpy.save('s', clauselens.load('m.clauselens').decision_function(rows))"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert np.array_equal(np.load(tmp_path / "s.npy"), model.decision_function(NEW_X))
    assert np.array_equal(
        [model.decision_function(NEW_X.iloc[[i]])[0] for i in range(40)], model.decision_function(NEW_X)[:40]
    )


@pytest.mark.parametrize(
    ("rows", "y", "cause"),
    [
        (X, ["yes"] * len(X), "only one class or value, 'yes'"),
        (X.head(1), ["yes"], "at least two rows"),
        (X.head(0), [], "at least two rows"),
        (X[[]], ANSWER, "at least one column"),
        (
            pd.DataFrame({"a": 1, "b": np.nan, "id": [f"r{i}" for i in range(600)]}),
            ANSWER,
            "No usable feature",
        ),
        (X, ANSWER.head(5), "each of 600 rows, found 5"),
        (X, ANSWER.mask(ANSWER.index == 7), "Row 7, target 'answer'"),
        (X, VALUE, "'value' is continuous"),
        (X, np.arange(600), "at most 200 classes"),
        (X, pd.Series(["a", 1] * 300), "text or numbers"),
    ],
)
def test_what_cannot_be_learnt_is_named(rows, y, cause):
    with pytest.raises(ClauseLensError, match=cause):
        TsetlinClassifier().fit(rows, y)


@pytest.mark.parametrize(
    "setting",
    [
        {"recipe": "forest"},
        {"n_clauses": 0},
        {"n_clauses": 2.5},
        {"threshold": -1},
        {"specificity": float("nan")},
        {"max_literals": "few"},
        {"boost": "yes"},
        {"n_bins": 1000},
        {"binning": ["auto"]},
        {"epochs": True},
        {"n_jobs": 0},
        {"random_state": -1},
        {"class_weight": "even"},
        {"class_weight": {"yes": -1}},
        {"class_weight": {"maybe": 2}},
    ],
)
def test_a_setting_out_of_range_is_named(setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        TsetlinClassifier(**setting).fit(X, ANSWER)


def test_columns_are_matched_by_name():
    model = TsetlinClassifier(epochs=2, random_state=0).fit(X, ANSWER)
    assert np.array_equal(model.predict_proba(X.iloc[:, ::-1].assign(extra=1)), model.predict_proba(X))
    with pytest.raises(ClauseLensError, match=r"needs the columns 'age'.*'years'"):
        model.predict(X.rename(columns={"age": "years"}))
    with pytest.raises(ClauseLensError, match="needs the columns 'job'"):
        model.predict(X.drop(columns="job"))


@recipes
@pytest.mark.parametrize("swapped", [False, True])
def test_noisy_xor(recipe, swapped):
    random = np.random.default_rng(0)
    bits = random.integers(0, 2, (4000, 10))
    truth = bits[:, 0] ^ bits[:, 1] ^ swapped
    noisy = truth ^ (random.random(4000) < 0.2)
    model = TsetlinClassifier(recipe=recipe, random_state=0).fit(bits[:3000], noisy[:3000])
    assert model.score(bits[3000:], truth[3000:]) > 0.97


def test_two_percent_positives():
    random = np.random.default_rng(0)
    rows = random.normal(size=(16_000, 5))
    y = random.random(16_000) < 1 / (1 + np.exp(7.6 - 3 * rows[:, 0] - 1.5 * rows[:, 1]))
    plain, balanced = (
        TsetlinClassifier(class_weight=weight, random_state=0).fit(rows[:6000], y[:6000])
        for weight in (None, "balanced")
    )
    rows, y = rows[6000:], y[6000:]
    assert y.mean() == pytest.approx(0.02, abs=0.005)
    assert roc_auc_score(y, plain.decision_function(rows)) > 0.95
    assert plain.predict_proba(rows)[:, 1].mean() == pytest.approx(y.mean(), rel=0.2)
    assert recall_score(y, plain.predict(rows)) > 0.3
    assert recall_score(y, balanced.predict(rows)) > 0.8


def test_two_hundred_fits_leave_nothing_behind():
    def held_after(count):
        for seed in range(count):
            TsetlinClassifier(
                recipe="cascade" if seed % 20 == 0 else "paper", epochs=1, random_state=seed
            ).fit(rows, y)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    rows, y = np.arange(12.0).reshape(6, 2), [0, 0, 0, 1, 1, 1]
    held_after(2)
    tracemalloc.start()
    try:
        early, late = held_after(20), held_after(180)
    finally:
        tracemalloc.stop()
    assert late - early < 500_000  # one model's automata take 256,000 bytes


@recipes
@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_the_units_of_the_target_do_not_matter(recipe, scale):
    plain, scaled = (
        TsetlinRegressor(recipe=recipe, epochs=4, random_state=0).fit(X, VALUE * s) for s in (1, scale)
    )
    assert scaled.predict(NEW_X) / scale == pytest.approx(plain.predict(NEW_X), abs=1e-4)
    assert scaled.clauses().text.tolist() == plain.clauses().text.tolist()


@recipes
def test_being_missing_is_learnt_and_shown(recipe):
    model = TsetlinClassifier(recipe=recipe, random_state=0).fit(X, X.age.isna())
    assert model.score(NEW_X, NEW_X.age.isna()) == 1
    clauses = model.clauses().query("output == True")
    heaviest = clauses.groupby("text").weight.sum().idxmax().split(" AND ")
    assert "age is missing" in heaviest
    assert len(heaviest) == 1 or recipe == "paper"  # which has no literal budget


def test_rare_and_unseen_levels():
    rows = X.assign(job=["pilot", *X.job[1:]])
    model = TsetlinClassifier(random_state=0).fit(rows, ANSWER)
    one, another = (model.decision_function(NEW_X.assign(job=job)) for job in ("diver", "judge"))
    assert np.array_equal(one, another)
    assert roc_auc_score(NEW_ANSWER, one) > 0.8


def test_a_weekday_is_learnt_from_a_date():
    weekend = X.joined.dt.day_of_week >= 5
    model = TsetlinClassifier(random_state=0).fit(X, weekend)
    assert model.score(NEW_X, NEW_X.joined.dt.day_of_week >= 5) == 1
    assert "weekday of joined >= Saturday" in model.clauses().text.tolist()


def test_a_fit_on_noise_stops_early_and_stays_modest():
    y = np.random.default_rng(5).random(len(X)) < 0.3  # not the seed that made X
    model = TsetlinClassifier(random_state=0).fit(X, y)
    assert model.snapshot().progress.epoch < model.plan_.epochs
    assert np.abs(model.predict_proba(NEW_X)[:, 1] - y.mean()).mean() < 0.06
