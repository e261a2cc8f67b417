"""One ridge regression on curves and rules, for all scores at once, under the task's own loss."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from clauselens.arrays import Array, Codes, Floats, Ints
from clauselens.model.task import Task
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.clauses import Clauses, Design
from clauselens.recipes.scorecard.joint.splines import Splines
from clauselens.recipes.scorecard.large_values import capped

_HESSIAN_ROWS = 4096  # it only guides the solver and the choice of rules, so a sample will do
_CURVATURE_FLOOR = 0.02  # of the mean: a row of which the model is sure may not stay so
_STALE = 0.15  # a smaller change in the curvature is lost in the error of that sample
_RIDGE = 1e-5  # of the largest curvature: above the rounding errors of a Hessian in single precision
_ITERATIONS = 12  # preconditioned, and from the last fit's weights
_TOLERANCE = 2e-5  # of the loss
_FIRST_PRECISION = 2.0  # of a curve's prior, before the rows have spoken
_PRECISIONS = (0.02, 1e7)  # from a curve that may span ±7 to none at all
_HELD = 1e12  # a penalty that no rows could overcome


class Hyperprior(NamedTuple):
    """What each group of a curve's columns starts with, before the rows add theirs."""

    freedom: float  # degrees of freedom
    squares: float  # the sum of the squared weights


SPARSE = Hyperprior(0.05, 1e-9)  # a group without evidence fades quickly
DENSE = Hyperprior(3.0, 0.15)  # each group keeps a prior of about ±0.2


@dataclass(frozen=True)
class JointFit:
    splines: Splines
    curves: Floats  # (columns, scores): the weights of the splines
    penalties: Floats  # (columns,)
    rules: Clauses  # with their penalties
    weights: Floats  # (rules, scores)
    signs: Floats  # (rules, scores): the sign that a weight should have, or 0 where a rule adds nothing

    def with_rules(self, rules: Clauses, signs: Floats) -> "JointFit":
        """And these, with no weight yet."""
        weights = np.vstack([self.weights, np.zeros_like(signs)])
        joined = Clauses.joined([self.rules, rules])
        return replace(self, rules=joined, weights=weights, signs=np.vstack([self.signs, signs]))

    def only(self, rules: Array | slice) -> "JointFit":
        return replace(
            self, rules=self.rules.take(rules), weights=self.weights[rules], signs=self.signs[rules]
        )

    def with_penalty_times(self, factor: float) -> "JointFit":
        return replace(self, rules=self.rules._replace(penalty=factor * self.rules.penalty))

    def scores(self, codes: Codes) -> Floats:
        """(scores, rows), of padded codes."""
        design = self.rules.fired(codes)
        by_rules = [design.take(weights != 0).scores(weights[weights != 0]) for weights in self.weights.T]
        return np.asarray(self.splines.scores(self.curves, codes) + by_rules)

    @property
    def all_penalties(self) -> Floats:
        """(splines + rules,). A rule that adds to no score is held at 0."""
        return np.append(self.penalties, np.where(self.signs.any(axis=1), self.rules.penalty, _HELD))


class Hessian(NamedTuple):
    """Of the mean score, without penalties, from rows drawn in proportion to their curvature."""

    curvature: Floats  # (all rows,)
    rows: Ints
    root: Array  # (those rows,): the root of the curvature that each stands for
    columns: Array  # (splines + rules, those rows), times that root
    matrix: Floats  # (splines + rules, splines + rules)

    def columns_of(self, design: Design) -> Array:
        """Those of further rules."""
        return _bits_at(design, self.rows) * self.root

    def with_rules(self, design: Design) -> "Hessian":
        added = self.columns_of(design)
        across = self.columns @ added.T
        matrix = np.block([[self.matrix, across], [across.T, added @ added.T]])
        return self._replace(columns=np.vstack([self.columns, added]), matrix=matrix)

    def factor(self, penalties: Floats) -> Floats:
        """The lower Cholesky factor, with the penalties."""
        matrix = self.matrix.copy(order="F")
        matrix[np.diag_indices_from(matrix)] += penalties + _RIDGE * matrix.diagonal() + 1e-9
        return np.asarray(cholesky(matrix, lower=True, overwrite_a=True, check_finite=False))


