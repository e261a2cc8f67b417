"""Costs, lift and calibration, on four rows that can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest

from clauselens import evaluate
from clauselens.evaluate.outcomes import beside_truth
from clauselens.model.target import Target

YES = np.array([0.1, 0.4, 0.4, 0.9])
SEEN = beside_truth(
    Target("default", ("no", "yes")),
    pd.Series(["no", "yes", "no", "yes"]),
    np.array([0, 0, 0, 1]),
    np.column_stack([1 - YES, YES]),
    [2, 1, 1, 1],
)


def test_the_cost_of_each_cutoff():
    curve = evaluate.cost_curve(SEEN, miss=10, false_alarm=1)
    costs = dict(zip(curve.cutoffs, curve.costs, strict=True))
    assert [costs[p] for p in (0.1, 0.4, 0.405, 0.95)] == pytest.approx([0.6, 0.2, 2, 4])
    assert (curve.now, curve.flag_all, curve.flag_none) == pytest.approx((2, 0.6, 4))


def test_lift_shares_a_tie_out_evenly():
    found = evaluate.lift(SEEN)
    caught = dict(zip(found.shares, found.caught, strict=True))
    assert [caught[share] for share in (0.2, 0.4, 0.6)] == pytest.approx([0.5, 0.75, 1])
    assert (found.lift[0], found.base_rate, evaluate.rates(SEEN).base_rate) == pytest.approx((2.5, 0.4, 0.4))


def test_calibration_and_the_effect_of_a_lower_cutoff():
    bands = evaluate.calibration(SEEN)
    assert (bands.observed, bands.rows, bands.error) == ([0, 0.5, 1], [1, 2, 1], pytest.approx(0.1))
    change = evaluate.effect(SEEN, SEEN.at_cutoff(0.1))
    assert (change.changed_class, change.moved) == (3, 0)
    assert (change.before["accuracy"], change.after["accuracy"]) == pytest.approx((0.8, 0.4))
