"""Clause weights by L2-penalised logistic, softmax or least-squares regression on bit-packed rows."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax
from threadpoolctl import ThreadpoolController

from clauselens.arrays import Array, Floats, Ints, Words
from clauselens.encoding import Encoder
from clauselens.jit import kernel
from clauselens.model.firing import (
    Groups,
    add_sums,
    compile_clauses,
    fire,
    group_clauses,
    patterns_of,
    sum_tables,
)
from clauselens.model.target import Target
from clauselens.tsetlin.sample import Sample


class Readout(NamedTuple):
    """Distinct clauses and their fitted weights, for the target as the learner scales it."""

    include: Words  # (clauses, words)
    score: Ints  # (clauses,): the score that each adds to
    weights: Floats  # (clauses,)
    bias: Floats  # (scores,)

    @property
    def lengths(self) -> Ints:
        return np.asarray(np.bitwise_count(self.include).sum(axis=1, dtype=np.int64))

    def take(self, clauses: Ints) -> "Readout":
        return Readout(self.include[clauses], self.score[clauses], self.weights[clauses], self.bias)


class Design:
    """A readout's clauses, fired on a sample. The methods take that readout, with any weights."""

    def __init__(self, fired: Words, score: Ints, sample: Sample, target: Target) -> None:
        self._fired, self._sample, self._target = fired, sample, target
        self._share = sample.weight / sample.weight.sum()
        self._groups = group_clauses(score, np.ones(len(score), bool))
        self._patterns = patterns_of(fired, self._groups)

    @classmethod
    def of(cls, readout: Readout, encoder: Encoder, sample: Sample, target: Target) -> "Design":
        return cls(
            fire(compile_clauses(encoder, readout.include), sample.codes), readout.score, sample, target
        )

    def narrowed(self, readout: Readout, clauses: Ints) -> tuple["Design", Readout]:
        """With only these clauses. The bias takes over what the others gave on average."""
        lost = readout.weights * self.coverage
        lost[clauses] = 0
        kept = readout.take(clauses)._replace(bias=readout.bias + self._by_score(readout, lost))
        return Design(self._fired[clauses], kept.score, self._sample, self._target), kept

    @cached_property
    def coverage(self) -> Floats:
        """(clauses,): the share of the rows that each fires on."""
        return self._by_clause(np.tile(self._share, (self._target.n_scores, 1)))

    def scores(self, readout: Readout) -> Floats:
        """(scores, rows)."""
        scores = np.repeat(readout.bias[:, None], self._sample.size, axis=1)
        add_sums(self._patterns, self._groups, sum_tables(self._groups, readout.weights), scores, 0)
        return scores

    def losses(self, readout: Readout) -> Floats:
        """(rows,): they add up to the mean loss."""
        return np.asarray(self._loss_and_slope(readout)[0] * self._share)

    def imitating(self, readout: Readout) -> tuple["Design", float]:
        """Least squares toward this readout's scores, with each row weighed by how much its score matters.

        Its loss times the returned factor is about the loss that straying from those scores would add.
        """
        scores = self.scores(readout)
        weight = self._sample.weight
        if not self._target.is_regression:
            chance = expit(scores) if len(scores) == 1 else softmax(scores, axis=0)
            doubt = (chance * (1 - chance)).mean(axis=0)
            weight = weight * (doubt + np.average(doubt, weights=weight) / 4 + 1e-12)
        sample = Sample(self._sample.codes, scores, weight)
        return Design(self._fired, readout.score, sample, self._target), float(
            weight.sum() / self._sample.weight.sum()
        )

    def promise(self, readout: Readout, penalty: float) -> Floats:
        """(clauses,): about how far the objective would fall if each clause alone got a new weight."""
        slope = self._loss_and_slope(readout)[1]
        pull = self._by_clause((slope - (slope * self._share).sum(axis=1, keepdims=True)) * self._share)
        return pull**2 / self._curvatures(slope, penalty / self._sample.weight.sum())[: len(pull)]

    def solve(self, start: Readout, penalty: float, iterations: int) -> Readout:
        """Lower the summed loss plus penalty / 2 times the squared weights, by L-BFGS.

        The search runs on centred clauses, scaled by their curvature, which takes far fewer iterations.
        """
        n, mean, penalties = (
            len(start.score),
            self.coverage,
            _penalties(start, penalty / self._sample.weight.sum()),
        )
        unit = self._curvatures(self._loss_and_slope(start)[1], penalties) ** -0.5

        def readout(x: Floats) -> Readout:
            weights = x[:n] * unit[:n]
            return start._replace(
                weights=weights, bias=x[n:] * unit[n:] - self._by_score(start, weights * mean)
            )

        def objective(x: Floats) -> tuple[float, Floats]:
            now = readout(x)
            losses, slope = self._loss_and_slope(now)
            slope *= self._share
            by_bias, shrinkage = slope.sum(axis=1), penalties * now.weights
            by_weight = self._by_clause(slope) - mean * by_bias[now.score] + shrinkage
            return losses @ self._share + shrinkage @ now.weights / 2, np.append(by_weight, by_bias) * unit

        x = np.append(start.weights, start.bias + self._by_score(start, start.weights * mean)) / unit
        options = {"maxiter": iterations, "ftol": 1e-6, "gtol": 0, "maxcor": 8}
        with _blas().limit(limits=1):  # a threaded sum would round differently from machine to machine
            return readout(minimize(objective, x, jac=True, method="L-BFGS-B", options=options).x)

    def _loss_and_slope(self, readout: Readout) -> tuple[Floats, Floats]:
        return loss_and_slope(self.scores(readout), self._sample.y, self._target)

    def _curvatures(self, slope: Floats, penalties: Floats | float) -> Floats:
        """(clauses + scores,). For classes, the mean squared slope stands in for the mean of p (1 - p)."""
        typical = (
            1.0
            if self._target.is_regression or self._sample.y.ndim == 2
            else max(float((slope**2 * self._share).sum()) / len(slope), 1e-4)
        )
        spread = np.abs(self.coverage * (1 - self.coverage))
        return np.append(typical * spread + penalties, np.full(len(slope), typical))

    def _by_clause(self, values: Floats) -> Floats:
        return _sum_by_clause(self._patterns, self._groups, values, len(self._fired))

    def _by_score(self, readout: Readout, values: Floats) -> Floats:
        return np.bincount(readout.score, values, self._target.n_scores).astype(np.float64)


