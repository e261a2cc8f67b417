"""The tasks of two classes and of many."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit, softmax

from clauselens.arrays import Array, Bools, Floats, Ints
from clauselens.model.loss import LOGISTIC, Loss, logistic_losses
from clauselens.model.ranks import auc
from clauselens.model.task.answers import Answers, Differences
from clauselens.model.task.decision import DecisionWriter, Written
from clauselens.model.task.protocol import Metrics
from clauselens.model.task.wording import Wording, digits

Z_95 = 1.959964  # standard errors on each side of a 95% interval

_WORDING = Wording(
    subject="{name} is {label}",
    prediction="the chance that {name} is {label}",
    row_prediction="its chance of {label}",
    for_output=" for “{label}”",
    score="the log-odds that {name} is {label}",
    score_unit="log-odds of {label}",
    score_title="score for {label}",
    raises="toward {label}",
    lowers="away from {label}",
    reason_unit="percentage points",
    starting_point=". It is not the base rate",
    outcome="share of {label}",
    their_outcome="the share of them where {name} is {label}",
    observed=("", " are {label}"),
    effects="",
    precision="Precision",
    precision_hint="The share of those rows that are on the side it votes for",
    by_truth="By class",
    contrast="{label}",
    loss="log loss",
    holds="holds classes",
    highest_first="Likeliest first",
    voted_for="true class",
    voted_against="other classes",
)


@dataclass(frozen=True)
class ManyClasses:
    """A score for each class, with the softmax loss. A stream that has met one class so far is here too."""

    n_scores: int

    name: ClassVar[str] = "multiclass"
    estimator_type: ClassVar[str] = "classifier"
    loss: ClassVar[Loss] = LOGISTIC
    wording: ClassVar[Wording] = _WORDING._replace(
        score=f"{_WORDING.score} against the rest", holds="holds classes, {n_outputs} in all"
    )
    headline: ClassVar[str] = "accuracy"
    group_metrics: ClassVar[tuple[str, ...]] = ("accuracy", "auc")
    rolling: ClassVar[str] = "accuracy"
    error_plots: ClassVar[str] = "confusion"
    ranked_by: ClassVar[str] = "probability"
    tiers: ClassVar[tuple[str, ...]] = ()
    has_cutoff: ClassVar[bool] = False
    default_output: ClassVar[int | None] = None
    has_intervals: ClassVar[bool] = False
    beside: ClassVar[tuple[str, ...]] = ()

    @property
    def scored_outputs(self) -> tuple[int, ...]:
        return tuple(range(self.n_scores))

    def is_known(self, truth: Array) -> Bools:
        return np.asarray(truth >= 0)

    def outcomes(self, y: Array, output: int) -> Floats:
        return np.asarray(y == output, np.float64)

    def outputs(self, y: Floats) -> Ints:
        return y.astype(np.int64)

    def amounts(self, y: Floats) -> Floats:
        return np.ones(len(y))

    def guide(self, y: Floats) -> Array:
        return np.nan_to_num(y, nan=-1).astype(np.int64)

    def contrasted(self, y: Array, output: int) -> Array:
        return np.asarray(y == output)

    def vote_goals(self, y: Floats, outputs: Sequence[int], value_of_t: float, offset: float = 0.0) -> Floats:
        return np.where(y == np.array(outputs)[:, None], 1.0, -1.0)

    def loss_and_gradient(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self.n_scores == 1:  # a softmax of one score is flat, and gives a solver nothing to hold on to
            losses, above_half = logistic_losses(scores, y)
            return losses[0], above_half + (0.5 - y)
        truth = y.astype(np.int64), np.arange(len(y))
        scores = scores - scores.max(axis=0)
        gradient = np.exp(scores)
        total = gradient.sum(axis=0)
        gradient /= total
        gradient[truth] -= 1
        return np.log(total) - scores[truth], gradient

    def curvature(self, scores: Floats) -> Floats:
        probability = softmax(scores, axis=0)
        return np.asarray(probability * (1 - probability))

    def reported_loss(self, scores: Floats, y: Floats, weight: Floats) -> float:
        losses, _ = self.loss_and_gradient(scores, y)
        return float(np.average(losses, weights=weight))

    def probabilities(self, scores: Floats) -> Floats:
        return np.asarray(softmax(scores, axis=1))

    def expected(self, scores: Floats) -> Floats:
        return self.probabilities(scores)

    def values(self, scores: Floats) -> Floats:
        return self.loss.expected(scores)

    def further_predictions(self, scores: Callable[[], Floats]) -> dict[str, Floats]:
        return {}

    def predicted_outputs(self, scores: Floats) -> Ints:
        return np.asarray(scores.argmax(axis=1), np.int64)

    def decision(self, writer: DecisionWriter[Written]) -> Written:
        return writer.likeliest_class()

    def answers(self, scores: Floats, outputs: Ints) -> tuple[Array, Floats | None]:
        return outputs, self.probabilities(scores)

    def toward(self, output: int) -> tuple[int, float]:
        return output, 1.0

    def in_reason_units(self, expected: Floats) -> Floats:
        return 100 * expected

    def reason_sizes(self, contributions: Floats) -> Floats:
        return contributions

    def borne_out(self, outcomes: Floats, weight: float) -> Floats:
        return 1 - outcomes if weight < 0 else outcomes

    def measure(self, seen: Answers) -> Metrics:
        """With many classes, `auc` is the mean of each one against the rest."""
        areas = [auc(seen.truth == k, _chances(seen, k), seen.weights) for k in self.scored_outputs]
        defined = [area for area in areas if area is not None]
        return {
            "accuracy": seen.mean(~seen.wrong),
            "auc": float(np.mean(defined)) if defined else None,
            "log_loss": self.group_loss(seen),
        }

    def differences(self, first: Answers, second: Answers) -> Differences:
        confidences = {"first_confidence": first.confidence, "second_confidence": second.confidence}
        gap = first.confidence + second.confidence
        return Differences({"gap": gap} | confidences, lead=second.wrong.astype(float) - first.wrong)

    def baseline(self, y: Array, weights: Floats) -> tuple[float, Floats | None]:
        n_classes = self.scored_outputs[-1] + 1
        totals = np.bincount(y[y >= 0].astype(np.int64), weights[y >= 0], n_classes)
        return int(totals.argmax()), totals / weights.sum()

    def rows_with_totals(self, totals: list[float], rows: float) -> tuple[Floats, Floats]:
        unscored = [max(rows - totals[0], 0.0)] if self.has_cutoff else []
        weights = np.array([*unscored, *totals])
        return np.arange(len(weights), dtype=np.float64), weights

    def row_losses(self, seen: Answers) -> Floats:
        return seen.log_losses

    def group_loss(self, seen: Answers) -> float:
        return seen.mean(seen.log_losses)

    def stated_and_observed(self, seen: Answers) -> tuple[Floats, Floats]:
        """The chance of being right."""
        return seen.confidence, np.asarray(~seen.wrong, np.float64)

    def confidence_bounds(self, rows: int, mean: float, squares: float) -> tuple[float, float]:
        return wilson_bounds(mean, rows)

    def stream_losses(self, y: Array, guesses: Array) -> Array:
        return np.asarray(y.astype(object) != guesses)

    def rolling_metric(self, mean_loss: Floats) -> Floats:
        return 1 - mean_loss

    def title(self, name: str) -> str:
        return name

    def say_truth(self, seen: Answers, row: int) -> str | None:
        return None

    def say_effect(self, effect: float) -> str:
        operator = "×" if effect >= 0 else "÷"
        with np.errstate(over="ignore"):
            factor = np.exp(abs(effect))
        return f"odds {operator} {digits(factor, 3)}"

    def say_weight(self, weight: float) -> str:
        return f"{weight:+.2f}"

    def say_outcome(
        self, mean: float, say_value: Callable[[float], str] = digits, finer: bool = False
    ) -> str:
        from_an_end = min(mean, 1 - mean)
        if 0 < from_an_end < 0.001:
            return "<0.1%" if mean < 0.5 else ">99.9%"
        decimals = int(0 < from_an_end < 0.1) + int(finer)
        return f"{mean:.{decimals}%}"


@dataclass(frozen=True)
class TwoClasses(ManyClasses):
    """One score, the log-odds of the second class, with the logistic loss."""

    n_scores: int = 1

    name: ClassVar[str] = "binary"
    wording: ClassVar[Wording] = _WORDING
    headline: ClassVar[str] = "auc"
    has_cutoff: ClassVar[bool] = True
    default_output: ClassVar[int | None] = 1

    @property
    def scored_outputs(self) -> tuple[int, ...]:
        return (1,)

    def curvature(self, scores: Floats) -> Floats:
        probability = expit(scores)
        return np.asarray(probability * (1 - probability))

    def probabilities(self, scores: Floats) -> Floats:
        # Unlike a softmax, this never falls as the score rises, even in its last bit. A cut-off needs that.
        return np.column_stack([expit(-scores), expit(scores)])

    def predicted_outputs(self, scores: Floats) -> Ints:
        return (scores[:, 0] > 0).astype(np.int64)

    def decision(self, writer: DecisionWriter[Written]) -> Written:
        return writer.either_class()

    def toward(self, output: int) -> tuple[int, float]:
        return 0, (-1.0, 1.0)[output]

    def stated_and_observed(self, seen: Answers) -> tuple[Floats, Floats]:
        return _chances(seen, 1), self.outcomes(seen.truth, 1)


def _chances(seen: Answers, output: int) -> Floats:
    return seen.probability_of(np.full(len(seen.truth), output))


def wilson_bounds(share: float, rows: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    shrink = 1 + Z_95**2 / rows
    centre = (share + Z_95**2 / (2 * rows)) / shrink
    reach = Z_95 * math.sqrt(share * (1 - share) / rows + (Z_95 / (2 * rows)) ** 2) / shrink
    return max(centre - reach, 0.0), min(centre + reach, 1.0)
