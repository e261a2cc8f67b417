"""A scorecard's moments, breaks and streams."""

import pickle

import numpy as np
import pandas as pd
import pytest

from clauselens import DataError, ModelFileError, TsetlinClassifier, TsetlinRegressor
from clauselens.archive import opened
from clauselens.estimators.loading import from_bytes
from tests.engine.tsetlin.samples import people

X, VALUE, ANSWER = people(900)
TIER = pd.cut(VALUE, [-9, -1, 1, 9], labels=list("abc")).astype(str)
tasks = pytest.mark.parametrize(
    ("kind", "y"), [(TsetlinClassifier, ANSWER), (TsetlinClassifier, TIER), (TsetlinRegressor, VALUE)]
)


@tasks
def test_watching_and_breaking_off_change_nothing(kind, y):
    whole = kind(random_state=1).fit(X, y)
    assert kind(random_state=1).fit(X, y, callback=lambda snapshot: None).to_bytes() == whole.to_bytes()
    for fraction in (0.3, 0.72):
        model = kind(random_state=1)
        next(progress for progress in model.steps(X, y) if progress.fraction > fraction)
        model = from_bytes(model.to_bytes())
        with pytest.raises(DataError, match="rows that the fit began with"):
            next(model.steps(X[1:], y[1:], resume=True))
        assert min(progress.fraction for progress in model.steps(X, y, resume=True)) > fraction
        assert model.to_bytes() == whole.to_bytes()


def test_the_order_of_the_rows_changes_nothing():
    backward = TsetlinRegressor(random_state=0).fit(X[::-1], VALUE[::-1])
    assert backward.summary() == TsetlinRegressor(random_state=0).fit(X, VALUE).summary()


def test_an_early_moment_knows_only_the_rows_that_it_has_seen():
    """Each of 200 levels has its own class, which can be known only from one of its own rows."""
    level = np.arange(4000) % 200
    rows, y = pd.DataFrame({"level": level.astype(str)}), np.random.default_rng(0).integers(0, 2, 200)[level]
    moments = []
    TsetlinClassifier(random_state=0).fit(rows, y, moments.append)
    for moment in moments:
        model, seen = moment.model, moment.progress.rows_seen
        assert model.card.code_rows.sum() == seen
        unseen = model.card.code_rows[model.encoder.encode(rows)[0]] == 0
        assert len(np.unique(model.scores(model.encoder.encode(rows))[unseen])) <= 1
    accuracy = [np.mean(m.model.predictions(m.model.encoder.encode(rows)) == y) for m in moments]
    assert moments[0].progress.rows_seen <= 20 and accuracy[0] < 0.6 and accuracy[-1] == 1


@tasks
def test_batches_and_saving_leave_no_mark_on_a_stream(kind, y):
    rows = X.copy()
    rows.loc[600::5, "job"], rows.loc[700::9, "noise"] = "pilot", np.nan
    whole = kind(random_state=0).fit(rows[:500], y[:500])
    parts = from_bytes(whole.to_bytes())
    whole.partial_fit(rows[500:], y[500:])
    for start in range(500, 900, 130):
        parts = from_bytes(parts.partial_fit(rows[start : start + 130], y[start : start + 130]).to_bytes())
    assert parts.to_bytes() == whole.to_bytes()


@tasks
def test_a_stream_from_nothing_is_the_same_whether_or_not_its_first_rows_are_scored(kind, y):
    rows = X[:150].copy()
    rows.loc[:20, "noise"], rows.loc[90::5, "job"] = np.nan, "pilot"
    scored = kind(random_state=0)
    scored.score_then_learn(rows, y[:150])
    assert kind(random_state=0).partial_fit(rows, y[:150]).to_bytes() == scored.to_bytes()


def test_a_stream_gains_a_level_a_class_and_a_rule_and_follows_a_change():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"a": random.integers(0, 2, 4500), "b": random.integers(0, 2, 4500), "job": "cook"})
    y = pd.Series(np.where(rows.a != rows.b, "odd", "even"))
    rows.loc[1500::4, "job"], y[1500::4] = "pilot", "airborne"
    y[3000:] = y[3000:].replace({"odd": "even", "even": "odd"})
    model = TsetlinClassifier(random_state=0)
    right = model.score_then_learn(rows, y) == y
    assert min(right[1000:1500].mean(), right[2500:3000].mean(), right[4000:].mean()) == 1
    assert 'job is "pilot"' in set(model.curves().text)
    assert model.sizes_.loss.isna().all()


def test_batches_saving_and_looking_leave_no_mark_across_a_change():
    rows, _, y = people(3000, seed=3)
    y[2000:] = y[2000:].map({"yes": "no", "no": "yes"})
    whole, parts = TsetlinClassifier(random_state=0).partial_fit(rows, y), TsetlinClassifier(random_state=0)
    for start in range(0, 3000, 230):
        parts = from_bytes(parts.partial_fit(rows[start : start + 230], y[start : start + 230]).to_bytes())
    assert whole._phase.changed_at == pytest.approx(2000, abs=30)
    assert parts.to_bytes() == whole.to_bytes()


def test_a_stream_keeps_its_curves_while_it_has_few_rows_after_a_change():
    random = np.random.default_rng(1)
    rows = pd.DataFrame(random.random((3600, 2)), columns=["a", "b"])
    y = random.random(3600) < 0.2 * rows.a + 0.5 * (rows.index >= 3000)
    model = TsetlinClassifier(random_state=0).partial_fit(rows[:3000], y[:3000])
    for start in range(3000, 3400, 100):
        model.partial_fit(rows[start : start + 100], y[start : start + 100])
        assert "a" in set(model.curves().feature)
    assert model.predict_proba(rows)[:, 1].mean() == pytest.approx(0.6, abs=0.1)


def test_a_streams_smaller_sizes_are_fitted_when_asked_for_and_predict_alike():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(0, 2, (1100, 4)), columns=list("abcd"))
    y = (rows.a & rows.b) | (rows.c & rows.d)
    model = TsetlinClassifier(random_state=0).partial_fit(rows, y)
    before = model.decision_function(rows)
    assert model.model_.fit_all_sizes.cache_info().misses == 0
    copied = pickle.loads(pickle.dumps(model))
    assert list(model.sizes_.rules[:3]) == [0, 1, 2]
    assert copied.sizes_.equals(model.sizes_)
    assert (model.model_.resized(1000).scores(model.model_.encoder.encode(rows))[:, 0] == before).all()


def test_class_weights_move_the_odds_and_leave_the_evidence():
    plain = TsetlinClassifier(random_state=0).fit(X, ANSWER)
    weighted = TsetlinClassifier(random_state=0, class_weight={"yes": 4}).fit(X, ANSWER)
    assert weighted.decision_function(X) == pytest.approx(plain.decision_function(X) + np.log(4))
    assert weighted.curves().equals(plain.curves())


def test_every_array_of_a_card_is_checked():
    with opened(TsetlinClassifier(random_state=0).fit(X, TIER).to_bytes()) as archive:
        arrays = dict(archive.arrays)
    for name, array in arrays.items():
        if name.startswith("card.") and len(array):
            archive.arrays = arrays | {name: array[:-1]}
            with pytest.raises(ModelFileError):
                from_bytes(archive.to_bytes())
