"""The loss of one score, for whole arrays and, further down, for one row inside a kernel.

Each is half the deviance of a generalised linear model. Reach a loss as `target.task.loss`.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, xlogy

from clauselens.arrays import Floats
from clauselens.jit import inlined, kernel

_IDENTITY, _LOGIT, _LOG = range(3)
_SURE = 30.0  # log-odds past this are certainty, and exp() of them is still far from overflowing
_LEAST_DISPERSION = 1e-4  # of a target on a common scale, so that a perfect fit does not divide by zero


class Loss(NamedTuple):
    """A named tuple, so that kernels can take it."""

    link: int
    power: float = 0.0  # under the log link, an outcome's variance goes with its mean to this power

    @property
    def is_squared(self) -> bool:
        return self.link == _IDENTITY

    @property
    def is_logistic(self) -> bool:
        return self.link == _LOGIT

    @property
    def multiplies(self) -> bool:
        """Whether adding to a score multiplies the expected outcome."""
        return self.link == _LOG

    def bounded(self, scores: Floats) -> Floats:
        """Scores that are safe to take exp() of, for a learner whose steps may overshoot."""
        return scores if self.is_squared else np.clip(scores, -_SURE, _SURE)

    def expected(self, scores: Floats) -> Floats:
        if self.is_squared:
            return scores
        return np.asarray(expit(scores) if self.is_logistic else np.exp(scores))

    def best_constant(self, total: float, weight: float) -> float:
        """The score for rows with this sum of outcomes. Half a row of each outcome keeps it finite."""
        if self.is_squared:
            return total / weight
        rest = weight - total if self.is_logistic else weight
        return float(np.log((total + 0.5) / (rest + 0.5)))

    def losses_and_expected(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Each row's loss and expected outcome. They share an exp(), which is most of their time."""
        if self.is_logistic:
            losses, above_half = logistic_losses(scores, y)
            return losses, above_half + 0.5
        expected = self.expected(scores)
        return self.deviances(expected, y) / 2, expected

    def deviances(self, expected: Floats, y: Floats) -> Floats:
        """Twice the loss of each prediction of a number."""
        if self.is_squared:
            return (expected - y) ** 2
        if self.power == 1:
            return np.asarray(2 * (xlogy(y, y / expected) - y + expected))
        if self.power == 2:
            ratio = np.maximum(y / expected, np.finfo(float).tiny)
            return np.asarray(2 * (ratio - np.log(ratio) - 1))
        low, high = 1 - self.power, 2 - self.power
        return np.asarray(2 * (y**high / (low * high) - y * expected**low / low + expected**high / high))

    def slopes(self, expected: Floats, y: Floats, weight: Floats) -> tuple[Floats, Floats]:
        """Each row's weighted `row_slopes`."""
        pull, curvature = np.empty((2, len(y)))
        _fill_slopes(self, expected, y, weight, pull, curvature)
        return pull, curvature

    def dispersion(self, scores: Floats, y: Floats, weight: Floats) -> float:
        """A gain in deviance divided by this is a chi-squared, whatever the target's units.

        Under the log link it is Pearson's estimate, pooled over the rows. That form holds whether a weight
        is an exposure or a sampling weight, and a row with little exposure cannot blow it up.
        """
        if self.is_logistic:
            return 1.0
        if self.is_squared:
            estimate = (y - scores) ** 2 @ weight / weight.sum()
        else:
            pull, curvature = self.slopes(self.expected(scores), y, weight)
            estimate = pull @ pull / curvature.sum()
        return max(float(estimate), _LEAST_DISPERSION)


SQUARED = Loss(_IDENTITY)
LOGISTIC = Loss(_LOGIT)
POISSON = Loss(_LOG, 1.0)
TWEEDIE = Loss(_LOG, 1.5)  # the usual power for an amount that is mostly zero
GAMMA = Loss(_LOG, 2.0)


def logistic_losses(scores: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Each row's log loss, and its probability less a half."""
    odds = np.exp(-np.abs(scores))  # of the less likely outcome, so that nothing overflows
    losses = np.log(1 + odds) + np.maximum(scores, 0) - y * scores
    return losses, np.copysign(1 / (1 + odds) - 0.5, scores)


@inlined
def row_slopes(loss: Loss, expected: float, y: float) -> tuple[float, float]:
    """How fast the loss falls as the score rises, and its expected curvature."""
    if loss.link == _IDENTITY:
        return y - expected, 1.0
    if loss.link == _LOGIT:
        return y - expected, expected * (1 - expected)
    scale = _pull_of_a_miss(loss, expected)
    return (y - expected) * scale, expected * scale


@inlined
def row_moved(loss: Loss, expected: float, move: float, factor: float) -> float:
    """What is expected once `move` is added to the score. `factor` is exp(move)."""
    if loss.link == _IDENTITY:
        return expected + move
    if loss.link == _LOG:
        return expected * factor
    return expected * factor / (1 - expected + expected * factor)


@inlined
def row_gain(loss: Loss, expected: float, y: float, move: float, factor: float) -> float:
    """How far that move lowers the loss."""
    if loss.link == _IDENTITY:
        return y * move - move * (expected + move / 2)
    if loss.link == _LOGIT:
        return y * move - math.log(1 + expected * (factor - 1))
    gained = y * _growth(1 - loss.power, move) - expected * _growth(2 - loss.power, move)
    return gained * _pull_of_a_miss(loss, expected)


@inlined
def is_additive(loss: Loss) -> bool:
    """If not, a kernel can hold exp() of each score, and multiply that."""
    return loss.link == _IDENTITY


@inlined
def held_slopes(loss: Loss, held: float, y: float) -> tuple[float, float]:
    """`row_slopes`, from a score that is held so."""
    if loss.link == _LOGIT:
        rest = 1 / (1 + held)
        return y - 1 + rest, rest * (1 - rest)
    return row_slopes(loss, held, y)


@inlined
def _pull_of_a_miss(loss: Loss, expected: float) -> float:
    return 1.0 if loss.power == 1 else math.pow(expected, 1 - loss.power)


@inlined
def _growth(rate: float, move: float) -> float:
    """The integral of exp(rate * s), from 0 to `move`."""
    return move if rate == 0 else math.expm1(rate * move) / rate


@kernel
def _fill_slopes(
    loss: Loss, expected: Floats, y: Floats, weight: Floats, pull: Floats, curvature: Floats
) -> None:
    for row in range(len(y)):
        own_pull, own_curvature = row_slopes(loss, expected[row], y[row])
        pull[row] = weight[row] * own_pull
        curvature[row] = weight[row] * own_curvature
