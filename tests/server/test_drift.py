"""The drift view, on histories made by hand."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from clauselens.encoding import fit_encoder
from clauselens.evaluate import StreamRecord
from clauselens.model.target import Target
from clauselens.tables import Split
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.views.drift import coverage, drift

FEATURES = ("tenure", "price", "plan")
BEFORE, AFTER = np.array([2.0, 0.2, 0.8]), np.array([0.2, 2.0, 0.8])


def history(importance, losses, task="classification", labelled=100, every=500, held_out=None):
    """A table of 1,000 rows, then a block of 100 for each loss. `importance` is a function of the row."""
    ends = 1000 + 100 * np.arange(1, len(losses) + 1)
    moments = [
        SimpleNamespace(
            seq=n,
            metrics=held_out or {},
            learnt_rows=row,
            importance=dict(zip(FEATURES, importance(1000 + row), strict=True)),
        )
        for n, row in enumerate(range(0, 100 * len(losses) + 1, every))
    ]
    record = StreamRecord(ends, np.broadcast_to(labelled, len(ends)), np.asarray(losses, float))
    target = Target("y", ("no", "yes") if task == "classification" else ())
    run = SimpleNamespace(
        predicts=target, table_rows=1000, features=FEATURES, weight=None, exposure=None, split=Split()
    )
    return drift(run, moments, record)


def errors(blocks=190, seed=0, rate=0.1):
    return np.random.default_rng(seed).binomial(100, rate, blocks)


def handover(row):
    return BEFORE + (AFTER - BEFORE) * np.clip((row - 10_400) / 800, 0, 1)


def test_a_change_is_dated_by_its_errors_and_named_by_the_importance():
    losses = errors()
    losses[94:97] = 50, 40, 25
    [change] = history(handover, losses).changes
    assert change.words == "From row 10,400 “tenure” matters less and “price” more."


def test_importance_that_moves_without_more_errors_is_marked_too():
    [change] = history(handover, errors()).changes
    assert (change.less, change.more) == (("tenure",), ("price",))
    assert abs(change.row - 10_400) <= 500


def test_a_change_with_the_first_fed_row_is_marked():
    [change] = history(lambda row: BEFORE if row == 1000 else AFTER, errors(30)).changes
    assert change.words == "From row 1,000 “tenure” matters less and “price” more."


def test_errors_that_are_high_from_the_first_fed_row_are_marked():
    [change] = history(lambda row: BEFORE, errors(8, rate=0.4), held_out={"accuracy": 0.9}).changes
    assert change.words.startswith("From row 1,000 errors rose")
    squares = np.random.default_rng(0).chisquare(100, 8)
    assert history(lambda row: BEFORE, 4 * squares, "regression", held_out={"rmse": 1}).changes[0].row == 1000


def test_a_stream_as_good_as_the_held_out_rows_raises_no_alarm():
    for seed in range(50):
        random = np.random.default_rng(seed)
        held_out = {"accuracy": random.binomial(200, 0.9) / 200, "rmse": random.normal(size=200).std()}
        assert history(lambda row: BEFORE, errors(8, seed), held_out=held_out).changes == []
        assert not history(
            lambda row: BEFORE, random.chisquare(100, 8), "regression", held_out=held_out
        ).changes


def test_errors_alone_are_marked_and_judged_once_enough_rows_have_come():
    losses = errors()
    losses[94:96] = 80, 40
    assert "more rows will show" in history(lambda row: BEFORE, losses[:100]).changes[0].words
    assert "the same features matter" in history(lambda row: BEFORE, losses).changes[0].words


def test_a_change_and_its_undoing_get_a_mark_each():
    losses = errors()
    losses[[50, 130]] = 55
    there, back = history(lambda row: AFTER if 6000 < row <= 14_000 else BEFORE, losses).changes
    assert (there.row, there.more, back.row, back.more) == (6000, ("price",), 14_000, ("tenure",))


@pytest.mark.parametrize("between", [0.07, 0.2])
def test_a_leap_of_the_errors_is_marked_soon_after_another_mark(between):
    losses = np.concatenate([errors(60, rate=0.07), errors(20, rate=between), errors(40, rate=0.45)])
    losses[60:62] = 35
    first, second = history(lambda row: BEFORE, losses).changes
    assert (first.row, second.row) == (7000, 9000)


@pytest.mark.parametrize("rate", [0, 0.01, 0.4])
def test_steady_and_improving_streams_raise_no_alarm(rate):
    for seed in range(20):
        random, losses = np.random.default_rng(seed), errors(seed=seed, rate=rate)
        losses[:4] += [30, 20, 10, 5]
        assert history(lambda row, r=random: BEFORE * r.uniform(0.8, 1.2, 3), losses).changes == []


def test_shares_of_next_to_no_importance_raise_no_alarm():
    assert history(lambda row: handover(row) / 20, errors(rate=0.5)).changes == []


def test_the_only_feature_that_matters_has_the_same_share_whatever_its_importance():
    assert history(lambda row: [0.9 if row < 9000 else 0.45, 0, 0], errors()).changes == []


@pytest.mark.parametrize("scale", [1e-18, 1, 1e24])
def test_in_regression_an_outlier_is_no_change_but_a_lasting_rise_is(scale):
    losses = np.random.default_rng(0).chisquare(100, 190)
    losses[30:32] *= 1000
    losses[94:104] *= 5
    found = history(lambda row: BEFORE * scale**0.5, losses * scale, "regression")
    assert [change.row for change in found.changes] == [pytest.approx(10_400, abs=200)]


def test_in_regression_one_bad_block_dates_a_shift_of_importance():
    losses = np.random.default_rng(0).chisquare(100, 190)
    losses[94] *= 5
    assert [change.row for change in history(handover, losses, "regression").changes] == [10_400]


def test_the_rolling_metric_covers_the_last_thousand_labelled_rows():
    found = history(lambda row: BEFORE, [50] + [10] * 11, labelled=[100] * 5 + [0] + [100] * 6)
    assert found.metric_rows[:6].tolist() == [1100, 1200, 1300, 1400, 1500, 1700]
    assert found.rolling[:2].tolist() == pytest.approx([0.5, 0.7])
    assert found.features == ["tenure", "plan", "price"]
    assert found.shares[0] == pytest.approx(np.array([2, 0.8, 0.2]) / 3)
    assert history(lambda row: BEFORE, [50] + [10] * 10).rolling[-2:].tolist() == pytest.approx([0.86, 0.9])
    assert history(lambda row: BEFORE, [400, 1400], "regression").rolling.tolist() == [2, 3]


def test_a_stream_without_labels_or_rows_has_nothing_to_say():
    for found in history(handover, [0] * 20, labelled=0), history(handover, []):
        assert (len(found.rolling), found.changes) == (0, [])


def test_rows_outside_the_bins_are_counted_once():
    first = pd.DataFrame({"price": np.arange(10.0), "plan": list("ab") * 5})
    fed = pd.DataFrame({"price": [0, 9, np.nan, -1, 50], "plan": ["a", "b", None, "a", "new"]})
    roles = np.array([Role.TRAINED] * 10 + [Role.FED] * 5, np.uint8)
    rows = RunRows(pd.concat([first, fed], ignore_index=True).assign(y=1), roles, "y", ("price", "plan"))
    found = coverage(rows, fit_encoder(first))
    assert (found.rows, found.outside, found.features) == (5, 0.4, {"price": 0.4, "plan": 0.2})
