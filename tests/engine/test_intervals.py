"""Intervals cover what was asked, on rows that the model has not seen."""

import numpy as np
import pandas as pd
import pytest

import clauselens
from clauselens import DataError, SettingError, TsetlinRegressor


def table(n_rows, seed, noise=1.0):
    """The mean follows a, b and their product. The noise follows `site`, which says nothing of the mean."""
    random = np.random.RandomState(seed)
    X = pd.DataFrame({"a": random.rand(n_rows), "b": random.rand(n_rows)})
    X["site"] = random.choice(["calm", "wild"], n_rows)
    mean = 4 * X.a + 8 * ((X.a > 0.5) ^ (X.b > 0.5))
    return X, mean + noise * np.where(X.site == "wild", 2, 0.4) * random.randn(n_rows)


def covered(model, X, y, coverage=0.9):
    bounds = model.predict_interval(X, coverage)
    return y.between(bounds.low, bounds.high)


@pytest.fixture(scope="module")
def model():
    return TsetlinRegressor(random_state=0).fit(*table(8000, 0))


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.99])
def test_coverage_holds_in_calm_and_wild_rows_alike(model, coverage):
    X, y = table(8000, 1)
    inside = covered(model, X, y, coverage)
    assert inside.mean() == pytest.approx(coverage, abs=0.03)
    assert inside.groupby(X.site).mean().tolist() == pytest.approx([coverage] * 2, abs=0.06)
    bounds = model.predict_interval(X, coverage)
    widths = (bounds.high - bounds.low).groupby(X.site).mean()
    assert widths["wild"] > 3 * widths["calm"]
    assert pd.Series(model.predict(X)).between(bounds.low, bounds.high).all()


def test_a_smaller_model_widens_its_intervals_to_keep_the_coverage(model):
    assert covered(model.resized(0), *table(8000, 1)).mean() == pytest.approx(0.9, abs=0.03)


def test_intervals_are_saved_and_keep_the_index(model, tmp_path):
    X = table(50, 1)[0].iloc[::-2]
    model.save(tmp_path / "model")
    bounds = clauselens.load(tmp_path / "model").predict_interval(X)
    pd.testing.assert_frame_equal(bounds, model.predict_interval(X))
    assert bounds.index.equals(X.index)


def test_a_stream_follows_noise_that_grows(model):
    stream = model.resized(100).partial_fit(*table(5000, 2, noise=3))
    assert covered(stream, *table(5000, 3, noise=3)).mean() == pytest.approx(0.9, abs=0.04)


def test_a_stream_has_the_same_intervals_however_it_is_cut_and_saved(tmp_path):
    X, y = table(1700, 0)
    whole = TsetlinRegressor(random_state=0).partial_fit(X, y)
    parts = TsetlinRegressor(random_state=0).partial_fit(X[:1100], y[:1100])
    assert covered(parts, *table(4000, 1)).mean() == pytest.approx(0.9, abs=0.06)
    parts.save(tmp_path / "model")
    parts = clauselens.load(tmp_path / "model").partial_fit(X[1100:], y[1100:])
    pd.testing.assert_frame_equal(parts.predict_interval(X), whole.predict_interval(X))


@pytest.mark.parametrize("link", ["identity", "log"])
def test_a_target_that_is_never_negative_has_no_negative_bound(link):
    random = np.random.RandomState(0)
    X = pd.DataFrame({"a": random.rand(10_000)})
    model = TsetlinRegressor(link=link, random_state=0).fit(X, random.poisson(0.3 + 3 * X.a))
    assert covered(model, X, pd.Series(random.poisson(0.3 + 3 * X.a)), 0.98).mean() > 0.96
    assert model.predict_interval(X, 0.98).low.min() == 0


def test_refusals_name_their_cause(model):
    X, y = table(60, 0)
    with pytest.raises(DataError, match=r"errors of 19 rows .* it has 12"):
        TsetlinRegressor(random_state=0).fit(X, y).predict_interval(X)
    with pytest.raises(SettingError, match="Only a scorecard"):
        TsetlinRegressor(recipe="cascade", epochs=1).fit(X, y).predict_interval(X)
    for coverage in (0.0, 1.0, 90, "0.9", float("nan")):
        with pytest.raises(SettingError, match="between 0 and 1"):
            model.predict_interval(X, coverage)
