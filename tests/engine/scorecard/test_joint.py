"""Smooth curves, shared rules, the ensemble, and what the automata add to them."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from clauselens import SettingError, TsetlinClassifier, TsetlinRegressor
from clauselens.estimators.loading import from_bytes
from clauselens.recipes.scorecard.joint.growth import Growth
from clauselens.tsetlin.machine import Machine


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def blobs(n_rows, seed=0):
    """Five classes of four blobs each, in four columns. No curves can tell them apart."""
    centres = np.random.default_rng(0).normal(size=(20, 4))
    random = np.random.default_rng(seed)
    blob = random.integers(0, 20, n_rows)
    X = pd.DataFrame(centres[blob] + random.normal(0, 0.3, (n_rows, 4)), columns=list("abcd"))
    return X, pd.Series(blob % 5)


@pytest.fixture(scope="module")
def shared_rules():
    return TsetlinClassifier(random_state=0).fit(*blobs(1500))


def test_a_straight_line_is_followed_nearly_as_well_as_by_least_squares():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.random(2000)})
    X["b"] = X.a + random.normal(0, 0.1, 2000)
    y = 5 * X.a - 3 * X.b + random.normal(0, 0.05, 2000)
    line, model = LinearRegression(), TsetlinRegressor(random_state=0)
    errors = [rmse(own.fit(X[:1500], y[:1500]), X[1500:], y[1500:]) for own in (model, line)]
    assert errors[0] < 1.25 * errors[1]
    assert model.curves().rows.min() >= 5
    coarse = TsetlinRegressor(max_steps=4, random_state=0).fit(X, y)
    assert coarse.curves().groupby("feature").size().max() == 4


def test_no_step_rests_on_a_few_rows():
    random = np.random.default_rng(0)
    size = np.append(random.integers(0, 8, 2997), [20, 21, 22])
    y = 2.0 * (size > 3) + 30 * (size == 21) + random.normal(size=3000)
    model = TsetlinRegressor(random_state=0).fit(pd.DataFrame({"size": size}), y)
    assert model.curves().rows.min() >= 10


def test_classes_share_rules_where_curves_fail(shared_rules):
    X, y = blobs(1000, seed=1)
    errors = [1 - model.score(X, y) for model in (shared_rules, shared_rules.resized(0))]
    assert errors[0] < 0.6 * errors[1]
    rules = shared_rules.rules()
    assert rules.groupby("text").size().max() > 1
    assert (np.sign(rules.weight) == np.sign(rules.observed - rules.expected)).all()


def test_a_cap_is_kept_and_said():
    model = TsetlinClassifier(max_rules=40, random_state=0).fit(*blobs(1500))
    assert 0 < len(model.rules()) <= 40 and model.model_.card.capped
    assert from_bytes(model.to_bytes()).model_.card.capped


def test_shared_rules_outlast_a_feed_and_threads_change_nothing(shared_rules):
    model = TsetlinClassifier(random_state=0, n_jobs=2).fit(*blobs(1500))
    X, y = blobs(1000, seed=1)
    assert (model.decision_function(X) == shared_rules.decision_function(X)).all()
    model = from_bytes(model.to_bytes()).partial_fit(*blobs(1700, seed=2))
    assert not model.rules().equals(shared_rules.rules())
    assert set(model.rules().text) <= set(shared_rules.rules().text)
    assert model.score(X, y) > shared_rules.score(X, y) - 0.02


def test_of_two_columns_that_say_the_same_every_seed_uses_one():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"minutes": random.gamma(9, 20, 2000), "messages": random.poisson(9, 2000)})
    X["messages"] *= random.random(2000) < 0.5
    X = X.assign(charge=(0.17 * X.minutes).round(2), plan=X.messages > 0)
    y = random.random(2000) < 0.1 + 0.7 * ((X.minutes > 200) & ~X.plan)
    for seed in range(3):
        rules = TsetlinClassifier(random_state=seed).fit(X, y).rules()
        assert set(rules.features) == {("minutes", "messages")}


def random_clauses(machine, bank):
    random = np.random.default_rng(machine.banks[bank].generator)
    include = np.zeros((machine.settings.n_clauses, -(-machine.encoder.n_literals // 64)), np.uint64)
    for clause in include:
        for literal in random.integers(machine.encoder.n_literals, size=3):
            clause[literal // 64] |= np.uint64(1) << np.uint64(literal % 64)
    return include


def test_the_automata_find_a_parity_that_random_clauses_miss():
    bits = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (5000, 80))).add_prefix("b")
    y = bits.b0 ^ bits.b1 ^ bits.b2
    model = TsetlinClassifier(random_state=0).fit(bits[:4000], y[:4000])
    assert model.score(bits[4000:], y[4000:]) == 1
    assert set(model.rules().features) == {("b0", "b1", "b2")}
    with patch.object(Machine, "include_of", random_clauses):
        assert model.fit(bits[:4000], y[:4000]).score(bits[4000:], y[4000:]) < 0.6


def test_the_ensemble_learns_a_smooth_interaction_and_explains_it_exactly():
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (1500, 3)), columns=list("abc"))
    y = 3 * X.a + np.sin(3 * X.b * X.c)
    model = TsetlinRegressor(recipe="ensemble", n_clauses=512, random_state=0).fit(X[:1000], y[:1000])
    cascade = TsetlinRegressor(recipe="cascade", random_state=0).fit(X[:1000], y[:1000])
    assert rmse(model, X[1000:], y[1000:]) < 0.9 * rmse(cascade, X[1000:], y[1000:])
    found = model.shapley(X[1000:1020])
    assert found.values.sum(axis=1) + found.base_values == pytest.approx(model.predict(X[1000:1020]))
    with pytest.raises(SettingError, match="has no such setting"):
        TsetlinRegressor(recipe="ensemble", max_steps=3).fit(X, y)


def test_a_clause_gains_the_same_however_roughly_the_curves_are_solved():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1000, 4)), columns=list("abcd"))
    y = X.sum(axis=1) + 3 * ((X.a > 0) == (X.b > 0)) + random.normal(size=1000)
    with patch.object(Growth, "grow", autospec=True, return_value=False) as grow:
        TsetlinRegressor(random_state=0).fit(X, y)
    growth, proposed, *_ = grow.call_args.args
    solved, rows, gains = growth.path[0], growth._regression, []
    for fit in (solved, replace(solved, curves=solved.curves / 2)):
        growth.path[0], scores = fit, fit.scores(rows.codes)
        gains.append(growth._chosen(proposed, rows.hessian(fit, scores), rows.slopes(scores), 3, False)[1])
    assert gains[1] == pytest.approx(gains[0], rel=0.01)
