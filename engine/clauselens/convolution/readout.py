"""The weights of finished clauses. Fitted anew, they are some points more accurate than the machine's votes.

A row's *gains* are log2(1 + matches) for each clause. They are kept in sixteenths, a byte each.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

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
_FRAIL_DIRECTIONS = 16  # more make the model no steadier
_DAMAGE_PENALTY = 1000.0  # beside the usual one. Four times this begins to cost accuracy
_NO_MOVE = 1e-4  # a squared length that may be rounding alone


class OnlineReadout(NamedTuple):
    weights: Array  # (clauses, classes) float32
    bias: Floats  # (classes,)
    mean: Array  # (clauses,) float32: of the gains
    pace: Array  # (clauses,) float32: scales each weight's steps, so that one of 1 moves a row's score by 1


class _Prior(NamedTuple):
    """What weights cost: their squared length over `scale`, and the squared move of a score under damage.

    Without the second, a picture that loses a tenth of its pixels loses two fifths of its score.
    """

    scale: Array  # (clauses,)
    frail: Array  # (directions, clauses), orthonormal: in which damage moves the scaled gains most
    shrink: Array  # (directions,): how much of each is taken out

    @classmethod
    def of(cls, pace: Array, damage: Array) -> Self:
        scale = np.sqrt(pace)
        moves = damage * scale
        sizes, mixes = np.linalg.eigh(moves @ moves.T)
        kept = np.flatnonzero(sizes > _NO_MOVE)[-_FRAIL_DIRECTIONS:]
        frail = (mixes[:, kept] / np.sqrt(sizes[kept])).T @ moves
        return cls(scale, frail, 1 - 1 / np.sqrt(1 + _DAMAGE_PENALTY * sizes[kept] / len(moves)))

    def features(self, centred: Array) -> Array:
        """From (some, clauses) to what the fit sees, and penalises evenly."""
        return self._steadied(centred * self.scale)

    def weights(self, coefficients: Array) -> Array:
        """From the fit's (classes, clauses) to the weights of the gains."""
        return self._steadied(coefficients) * self.scale

    def _steadied(self, rows: Array) -> Array:
        return np.asarray(rows - (rows @ self.frail.T * self.shrink) @ self.frail)


def fit_readout(
    gains: Array, damage: Array, classes: Ints, n_classes: int, seed: int
) -> Iterator[tuple[float, OnlineReadout]]:
    """The readout so far, after the share of the work that is done. `gains` is (rows, clauses).

    `damage` is (some rows, clauses): how their gains change when they lose some points.
    """
    sample = _as_floats(gains[:: -(-len(gains) // RIDGE_ROWS)])
    mean, variance = sample.mean(axis=0), sample.var(axis=0)
    pace = np.zeros_like(variance)
    if (varies := np.ptp(sample, axis=0) > 0).any():
        pace[varies] = 1 / (variance[varies] + _QUIET * variance.mean())
        pace /= pace @ variance
    wanted = np.eye(n_classes, dtype=np.float32)[classes]
    prior = _Prior.of(pace, damage)
    if len(gains) <= RIDGE_ROWS:
        steps = iter([(1.0, *_ridge(sample - mean, wanted, prior))])
    else:
        steps = _descend(gains, wanted, mean, prior, seed)
    for done, weights, at_mean in steps:
        yield (
            done,
            OnlineReadout(weights.astype(np.float32), at_mean - mean.astype(float) @ weights, mean, pace),
        )


def _as_floats(gains: Array) -> Array:
    return np.multiply(gains, 1 / SIXTEENTHS, dtype=np.float32)


def _ridge(centred: Array, wanted: Array, prior: _Prior) -> tuple[Array, Floats]:
    """Least squares, stretched to log-odds. Leaving out each row in turn sets the penalty and the stretch."""
    n_rows, n_classes = wanted.shape
    smoothed = (n_rows * wanted + 1) / (n_rows + n_classes)  # so few rows cannot show that it never errs
    if n_rows <= 2 or n_classes == 1 or not prior.scale.any():
        return np.zeros((len(prior.scale), n_classes)), np.log(smoothed.mean(axis=0, dtype=float))
    goals = wanted.astype(float) - 1 / n_classes
    ridge = RidgeCV(_PENALTIES, scoring="neg_mean_squared_error", store_cv_results=True)
    ridge.fit(prior.features(centred).astype(float), goals)
    left_out = ridge.cv_results_[:, :, _PENALTIES.searchsorted(ridge.alpha_)]
    stretch = minimize_scalar(
        lambda factor: -np.sum(smoothed * log_softmax(factor * left_out, axis=1)), bounds=(1, 50)
    ).x
    return stretch * prior.weights(ridge.coef_).T, stretch * ridge.intercept_


def _descend(
    gains: Array, wanted: Array, mean: Array, prior: _Prior, seed: int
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
            velocity = _MOMENTUM * velocity + prior.weights(prior.features(errors.T @ centred))
            weights -= share * _RATE * velocity
            at_mean -= share * errors.sum(axis=0)
            step += 1
        yield done / n_passes, weights.T.copy(), at_mean.astype(float)
