"""Directions, special codes, row weights and the log link."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from clauselens import DataError, SettingError, TsetlinClassifier, TsetlinRegressor
from clauselens.estimators.loading import from_bytes
from clauselens.recipes import is_given, recipe_of
from tests.engine.tsetlin.samples import people


@parametrize_with_checks([TsetlinClassifier(), TsetlinRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def against_the_grain(seed):
    """The truth rises with `a` in places and falls in others, alone and together with `b` and `c`."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.integers(0, 20, (2500, 3)), columns=list("abc")).astype(float)
    value = X.a / 8 + np.sin(X.a) - X.b / 10 + 2 * ((X.a > 9) & (X.c > 12)) - 2 * ((X.a > 14) & (X.b < 5))
    X.loc[::17, "a"], X.loc[5::19, "a"] = np.nan, -9
    return X, value + random.normal(0, 0.5, len(X))


def assert_directions_hold(model, X):
    for name, sign in model.monotonic.items():
        swept = [model.model_.encoder.encode(X[:300].assign(**{name: value})) for value in range(-1, 22)]
        scores = np.array([model.model_.scores(codes) for codes in swept])
        assert (sign * np.diff(scores, axis=0) >= 0).all()
        assert (sign * np.diff(scores, axis=0) > 0).any()


@pytest.mark.parametrize("seed", range(4))
def test_a_direction_holds_for_every_row_at_every_size_and_in_a_stream(seed):
    X, value = against_the_grain(seed)
    kind, y = (TsetlinRegressor, value) if seed % 2 else (TsetlinClassifier, value > value.median())
    model = kind(monotonic={"a": +1, "b": -1}, special={"a": [-9]}, random_state=seed).fit(X, y)
    assert any("a" in features for features in model.rules().features)
    for rules in model.sizes_.rules:
        assert_directions_hold(model.resized(rules), X)
    assert_directions_hold(from_bytes(model.to_bytes()).partial_fit(X[:400], y[:400]), X)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"monotonic": {"job": 1}}, "'job' is a category"),
        ({"monotonic": {"joined": 1}}, "'joined' is a date"),
        ({"monotonic": {"height": 1}}, "found 'height'"),
        ({"monotonic": {"age": "up"}}, r"\+1 or -1 for 'age'"),
        ({"special": {"age": -9}}, "a list of numbers for 'age'"),
        ({"monotonic": {"age": 1}, "recipe": "cascade"}, "'cascade' has no such setting"),
        ({"link": "log", "recipe": "paper"}, "'paper' has no such setting"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused(settings, message):
    X, value, _ = people(60)
    with pytest.raises(SettingError, match=message):
        TsetlinRegressor(**settings).fit(X, value.abs())


def test_a_special_code_is_a_step_of_its_own():
    months = np.tile([-9, *range(1, 10)], 60)
    X, y = pd.DataFrame({"months": months}), np.where(months < 0, 20, months)
    model = from_bytes(
        TsetlinRegressor(special={"months": (-9,)}, monotonic={"months": 1}).fit(X, y).to_bytes()
    )
    step = model.curves().set_index("text").loc["months is -9"]
    assert (step.rows, step.observed) == (60, pytest.approx(20))
    assert model.predict(pd.DataFrame({"months": [-9, -8, 9]})) == pytest.approx([20, 1, 9], abs=0.1)


@pytest.mark.parametrize("learn", ["fit", "partial_fit"])
def test_a_weight_of_zero_is_as_good_as_no_row(learn):
    X, _, answer = people(400)
    weights = np.random.default_rng(0).choice([0, 0.5, 1.7], len(X))
    answer[np.flatnonzero(weights == 0)[:9]] = "never"
    kept = weights > 0
    whole = getattr(TsetlinClassifier(random_state=0), learn)(X, answer, sample_weight=weights)
    part = getattr(TsetlinClassifier(random_state=0), learn)(
        X[kept], answer[kept], sample_weight=weights[kept]
    )
    assert whole.to_bytes() == part.to_bytes()


@pytest.mark.parametrize("learn", ["fit", "partial_fit"])
def test_weights_move_the_rate_and_their_unit_does_not_matter(learn):
    X = pd.DataFrame({"group": ["a", "b"] * 600})
    y = np.tile([1, 1, 0, 0], 300)
    weights = np.where((X.group == "a") & (y == 1), 4.5, 0.5)
    rates = [
        getattr(TsetlinClassifier(random_state=0), learn)(X, y, sample_weight=unit * weights).predict_proba(
            X[:2]
        )
        for unit in (1, 131_072)
    ]
    assert rates[0][:, 1] == pytest.approx([0.9, 0.5], abs=0.02)
    assert rates[1] == pytest.approx(rates[0])


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_bad_weight_is_named(weight):
    X, value, _ = people(5)
    with pytest.raises(DataError, match="Row 3, sample_weight"):
        TsetlinRegressor().fit(X, value, sample_weight=[1, 1, 1, weight, 1])


def test_the_log_link_gives_percentages_in_the_library_and_in_exports():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"rain": random.integers(0, 2, 3000), "shop": random.choice(["small", "large"], 3000)})
    mean = 40 * np.where(X.rain, 0.5, 1) * np.where(X.shop == "large", 3, 1)
    model = from_bytes(TsetlinRegressor(link="log", random_state=0).fit(X, random.poisson(mean)).to_bytes())
    assert model.predict(X) == pytest.approx(mean, rel=0.03)
    assert model.rules().empty
    assert np.exp(np.ptp(model.curves().query("feature == 'shop'").weight)) == pytest.approx(3, rel=0.03)
    module = {}
    exec(model.to_python(), module)
    assert [module["predict"](row) for row in X[:9].to_dict("records")] == pytest.approx(model.predict(X[:9]))
    database = sqlite3.connect(":memory:")
    X[:9].to_sql("days", database)
    assert pd.read_sql(model.to_sql("days"), database).prediction.tolist() == pytest.approx(
        model.predict(X[:9])
    )
    row = pd.DataFrame({"rain": [1], "shop": ["small"]})
    assert list(model.counterfactual(row, 50).changes) == ["shop"]
    assert model.partial_fit(X, random.poisson(mean)).predict(X) == pytest.approx(mean, rel=0.03)
    with pytest.raises(DataError, match=r"Row 1.*0 or more, found -2"):
        TsetlinRegressor(link="log").fit(X[:2], [1, -2])


