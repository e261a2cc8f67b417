"""A scorecard of another model's output."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score

import clauselens
from clauselens import DataError, SettingError
from clauselens.tables.scores import with_log_odds, with_scores_as_target


def rows(n_rows, seed):
    return pd.DataFrame(np.random.RandomState(seed).rand(n_rows, 3), columns=["a", "b", "c"])


def test_a_classifier_is_learnt_as_log_odds_and_the_fidelity_is_saved(tmp_path):
    X, fresh = rows(2000, 0), rows(2000, 1)
    other = LogisticRegression().fit(X, np.where(X.a > X.b, "yes", "no"))
    model = clauselens.surrogate(other, X)
    assert model.fidelity_ > 0.98
    assert r2_score(other.decision_function(fresh), model.predict(fresh)) > 0.98
    assert model.model_.target.name == "log-odds of yes"
    model.save(tmp_path / "model")
    assert clauselens.load(tmp_path / "model").fidelity_ == model.fidelity_


def test_the_fidelity_is_honest_about_what_cannot_be_learnt_and_follows_the_size():
    def black_box(X):
        return 2.0 * ((X.a > 0.5) ^ (X.b > 0.5)) + 3 * np.sin(1e4 * X.a) * (X.c > 0.8)

    model, fresh = clauselens.surrogate(black_box, rows(5000, 0)), rows(5000, 1)
    for sized in (model, model.resized(0)):
        assert sized.fidelity_ == pytest.approx(r2_score(black_box(fresh), sized.predict(fresh)), abs=0.06)
    assert model.fidelity_ > model.resized(0).fidelity_ + 0.3


@pytest.mark.parametrize(
    ("predictor", "error", "words"),
    [
        ("model.pkl", SettingError, "a fitted estimator or a function"),
        (lambda X: ["yes"] * len(X), DataError, "Expected numbers"),
        (lambda X: X.a[:5], DataError, "each of 100 rows"),
        (lambda X: X.a.mask(X.index == 7), DataError, "Row 7"),
        (lambda X: X, DataError, "gives 3 for each row"),
    ],
)
def test_what_cannot_be_imitated_is_refused(predictor, error, words):
    with pytest.raises(error, match=words):
        clauselens.surrogate(predictor, rows(100, 0))


def test_a_column_of_probabilities_becomes_finite_log_odds():
    table = pd.DataFrame({"p": [0, 0.002, 0.5, 1, None], "points": [300, 400, 500, 600, 700]})
    with_target, target = with_scores_as_target(table, "p")
    expected = [np.log(1 / 999), np.log(2 / 998), 0, np.log(999), np.nan]
    np.testing.assert_allclose(with_target[target], expected)
    for batch in ([0, 1e-5], [0, 0.4]):
        fed = with_log_odds(pd.DataFrame({"p": batch}), "p", target, first=table)
        np.testing.assert_allclose(fed[target], [expected[0], np.log(batch[1] / (1 - batch[1]))])
    assert with_scores_as_target(table, "points")[1] == "points"
