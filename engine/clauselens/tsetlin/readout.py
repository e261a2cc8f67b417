"""The readout: clause weights by L2-penalised logistic, softmax or least-squares regression."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import ThreadpoolController

from clauselens.arrays import Array, Bools, Floats, Ints, Words
from clauselens.encoding import Encoder
from clauselens.firing import (
    Groups,
    Program,
    add_sums,
    compile_clauses,
    fire,
    group_clauses,
    patterns_of,
    sum_tables,
)
from clauselens.jit import kernel
from clauselens.target import Target
from clauselens.tsetlin.sample import Sample


class Candidates(NamedTuple):
    """The distinct clauses of a machine, simplified. A *slot* is one of the machine's own clauses."""

    include: Words  # (clauses, words)
    score: Ints  # (clauses,): the score that each adds to
    of_slot: Ints  # (slots,): -1 for a slot that can never fire
    program: Program

    def gather(self, by_slot: Floats) -> Floats:
        return np.bincount(self.of_slot + 1, by_slot, len(self.score) + 1)[1:]

    def scatter(self, weights: Floats) -> Floats:
        return np.append(weights / self.gather(np.ones(len(self.of_slot))), 0.0)[self.of_slot]


def merge_clauses(encoder: Encoder, include: Words, score: Ints) -> Candidates:
    program = compile_clauses(encoder, include)
    lengths, literal = np.diff(program.starts), program.literals[program.members]
    simple = np.zeros((len(include), include.shape[1] + 1), np.uint64)
    simple[:, 0] = score
    slot = np.repeat(np.arange(len(include)), lengths)
    np.bitwise_or.at(simple, (slot, 1 + literal // 64), np.uint64(1) << (literal % 64).astype(np.uint64))
    live = np.flatnonzero(lengths)
    keys = simple[live].view(f"V{8 * simple.shape[1]}").ravel()
    _, first, position = np.unique(keys, return_index=True, return_inverse=True)
    of_slot = np.full(len(include), -1)
    of_slot[live] = position
    masks = simple[live[first], 1:]
    return Candidates(masks, score[live[first]], of_slot, compile_clauses(encoder, masks))


class Solution(NamedTuple):
    weights: Floats  # (clauses,)
    bias: Floats  # (scores,)


class Design:
    """The chosen candidates, fired on a sample."""

    def __init__(
        self, candidates: Candidates, sample: Sample, target: Target, chosen: Bools | None = None
    ) -> None:
        self._sample, self._target, self._score = sample, target, candidates.score
        self._chosen = np.ones(len(self._score), bool) if chosen is None else chosen
        self._groups = group_clauses(self._score, self._chosen)
        self._patterns = patterns_of(fire(candidates.program, sample.codes), self._groups)

    def scores(self, solution: Solution) -> Floats:
        """(scores, rows)."""
        scores = np.repeat(solution.bias[:, None], self._sample.size, axis=1)
        add_sums(self._patterns, self._groups, sum_tables(self._groups, solution.weights), scores, 0)
        return scores

    def losses(self, solution: Solution) -> Floats:
        return loss_and_slope(self.scores(solution), self._sample.y, self._target)[0]

    def loss(self, solution: Solution) -> float:
        return float(np.average(self.losses(solution), weights=self._sample.weight))

    def coverage(self) -> Floats:
        """(clauses,): the share of the rows that each fires on."""
        weight = self._sample.weight
        return self._by_clause(np.tile(weight / weight.sum(), (self._target.n_scores, 1)))

    def solve(self, penalty: float, start: Solution, iterations: int) -> Solution:
        """Lower the mean loss plus penalty / 2 times the squared weights, by L-BFGS.

        The search runs on centred clauses, scaled by their curvature, which takes far fewer iterations.
        """
        y, n, n_scores = self._sample.y, len(self._score), self._target.n_scores
        share, mean = self._sample.weight / self._sample.weight.sum(), self.coverage()
        start = Solution(start.weights * self._chosen, start.bias)
        slope = loss_and_slope(self.scores(start), y, self._target)[1]
        curvature = 1.0 if self._target.is_regression else max(float((slope**2).mean(0) @ share), 1e-4)
        unit = np.append(curvature * mean * (1 - mean) + penalty, np.full(n_scores, curvature)) ** -0.5

        def solution(x: Floats) -> Solution:
            weights, centre = np.split(x * unit, [n])
            return Solution(weights, centre - np.bincount(self._score, weights * mean, n_scores))

        def objective(x: Floats) -> tuple[float, Floats]:
            now = solution(x)
            losses, slope = loss_and_slope(self.scores(now), y, self._target)
            slope *= share
            by_bias = slope.sum(axis=1)
            by_weight = self._by_clause(slope) - mean * by_bias[self._score] + penalty * now.weights
            return losses @ share + penalty / 2 * (now.weights @ now.weights), np.append(
                by_weight, by_bias
            ) * unit

        centre = start.bias + np.bincount(self._score, start.weights * mean, n_scores)
        options = {"maxiter": iterations, "ftol": 2e-6, "gtol": 0, "maxcor": 8}
        with _blas().limit(limits=1):  # a threaded sum would round differently on another machine
            x = np.append(start.weights, centre) / unit
            return solution(minimize(objective, x, jac=True, method="L-BFGS-B", options=options).x)

    def _by_clause(self, values: Floats) -> Floats:
        return _sum_by_clause(self._patterns, self._groups, values, len(self._score))


def loss_and_slope(scores: Floats, y: Floats, target: Target) -> tuple[Floats, Floats]:
    """Each row's loss, and its derivative by the scores (scores, rows)."""
    if target.is_regression:
        residual = scores - y
        return residual[0] ** 2 / 2, residual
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
