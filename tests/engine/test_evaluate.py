"""The metrics against scikit-learn's, and row weights against repeated rows."""

from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.calibration import calibration_curve

from clauselens import ClauseLensError, evaluate
from clauselens.evaluate.change import last_change
from clauselens.evaluate.outcomes import beside_truth
from clauselens.model.target import Target
from tests.server.views.by_hand import MODEL, ROWS

RANDOM = np.random.default_rng(0)
TRUTH, WEIGHTS = RANDOM.integers(3, size=400), RANDOM.integers(4, size=400)
SHARES = RANDOM.dirichlet(np.ones(3), 20)[RANDOM.integers(20, size=400)]  # with ties
VALUES = TRUTH + RANDOM.normal(size=400)
CLASSES, NUMBERS = Target("y", (0, 1, 2)), Target("y")


def classified(rows=slice(None), weights=None):
    return beside_truth(CLASSES, pd.Series(TRUTH[rows]), SHARES[rows].argmax(axis=1), SHARES[rows], weights)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_the_metrics_agree_with_scikit_learn(weights):
    assert evaluate.measure(classified(weights=weights)) == approx(
        {
            "accuracy": metrics.accuracy_score(TRUTH, SHARES.argmax(axis=1), sample_weight=weights),
            "auc": metrics.roc_auc_score(TRUTH, SHARES, multi_class="ovr", sample_weight=weights),
            "log_loss": metrics.log_loss(TRUTH, SHARES, sample_weight=weights),
        }
    )
    assert evaluate.measure(beside_truth(NUMBERS, pd.Series(TRUTH), VALUES, None, weights)) == approx(
        {
            "rmse": metrics.root_mean_squared_error(TRUTH, VALUES, sample_weight=weights),
            "mae": metrics.mean_absolute_error(TRUTH, VALUES, sample_weight=weights),
            "r2": metrics.r2_score(TRUTH, VALUES, sample_weight=weights),
        }
    )


def test_auc_needs_both_classes():
    assert evaluate.auc(np.ones(3, bool), np.arange(3.0)) is None


def test_a_weight_counts_as_that_many_rows():
    again = np.repeat(np.arange(400), WEIGHTS)
    weighted, repeated = classified(weights=WEIGHTS).at_cutoff(0.3), classified(again).at_cutoff(0.3)
    assert astuple(evaluate.rates(weighted)) == approx(astuple(evaluate.rates(repeated)))
    observed, stated = calibration_curve(TRUTH[again] == 1, SHARES[again, 1], n_bins=10)
    np.testing.assert_allclose(evaluate.cutoff_curves(weighted).calibration, [stated, observed])
    for target in CLASSES, NUMBERS:
        found = evaluate.measure(evaluate.baseline(target, TRUTH, TRUTH, WEIGHTS, WEIGHTS))
        assert found == approx(evaluate.measure(evaluate.baseline(target, TRUTH[again], TRUTH[again])))


def test_rows_without_a_label_count_in_no_metric():
    seen = evaluate.assess(MODEL, ROWS.X, ROWS.y)
    assert not seen.labelled.all()
    assert evaluate.measure(seen) == evaluate.measure(evaluate.assess(MODEL, ROWS.X[:8], ROWS.y[:8]))
    assert sum(part.rows for part in evaluate.slice_by(seen, ROWS.table["region"])) == 8


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: evaluate.assess(MODEL, ROWS.X, ROWS.y[:3]), "a target for each of 9 rows"),
        (lambda: classified(weights=-WEIGHTS), "sample_weight"),
        (lambda: classified().at_cutoff(50), "from 0 to 1"),
        (lambda: evaluate.rates(classified(), 3), "expected 0 to 2"),
        (lambda: evaluate.slice_by(classified(), ["a"]), "each of 400 rows"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ClauseLensError, match=words):
        call()


def test_a_few_rare_errors_close_together_are_no_change_but_many_are():
    errors = np.zeros(5000)
    errors[::200] = errors[-30::10] = 1
    assert last_change(errors) and not last_change(errors, skewed=True)
    errors[-100::10] = 1
    assert last_change(errors, skewed=True) == approx(4900, abs=30)


def test_rows_and_blocks_find_the_same_change():
    wrong = np.random.default_rng(0).random(3000) < np.where(np.arange(3000) < 800, 0.1, 0.4)
    assert last_change(wrong.astype(float)) == approx(800, abs=30)
    found = evaluate.find_drift(evaluate.StreamRecord.of_rows(wrong), regression=False)
    assert [change.row for change in found.changes] == [800]
    assert found.rolling[-1] == approx(1 - wrong[-1000:].mean())
