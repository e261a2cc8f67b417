"""The scorecard's kernels against dense linear algebra."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.isotonic import isotonic_regression

from clauselens.model.loss import LOGISTIC, POISSON, SQUARED
from clauselens.recipes.scorecard import smoothing
from clauselens.recipes.scorecard.clauses import Clauses, SlicedWeights
from clauselens.recipes.scorecard.ridge import fit_weights
from clauselens.recipes.scorecard.rows import Rows
from clauselens.recipes.scorecard.selection import ProfiledLoss, choose


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def clauses_codes_matrix(random):
    codes, clauses = random.integers(0, 6, (3, 640)).astype(np.uint8), Clauses.blank(12)
    clauses.fields[1:, :2] = [random.permutation(3)[:2] for _ in range(11)]
    clauses.allowed[1:, :2, :6] = random.random((11, 2, 6)) < 0.6
    clauses.penalty[1:] = 2
    matrix = np.ones((12, 640))
    for clause, place in np.argwhere(clauses.fields >= 0):
        matrix[clause] *= clauses.allowed[clause, place][codes[clauses.fields[clause, place]]]
    return clauses, codes, matrix


def test_a_design_is_its_matrix(clauses_codes_matrix, random):
    clauses, codes, matrix = clauses_codes_matrix
    design, weights, values = clauses.fired(codes), random.normal(size=12), random.random(640)
    assert design.scores(weights) == pytest.approx(weights @ matrix)
    assert design.sums(values) == pytest.approx(matrix @ values)
    assert design.cross(design, SlicedWeights.of(values)) == pytest.approx(
        matrix * values @ matrix.T, abs=0.2
    )


@pytest.mark.parametrize("loss", [SQUARED, LOGISTIC, POISSON])
def test_a_fit_is_where_the_penalised_gradient_vanishes(clauses_codes_matrix, random, loss):
    clauses, codes, matrix = clauses_codes_matrix
    rows = Rows.of(codes, (random.random(640) < 0.2 + 0.5 * matrix[1]) * 1.0, np.ones(640), loss)
    weights = fit_weights(clauses, rows, np.zeros(12)).weights
    assert matrix @ (rows.y - rows.expected(weights @ matrix)) == pytest.approx(
        clauses.penalty * weights, abs=0.2
    )


def test_rules_are_chosen_by_their_gain_once_all_is_refitted(clauses_codes_matrix, random):
    clauses, _, matrix = clauses_codes_matrix
    hessian, gradient = matrix @ matrix.T + np.diag(clauses.penalty), matrix @ random.normal(size=640)

    def explained(chosen):
        return gradient[chosen] @ np.linalg.solve(hessian[np.ix_(chosen, chosen)], gradient[chosen])

    profile = ProfiledLoss.of(hessian, gradient, 4)
    order, gains = choose(profile, np.sign(profile.gradient), np.zeros(8), np.zeros((8, 8), bool), 3, 0.0)
    assert order[0] + 4 == max(range(4, 12), key=lambda j: explained([0, 1, 2, 3, j]))
    assert gains.sum() == pytest.approx(explained([0, 1, 2, 3, *order + 4]) - explained([0, 1, 2, 3]))


@pytest.mark.parametrize("on_scale", [True, False])
def test_smoothing_gives_the_posterior_mean_and_the_bayes_factor(random, on_scale):
    means, curvature, values = random.normal(size=7), random.uniform(1, 9, 7), np.empty(7)
    if on_scale:
        prior = 0.3 * np.minimum.outer(np.arange(7), np.arange(7))
        evidence = smoothing._walk(means * curvature, curvature, np.full(7, 0.3), values)
    else:
        prior = 0.3 * np.eye(7)
        evidence = smoothing._shrink(means * curvature, curvature, 0.3, values)
    level, noise = 1e5, np.diag(1 / curvature)  # the common level is as good as unknown
    assert values == pytest.approx((prior + level) @ np.linalg.solve(prior + level + noise, means), abs=1e-4)
    curved, flat = (multivariate_normal(cov=own + level + noise).logpdf(means) for own in (prior, 0))
    assert evidence == pytest.approx(curved - flat, abs=1e-4)


def test_keeping_a_direction_is_isotonic_regression(random):
    values, curvature = random.normal(size=30), random.uniform(1, 9, 30)
    expected = isotonic_regression(values, sample_weight=curvature, increasing=False)
    smoothing.keep_direction(values, curvature, -1)
    assert values == pytest.approx(expected)
