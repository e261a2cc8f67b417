"""Weak spots: a planted one is found, and noise has none."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from clauselens import TsetlinClassifier, TsetlinRegressor


def rows(n_rows, seed):
    random = np.random.RandomState(seed)
    X = pd.DataFrame(random.rand(n_rows, 6), columns=list("abcdef"))
    X["city"] = random.choice(["Ayr", "Bath", "Cork", "Derby"], n_rows)
    X.loc[random.rand(n_rows) < 0.1, "f"] = np.nan
    return X, 3 * X.a + random.randn(n_rows)


@pytest.fixture(scope="module")
def regressor():
    return TsetlinRegressor(random_state=0).fit(*rows(3000, 0))


@pytest.mark.parametrize(
    ("planted", "features"),
    [
        ("b > 0.6 and city == 'Cork'", ("b", "city")),
        ("0.3 < b < 0.6 and c < 0.5 and city in ('Ayr', 'Cork')", ("b", "c", "city")),
        ("f != f", ("f",)),
    ],
)
def test_a_planted_segment_is_found_with_just_its_features(regressor, planted, features):
    X, y = rows(6000, 1)
    inside = X.eval(planted)
    spots = regressor.weak_spots(X, y + 2.5 * inside)
    assert spots.features.tolist() == [features]
    assert spots.rows[0] == pytest.approx(inside.sum(), rel=0.15)
    assert spots.overall[0] == pytest.approx(((y + 2.5 * inside - regressor.predict(X)) ** 2).mean() ** 0.5)


def test_a_broad_segment_that_is_a_little_worse_does_not_hide_a_bad_one_within_it(regressor):
    X, _ = rows(8000, 1)
    misses = 1 + 0.4 * (X.b > 0.55) + 0.4 * (X.b > 0.9) + 0.2 * np.random.RandomState(2).randn(len(X))
    spots = regressor.weak_spots(X, regressor.predict(X) + misses)
    assert spots.features.tolist() == [("b",)]
    assert spots.loss[0] >= 1.25 * spots.overall[0]


def test_noise_has_none_even_with_long_tails(regressor):
    for seed in range(1, 21):
        X, _ = rows([60, 400, 3000][seed % 3], seed)
        y = regressor.predict(X) + np.random.RandomState(seed).standard_t(2, len(X))
        spots = regressor.weak_spots(X, y)
        assert spots.empty
    assert spots.columns.tolist() == ["text", "features", "rows", "loss", "overall"]


@pytest.mark.parametrize("recipe", ["scorecard", "cascade", "paper"])
def test_flipped_labels_are_found_by_every_recipe(recipe):
    X, _ = rows(1500, 0)
    model = TsetlinClassifier(recipe=recipe, epochs=3, random_state=0).fit(X, X.a > 0.5)
    X, _ = rows(3000, 1)
    inside = X.city == "Bath"
    y = (X.a > 0.5) ^ inside
    worst = model.weak_spots(X, y).iloc[0]
    assert 'city is "Bath"' in worst.text
    assert worst.overall == pytest.approx(
        log_loss(y, model.predict_proba(X)), rel=0.01
    )  # each clips its own way
    assert worst.loss > 3 * worst.overall


def test_rows_without_weight_or_label_do_not_count(regressor):
    X, y = rows(3000, 1)
    inside = X.city == "Bath"
    assert regressor.weak_spots(X, y + 5 * inside, sample_weight=~inside * 1.0).empty
    assert regressor.weak_spots(X, y.mask(inside)).empty
    assert regressor.weak_spots(X[:3], y[:3]).empty
