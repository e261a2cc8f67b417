"""The weights of a text's terms, by a sparse ridge. Curves and rules then start from their sum.

Thousands of terms are too many for the search, and few of them show evidence alone. They are fitted beside
one factor for the other columns' curves, so that they leave to those columns what those can explain.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from clauselens.arrays import Array, Codes, Floats, Ints
from clauselens.encoding import HAS
from clauselens.jit import kernel
from clauselens.recipes.scorecard.rows import Residuals, Rows
from clauselens.recipes.scorecard.word_weights import WordWeights

_PENALTIES = (1000.0, 100.0, 30.0, 10.0, 4.0, 1.5, 0.5)  # the strongest first, so that each starts the next
_SPARSITY = 0.1  # the lasso beside the ridge, in the prior's standard deviations: it zeroes idle weights
_LEAST_SPREAD = 0.25  # of the prior on a term that says nothing alone
_PSEUDO_ROWS = 2.0  # keep a rare term's log-ratio finite
_CHANCE_GAIN = 4.0  # in deviance: words that gain less on the validation rows are taken for noise
_MOST_STEPS = 12
_MOST_HALVINGS = 6
_PASSES = 4  # over the terms, for one Newton step
_CONVERGED = 0.002  # of the penalised deviance


class WordProblem(NamedTuple):
    """One score's rows, as the ridge sees them."""

    rows: Rows
    presence: csc_array  # (rows with their padding, terms)
    others: Floats  # (rows,): the score by the other columns' curves


class Ridge(NamedTuple):
    bias: float
    factor: float  # of the other columns' score
    weights: Floats  # (terms,)

    def scores(self, problem: WordProblem) -> Floats:
        return np.asarray(self.bias + self.factor * problem.others + problem.presence @ self.weights)

    def halfway_to(self, other: "Ridge") -> "Ridge":
        weights = (self.weights + other.weights) / 2
        return Ridge((self.bias + other.bias) / 2, (self.factor + other.factor) / 2, weights)


def presence_of(codes: Codes, fields: Ints) -> csc_array:
    """(rows, fields), padded as `Rows` are."""
    starts, members = _rows_with_terms(np.ascontiguousarray(codes), fields.astype(np.int64))
    shape = codes.shape[1] + -codes.shape[1] % 64, len(fields)
    return csc_array((np.ones(len(members)), members, starts), shape)


def _path(problem: WordProblem, penalties: tuple[float, ...]) -> Iterator[Ridge]:
    """The fit without words, and then one for each penalty."""
    spreads = _spreads(problem)
    ridge = Ridge(0.0, 1.0, np.zeros(len(spreads)))
    yield ridge
    for penalty in penalties:
        ridge = _fitted(problem, ridge, penalty / spreads**2, _SPARSITY * penalty**0.5 / spreads)
        yield ridge


def fit_words(problem: WordProblem, fields: Ints, penalty: float) -> WordWeights:
    """`fields` are those of the problem's terms. The bias takes the mean of the other columns' part."""
    *_, ridge = _path(problem, (penalty,))
    others = ridge.factor * np.average(problem.others, weights=problem.rows.weight)
    used = np.flatnonzero(ridge.weights)
    return WordWeights(fields[used], ridge.weights[used], float(ridge.bias + others))


def choose_penalty(training: list[WordProblem], validation: list[WordProblem]) -> float:
    """The one with the least validation deviance, summed over some scores. 0 means no words at all."""
    paths = zip(*(_path(problem, _PENALTIES) for problem in training), strict=True)
    noises = [problem.rows.noise(problem.others) for problem in validation]
    deviances: list[float] = []
    for ridges in paths:
        by_score = zip(validation, ridges, noises, strict=True)
        deviances.append(sum(_deviance(own, ridge.scores(own)) / noise for own, ridge, noise in by_score))
        if len(deviances) > 3 and deviances[-1] > deviances[-2]:
            break
    best = int(np.argmin(deviances))
    return _PENALTIES[best - 1] if deviances[0] - deviances[best] > _CHANCE_GAIN else 0.0


