"""Counts and amounts, often over an exposure. Their effects multiply, and they are judged by deviance."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from clauselens.arrays import Bools, Floats
from clauselens.model.loss import GAMMA, POISSON, TWEEDIE, Loss
from clauselens.model.ranks import top_share
from clauselens.model.task.answers import Answers
from clauselens.model.task.numbers import LogNumbers
from clauselens.model.task.protocol import Metrics
from clauselens.model.task.wording import Wording, digits

_TOP = 0.1  # of the exposure, with the highest predictions: lift is quoted for the top tenth


@dataclass(frozen=True)
class Counts(LogNumbers):
    """Such as claims. The variance is the mean."""

    name: ClassVar[str] = "poisson"
    loss: ClassVar[Loss] = POISSON
    wording: ClassVar[Wording] = LogNumbers.wording._replace(
        loss="deviance", effects=" In brackets is the factor by which a line multiplies the prediction."
    )
    headline: ClassVar[str] = "deviance"
    group_metrics: ClassVar[tuple[str, ...]] = ("actual_to_expected", "deviance")
    error_plots: ClassVar[str] = "experience"

    def reported_loss(self, scores: Floats, y: Floats, weight: Floats) -> float:
        return float(np.average(self.loss.deviances(self.expected(scores[0]), y), weights=weight))

    def measure(self, seen: Answers) -> Metrics:
        """`lift` is the true rate in the top tenth of the predictions, over that of all rows."""
        actual = seen.mean(seen.truth)
        in_top = seen.weights * top_share(seen.predicted, seen.weights, _TOP)
        return {
            "deviance": self.group_loss(seen),
            "actual_to_expected": actual / seen.mean(seen.predicted),
            "lift": float(np.average(seen.truth, weights=in_top)) / actual if actual else None,
        }

    def baseline(self, y: Floats, weights: Floats) -> tuple[float, Floats | None]:
        mean, _ = super().baseline(y, weights)
        return max(mean, np.finfo(float).eps), None  # a rate of 0 has no deviance

    def row_losses(self, seen: Answers) -> Floats:
        return self.loss.deviances(seen.predicted, seen.truth)

    def group_loss(self, seen: Answers) -> float:
        return seen.mean(self.row_losses(seen))

    def confidence_bounds(self, rows: int, mean: float, squares: float) -> tuple[float, float]:
        low, high = super().confidence_bounds(rows, mean, squares)
        return float(np.maximum(low, 0.0)), high

    def say_effect(self, effect: float) -> str:
        with np.errstate(over="ignore"):
            factor = np.exp(effect)
        return f"× {factor:.2f}" if 0.1 <= factor < 100 else f"× {digits(factor, 2)}"


@dataclass(frozen=True)
class PositiveAmounts(Counts):
    """Such as the cost of a claim. The variance is the square of the mean."""

    name: ClassVar[str] = "gamma"
    loss: ClassVar[Loss] = GAMMA

    def out_of_range(self, values: Floats) -> tuple[Bools, str]:
        return values <= 0, 'the Gamma loss expects more than 0 (for amounts with zeros, use "tweedie")'


@dataclass(frozen=True)
class MostlyZeroAmounts(Counts):
    """Such as the cost of a policy's claims: a sum of a few amounts, or of none."""

    name: ClassVar[str] = "tweedie"
    loss: ClassVar[Loss] = TWEEDIE
