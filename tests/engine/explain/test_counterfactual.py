from itertools import product

import numpy as np
import pandas as pd
import pytest

from clauselens import TsetlinClassifier
from clauselens.errors import DataError, SettingError
from clauselens.explain.counterfactual import SearchTimeout
from tests.engine.explain.models import TARGETS, Explained, drawn, mixed_table, written

PEOPLE = pd.DataFrame(
    {"age": [20, 31, 45, 60], "rate": [0.11, 0.52, 0.93, None], "job": ["cook", "nurse", "pilot", "cook"]}
)


def says_yes_to(*clauses):
    return Explained(written(PEOPLE, TARGETS["two"], [("yes", 1, literals) for literals in clauses]))


def test_one_change_beats_two_and_the_move_is_the_smallest():
    model = says_yes_to(["age >= 40"], ["age >= 30", 'job is "pilot"'])
    found = model.counterfactual(PEOPLE[:1], "yes")
    assert (found.changes, found.proven_minimal) == ({"age": (20, 40)}, True)
    assert found.row.to_dict("records") == [{"age": 40, "rate": 0.11, "job": "cook"}]
    assert model.counterfactual(PEOPLE[3:], "no").changes == {"age": (60, 39)}


def test_a_decimal_moves_to_just_below_a_cut():
    assert says_yes_to(["rate < 0.7"]).counterfactual(PEOPLE[2:3], "yes").changes == {"rate": (0.93, 0.69)}


def test_a_row_that_is_there_already_needs_no_change():
    assert says_yes_to(["age >= 40"]).counterfactual(PEOPLE[3:], "yes").changes == {}


def test_locked_features_and_missing_values_are_never_proposed():
    model = says_yes_to(["age >= 40"], ["rate is missing"])
    assert model.counterfactual(PEOPLE[:1], "yes", locked=["age"]) is None


def test_other_columns_and_the_index_are_kept():
    row = PEOPLE[1:2].assign(name="x").astype({"job": "category"}).iloc[:, ::-1]
    found = says_yes_to(['job is "pilot"']).counterfactual(row, "yes", locked=["name"])
    assert found.row.to_dict("index") == {1: {"name": "x", "job": "pilot", "rate": 0.52, "age": 31}}


def test_a_date_is_one_feature_and_moves_to_the_nearest_day_that_will_do():
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", "2024-12-31")})
    literals = ["weekday of day >= Sunday", "month of day >= March"]
    model = Explained(written(table, TARGETS["two"], [("yes", 1, literals)]))
    found = model.counterfactual(table[:1], "yes")
    assert found.changes == {"day": (pd.Timestamp("2024-01-01"), pd.Timestamp("2024-03-03"))}


def test_a_search_out_of_time_says_so():
    model = says_yes_to(["age >= 50", "rate >= 0.7", 'job is "pilot"'])
    with pytest.raises(SearchTimeout, match="one may exist"):
        model.counterfactual(PEOPLE[:1], "yes", time_limit=0)
    assert len(model.counterfactual(PEOPLE[:1], "yes").changes) == 3


def reached(model, table, target, start):
    predictions = model.predictions(model.encoder.encode(table))
    if model.target.is_regression:
        return predictions > target if target > start else predictions < target
    return predictions == target


@pytest.mark.parametrize("kind", TARGETS)
def test_the_search_agrees_with_trying_every_row(kind):
    values = {name: range(4) for name in "abcd"} | {"e": ["x", "y", "z"], "f": [False, True]}
    every = pd.DataFrame(product(*values.values()), columns=list(values))
    sizes = set()
    for seed in range(60):
        rng = np.random.default_rng(seed)
        model = drawn(every, kind, seed, n_clauses=rng.integers(3, 40), n_literals=rng.integers(2, 9))
        row, locked = every.sample(random_state=seed), list(rng.choice(list(values), seed % 3, replace=False))
        predictions = model.predictions(model.encoder.encode(every))
        start = predictions[row.index[0]]
        if kind == "regression":
            target = rng.choice([predictions.min(), predictions.max()]) + rng.normal(scale=0.3)
        else:
            target = next(c for c in rng.permutation(model.target.labels) if c != start)
        differs = every != row.iloc[0]
        moves = (every[list("abcd")] - row.iloc[0][list("abcd")].astype(int)).abs().sum(axis=1) / 3
        ranks = pd.DataFrame({"n": differs.sum(axis=1), "cost": moves + differs[["e", "f"]].sum(axis=1)})
        ranks = ranks[reached(model, every, target, start) & ~differs[locked].any(axis=1)]
        found = Explained(model).counterfactual(row, target, locked, time_limit=600)
        sizes.add(found and len(found.changes))
        assert (found is None) == ranks.empty
        if found is not None:
            position = (every == found.row.iloc[0]).all(axis=1).argmax()
            assert ranks.loc[position].tolist() == pytest.approx(
                ranks.sort_values(["n", "cost"]).iloc[0].tolist()
            )
            assert found.proven_minimal
    assert {None, 1, 2, 3} <= sizes


@pytest.mark.parametrize("kind", TARGETS)
def test_answers_on_a_mixed_table_work_and_stay_inside_the_data(kind):
    table = mixed_table(0)
    model = drawn(table, kind, 1)
    predictions = model.predictions(model.encoder.encode(table))
    for i in range(5):
        target = (
            np.median(predictions) + 0.01
            if kind == "regression"
            else predictions[predictions != predictions[i]][0]
        )
        found = Explained(model).counterfactual(table[i : i + 1], target, time_limit=600)
        assert reached(model, found.row, target, predictions[i]).all()
        for name, (_, after) in found.changes.items():
            assert table[name].dropna().min() <= after <= table[name].dropna().max()
            assert name not in ("age", "rooms") or after == int(after)


def test_bad_requests_are_named():
    model = says_yes_to(["age >= 40"])
    with pytest.raises(DataError, match="one row, found 4"):
        model.counterfactual(PEOPLE, "yes")
    with pytest.raises(SettingError, match="maybe"):
        model.counterfactual(PEOPLE[:1], "maybe")
    with pytest.raises(SettingError, match="height"):
        model.counterfactual(PEOPLE[:1], "yes", locked=["height"])
    with pytest.raises(SettingError, match="expected a number"):
        Explained(drawn(PEOPLE, "regression", 0)).counterfactual(PEOPLE[:1], "high")


def test_a_column_with_no_value_on_its_scale_is_given_none():
    X = pd.DataFrame({"asked": [-9.0, np.nan] * 60})
    y = X["asked"].isna()
    model = TsetlinClassifier(special={"asked": [-9]}, random_state=0).fit(X, y)
    assert model.counterfactual(X.iloc[[0]], True) is model.counterfactual(X.iloc[[1]], False) is None
    zeros = TsetlinClassifier(random_state=0).fit(X.replace(-9, 0), y)
    assert zeros.counterfactual(X.iloc[[1]], False).changes["asked"].after == 0