def _spreads(problem: WordProblem) -> Floats:
    """(terms,): the prior's standard deviations. For classes, they follow the naive Bayes log-ratios."""
    rows = problem.rows
    if not rows.loss.is_logistic:
        return np.ones(problem.presence.shape[1])
    log_odds = rows.flat_score()
    share = 1 / (1 + np.exp(-log_odds))
    inside = problem.presence.T @ (rows.weight * rows.y) + _PSEUDO_ROWS * share
    outside = problem.presence.T @ (rows.weight * (1 - rows.y)) + _PSEUDO_ROWS * (1 - share)
    return np.asarray(_LEAST_SPREAD + np.abs(np.log(inside / outside) - log_odds))


def _fitted(problem: WordProblem, ridge: Ridge, l2: Floats, l1: Floats) -> Ridge:
    """Newton's method, with each step found by coordinate descent, as in glmnet."""

    def judged(own: Ridge) -> tuple[Residuals, float]:
        residuals = problem.rows.residuals(own.scores(problem))
        return residuals, residuals.deviance + float(l2 @ own.weights**2 + 2 * l1 @ np.abs(own.weights))

    starts, members = problem.presence.indptr.astype(np.int64), problem.presence.indices.astype(np.uint32)
    residuals, before = judged(ridge)
    for _ in range(_MOST_STEPS):
        gradient, curvature, _ = residuals
        weights = ridge.weights.copy()
        shift, factor = _descend(starts, members, problem.others, gradient, curvature, l2, l1, weights)
        step = Ridge(ridge.bias + shift, ridge.factor + factor, weights)
        for _ in range(_MOST_HALVINGS):
            residuals, after = judged(step)
            if after <= before:
                break
            step = ridge.halfway_to(step)
        else:
            break
        ridge, gain, before = step, before - after, after
        if gain <= _CONVERGED * after:
            break
    return ridge


def _deviance(problem: WordProblem, scores: Floats) -> float:
    return float(problem.rows.deviances(scores) @ problem.rows.weight)


@kernel
def _rows_with_terms(codes: Codes, fields: Ints) -> tuple[Array, Array]:
    """Term t is in the rows `members[starts[t] : starts[t + 1]]`. Returns `starts` and `members`."""
    starts = np.zeros(len(fields) + 1, np.int32)
    for term in range(len(fields)):
        column, count = codes[fields[term]], 0
        for row in range(len(column)):
            count += column[row] == HAS
        starts[term + 1] = starts[term] + count
    members = np.empty(starts[-1], np.int32)
    for term in range(len(fields)):
        column, place = codes[fields[term]], starts[term]
        for row in range(len(column)):
            if column[row] == HAS:
                members[place] = row
                place += 1
    return starts, members


@kernel
def _descend(
    starts: Ints,
    members: Array,
    others: Floats,
    gradient: Floats,
    curvature: Floats,
    l2: Floats,
    l1: Floats,
    weights: Floats,
) -> tuple[float, float]:
    """Move `weights` in place, and return the moves of the bias and of the factor of `others`.

    Each move takes the bias along, as if its column were centred: common words would be slow to converge
    otherwise. So that a move touches only its own rows, `gradient` leaves the bias's `shift` out.
    """
    total = curvature.sum() + 1e-12
    shift, factor = gradient.sum() / total, 0.0
    others_mean = (others * curvature).sum() / total
    centred = others - others_mean
    others_curvature = (centred**2 * curvature).sum() + 1.0
    own_curvature = np.zeros(len(weights))
    for term in range(len(weights)):
        for row in members[starts[term] : starts[term + 1]]:
            own_curvature[term] += curvature[row]
    for _ in range(_PASSES):
        for term in range(len(weights)):
            own_rows, slope = members[starts[term] : starts[term + 1]], -own_curvature[term] * shift
            for row in own_rows:
                slope += gradient[row]
            net_curvature = own_curvature[term] * (1 - own_curvature[term] / total)
            slope_at_zero = slope + net_curvature * weights[term]
            past_lasso = max(abs(slope_at_zero) - l1[term], 0.0)
            weight = np.sign(slope_at_zero) * past_lasso / (net_curvature + l2[term])
            move, weights[term] = weight - weights[term], weight
            if move != 0:
                shift -= move * own_curvature[term] / total
                for row in own_rows:
                    gradient[row] -= move * curvature[row]
        move = (centred * gradient).sum() / others_curvature
        gradient -= move * curvature * others
        shift, factor = shift - move * others_mean, factor + move
    return shift, factor
