"""The search for one score's rules, on top of its curves."""

import copy

import numpy as np

from clauselens.arrays import Bools, Floats, Ints
from clauselens.recipes.scorecard.clauses import Clauses, Design, SlicedWeights
from clauselens.recipes.scorecard.curves import FittedCurves, code_shares, fit_curves
from clauselens.recipes.scorecard.negations import negations
from clauselens.recipes.scorecard.polish import Polisher
from clauselens.recipes.scorecard.ridge import Fit, fit_weights, solve_signed
from clauselens.recipes.scorecard.rows import Layout, Rows
from clauselens.recipes.scorecard.selection import ProfiledLoss, alike, choose, gain_by_chance, worth_keeping
from clauselens.recipes.scorecard.steps import merged_steps

_LOGIT_PENALTY = 6.0  # a prior of about ±0.4 in log-odds on a rule's weight
_VALUE_PENALTY = 25.0  # as if so many more of a rule's rows had been predicted exactly
_TAILS = 3.0  # the degrees of freedom of that prior, a Student's t
_FADE = 0.05  # a round stops at this share of its best gain
_KEEP = 0.8  # of its price keeps a rule, so that one on the edge does not come and go


class Search:
    """`base` is the fit of curves alone. `fit` has its own curves' clauses first, and then the rules.

    A rule must lower the deviance by `price` times what one like it gains by chance.
    """

    def __init__(self, rows: Rows, layout: Layout, relevant: Bools, price: float) -> None:
        self.rows, self._layout, self._relevant, self._price = rows, layout, relevant, price
        self._present = SlicedWeights.of((rows.weight > 0).astype(float))
        self._penalty = _LOGIT_PENALTY if rows.loss.is_logistic else _VALUE_PENALTY
        if rows.loss.multiplies:  # however noisy the rows, a multiplier's prior is no wider than that of odds
            flat = np.full(len(rows.y), rows.flat_score())
            self._penalty = max(self._penalty, _LOGIT_PENALTY * rows.noise(flat))
        self._code_rows = code_shares(rows, layout) * rows.weight.sum()
        no_rules = np.zeros(len(rows.y))
        self._curves = fit_curves(rows, layout, relevant, no_rules)
        self.base = self.fit = self._joint_fit(Clauses.blank(0), np.zeros(0), no_rules)
        self.rules_first = False
        self._sign = 0

    def from_nothing(self, sign: int = 0) -> "Search":
        """A search on the same rows that has no curves until `refit_and_prune` fits them.

        With a sign, it looks only for rules of that sign.
        """
        search = copy.copy(self)
        search.rules_first, search._relevant = True, np.zeros_like(self._relevant)
        search._sign = sign
        search._curves = FittedCurves.flat(self._layout, self.rows.flat_score())
        search.fit = search._joint_fit(Clauses.blank(0), np.zeros(0), np.zeros(len(self.rows.y)))
        return search

    def cost(self, clauses: Clauses, deviance: float) -> float:
        """The deviance that these clauses leave, plus what their rules would have gained by chance."""
        by_chance = gain_by_chance(clauses.take(clauses.lengths > 1), self._layout).sum()
        return float(deviance + by_chance * self.rows.noise(self.fit.scores))

    @property
    def n_rules(self) -> int:
        return int((self.fit.clauses.lengths > 1).sum())

    @property
    def rules(self) -> Clauses:
        return self.fit.clauses.take(self._rules)

    def extend(self, proposed: Clauses, n_polished: int, most: int) -> bool:
        """Polish the most promising of these clauses, and add the best. Returns whether any were."""
        design, residuals = proposed.fired(self.rows.codes), self.fit.residuals
        gradient, curvature = design.sums(residuals.gradient), design.sums(residuals.curvature)
        beside_bias = np.abs(curvature * (1 - curvature / residuals.curvature.sum()))
        gains = gradient**2 / (beside_bias + self._penalty)
        best_first = np.unique(-gains, return_index=True)[1]  # clauses with equal gains are copies
        proposed = proposed._replace(sign=np.sign(gradient))
        usable = self._agree(proposed, design) & (proposed.sign != -self._sign)
        candidates = proposed.take(best_first[usable[best_first]][:n_polished])
        sound = self._polisher().polish_new(candidates)
        return self._add(candidates.take(sound), most, self._price, _FADE)

    def adopt(self, rules: Clauses) -> bool:
        """Add those rules, found on other rows, that help on these too. Returns whether any do."""
        return self._add(rules, rules.size, 0.0, 0.0)

    def adopt_simplest(self, rules: Clauses) -> bool:
        """Likewise, but a rule may be replaced by one of its `negations`."""
        return self._add(
            Clauses.joined([rules, negations(rules, self._layout)]), rules.size, self._price * _KEEP, 0.0
        )

    def refit_and_prune(self, curves: bool = True) -> None:
        """Polish each rule beside the others, fit the curves afresh, and drop what is not worth its price."""
        rules = self.fit.clauses.take(np.arange(self.fit.clauses.size)[self._rules])
        weights = self.fit.weights[self._rules].copy()
        self._polisher().polish_own(rules, weights)
        design = rules.fired(self.rows.codes)
        repeats = np.tril(alike(design, design, self._present), -1).any(axis=1)
        kept = self._agree(rules, design) & ~repeats
        if not kept.any():
            self.fit = self.base if curves else self.from_nothing(self._sign).fit
            return
        rules = rules._replace(penalty=self._penalties(weights))
        by_rules = design.scores(weights * kept)
        if curves:
            self._curves = fit_curves(self.rows, self._layout, self._relevant, by_rules, self._curves)
        else:
            self._curves = FittedCurves.flat(self._layout, self.fit.weights[0])
        self.fit = self._joint_fit(rules.take(kept), weights[kept], by_rules)
        kept = worth_keeping(
            self._profiled_rules().hessian,
            self.fit.weights[self._rules],
            self._prices(self.rules, self._price * _KEEP),
        )
        if not kept.all():
            self.fit = self.with_rules(np.flatnonzero(kept))

    def rank(self) -> Floats:
        """Put the rules in the order in which they help most, and return their gains."""
        rules = self.rules
        if not rules.size:
            return np.zeros(0)
        no_twins = np.zeros((rules.size, rules.size), bool)
        order, gains = choose(
            self._profiled_rules(), rules.sign, np.zeros(rules.size), no_twins, rules.size, 0.0
        )
        noise = self.rows.noise(self.fit.scores)
        self.fit = self.with_rules(order)
        return np.asarray(np.minimum.accumulate(gains) / noise)

    def with_rules(self, rules: Ints) -> Fit:
        """The fit with only these of its rules."""
        if not len(rules):
            return self.base
        if np.array_equal(rules, np.arange(self.n_rules)):
            return self.fit
        fit, n_steps = self.fit, self._rules.start
        kept = np.append(np.arange(n_steps), n_steps + rules)
        clauses, hessian = fit.clauses.take(kept), fit.hessian[kept][:, kept]
        start = solve_signed(hessian, fit.hessian[kept] @ fit.weights, clauses.sign)
        return fit_weights(clauses, self.rows, start, fit.design.take(kept))

    def smaller(self, count: int) -> Fit:
        """The fit with its first rules. Curves that the others had made needless come back."""
        fit = self.with_rules(np.arange(count))
        has_curve = fit.clauses.fields[fit.clauses.lengths == 1, 0]
        lost = (self.base.clauses.lengths == 1) & ~np.isin(self.base.clauses.fields[:, 0], has_curve)
        if count == self.n_rules or not self.rules_first or not lost.any():
            return fit
        n_steps = fit.clauses.size - count
        parts = (
            fit.clauses.take(slice(n_steps)),
            self.base.clauses.take(lost),
            fit.clauses.take(slice(n_steps, None)),
        )
        return fit_weights(
            Clauses.joined(parts), self.rows, np.insert(fit.weights, n_steps, np.zeros(lost.sum()))
        )

    @property
    def _rules(self) -> slice:
        return slice(self.fit.clauses.size - self.n_rules, None)

    def _joint_fit(self, rules: Clauses, weights: Floats, by_rules: Floats) -> Fit:
        scores = self._curves.scores(self.rows.codes) + by_rules
        noise = self.rows.noise(scores)
        deviance = float(self.rows.deviances(scores) @ self.rows.weight)
        steps, step_weights = merged_steps(self._curves, self._layout, deviance / noise, self._code_rows)
        steps = steps._replace(penalty=steps.penalty * noise)
        return fit_weights(Clauses.joined([steps, rules]), self.rows, np.append(step_weights, weights))

    def _add(self, candidates: Clauses, most: int, price: float, fade: float) -> bool:
        if not candidates.size:
            return False
        fit = self.fit
        candidates = candidates._replace(penalty=np.full(candidates.size, self._penalty))
        design = candidates.fired(self.rows.codes)
        both = Design(np.vstack([fit.design.bits, design.bits]))
        across = fit.design.cross(design, fit.curvature)
        among = design.cross(design, fit.curvature) + np.diag(candidates.penalty)
        gradient = np.append(np.zeros(fit.clauses.size), design.sums(fit.residuals.gradient))
        profile = ProfiledLoss.of(
            np.block([[fit.hessian, across], [across.T, among]]), gradient, fit.clauses.size
        )
        repeats = alike(design, fit.design.take(self._rules), self._present).any(axis=1)
        prices = np.where(self._agree(candidates, design) & ~repeats, self._prices(candidates, price), np.inf)
        chosen, _ = choose(profile, candidates.sign, prices, alike(design, design, self._present), most, fade)
        if len(chosen):
            clauses = Clauses.joined([fit.clauses, candidates.take(chosen)])
            kept = np.append(np.arange(fit.clauses.size), fit.clauses.size + chosen)
            self.fit = fit_weights(clauses, self.rows, np.pad(fit.weights, (0, len(chosen))), both.take(kept))
        return len(chosen) > 0

    def _profiled_rules(self) -> ProfiledLoss:
        """The rules as candidates for a model of the fit's curves alone."""
        return ProfiledLoss.of(self.fit.hessian, self.fit.hessian @ self.fit.weights, self._rules.start)

    def _agree(self, rules: Clauses, design: Design) -> Bools:
        """Whether each rule has the sign of what the curves alone miss on its rows."""
        return np.asarray(rules.sign * design.sums(self.base.residuals.gradient) > 0)

    def _penalties(self, weights: Floats) -> Floats:
        """The prior has heavy tails, so a weight that has proved large is held back less."""
        prior_variance = self.rows.noise(self.fit.scores) / self._penalty
        return np.asarray(self._penalty / (1 + weights**2 / prior_variance / _TAILS))

    def _prices(self, rules: Clauses, price: float) -> Floats:
        return price * self.rows.noise(self.fit.scores) * gain_by_chance(rules, self._layout)

    def _polisher(self) -> Polisher:
        return Polisher(self.rows, self._layout, self.fit.scores, self._penalty)
