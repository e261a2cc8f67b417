"""What a model's scores mean: log-odds of two classes, a softmax over many, or a number.

A model gives scores as (rows, scores). The loss and its derivatives take them as (scores, rows), which is
how solvers hold them. There `y` is (rows,): class numbers as floats, or values.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

import numpy as np
from scipy.special import expit, softmax, xlogy

from clauselens.arrays import Floats, Ints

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


@dataclass(frozen=True)
class TwoClasses:
    """One score, the log-odds of the second class, with the logistic loss."""

    name: ClassVar[str] = "binary"
    n_scores: ClassVar[int] = 1
    scored_outputs: ClassVar[tuple[int, ...]] = (1,)

    def loss_and_gradient(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        odds = np.exp(-np.abs(scores))  # of the less likely class, so that nothing overflows
        losses = np.log(1 + odds) + np.maximum(scores, 0) - y * scores
        above_half = np.copysign(1 / (1 + odds) - 0.5, scores)
        return losses[0], above_half + (0.5 - y)

    def curvature(self, scores: Floats) -> Floats:
        probability = expit(scores)
        return np.asarray(probability * (1 - probability))

    def probabilities(self, scores: Floats) -> Floats:
        # Unlike a softmax, this never falls as the score rises, even in its last bit. A cut-off needs that.
        return np.column_stack([expit(-scores), expit(scores)])

    def values(self, scores: Floats) -> Floats:
        return np.asarray(expit(scores))

    def predicted_outputs(self, scores: Floats) -> Ints:
        return (scores[:, 0] > 0).astype(np.int64)

    def toward(self, output: int) -> tuple[int, float]:
        return 0, (-1.0, 1.0)[output]

    def say_effect(self, effect: float) -> str:
        return _say_odds(effect)


@dataclass(frozen=True)
class ManyClasses:
    """A score for each class, with the softmax loss. A stream that has met one class so far is here too."""

    name: ClassVar[str] = "multiclass"
    n_scores: int

    @property
    def scored_outputs(self) -> tuple[int, ...]:
        return tuple(range(self.n_scores))

    def loss_and_gradient(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self.n_scores == 1:  # a softmax of one score is flat, and gives a solver nothing to hold on to
            return TwoClasses().loss_and_gradient(scores, y)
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

    def values(self, scores: Floats) -> Floats:
        return np.asarray(expit(scores))

    def predicted_outputs(self, scores: Floats) -> Ints:
        return np.asarray(scores.argmax(axis=1), np.int64)

    def toward(self, output: int) -> tuple[int, float]:
        return output, 1.0

    def say_effect(self, effect: float) -> str:
        return _say_odds(effect)


@dataclass(frozen=True)
class Numbers:
    """One score, the prediction itself, with half the squared error as the loss."""

    name: ClassVar[str] = "regression"
    n_scores: ClassVar[int] = 1
    scored_outputs: ClassVar[tuple[int, ...]] = (0,)

    def loss_and_gradient(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        residual = scores - y
        return (residual**2).sum(axis=0) / 2, residual

    def curvature(self, scores: Floats) -> Floats:
        return np.ones_like(scores)

    def probabilities(self, scores: Floats) -> Floats:
        return np.ones_like(scores)

    def values(self, scores: Floats) -> Floats:
        return scores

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

    def loss_and_gradient(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        residual = np.exp(scores) - y
        return (residual - y * scores + xlogy(y, y)).sum(axis=0), residual

    def curvature(self, scores: Floats) -> Floats:
        return np.asarray(np.exp(scores))

    def values(self, scores: Floats) -> Floats:
        return np.asarray(np.exp(scores))

    def say_effect(self, effect: float) -> str:
        return _three_digits(100 * np.expm1(effect), sign=True) + "%"


def task_for(n_classes: int, link: LinkName = "identity") -> Task:
    """No classes means regression."""
    if n_classes == 0:
        return LogNumbers() if link == "log" else Numbers()
    if n_classes == 2:
        return TwoClasses()
    return ManyClasses(n_classes)


def _say_odds(log_odds: float) -> str:
    operator = "×" if log_odds >= 0 else "÷"
    with np.errstate(over="ignore"):
        factor = np.exp(abs(log_odds))
    return f"odds {operator} {_three_digits(factor)}"


def _three_digits(value: float, sign: bool = False) -> str:
    return np.format_float_positional(value, precision=3, fractional=False, trim="-", sign=sign)
