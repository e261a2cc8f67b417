from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from clauselens import ClauseLensError, TsetlinClassifier, TsetlinRegressor
from clauselens.estimators.loading import estimator_of, from_bytes
from tests.engine.tsetlin.samples import people

recipes = pytest.mark.parametrize("recipe", ["paper", "cascade"])


def surprising_rows():
    """A column that starts empty; then a new level, a missing level and a new class, early and late."""
    X, _, y = people(1500)
    X["late"] = X.job.where(X.index > 40)
    X.loc[[9, 700, 1200, 1201], "job"] = ["diver", None, "judge", "judge"]
    X.loc[1300, "noise"] = np.nan
    y[[300, 1400]] = ["maybe", "always"]
    return X, y


@recipes
@pytest.mark.parametrize("fitted_rows", [0, 200])
def test_neither_batches_nor_saving_nor_looking_leave_a_mark(recipe, fitted_rows):
    X, y = surprising_rows()

    def follow(borders):
        model, predictions = TsetlinClassifier(recipe=recipe, n_clauses=64, random_state=0), []
        if fitted_rows:
            model.fit(X[:fitted_rows], y[:fitted_rows])
        for start, stop in pairwise([fitted_rows, *borders, len(X)]):
            predictions += model.score_then_learn(X[start:stop], y[start:stop]).tolist()
            model.predict(X[:2])
            model = from_bytes(model.to_bytes())
        return predictions, model.decision_function(X).tolist(), model.classes_.tolist()

    whole = follow([])
    assert (
        follow([b for b in (1, 2, 3, 10, 41, 45, 201, 300, 301, 1023, 1025, 1201, 1450) if b > fitted_rows])
        == whole
    )
    assert whole[2] == ["always", "maybe", "no", "yes"]
    assert np.mean(np.array(whole[0][-500:]) == y[-500:]) > 0.85


@recipes
def test_a_sum_is_learnt_one_row_at_a_time_from_the_first(recipe):
    rows = pd.DataFrame(np.random.default_rng(0).uniform(0, 100, (800, 3)), columns=["a", "b", "c"])
    y = rows.sum(axis=1)
    model = TsetlinRegressor(recipe=recipe, random_state=0)
    for i in range(600):
        model.partial_fit(rows[i : i + 1], y[i : i + 1])
    assert model.score(rows[600:], y[600:]) > 0.8


@recipes
def test_a_new_level_and_a_new_class_are_learnt(recipe):
    X, _, y = people(3000)
    X.loc[600::5, "job"], y[600::5] = "diver", "afloat"
    model = TsetlinClassifier(recipe=recipe, random_state=0).fit(X[:600], y[:600])
    model.partial_fit(X[600:2500].assign(age=X.age * 1.0), y[600:2500])
    assert model.classes_.tolist() == ["afloat", "no", "yes"]
    assert (model.predict(X[2500::5]) == "afloat").mean() > 0.95
    assert model.score(X[2500:], y[2500:]) > 0.9


def test_a_run_of_one_new_class_does_not_wipe_out_the_others():
    X, _, y = people(1600)
    model = TsetlinClassifier(random_state=0).fit(X[:800], y[:800])
    model.partial_fit(X[800:1200].assign(job="diver"), ["afloat"] * 400)
    assert model.score(X[1200:].assign(job="diver"), ["afloat"] * 400) > 0.95
    assert model.score(X[1200:], y[1200:]) > 0.85


def test_the_readout_follows_a_change_of_rule():
    rows = pd.DataFrame(np.random.default_rng(0).random((7000, 4)), columns=list("abcd"))
    y = np.where(rows.index < 5000, rows.a > 0.5, rows.b > 0.5)
    model = TsetlinClassifier(random_state=0).fit(rows[:5000], y[:5000])
    right = model.score_then_learn(rows[5000:], y[5000:]) == y[5000:]
    assert right[:50].mean() < 0.7
    assert right[1000:].mean() > 0.95


def test_more_of_the_same_keeps_what_a_fit_learnt():
    X, value, _ = people(3000)
    model = TsetlinRegressor(random_state=0).fit(X[:1500], value[:1500])
    before = model.score(X[2000:], value[2000:])
    assert model.partial_fit(X[1500:2000], value[1500:2000]).score(X[2000:], value[2000:]) > before - 0.005


@pytest.mark.parametrize("first_rows", [20, 1100])
def test_a_batch_with_a_bad_row_is_refused_whole(first_rows):
    X, _, y = people(1200)
    model = TsetlinClassifier(n_clauses=64, random_state=0).partial_fit(X[:first_rows], y[:first_rows])
    before = model.to_bytes()
    with pytest.raises(ClauseLensError, match="Row 99, column 'age': expected a number, found 'old'"):
        model.partial_fit(X[:100].assign(age=[*X.age[:99], "old"]), y[:100])
    with pytest.raises(ClauseLensError, match="text or numbers"):
        model.partial_fit(X[:100], np.arange(100) % 2)
    assert model.to_bytes() == before


def test_a_moment_of_history_predicts_but_does_not_learn():
    X, _, y = people()
    model = TsetlinClassifier(epochs=2, random_state=0).fit(X, y)
    moment = estimator_of(model.snapshot())
    assert np.array_equal(moment.predict_proba(X), model.predict_proba(X))
    with pytest.raises(ClauseLensError, match="cannot learn"):
        moment.partial_fit(X, y)