def _penalties(readout: Readout, penalty: float) -> Floats:
    """A long clause was picked from more possibilities, so it needs more evidence for the same weight."""
    return np.asarray(penalty * (readout.lengths / 3) ** 1.25)


def loss_and_slope(scores: Floats, y: Floats, target: Target) -> tuple[Floats, Floats]:
    """Each row's loss, and its derivative by the scores (scores, rows)."""
    if target.is_regression or y.ndim == 2:
        residual = scores - y
        return (residual**2).sum(axis=0) / 2, residual
    if len(scores) == 1:
        odds = np.exp(-np.abs(scores))
        losses = np.log(1 + odds) + np.maximum(scores, 0) - y * scores
        return losses[0], np.copysign(1 / (1 + odds) - 0.5, scores) + (0.5 - y)
    truth = y.astype(np.int64), np.arange(len(y))
    scores = scores - scores.max(axis=0)
    slope = np.exp(scores)
    total = slope.sum(axis=0)
    slope /= total
    slope[truth] -= 1
    return np.log(total) - scores[truth], slope


@kernel
def _sum_by_clause(patterns: Array, groups: Groups, values: Floats, n_clauses: int) -> Floats:
    """For each clause, the sum of its score's `values` (scores, rows) over the rows that it fires on."""
    sums, by_pattern = np.zeros(n_clauses + 1), np.empty((4, 256))
    h0, h1, h2, h3 = by_pattern[0], by_pattern[1], by_pattern[2], by_pattern[3]
    for group in range(len(patterns)):
        pattern, value = patterns[group], values[groups.score[group]]
        by_pattern[:] = 0
        for quad in range(
            len(value) // 4
        ):  # four histograms, so that equal neighbours do not wait on each other
            h0[pattern[4 * quad]] += value[4 * quad]
            h1[pattern[4 * quad + 1]] += value[4 * quad + 1]
            h2[pattern[4 * quad + 2]] += value[4 * quad + 2]
            h3[pattern[4 * quad + 3]] += value[4 * quad + 3]
        for row in range(len(value) // 4 * 4, len(value)):
            h0[pattern[row]] += value[row]
        for i in range(256):
            h0[i] += h1[i] + h2[i] + h3[i]
        for k in range(7, -1, -1):
            total, with_k = 0.0, h0[1 << k :]
            for i in range(1 << k):
                total += with_k[i]
                h0[i] += with_k[i]
            sums[groups.clauses[group, k]] = total
    return sums[:-1]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