@pytest.mark.parametrize("unit", [1e-3, 1.1])
def test_classes_are_balanced_by_their_rows_weights(unit):
    X, y = pd.DataFrame({"noise": [0, 0, 1, 1] * 100}), np.array([0, 1] * 200)
    model = TsetlinClassifier(class_weight="balanced").fit(X, y, sample_weight=unit * np.where(y, 1, 9))
    assert model.predict_proba(X) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_a_scorecard_of_tiny_or_huge_values_is_shown(unit):
    X = pd.DataFrame({"a": [0, 1] * 100})
    assert f"−{unit / 2:.3g}" in TsetlinRegressor().fit(X, X.a * unit)._repr_html_()


@pytest.mark.parametrize("kind", [TsetlinClassifier, TsetlinRegressor])
def test_default_settings_imply_no_recipe(kind):
    assert not any(is_given(*setting) for setting in kind().get_params().items())
    assert recipe_of(kind(n_clauses=20, special={}).get_params()) == "cascade"
    assert recipe_of(kind(n_clauses=20, max_rules=0).get_params()) == "scorecard"


@pytest.mark.parametrize("holder", [pd.Series, pd.Index, np.array, tuple])
def test_special_codes_are_saved_whatever_holds_them(holder):
    X = pd.DataFrame({"a": [-9, 1, 2, 3] * 20})
    model = TsetlinRegressor(special={"a": holder([-9])}).fit(X, X.a)
    assert from_bytes(model.to_bytes()).special == {"a": [-9]}


@pytest.mark.parametrize("setting", [{"link": "log"}, {"monotonic": {"a": 1}}, {"special": {"a": [0]}}])
def test_a_setting_that_is_built_in_changes_only_with_a_new_fit(setting):
    X, y = pd.DataFrame({"a": np.arange(60) % 6}), np.arange(60) % 6
    model = TsetlinRegressor(max_rules=0, random_state=0).fit(X, y)
    before = model.summary()
    assert model.set_params(**setting).summary() == before
    with pytest.raises(SettingError, match=f"Setting {next(iter(setting))}: the model has learnt with"):
        model.partial_fit(X, y)
    assert model.fit(X, y).partial_fit(X, y).summary() != before
