"""What a model's scores mean: log-odds of two classes, a softmax over many, or a number.

A model gives scores as (rows, scores). The loss and its derivatives take them as (scores, rows), which is
how solvers hold them. There `y` is (rows,): class numbers as floats, or values.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

import numpy as np
from scipy.special import expit, softmax

from clauselens.arrays import Array, Floats, Ints
from clauselens.model.loss import LOGISTIC, POISSON, SQUARED, Loss, logistic_losses

LinkName = Literal["identity", "log"]


class Task(Protocol):
    """An *output* is what clauses vote for: a class, or the number. Reach a task as `target.task`."""

    @property
    def name(self) -> str:
        """`"binary"`, `"multiclass"`, `"regression"` or `"log_regression"`: a key for other tables."""

    @property
    def n_scores(self) -> int: ...

    @property
    def scored_outputs(self) -> tuple[int, ...]:
        """The output that each score speaks for."""

    @property
    def loss(self) -> Loss:
        """Of one score alone. With many classes, that is one class against the rest."""

    @property
    def has_intervals(self) -> bool:
        """Whether a prediction can come with a range that the truth should fall in."""

    def outcomes(self, y: Floats, score: int) -> Floats:
        """(rows,): what this score predicts. That is the value, or 1 for a row of its class."""

    def outputs(self, y: Floats) -> Ints:
        """(rows,): each row's true output. A sample should keep some rows of each."""

    def amounts(self, y: Floats) -> Floats:
        """(rows,): what each row adds to the total of its output: its value, or 1."""

    def guide(self, y: Floats) -> Array:
        """The target as an encoder takes it, to choose cuts and words by. NaN hides a row."""

    def reported_loss(self, scores: Floats, y: Floats, weight: Floats) -> float:
        """The loss over these rows as people quote it: the log loss, or the RMSE."""

    def loss_and_gradient(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Each row's loss (rows,), and its derivative by each score (scores, rows)."""

    def curvature(self, scores: Floats) -> Floats:
        """(scores, rows): the loss's second derivative by each score alone."""

    def probabilities(self, scores: Floats) -> Floats:
        """(rows, outputs), from (rows, scores)."""

    def values(self, scores: Floats) -> Floats:
        """What scores predict, element by element: a number, or a class's chance against the rest."""

    def predicted_outputs(self, scores: Floats) -> Ints:
        """(rows,), from (rows, scores). A tie goes to the first class."""

    def toward(self, output: int) -> tuple[int, float]:
        """The score that speaks of this output, and the sign with which it favours it."""

    def say_effect(self, effect: float) -> str:
        """What adding this much to a score does, in a few words."""


class _Classes:
    """What two classes and many have in common."""

    loss: ClassVar[Loss] = LOGISTIC
    has_intervals: ClassVar[bool] = False

    @property
    def scored_outputs(self) -> tuple[int, ...]:
        return (1,)

    def outcomes(self, y: Floats, score: int) -> Floats:
        return np.asarray(y == self.scored_outputs[score], np.float64)

    def outputs(self, y: Floats) -> Ints:
        return y.astype(np.int64)

    def amounts(self, y: Floats) -> Floats:
        return np.ones(len(y))

    def guide(self, y: Floats) -> Array:
        return np.nan_to_num(y, nan=-1).astype(np.int64)

    def reported_loss(self, scores: Floats, y: Floats, weight: Floats) -> float:
        losses, _ = self.loss_and_gradient(scores, y)
        return float(np.average(losses, weights=weight))

    def loss_and_gradient(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        losses, above_half = logistic_losses(scores, y)
        return losses[0], above_half + (0.5 - y)

    def values(self, scores: Floats) -> Floats:
        return self.loss.expected(scores)

    def say_effect(self, effect: float) -> str:
        operator = "×" if effect >= 0 else "÷"
        with np.errstate(over="ignore"):
            factor = np.exp(abs(effect))
        return f"odds {operator} {_three_digits(factor)}"


@dataclass(frozen=True)
class TwoClasses(_Classes):
    """One score, the log-odds of the second class, with the logistic loss."""

    name: ClassVar[str] = "binary"
    n_scores: ClassVar[int] = 1

    def curvature(self, scores: Floats) -> Floats:
        probability = expit(scores)
        return np.asarray(probability * (1 - probability))

    def probabilities(self, scores: Floats) -> Floats:
        # Unlike a softmax, this never falls as the score rises, even in its last bit. A cut-off needs that.
        return np.column_stack([expit(-scores), expit(scores)])

    def predicted_outputs(self, scores: Floats) -> Ints:
        return (scores[:, 0] > 0).astype(np.int64)

    def toward(self, output: int) -> tuple[int, float]:
        return 0, (-1.0, 1.0)[output]


@dataclass(frozen=True)
class ManyClasses(_Classes):
    """A score for each class, with the softmax loss. A stream that has met one class so far is here too."""

    name: ClassVar[str] = "multiclass"
    n_scores: int

    @property
    def scored_outputs(self) -> tuple[int, ...]:
        return tuple(range(self.n_scores))

    def loss_and_gradient(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self.n_scores == 1:  # a softmax of one score is flat, and gives a solver nothing to hold on to
            return super().loss_and_gradient(scores, y)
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

    def probabilities(self, scores: Floats) -> Floats:
        return np.asarray(softmax(scores, axis=1))

    def predicted_outputs(self, scores: Floats) -> Ints:
        return np.asarray(scores.argmax(axis=1), np.int64)

    def toward(self, output: int) -> tuple[int, float]:
        return output, 1.0


@dataclass(frozen=True)
class Numbers:
    """One score, the prediction itself, with half the squared error as the loss."""

    name: ClassVar[str] = "regression"
    n_scores: ClassVar[int] = 1
    scored_outputs: ClassVar[tuple[int, ...]] = (0,)
    loss: ClassVar[Loss] = SQUARED
    has_intervals: ClassVar[bool] = True

    def outcomes(self, y: Floats, score: int) -> Floats:
        return y

    def outputs(self, y: Floats) -> Ints:
        return np.zeros(len(y), np.int64)

    def amounts(self, y: Floats) -> Floats:
        return y

    def guide(self, y: Floats) -> Array:
        return y

    def reported_loss(self, scores: Floats, y: Floats, weight: Floats) -> float:
        misses = self.values(scores[0]) - y
        return float(np.sqrt(np.average(misses**2, weights=weight)))

    def loss_and_gradient(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        """A cascade is also pruned by this, with (scores, rows) to imitate as `y`."""
        losses, expected = self.loss.losses_and_expected(scores, y)
        pull_of_a_miss = expected ** (1 - self.loss.power) if self.loss.multiplies else 1.0
        return losses.sum(axis=0), (expected - y) * pull_of_a_miss

    def curvature(self, scores: Floats) -> Floats:
        if self.loss.is_squared:
            return np.ones_like(scores)
        return np.asarray(self.values(scores) ** (2 - self.loss.power))

    def probabilities(self, scores: Floats) -> Floats:
        return np.ones_like(scores)

    def values(self, scores: Floats) -> Floats:
        return self.loss.expected(scores)

    def predicted_outputs(self, scores: Floats) -> Ints:
        return np.zeros(len(scores), np.int64)

    def toward(self, output: int) -> tuple[int, float]:
        return 0, 1.0

    def say_effect(self, effect: float) -> str:
        return _three_digits(effect, sign=True)


@dataclass(frozen=True)
class LogNumbers(Numbers):
    """One score, the log of the prediction, with the Poisson loss. Effects multiply."""

    name: ClassVar[str] = "log_regression"
    loss: ClassVar[Loss] = POISSON

    def say_effect(self, effect: float) -> str:
        return _three_digits(100 * np.expm1(effect), sign=True) + "%"


def task_for(n_classes: int, link: LinkName = "identity") -> Task:
    """No classes means regression."""
    if n_classes == 0:
        return LogNumbers() if link == "log" else Numbers()
    if n_classes == 2:
        return TwoClasses()
    return ManyClasses(n_classes)


def _three_digits(value: float, sign: bool = False) -> str:
    return np.format_float_positional(value, precision=3, fractional=False, trim="-", sign=sign)
