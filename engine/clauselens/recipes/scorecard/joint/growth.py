"""Forward selection of shared rules among the machine's clauses, with a joint refit after each round."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular

from clauselens.arrays import Floats, Ints
from clauselens.model.loss import Loss
from clauselens.recipes.scorecard.clauses import Clauses, Design, SlicedWeights
from clauselens.recipes.scorecard.joint.regression import Hessian, JointFit, Regression
from clauselens.recipes.scorecard.polish import Polisher
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.scorecard.selection import alike

SIZES = (3, 8, 20, 40, 70, 120, 200, 300, 400, 550, 750, 1000)  # rules after each round
_LOGIT_PENALTY = 10.0  # many rules, each held back, predict better than a few bold ones
_VALUE_PENALTY = 25.0  # as if so many more of a rule's rows had been predicted exactly
_TAILS = 6.0  # the degrees of freedom of that prior, a Student's t
# So many clauses of a round, by their gain alone, are weighed against the model's own, which is dear.
_SCREENED, _SCREENED_A_RULE, _MOST_SCREENED = 100, 5, 300
_SPARE_SEEDS = 8  # and half as many again as are wanted: polishing turns many into copies or lone conditions
_MOST_CLASSES = 6  # that one rule adds to: a reader could not hold more, and the rest gain little
_CLASS_SHARE = 0.03  # of the gain of its best class must come from each further one
_FEWEST_ROWS = 10  # a rule on fewer rows is an anecdote
_SURE_SIGN = 0.5  # standard errors by which the curves alone must miss a rule's rows, on the rule's side


def rule_penalty(loss: Loss) -> float:
    return _LOGIT_PENALTY if loss.is_logistic else _VALUE_PENALTY


class Growth:
    """`path` has the fit after each round, and the curves alone first."""

    def __init__(self, scores: Scores, regression: Regression, curves: JointFit) -> None:
        self._scores, self._regression = scores, regression
        self._penalty = rule_penalty(scores.loss)
        self._present = SlicedWeights.of((regression.weight > 0).astype(float))
        self._alone = curves.scores(regression.codes)
        self._missed = regression.slopes(self._alone)
        self.path = [curves]
        self._hessian = regression.hessian(curves, self._alone)  # of the last fit

    def grow(self, proposed: Clauses, most_rules: int, most_lines: int) -> bool:
        """One round. A rule has a *line* for each score that it adds to. Returns whether any came."""
        regression, fit = self._regression, self.path[-1]
        size = next((size for size in SIZES if size > fit.rules.size), SIZES[-1])
        n_lines = most_lines - int(np.count_nonzero(fit.signs))
        count = min(size - fit.rules.size, most_rules - fit.rules.size, n_lines)
        if count <= 0:
            return False
        scores = fit.scores(regression.codes)
        slopes, hessian = regression.slopes(scores), regression.hessian(fit, scores, self._hessian)
        gradient, curvature = self._sums(proposed.fired(regression.codes), slopes)
        beside_bias = np.abs(curvature * (1 - curvature / slopes[1].sum(axis=1)))
        gains = (gradient**2 / (beside_bias + self._penalty)).sum(axis=1)
        best_first = np.unique(-gains, return_index=True)[1]  # clauses with equal gains are copies
        screened = proposed.take(best_first[: min(_SCREENED + _SCREENED_A_RULE * count, _MOST_SCREENED)])
        seeds, gains = self._chosen(
            screened, hessian, slopes, count + count // 2 + _SPARE_SEEDS, as_rules=False
        )
        candidates = Clauses.joined([seeds, *self._polished(seeds, gains, scores)])
        rules, gains = self._chosen(candidates, hessian, slopes, count, as_rules=True)
        signs = np.sign(gains)
        signs *= np.cumsum(signs != 0).reshape(signs.shape) <= n_lines
        if not signs.any():
            return False
        if not self._scores.loss.is_logistic:  # the noise falls as rules come, and the curves may bend more
            fit = regression.with_priors(fit, hessian, regression.noise(scores))
        rules = rules._replace(penalty=np.full(rules.size, self._penalty))
        # Among classes, a large weight is too often luck for heavy tails.
        reweighed = None if self._scores.loss.is_logistic else self._with_heavy_tails
        self._hessian = hessian.with_rules(rules.fired(regression.codes))
        self.path.append(keeping_signs(regression, fit.with_rules(rules, signs), self._hessian, reweighed))
        return True

    def _with_heavy_tails(self, fit: JointFit) -> JointFit:
        """A weight that has proved large is held back less, or further rules would be needed to top it up."""
        prior_variance = self._regression.noise(fit.scores(self._regression.codes)) / self._penalty
        penalty = self._penalty / (1 + (fit.weights**2).max(axis=1) / prior_variance / _TAILS)
        return replace(fit, rules=fit.rules._replace(penalty=penalty))

    def _polished(self, seeds: Clauses, gains: Floats, scores: Floats) -> list[Clauses]:
        """Each for the score in which it gains most."""
        sample, best_score = self._regression.sample, np.abs(gains).argmax(axis=1)
        if len(scores) > 1:  # polishing takes a class against the rest
            chances = self._regression.task.probabilities(scores.T).T.clip(1e-9, 1 - 1e-9)
            scores = np.log(chances / (1 - chances))
        polished = []
        for score in np.unique(best_score).tolist():
            own = seeds.take(best_score == score)._replace(sign=np.sign(gains[best_score == score, score]))
            rows = self._scores.rows(sample, score)
            Polisher(rows, self._scores.layout, scores[score], self._penalty).polish_new(own)
            polished.append(own)
        return polished

    def _chosen(
        self, candidates: Clauses, hessian: Hessian, slopes: tuple[Floats, Floats], most: int, as_rules: bool
    ) -> tuple[Clauses, Floats]:
        """Greedily, by their gain net of the model and of each other. With their signed gains by score."""
        fit, codes = self.path[-1], self._regression.codes
        design = candidates.fired(codes)
        gradient, curvature = self._sums(design, slopes)
        columns = hessian.columns_of(design)
        factor = hessian.factor(fit.all_penalties)
        projected = solve_triangular(factor, hessian.columns @ columns.T, lower=True, check_finite=False)
        whole = (columns @ columns.T).astype(np.float64)
        net = whole - projected.T @ projected
        # The curves are solved only roughly. What they could still gain is no gain of a candidate's.
        own = slice(fit.splines.size)
        by_curves = fit.splines.sums(slopes[0], codes) - fit.penalties[:, None] * fit.curves
        gradient -= projected[own].T @ solve_triangular(factor[own, own], by_curves, lower=True)
        by_net = curvature / (whole.diagonal()[:, None] + 1e-9)  # from a net curvature to each score's own
        allowed, twins = np.zeros(gradient.shape), np.eye(candidates.size, dtype=bool)
        is_open = design.counts(self._present) >= _FEWEST_ROWS
        if as_rules:
            allowed, twins = self._allowed_signs(design), alike(design, design, self._present)
            repeats = alike(design, fit.rules.fired(codes), self._present).any(axis=1)
            is_open &= (candidates.lengths > 1) & ~repeats
        chosen: list[int] = []
        left, rows, found = net.diagonal().copy(), np.zeros((most, len(net))), []
        while len(chosen) < most and is_open.any():
            gains = gradient**2 / (by_net * np.maximum(left, 0)[:, None] + self._penalty)
            if as_rules:
                gains *= gradient * allowed > 0
            totals = gains.sum(axis=1) * is_open
            best, count = int(totals.argmax()), len(chosen)
            if totals[best] <= 0:
                break
            chosen.append(best)
            found.append(_leading(gains[best]) * np.sign(gradient[best]))
            is_open &= ~twins[best]
            root = np.sqrt(max(left[best], 0) + self._penalty)  # the next column of a Cholesky factor follows
            rows[count] = (net[best] - rows[:count, best] @ rows[:count]) / root
            gradient = gradient - np.outer(rows[count], gradient[best] * (found[-1] != 0) / root)
            left -= rows[count] ** 2
        return candidates.take(np.array(chosen, np.int64)), np.reshape(found, (-1, gradient.shape[1]))

    def _allowed_signs(self, design: Design) -> Floats:
        """(rules, scores): a rule must have the sign of what the curves alone miss on its rows."""
        gradient, curvature = self._sums(design, self._missed)
        error = np.sqrt(np.maximum(curvature, 0) * self._regression.noise(self._alone))
        return np.asarray(np.sign(gradient) * (np.abs(gradient) > _SURE_SIGN * error))

    @staticmethod
    def _sums(design: Design, slopes: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        gradient, curvature = (np.column_stack([design.sums(own) for own in part]) for part in slopes)
        return gradient, curvature


def keeping_signs(
    regression: Regression,
    fit: JointFit,
    hessian: Hessian | None = None,
    reweighed: Callable[[JointFit], JointFit] | None = None,
) -> JointFit:
    """Solved, and again without the lines that came out with the wrong sign, perhaps with new penalties."""
    hessian = hessian or regression.hessian(fit, fit.scores(regression.codes))
    first = regression.solved(fit, hessian)
    if reweighed is None and (first.weights * first.signs >= 0).all():
        return first
    start = _without_wrong_signs(reweighed(first) if reweighed else first)
    return _without_wrong_signs(regression.solved(start, hessian))  # few turn round now, and those are light


def _without_wrong_signs(fit: JointFit) -> JointFit:
    is_right = fit.weights * fit.signs >= 0
    return replace(fit, weights=fit.weights * is_right, signs=fit.signs * is_right)


def _leading(gains: Floats) -> Floats:
    """The gains of the few scores that a rule is worth a line for, and 0 for the others."""
    order: Ints = np.argsort(-gains, kind="stable")[:_MOST_CLASSES]
    kept = np.zeros(len(gains))
    kept[order] = gains[order] * (gains[order] >= _CLASS_SHARE * gains.max())
    return kept
