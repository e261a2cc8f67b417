"""Choosing rules one at a time, each by what it gains net of the curves and of the rules before it.

Near a fit the deviance is a quadratic in the weights, so all of this is linear algebra on the Hessian.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from clauselens.arrays import Bools, Floats, Ints
from clauselens.jit import kernel
from clauselens.recipes.scorecard.clauses import UNUSED, Clauses, Design, SlicedWeights
from clauselens.recipes.scorecard.rows import Layout

_DISTINCT_CUTS = 16  # finer cuts of a scale are so alike that they give chance little more room
_ALIKE = 0.7  # rules that share this much of their rows are one rule to a reader


class ProfiledLoss(NamedTuple):
    """The gradient and Hessian of some candidates, with the model's own weights profiled out (refitted)."""

    gradient: Floats  # (candidates,)
    hessian: Floats  # (candidates, candidates)

    @classmethod
    def of(cls, hessian: Floats, gradient: Floats, n_own: int) -> "ProfiledLoss":
        """The model's own clauses come first in both arguments."""
        factor = dpotrf(hessian[:n_own, :n_own], lower=True)[0]
        across = np.column_stack([hessian[:n_own, n_own:], gradient[:n_own]])
        projected = dtrtrs(factor, across, lower=True)[0]
        shared = projected.T @ projected
        return cls(gradient[n_own:] - shared[:-1, -1], hessian[n_own:, n_own:] - shared[:-1, :-1])


def gain_by_chance(rules: Clauses, layout: Layout) -> Floats:
    """(rules,): about what the best rule of each one's length gains on noise: 2 log of their number."""
    n_codes, n_allowed = layout.n_codes[rules.fields] - 1, rules.allowed.sum(axis=2)
    n_named = np.clip(np.minimum(n_allowed, n_codes - n_allowed), 1, None)
    sets = n_named * np.log(np.maximum(n_codes / n_named, 2))
    cuts = np.log(np.minimum(n_codes, _DISTINCT_CUTS))
    choices = np.log(len(layout.n_codes)) + np.where(layout.has_levels[rules.fields], sets, cuts)
    return np.asarray(2 * (choices * (rules.fields != UNUSED)).sum(axis=1))


def alike(left: Design, right: Design, rows: SlicedWeights) -> Bools:
    """(left, right): whether two rules hold on nearly the same rows, or on nearly opposite ones."""
    both = left.cross(right, rows)
    left_rows, right_rows = left.counts(rows)[:, None], right.counts(rows)
    right_fails = np.bitwise_count(rows.digits).sum() - right_rows
    only_left = left_rows - both
    same = both >= _ALIKE * (left_rows + right_rows - both)
    opposite = only_left >= _ALIKE * (left_rows + right_fails - only_left)
    return np.asarray(same | opposite)


@kernel
def choose(
    profile: ProfiledLoss, sign: Floats, price: Floats, twins: Bools, most: int, fade: float
) -> tuple[Ints, Floats]:
    """Candidates in order, with what each gains over its price. None comes after one of its `twins`.

    It stops where that falls below `fade` times the first one's, as better candidates may yet be found.
    """
    n, most = len(sign), min(most, len(sign))
    gradient, curvature, price = profile.gradient.copy(), np.empty(n), price.copy()
    for j in range(n):
        curvature[j] = profile.hessian[j, j]
    chosen, gains, factor = np.empty(most, np.int64), np.empty(most), np.empty((most, n))
    for count in range(most):
        best, best_gain = -1, fade * gains[0] if count else 0.0
        for j in range(n):
            gain = gradient[j] ** 2 / curvature[j] - price[j]
            if gain > best_gain and sign[j] * gradient[j] > 0 and curvature[j] > 0:
                best, best_gain = j, gain
        if best < 0:
            return chosen[:count], gains[:count]
        chosen[count], gains[count], price[best] = best, best_gain, np.inf
        column, root = factor[count], np.sqrt(curvature[best])  # the next column of a Cholesky factor
        for j in range(n):
            column[j] = profile.hessian[best, j]
        for earlier in range(count):
            for j in range(n):
                column[j] -= factor[earlier, best] * factor[earlier, j]
        moved = gradient[best] / root
        for j in range(n):
            column[j] /= root
            gradient[j] -= column[j] * moved
            curvature[j] -= column[j] ** 2
            if twins[best, j]:
                price[j] = np.inf
    return chosen, gains


def worth_keeping(profiled_hessian: Floats, weights: Floats, price: Floats) -> Bools:
    """Drop the rule whose loss would cost least, again and again, while that is less than its price."""
    covariance, weights = np.linalg.inv(profiled_hessian), weights.copy()
    kept = np.ones(len(weights), bool)
    while kept.any():
        margin = np.full(len(weights), np.inf)
        margin[kept] = weights[kept] ** 2 / np.diag(covariance)[kept] - price[kept]
        weakest = margin.argmin()
        if margin[weakest] > 0:
            break
        shift = covariance[weakest] / covariance[weakest, weakest]
        weights -= shift * weights[weakest]
        covariance -= np.outer(covariance[weakest], shift)
        kept[weakest] = False
    return kept
