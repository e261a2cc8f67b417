"""The weights of finished clauses. Fitted anew, they are some points more accurate than the machine's votes.

A row's *gains* are log2(1 + matches) for each clause. They are kept in sixteenths, a byte each.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.linear_model import RidgeCV

from clauselens.arrays import Array, Floats, Ints

SIXTEENTHS = 16
RIDGE_ROWS = 2048  # up to here the exact fit is quick, and on few rows it beats gradient descent
_PENALTIES = np.logspace(-4, 1, 11)  # beside a row's squared length, which is 1 on average
_QUIET = 0.05  # of the mean variance is added to each, so that a clause that seldom fires is not trusted
_BATCH_ROWS = 128
_RATE = 15.0  # at first; it falls to nothing, which does the work of a penalty
_MOMENTUM = 0.9
_WARM_UP = 20  # batches
_PASSES = 8
_FEWEST_BATCHES = 600


class OnlineReadout(NamedTuple):
    weights: Array  # (clauses, classes) float32
    bias: Floats  # (classes,)
    mean: Array  # (clauses,) float32: of the gains
    pace: Array  # (clauses,) float32: scales each weight's steps, so that one of 1 moves a row's score by 1


def fit_readout(
    gains: Array, classes: Ints, n_classes: int, seed: int
) -> Iterator[tuple[float, OnlineReadout]]:
    """The readout so far, after the share of the work that is done. `gains` is (rows, clauses)."""
    sample = _as_floats(gains[:: -(-len(gains) // RIDGE_ROWS)])
    mean, variance = sample.mean(axis=0), sample.var(axis=0)
    pace = np.zeros_like(variance)
    if (varies := np.ptp(sample, axis=0) > 0).any():
        pace[varies] = 1 / (variance[varies] + _QUIET * variance.mean())
        pace /= pace @ variance
    wanted = np.eye(n_classes, dtype=np.float32)[classes]
    if len(gains) <= RIDGE_ROWS:
        steps = iter([(1.0, *_ridge((sample - mean) * np.sqrt(pace), wanted, np.sqrt(pace)))])
    else:
        steps = _descend(gains, wanted, mean, pace, seed)
    for done, weights, at_mean in steps:
        yield (
            done,
            OnlineReadout(weights.astype(np.float32), at_mean - mean.astype(float) @ weights, mean, pace),
        )


def _as_floats(gains: Array) -> Array:
    return np.multiply(gains, 1 / SIXTEENTHS, dtype=np.float32)


def _ridge(scaled: Array, wanted: Array, scale: Array) -> tuple[Array, Floats]:
    """Least squares, stretched to log-odds. Leaving out each row in turn sets the penalty and the stretch."""
    n_rows, n_classes = wanted.shape
    smoothed = (n_rows * wanted + 1) / (n_rows + n_classes)  # so few rows cannot show that it never errs
    if n_rows <= 2 or n_classes == 1 or not scale.any():
        return np.zeros((len(scale), n_classes)), np.log(smoothed.mean(axis=0, dtype=float))
    goals = wanted.astype(float) - 1 / n_classes
    ridge = RidgeCV(_PENALTIES, scoring="neg_mean_squared_error", store_cv_results=True)
    ridge.fit(scaled.astype(float), goals)
    left_out = ridge.cv_results_[:, :, _PENALTIES.searchsorted(ridge.alpha_)]
    stretch = minimize_scalar(
        lambda factor: -np.sum(smoothed * log_softmax(factor * left_out, axis=1)), bounds=(1, 50)
    ).x
    return stretch * ridge.coef_.T * scale[:, None], stretch * ridge.intercept_


def _descend(
    gains: Array, wanted: Array, mean: Array, pace: Array, seed: int
) -> Iterator[tuple[float, Array, Floats]]:
    """Gradient descent on the log loss, with momentum. It yields after each pass."""
    batches_a_pass = -(-len(gains) // _BATCH_ROWS)
    n_passes = max(_PASSES, _FEWEST_BATCHES // batches_a_pass)
    weights, velocity = np.zeros((2, wanted.shape[1], len(mean)), np.float32)
    at_mean, random, step = np.zeros(wanted.shape[1], np.float32), np.random.RandomState(seed), 0
    for done in range(1, n_passes + 1):
        for rows in np.array_split(random.permutation(len(gains)), batches_a_pass):
            centred = _as_floats(gains[rows])
            centred -= mean
            errors = (softmax(centred @ weights.T + at_mean, axis=1) - wanted[rows]) / len(rows)
            share = min(1 - step / (n_passes * batches_a_pass), (step + 1) / _WARM_UP)
            velocity = _MOMENTUM * velocity + errors.T @ centred * pace
            weights -= share * _RATE * velocity
            at_mean -= share * errors.sum(axis=0)
            step += 1
        yield done / n_passes, weights.T.copy(), at_mean.astype(float)
