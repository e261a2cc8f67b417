"""Clause weights by L2-penalised logistic, softmax or least-squares regression on bit-packed rows."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from clauselens.arrays import Floats, Ints, Words
from clauselens.encoding import Encoder
from clauselens.model.firing import (
    add_sums,
    compile_clauses,
    fire,
    group_clauses,
    patterns_of,
    sum_by_clause,
    sum_tables,
)
from clauselens.model.task import Numbers, Task
from clauselens.recipes.sample import Sample
from clauselens.threads import one_blas_thread

_TYPICAL_LENGTH = 3  # a clause of this many literals gets the penalty as it is given
_LENGTH_POWER = 1.25  # a long clause was picked from more possibilities, so it needs more evidence
_LEAST_CURVATURE = 1e-4  # keeps the steps finite once the classes are separated


class Readout(NamedTuple):
    """Distinct clauses and their fitted weights, for the target as `TargetCoding` scales it."""

    include: Words  # (clauses, words)
    score: Ints  # (clauses,): the score that each adds to
    weights: Floats  # (clauses,)
    bias: Floats  # (scores,)

    @classmethod
    def empty(cls, n_scores: int) -> "Readout":
        return cls(np.empty((0, 0), np.uint64), np.empty(0, np.int64), np.empty(0), np.zeros(n_scores))

    @property
    def lengths(self) -> Ints:
        return np.asarray(np.bitwise_count(self.include).sum(axis=1, dtype=np.int64))

    def take(self, clauses: Ints) -> "Readout":
        return Readout(self.include[clauses], self.score[clauses], self.weights[clauses], self.bias)


class Objective:
    """The loss of a readout's clauses on a sample. The methods take that readout, with any weights."""

    def __init__(self, fired: Words, readout: Readout, sample: Sample, task: Task) -> None:
        self._fired, self._sample, self._task = fired, sample, task
        self._n_scores = len(readout.bias)
        self._share = sample.weight / sample.weight.sum()
        self._groups = group_clauses(readout.score, np.ones(len(readout.score), bool))
        self._patterns = patterns_of(fired, self._groups)

    @classmethod
    def of(cls, readout: Readout, encoder: Encoder, sample: Sample, task: Task) -> "Objective":
        fired = fire(compile_clauses(encoder, readout.include), sample.codes)
        return cls(fired, readout, sample, task)

    def narrowed(self, readout: Readout, clauses: Ints) -> tuple["Objective", Readout]:
        """With only these clauses. The bias takes over what the others gave on average."""
        lost = readout.weights * self.coverage
        lost[clauses] = 0
        kept = readout.take(clauses)._replace(bias=readout.bias + self._by_score(readout, lost))
        return Objective(self._fired[clauses], kept, self._sample, self._task), kept

    @cached_property
    def coverage(self) -> Floats:
        """(clauses,): the share of the rows that each fires on."""
        return self._by_clause(np.tile(self._share, (self._n_scores, 1)))

    def scores(self, readout: Readout) -> Floats:
        """(scores, rows)."""
        scores = np.repeat(readout.bias[:, None], self._sample.size, axis=1)
        add_sums(self._patterns, self._groups, sum_tables(self._groups, readout.weights), scores, 0)
        return scores

    def losses(self, readout: Readout) -> Floats:
        """(rows,): they add up to the mean loss."""
        losses, _ = self._loss_and_gradient(readout)
        return np.asarray(losses * self._share)

    def imitating(self, readout: Readout) -> tuple["Objective", float]:
        """Least squares toward this readout's scores, with each row weighed by how much its score matters.

        Its loss times the returned factor is about the loss that straying from those scores would add.
        """
        scores = self.scores(readout)
        weight = self._sample.weight
        if not self._task.loss.is_squared:
            curvature = self._task.curvature(scores).mean(axis=0)
            floor = np.average(curvature, weights=weight) / 4  # so that confident rows stay confident
            weight = weight * (curvature + floor + 1e-12)
        sample = Sample(self._sample.codes, scores, weight)
        factor = float(weight.sum() / self._sample.weight.sum())
        return Objective(self._fired, readout, sample, Numbers()), factor

    def gains(self, readout: Readout, penalty: float) -> Floats:
        """(clauses,): about how far the objective would fall if each clause alone got a new weight."""
        _, gradient = self._loss_and_gradient(readout)
        centred = gradient - (gradient * self._share).sum(axis=1, keepdims=True)
        by_weight = self._by_clause(centred * self._share)
        curvatures = self._curvatures(gradient, penalty / self._sample.weight.sum())
        return by_weight**2 / curvatures[: len(by_weight)]

    def solve(self, start: Readout, penalty: float, iterations: int) -> Readout:
        """Lower the summed loss plus penalty / 2 times the squared weights, by L-BFGS.

        The search runs on centred clauses, scaled by their curvature, which takes far fewer iterations.
        """
        n, mean = len(start.score), self.coverage
        penalties = penalty / self._sample.weight.sum() * (start.lengths / _TYPICAL_LENGTH) ** _LENGTH_POWER
        _, first_gradient = self._loss_and_gradient(start)
        unit = self._curvatures(first_gradient, penalties) ** -0.5

        def readout_at(x: Floats) -> Readout:
            weights = x[:n] * unit[:n]
            bias = x[n:] * unit[n:] - self._by_score(start, weights * mean)
            return start._replace(weights=weights, bias=bias)

        def value_and_gradient(x: Floats) -> tuple[float, Floats]:
            readout = readout_at(x)
            losses, gradient = self._loss_and_gradient(readout)
            gradient *= self._share
            shrinkage = penalties * readout.weights
            by_bias = gradient.sum(axis=1)
            by_weight = self._by_clause(gradient) - mean * by_bias[readout.score] + shrinkage
            value = losses @ self._share + shrinkage @ readout.weights / 2
            return value, np.append(by_weight, by_bias) * unit

        centred_bias = start.bias + self._by_score(start, start.weights * mean)
        x = np.append(start.weights, centred_bias) / unit
        options = {"maxiter": iterations, "ftol": 1e-6, "gtol": 0, "maxcor": 8}
        with one_blas_thread:
            result = minimize(value_and_gradient, x, jac=True, method="L-BFGS-B", options=options)
            return readout_at(result.x)

    def _loss_and_gradient(self, readout: Readout) -> tuple[Floats, Floats]:
        return self._task.loss_and_gradient(self.scores(readout), self._sample.y)

    def _curvatures(self, gradient: Floats, penalties: Floats | float) -> Floats:
        """(clauses + scores,). For classes, the mean squared gradient stands in for the mean of p (1 - p)."""
        typical = 1.0
        if not self._task.loss.is_squared:
            typical = max(float((gradient**2 * self._share).sum()) / self._n_scores, _LEAST_CURVATURE)
        variance = np.abs(self.coverage * (1 - self.coverage))
        return np.append(typical * variance + penalties, np.full(self._n_scores, typical))

    def _by_clause(self, values: Floats) -> Floats:
        return sum_by_clause(self._patterns, self._groups, values, len(self._fired))

    def _by_score(self, readout: Readout, values: Floats) -> Floats:
        return np.bincount(readout.score, values, self._n_scores).astype(np.float64)
