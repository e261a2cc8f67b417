"""The weights of some clauses, fitted together: ridge regression by Newton's method, with signs to keep."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from clauselens.arrays import Bools, Floats
from clauselens.recipes.scorecard.clauses import Clauses, Design, SlicedWeights
from clauselens.recipes.scorecard.rows import Residuals, Rows

_MOST_STEPS = 8
_MOST_HALVINGS = 8
_CONVERGED = 0.002  # of the deviance; Newton's next step would gain about the square of this
_LEAST_PENALTY = 1e-6  # keeps the system solvable when a clause has no rows


@dataclass(frozen=True)
class Fit:
    """Clause 0 is the bias. A clause that could not keep its sign has the weight 0."""

    clauses: Clauses
    design: Design
    weights: Floats
    scores: Floats  # (rows,)
    residuals: Residuals
    hessian: Floats  # (clauses, clauses), with the penalties, as of the last step
    curvature: SlicedWeights  # the row weights of that Hessian


def fit_weights(clauses: Clauses, rows: Rows, start: Floats, design: Design | None = None) -> Fit:
    """`start` holds first guesses at the weights."""
    design = design or clauses.fired(rows.codes)
    weights, scores = start, design.scores(start)
    residuals = rows.residuals(scores)
    for _ in range(_MOST_STEPS):
        curvature = SlicedWeights.of(residuals.curvature)
        hessian = design.cross(design, curvature) + np.diag(clauses.penalty + _LEAST_PENALTY)
        gradient = design.sums(residuals.gradient) - clauses.penalty * weights
        step = solve_signed(hessian, gradient + hessian @ weights, clauses.sign) - weights
        before = residuals.deviance + clauses.penalty @ weights**2
        for halving in range(_MOST_HALVINGS):
            scores = design.scores(weights + step)
            residuals = rows.residuals(scores)
            after = residuals.deviance + clauses.penalty @ (weights + step) ** 2
            if after <= before * (1 + _CONVERGED) or halving == _MOST_HALVINGS - 1:
                break
            step /= 2
        weights = weights + step
        exact = rows.loss.is_squared and len(curvature.digits) == 1
        if exact or before - after <= _CONVERGED * after:
            break
    return Fit(clauses, design, weights, scores, residuals, hessian, curvature)


def solve_signed(hessian: Floats, target: Floats, sign: Floats) -> Floats:
    """Solve hessian @ weights = target, holding at 0 the weights that would have the wrong sign."""
    free = np.ones(len(target), bool)
    while True:
        weights = solve(hessian, target, free)
        wrongness = -sign * weights * np.sqrt(np.diag(hessian))
        if wrongness.max() <= 0:
            return weights
        free &= wrongness < wrongness.max() / 2  # holding the worst often mends the rest


def solve(hessian: Floats, target: Floats, free: Bools) -> Floats:
    weights = np.zeros(target.shape)
    system = hessian if free.all() else hessian[free][:, free]
    weights[free] = dposv(system, target[free])[1]
    return weights