class Regression:
    """Some rows, padded to whole words of 64 with rows that weigh nothing."""

    def __init__(self, sample: Sample, task: Task) -> None:
        padding = -sample.size % 64
        self.sample, self.task = sample, task
        self.codes = np.ascontiguousarray(np.pad(sample.codes, ((0, 0), (0, padding))))
        y = capped(sample.y, sample.weight) if task.loss.multiplies else sample.y
        self.y = np.pad(y, (0, padding), mode="edge")
        self.weight = np.pad(sample.weight, (0, padding))

    def losses(self, scores: Floats) -> Floats:
        """(rows,): they add up to the mean loss."""
        losses, _ = self.task.loss_and_gradient(self.task.loss.bounded(scores), self.y)
        return np.asarray(losses * self.weight / self.weight.sum())

    def slopes(self, scores: Floats) -> tuple[Floats, Floats]:
        """(scores, rows) twice: how fast the loss falls as a score rises, and its curvature."""
        scores = self.task.loss.bounded(scores)
        _, gradient = self.task.loss_and_gradient(scores, self.y)
        return -gradient * self.weight, self.task.curvature(scores) * self.weight

    def noise(self, scores: Floats) -> float:
        loss = self.task.loss
        return loss.dispersion(loss.bounded(scores[0]), self.y, self.weight)

    def flat(self, splines: Splines) -> JointFit:
        """The best constants."""
        task, none = self.task, np.zeros((0, self.task.n_scores))
        curves = np.zeros((splines.size, task.n_scores))
        for score, output in enumerate(task.scored_outputs):
            total = float(task.outcomes(self.y, output) @ self.weight)
            curves[0, score] = task.loss.best_constant(total, self.weight.sum())
        penalties = np.where(splines.group > 0, _FIRST_PRECISION, 0.0)
        return JointFit(splines, curves, penalties, Clauses.blank(0), none, none)

    def hessian(self, fit: JointFit, scores: Floats, earlier: Hessian | None = None) -> Hessian:
        """An `earlier` one of the same columns is kept, unless the rows' curvature has moved."""
        curvature = self.slopes(scores)[1].mean(axis=0)
        curvature += (_CURVATURE_FLOOR * curvature.sum() / self.weight.sum() + 1e-9) * self.weight
        if earlier and np.abs(curvature - earlier.curvature).sum() < _STALE * curvature.sum():
            return earlier
        rows = np.arange(self.sample.size)
        count = max(_HESSIAN_ROWS, 2 * fit.rules.size)
        if len(rows) > count:
            marks = (np.arange(count) + 0.5) / count * curvature.sum()
            rows, draws = np.unique(np.cumsum(curvature).searchsorted(marks), return_counts=True)
            root = np.sqrt(draws * curvature.sum() / count).astype(np.float32)
        else:
            root = np.sqrt(curvature[rows]).astype(np.float32)
        by_rules = _bits_at(fit.rules.fired(self.codes), rows)
        columns = np.vstack([fit.splines.at(self.codes.take(rows, axis=1)), by_rules])
        columns *= root
        return Hessian(curvature, rows, root, columns, (columns @ columns.T).astype(np.float64).T)

    def with_priors(
        self, fit: JointFit, hessian: Hessian, noise: float, hyperprior: Hyperprior = SPARSE
    ) -> JointFit:
        """MacKay's update: a group's precision is its degrees of freedom over its squared weights."""
        group, n_columns = fit.splines.group, fit.splines.size
        factor = hessian.factor(fit.all_penalties)
        inverse = solve_triangular(factor, np.eye(len(factor), n_columns), lower=True, check_finite=False)
        freedom = 1 - fit.penalties * (inverse**2).sum(axis=0)
        squares = (fit.curves**2).sum(axis=1)
        group_freedom = self.task.n_scores * np.bincount(group, freedom) + hyperprior.freedom
        precisions = group_freedom / (np.bincount(group, squares) + hyperprior.squares)
        penalties = np.clip(precisions, *_PRECISIONS)[group] * noise * (group > 0)
        return replace(fit, penalties=penalties)

    def solved(
        self, fit: JointFit, hessian: Hessian | None = None, iterations: int = _ITERATIONS
    ) -> JointFit:
        """By L-BFGS, in coordinates in which the Hessian is about the identity."""
        splines, n_columns, is_used = fit.splines, fit.splines.size, fit.signs != 0
        hessian = hessian or self.hessian(fit, fit.scores(self.codes))
        penalties = fit.all_penalties
        factor = hessian.factor(penalties)
        if (is_used != is_used[:, :1]).any():  # the scores have different rules, so none may move another
            among_rules = factor[n_columns:, n_columns:]
            among_rules[:] = np.diag(np.linalg.norm(among_rules, axis=1))
        is_free = np.vstack([np.ones(fit.curves.shape, bool), is_used])
        start = np.vstack([fit.curves, fit.weights]) * is_free
        design = fit.rules.fired(self.codes)
        designs = [design.take(used) for used in is_used.T]

        def weights_at(point: Floats) -> Floats:
            move = np.zeros(start.shape)
            move[is_free] = point
            move = solve_triangular(factor, move, lower=True, trans="T", check_finite=False)
            return np.asarray(start + move * is_free)

        def value_and_gradient(point: Floats) -> tuple[float, Floats]:
            weights = weights_at(point)
            scores = splines.scores(weights[:n_columns], self.codes)
            for score, used in enumerate(is_used.T):
                scores[score] += designs[score].scores(weights[n_columns:, score][used])
            losses, slopes = self.task.loss_and_gradient(self.task.loss.bounded(scores), self.y)
            slopes *= self.weight
            gradient = penalties[:, None] * weights
            value = losses @ self.weight + (gradient * weights).sum() / 2
            gradient[:n_columns] += splines.sums(slopes, self.codes)
            for score, used in enumerate(is_used.T):
                gradient[n_columns:, score][used] += designs[score].sums(slopes[score])
            return value, solve_triangular(factor, gradient, lower=True, check_finite=False)[is_free]

        options = {"maxiter": iterations, "ftol": _TOLERANCE, "gtol": 0}
        found = minimize(
            value_and_gradient, np.zeros(is_free.sum()), jac=True, method="L-BFGS-B", options=options
        )
        weights = weights_at(found.x)
        return replace(fit, curves=weights[:n_columns], weights=weights[n_columns:])

    def curves_alone(self, splines: Splines, hyperprior: Hyperprior = SPARSE, rounds: int = 4) -> JointFit:
        """Each round fits the priors, and then the curves."""
        fit = self.flat(splines)
        hessian = self.hessian(fit, fit.scores(self.codes))
        fit = self.solved(fit, hessian)
        for _ in range(rounds):
            scores = fit.scores(self.codes)
            hessian = self.hessian(fit, scores, hessian)
            fit = self.with_priors(fit, hessian, self.noise(scores), hyperprior)
            fit = self.solved(fit, hessian, _ITERATIONS // 2)
        return fit


def _bits_at(design: Design, rows: Ints) -> Array:
    """(rules, those rows): 0 or 1."""
    return np.asarray(design.bits.view(np.uint8).take(rows >> 3, axis=1) >> (rows & 7).astype(np.uint8) & 1)
