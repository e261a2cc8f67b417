import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from clauselens.arrays import pack
from clauselens.encoding import fit_encoder
from clauselens.model.target import Target
from clauselens.model.task import TwoClasses
from clauselens.recipes.cascade.readout import Objective, Readout
from clauselens.recipes.cascade.selection import pruned
from clauselens.recipes.sample import Sample

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(RANDOM.integers(0, 2, (501, 12))).add_prefix("c")
ENCODER = fit_encoder(FRAME)
CODES = ENCODER.encode(FRAME)
LITERALS = np.array(
    [
        np.isin(np.arange(24), 2 * RANDOM.choice(12, 3, replace=False) + RANDOM.integers(0, 2, 3))
        for _ in range(45)
    ]
)
FIRES = (LITERALS @ ~ENCODER.truths(CODES)).T == 0
SIGNAL = 2.0 * FIRES[:, 0] - FIRES[:, 1] + RANDOM.normal(0, 0.3, 501)
WEIGHTS = RANDOM.uniform(0.5, 2, 501)


def solved(y, target, penalty=3.0):
    n = target.n_scores
    start = Readout(np.tile(pack(LITERALS), (n, 1)), np.arange(n).repeat(45), np.zeros(45 * n), np.zeros(n))
    objective = Objective.of(start, ENCODER, Sample(CODES, y.astype(float), WEIGHTS), target.task)
    return objective, objective.solve(start, penalty, 200)


def test_least_squares_agrees_with_ridge():
    _, readout = solved(SIGNAL, Target("y"))
    peer = Ridge(alpha=3.0).fit(FIRES, SIGNAL, WEIGHTS)
    assert readout.weights == pytest.approx(peer.coef_, abs=0.01)
    assert readout.bias == pytest.approx(peer.intercept_, abs=0.01)


def test_the_penalty_grows_with_a_clauses_length():
    lengths = np.array([1, 2, 4])
    literals = (np.arange(24) % 2 == 0) & (np.arange(24) < 2 * lengths[:, None])
    fires = (literals @ ~ENCODER.truths(CODES)).T == 0
    y = fires.sum(axis=1).astype(float)
    start = Readout(pack(literals), np.zeros(3, np.int64), np.zeros(3), np.zeros(1))
    readout = Objective.of(start, ENCODER, Sample(CODES, y, WEIGHTS), Target("y").task).solve(
        start, 50.0, 200
    )
    scale = (lengths / 3) ** (-1.25 / 2)  # to scale a column by c is to divide its penalty by c squared
    peer = Ridge(alpha=50.0).fit(fires * scale, y, WEIGHTS)
    assert readout.weights == pytest.approx(peer.coef_ * scale, abs=0.005)


@pytest.mark.parametrize("edges", [[0.1], [-0.2, 0.4]])
def test_classes_agree_with_logistic_regression(edges):
    y = np.digitize(SIGNAL, edges)
    _, readout = solved(y, Target("y", tuple(range(len(edges) + 1))))
    peer = LogisticRegression(C=1 / 3.0, tol=1e-8, max_iter=1000).fit(FIRES, y, WEIGHTS)
    assert readout.weights == pytest.approx(peer.coef_.ravel(), abs=0.02)


def test_pruning_keeps_what_matters_and_the_scores():
    objective, readout = solved(
        2.0 * FIRES[:, 0] - FIRES[:, 1] + (SIGNAL - SIGNAL.round(1)), Target("y"), penalty=0.1
    )
    fewer = pruned(objective, readout, 0.1, held_out_loss=0.5)
    assert len(fewer.weights) <= 16
    assert np.sort(fewer.weights)[[0, -1]] == pytest.approx([-1, 2], abs=0.02)


def test_thinning_keeps_a_rare_class_whole_and_weighs_the_rest():
    y = (np.arange(501) < 20).astype(float)
    sample = Sample(CODES, y, np.ones(501)).thinned(np.arange(501), 100, TwoClasses())
    assert (sample.size, sample.y.sum()) == (100, 20)
    assert np.bincount(sample.y.astype(int), sample.weight) == pytest.approx([481, 20])
