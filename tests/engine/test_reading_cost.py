"""A readable model beside the ensemble and a linear model."""

import numpy as np
import pandas as pd
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from clauselens import TsetlinClassifier, TsetlinRegressor
from clauselens.evaluate.gap import gap
from clauselens.evaluate.outcomes import beside_truth
from clauselens.model.target import Target

X = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)).round(3), columns=list("abc"))
Y = pd.Series(((X.a > 0) ^ (X.b > 0)) | (X.c > 1), name="y")


def test_the_interval_holds_the_true_gap_about_19_times_in_20():
    random, held = np.random.default_rng(0), 0
    for _ in range(100):
        y, errors = pd.Series(random.normal(size=200)), random.normal(size=(2, 200))
        guesses = y.to_numpy() + errors[0], y.to_numpy() + 0.6 * errors[0] + 0.5 * errors[1]
        found = gap(*(beside_truth(Target("y"), y, guess, None, None) for guess in guesses))
        held += found.low <= 1 / np.hypot(0.6, 0.5) - 1 <= found.high
    assert 90 <= held < 100


def test_the_linear_rival_is_scikit_learns_and_curves_alone_cost_much():
    model = TsetlinClassifier(max_rules=0, random_state=0).fit(X[:300], Y[:300])
    found = model.reading_cost(X[:300], Y[:300], X[300:], Y[300:]).set_index("rival")
    linear = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[:300], Y[:300])
    assert found.their_loss["linear"] == approx(log_loss(Y[300:], linear.predict_proba(X[300:])), abs=1e-4)
    assert found.loss["ensemble"] == approx(log_loss(Y[300:], model.predict_proba(X[300:])))
    assert found.low["ensemble"] > 0.3


def test_a_rate_over_an_exposure_is_held_against_a_poisson_regression():
    years = pd.Series(np.random.default_rng(1).uniform(0.5, 2, len(X)), name="years")
    claims = pd.Series(np.random.default_rng(2).poisson(years * np.exp(X.a / 2)), name="claims")
    model = TsetlinRegressor(max_rules=0, random_state=0).fit(X[:300], claims[:300], exposure=years[:300])
    exposures = {"exposure": years[:300]}, {"exposure": years[300:]}
    found = model.reading_cost(X[:300], claims[:300], X[300:], claims[300:], *exposures).set_index("rival")
    assert found.high["linear"] > 0 and found.excess["linear"] == approx(0, abs=0.2)  # the truth is linear
