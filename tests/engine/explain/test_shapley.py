from itertools import product
from math import factorial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clauselens.errors import DataError
from clauselens.explain.shapley import base_values, mean_absolute_shapley, shapley_values
from tests.engine.explain.models import TARGETS, Explained, drawn, mixed_table, written


def by_enumeration(model, row):
    """The definition: the weighted mean of what a feature adds to every coalition of the others."""
    n, of_field = len(model.encoder.features), model.encoder.field_feature
    worth = {
        members: model.scores(np.where(np.array(members)[of_field, None], row, model.background)).mean(axis=0)
        for members in product([False, True], repeat=n)
    }
    values = np.zeros((n, model.target.n_scores))
    for members, feature in product(worth, range(n)):
        if not members[feature]:
            share = factorial(sum(members)) * factorial(n - sum(members) - 1) / factorial(n)
            values[feature] += share * (
                worth[(*members[:feature], True, *members[feature + 1 :])] - worth[members]
            )
    return values


def test_an_and_of_two_by_hand():
    table = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "c": [0, 1, 1, 0]})
    model = Explained(written(table, TARGETS["regression"], [("price", 8, ["a >= 1", "b >= 1"])], [10]))
    result = model.shapley(table)
    assert result.base_values.tolist() == [12] * 4
    np.testing.assert_allclose(result.values, [[-1, -1, 0], [-3, 1, 0], [1, -3, 0], [3, 3, 0]])
    np.testing.assert_allclose(model.shapley(table[3:], background=table[:1]).values, [[4, 4, 0]])


@pytest.mark.parametrize("kind", TARGETS)
def test_values_equal_brute_force(kind):
    table = mixed_table(1)
    model = drawn(table, kind, 2, n_literals=6)
    codes = model.encoder.encode(table[25:33])
    expected = [by_enumeration(model, codes[:, [row]]) for row in range(8)]
    np.testing.assert_allclose(shapley_values(model, codes), expected, atol=1e-12)


def test_clauses_on_more_than_eight_features_equal_brute_force():
    table = pd.DataFrame(np.random.default_rng(0).random((40, 10)) < 0.85).add_prefix("f")
    model = drawn(table, "regression", 0, n_literals=10)
    assert np.diff(model.conditions.starts).max() > 8
    codes = model.encoder.encode(table)
    expected = [by_enumeration(model, codes[:, [row]]) for row in range(3)]
    np.testing.assert_allclose(shapley_values(model, codes)[:3], expected, atol=1e-12)


@given(st.integers(0, 1000), st.sampled_from(list(TARGETS)), st.integers(0, 60), st.integers(1, 12))
def test_values_add_up_to_the_score(seed, kind, n_clauses, n_literals):
    table = mixed_table(seed % 3)
    model = drawn(table, kind, seed, n_clauses, n_literals)
    codes = model.encoder.encode(mixed_table(seed))
    total = shapley_values(model, codes).sum(axis=1) + base_values(model)
    np.testing.assert_allclose(total, model.scores(codes), atol=1e-10)


def test_very_long_clauses_and_more_rows_than_a_block_add_up():
    table = pd.DataFrame(np.random.default_rng(0).random((2100, 200)) < 0.99).add_prefix("f")
    model = drawn(table, "three", 0, n_clauses=6, n_literals=150)
    assert np.diff(model.conditions.starts).max() > 128
    codes = model.encoder.encode(table)
    total = shapley_values(model, codes, codes).sum(axis=1) + base_values(model, codes)
    np.testing.assert_allclose(total, model.scores(codes), atol=1e-9)


def test_importance_is_the_mean_size_for_each_output():
    table = mixed_table(0)
    model = drawn(table, "mirrored", 0)
    codes = model.encoder.encode(table)
    expected = np.abs(shapley_values(model, codes)[:, :, 0]).mean(axis=0)
    np.testing.assert_allclose(mean_absolute_shapley(model, codes), [expected, expected])
    assert not mean_absolute_shapley(model, codes[:, :0]).any()


def test_an_empty_background_is_refused():
    table = mixed_table(0)
    with pytest.raises(DataError, match="at least one background row"):
        Explained(drawn(table, "two", 0)).shapley(table, background=table[:0])


@pytest.mark.parametrize("kind", ["two", "three"])
def test_shap_draws_its_own_plots(kind):
    import matplotlib.pyplot as plt
    import shap

    plt.switch_backend("agg")
    table = mixed_table(0)
    result = Explained(drawn(table, kind, 0)).shapley(table)
    explanation = result.to_shap()[:, :, "10"] if kind == "three" else result.to_shap()
    np.testing.assert_array_equal(
        explanation.values, result.values[:, :, 2] if kind == "three" else result.values
    )
    row = int(table["job"].eq("cook").argmax())
    for plot, shown, words in [
        (shap.plots.waterfall, explanation[row], "cook"),
        (shap.plots.beeswarm, explanation, "rooms"),
        (shap.plots.bar, explanation, "since"),
    ]:
        plot(shown, show=False)
        assert any(words in label.get_text() for axes in plt.gcf().axes for label in axes.get_yticklabels())
        plt.close("all")
    shap.plots.scatter(explanation[:, "rate"], show=False)
    assert plt.gcf().axes[0].get_xlabel() == "rate"
    plt.close("all")
