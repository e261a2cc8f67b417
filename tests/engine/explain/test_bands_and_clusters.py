import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from clauselens import TsetlinRegressor
from clauselens.encoding import Number
from clauselens.explain.bands import MOST_BANDS, band_name, bands, tally
from clauselens.explain.cluster_words import describe
from clauselens.explain.contribution_clusters import cluster_map
from clauselens.explain.observed import observe
from clauselens.model.target import Target

AMOUNT = Target("amount")
FINE = Number("x", "value", tuple(np.arange(1.0, 200)), 0.0, 199.0, True)
VALUES = np.arange(1000) % 200.0


def pooled(effects):
    seen = tally(FINE, FINE.encode(pd.Series(VALUES)), VALUES)
    return bands(AMOUNT, FINE, list(FINE.scale), np.append(0.0, effects), seen)


def test_intervals_are_wilsons_and_students():
    wilson = stats.binomtest(3, 20).proportion_ci(method="wilson")
    assert observe(Target("y", (0, 1)), 1.0 * (np.arange(20) < 3))[2:] == approx(tuple(wilson))
    assert observe(AMOUNT, VALUES)[2:] == approx(tuple(stats.ttest_1samp(VALUES, 0).confidence_interval()))


def test_fine_bins_are_pooled_between_the_steps_and_long_runs_are_divided():
    found = pooled(np.where(np.arange(200) < 30, -1.0, 1.0))
    assert [band_name(FINE, band.codes) for band in found[:2]] == ["< 30", "30 to < 64"]
    assert [band.effect for band in found] == [-1, 1, 1, 1, 1, 1]
    assert found[0].observed == approx(observe(AMOUNT, VALUES[VALUES < 30]))


def test_too_many_steps_are_joined_and_the_largest_jump_stays():
    found = pooled(np.arange(200) / 200 + 5 * (np.arange(200) >= 77))
    assert len(found) == MOST_BANDS
    assert 78 in [band.codes[0] for band in found]
    assert sum(band.observed.rows for band in found) == len(VALUES)


@pytest.fixture(scope="module")
def shop():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.integers(20, 60, 1500), "town": random.choice([*"abc"], 1500)})
    X["noise"] = random.random(1500)
    return X, 4 * (X.age >= 40) + 3 * (X.town == "b") + random.normal(0, 0.1, 1500)


def test_planted_groups_are_found_described_and_drawn_apart(shop):
    X, y = shop
    model = TsetlinRegressor(random_state=0).fit(X, y).model_
    codes = model.encoder.encode(X)
    found = cluster_map(model, codes)
    old, in_b = X.age >= 40, X.town == "b"
    expected = {
        "age >= 40 AND town is b": old & in_b,
        "age >= 40 AND town is not b": old & ~in_b,
        "age < 40 AND town is b": ~old & in_b,
        "age < 40 AND town is not b": ~old & ~in_b,
    }
    described = [describe(model, cluster, codes, y.to_numpy()) for cluster in found.clusters]
    assert [cluster.text for cluster in described] == list(expected)
    for cluster, inside in zip(described, expected.values(), strict=True):
        assert (cluster.observed.rows, cluster.observed.mean) == approx((inside.sum(), y[inside].mean()))
    nearest = np.linalg.norm(found.points[:, None] - found.centres, axis=2).argmin(axis=1)
    assert (nearest == found.members).all()
    assert found.place(model, codes[:, :5])[0] == approx(found.points[:5])


def test_points_keep_their_places_when_two_features_swap_ranks(shop):
    X, y = shop
    before, after = (TsetlinRegressor(random_state=0).fit(X, t).model_ for t in (y, y + 3 * (X.town == "b")))
    first = cluster_map(before, before.encoder.encode(X))
    codes = after.encoder.encode(X)
    assert np.abs(cluster_map(after, codes).points - first.points).max() > 0.5
    assert np.abs(cluster_map(after, codes, first).points - first.points).max() < 0.15


def test_an_estimator_gives_reasons_bands_and_clusters_as_tables(shop):
    X, y = shop
    model = TsetlinRegressor(random_state=0).fit(X, y)
    reasons = model.reasons(X.head(1))
    assert reasons["value"].tolist() == X.loc[0, reasons["feature"]].tolist()
    assert reasons.usual[0] + reasons.effect.sum() + reasons.remainder[0] == approx(model.predict(X)[0])
    town_b = model.bands(X, y).set_index(["feature", "values"]).loc["town", "b"]
    assert (town_b.rows, town_b.observed) == approx(((X.town == "b").sum(), y[X.town == "b"].mean()))
    assert model.describe_clusters(X, y)["observed"].tolist() == approx([7, 4, 3, 0], abs=0.05)


def test_the_rows_of_a_lone_text_column_do_not_lie_on_a_line():
    random = np.random.default_rng(0)
    words = ["good", "bad", "late", "the", "a", "was", "it", "very"]
    X = pd.DataFrame({"note": [" ".join([*random.choice(words, 6), f"w{i}"]) for i in range(400)]})
    y = 3 * X.note.str.contains("good") - 2 * X.note.str.contains("bad") - X.note.str.contains("late")
    model = TsetlinRegressor(random_state=0).fit(X, y).model_
    codes = model.encoder.encode(X)
    found = cluster_map(model, codes)
    spreads = np.linalg.svd(found.points - found.points.mean(axis=0), compute_uv=False)
    assert spreads[2] > spreads[0] / 10
    assert found.place(model, codes)[0] == approx(found.points)
