"""Clauses, strength, ranges, effects and clusters, on a model small enough to work out by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from clauselens.errors import SettingError
from clauselens.explain.clusters import choose_centroids, slot_positions
from clauselens.explain.effects import effects
from clauselens.explain.ranges import tiers_of
from clauselens.explain.shapley import base_values, for_output
from tests.engine.explain.models import TARGETS, Explained, drawn, mixed_table, written

TABLE = pd.DataFrame({"a": [1, 2, 3, 4], "b": [1, 3, 2, None], "job": ["cook", "nurse", "pilot", "cook"]})
CLAUSES = [
    ("yes", 3, ["a >= 2", "a >= 3", 'job is not "nurse"']),  # fires on rows 2 and 3
    ("yes", 1, ["a < 4", "b >= 2"]),  # 1 and 2
    ("yes", -2, ["b < 3"]),  # 0 and 2
    ("yes", 2, []),
    ("no", 4, ["a < 2", "a < 3", "b < 2"]),  # 0
    ("no", -1, ["b is missing"]),  # 3
]


@pytest.fixture
def model():
    return Explained(written(TABLE, TARGETS["two"], CLAUSES))


def rows(table):
    return [tuple(row) for row in table.itertuples(index=False)]


def test_clauses_are_simplified_and_leave_out_empty_ones(model):
    assert rows(model.clauses()) == [
        ("no", 4, "a < 2 AND b < 2"),
        ("no", -1, "b is missing"),
        ("yes", 3, 'a >= 3 AND job is not "nurse"'),
        ("yes", -2, "b < 3"),
        ("yes", 1, "a < 4 AND b >= 2"),
    ]


def test_strength_counts_literals_of_positive_clauses_over_all_clauses(model):
    assert rows(model.strength()) == [
        ("no", "a", 0, 2 / 2),
        ("no", "b", 0, 1 / 2),
        ("no", "job", 0, 0),
        ("yes", "a", 2 / 4, 1 / 4),
        ("yes", "b", 1 / 4, 0),
        ("yes", "job", 0, 1 / 4),
    ]
    assert rows(model.strength(weighted=True))[3:] == [
        ("yes", "a", 6 / 8, 1 / 8),
        ("yes", "b", 1 / 8, 0),
        ("yes", "job", 0, 3 / 8),
    ]


def test_in_a_mirrored_model_negative_clauses_back_the_first_class():
    clauses = [(True, 3, ["a >= 3"]), (True, -1, ["b < 3", "a < 2"])]
    model = Explained(written(TABLE[["a", "b"]], TARGETS["mirrored"], clauses, mirrored=True))
    assert rows(model.strength()) == [
        (False, "a", 0, 0.5),
        (False, "b", 0, 0.5),
        (True, "a", 0.5, 0),
        (True, "b", 0, 0),
    ]
    assert rows(model.local_strength(TABLE[:1])) == [(0, "a", 0, 1), (0, "b", 0, 1)]


def test_local_strength_counts_the_predicted_class_only(model):
    found = model.local_strength(TABLE).query("plain + negated > 0")
    assert rows(found) == [
        (0, "a", 0, 2),
        (0, "b", 0, 1),
        (1, "a", 0, 1),
        (1, "b", 1, 0),
        (2, "a", 2, 1),
        (2, "b", 1, 0),
        (2, "job", 0, 1),
        (3, "a", 2, 0),
        (3, "job", 0, 1),
    ]


def test_ranges_with_negated_only_both_and_plain_only(model):
    assert rows(model.ranges()) == [
        ("no", "a", 1, 3, False),
        ("no", "b", 1, 2, False),
        ("yes", "a", 3, 4, True),
        ("yes", "b", 2, 3, False),
    ]
    assert rows(model.ranges(TABLE[3:])) == [("yes", "a", 2, 4, False)]


def test_a_range_runs_from_the_smallest_negated_cut_to_the_largest_plain_one():
    clauses = [("price", 1, [literal]) for literal in ("a < 2", "a < 3", "a >= 3", "a >= 4")]
    assert rows(Explained(written(TABLE, TARGETS["regression"], clauses)).ranges()) == [
        ("price", "a", 2, 4, False)
    ]


def test_a_regression_has_ranges_for_three_tiers():
    table = pd.DataFrame({"a": [1, 2, 3, 4, 5, 6]})
    clauses = [
        ("price", 1, ["a < 3"]),
        ("price", 5, ["a >= 3"]),
        ("price", 5, ["a >= 5", "a < 6"]),
        ("price", 5, ["a >= 6"]),
    ]
    found = Explained(written(table, TARGETS["regression"], clauses)).ranges(table)
    assert rows(found) == [
        ("low", "a", 1, 3, False),
        ("middle", "a", 3, 6, False),
        ("high", "a", 6, 6, False),
    ]
    assert tiers_of(np.ones(5)).tolist() == [1] * 5


def test_a_negative_clause_gives_no_tier_a_range():
    table = pd.DataFrame({"a": [1, 2, 3], "b": [1, 2, 3]})
    clauses = [("price", 5, ["a >= 3"]), ("price", -1, ["b < 2"])]
    found = Explained(written(table, TARGETS["regression"], clauses)).ranges(table)
    assert rows(found) == [("high", "a", 3, 3, False)]


def test_effects_by_hand(model):
    # The scores are -6, 1, 2, 4. With b missing in every row they are 1, 1, 4, 4.
    found = model.effects().set_index(["output", "feature", "bin"])
    assert found.loc[("yes", "b", "missing"), "effect"] == 10 / 4 - 1 / 4
    assert found.loc[("no", "b", "missing"), "effect"] == 1 / 4 - 10 / 4
    assert found.loc[("yes", "a", "2 to < 3")].tolist() == [2, 3, (-2 + 1 - 1 + 1) / 4 - 1 / 4]
    assert found.loc["yes"].loc["job"].index.tolist() == ["cook", "nurse", "pilot"]


@pytest.mark.parametrize("kind", TARGETS)
def test_effects_equal_rescoring_the_background(kind):
    model = drawn(mixed_table(0), kind, 0)
    found, encoder, last = effects(model), model.encoder, len(model.target.outputs) - 1
    for i, field in enumerate(encoder.fields):
        for code in range(field.n_codes):
            changed = model.background.copy()
            changed[i if code else encoder.field_feature == encoder.field_feature[i]] = code
            move = base_values(model, changed) - base_values(model)
            assert found[last, i, code] == pytest.approx(for_output(model, move, last))


@pytest.mark.parametrize(
    ("layout", "second", "third"), [("published", 1 / 2, 1 / 3), ("smooth", 1 / 8, 1 / 12)]
)
def test_a_row_steps_from_its_first_centroid_toward_the_next(model, layout, second, third):
    a, b, job = slot_positions(3)
    found = model.clusters(TABLE, layout=layout)  # row 2 has the strengths 3, 1 and 1
    np.testing.assert_allclose(
        found.loc[2, ["x", "y", "z"]].tolist(), a + second * (b - a) + third * (job - a)
    )
    assert found["centroid"].tolist() == ["a"] * 4


def test_a_row_without_strength_lies_in_the_middle(model):
    found = model.clusters(pd.DataFrame({"a": [2], "b": [1], "job": ["cook"]}), dimensions=2)
    assert found.loc[0, ["x", "y", "z"]].tolist() == [0.5, 0.5, 0]
    assert found["centroid"].isna().all()


@pytest.mark.parametrize(("dimensions", "gap"), [(2, 0.3), (3, 0.45)])
def test_centroids_are_spread_out(dimensions, gap):
    assert pdist(slot_positions(10, dimensions)).min() > gap


def ranked(order):
    table = pd.DataFrame({name: [0, 1] for name in "abcdefgh"})
    clauses = [("price", 1, [f"{name} >= 1" for name in order[: n + 1]]) for n in range(len(order))]
    return written(table, TARGETS["regression"], clauses)


def test_a_row_follows_its_four_strongest_features_and_no_fifth():
    a, b, c, d, _ = slot_positions(5)
    row = pd.DataFrame({name: [1] for name in "abcdefgh"})
    found = Explained(ranked("abcde")).clusters(row, n_centroids=5, layout="published")
    np.testing.assert_allclose(found[["x", "y", "z"]], [a + (b - a) / 2 + (c - a) / 3 + (d - a) / 4])


@pytest.mark.parametrize(
    ("order", "slots"),
    [("dcbaefgh", "abcd"), ("abefcdgh", "abcd"), ("acdefgbh", "aecd"), ("habcdefg", "abch")],
)
def test_a_feature_keeps_its_centroid_while_it_is_near_the_top(order, slots):
    first = choose_centroids(ranked("abcdefgh"), 4)
    assert "".join("abcdefgh"[i] for i in choose_centroids(ranked(order), 4, previous=first)) == slots


@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize("n_rows", [0, 5])
def test_a_model_without_clauses_explains_nothing_and_does_not_fail(kind, n_rows):
    model, table = Explained(drawn(mixed_table(0), kind, 0, n_clauses=0)), mixed_table(0)[:n_rows]
    assert model.clauses().empty
    assert model.ranges(table).empty
    assert not model.strength(weighted=True)[["plain", "negated"]].to_numpy().any()
    assert not model.effects()["effect"].any()
    assert not model.shapley(table).values.any()
    assert model.clusters(table)["x"].tolist() == [0.5] * n_rows


@pytest.mark.parametrize(
    "setting", [{"layout": "round"}, {"dimensions": 4}, {"n_centroids": 0}, {"output": "maybe"}]
)
def test_a_bad_cluster_setting_is_named(model, setting):
    with pytest.raises(SettingError, match=str(*setting.values())):
        model.clusters(TABLE, **setting)
