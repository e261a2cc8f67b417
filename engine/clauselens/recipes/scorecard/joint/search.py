"""The joint model's rounds, stopped and sized by validation rows, and its refit on other rows."""

from dataclasses import replace

import numpy as np

from clauselens.arrays import Floats
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.clauses import Clauses, SlicedWeights
from clauselens.recipes.scorecard.curves import evidence_alone
from clauselens.recipes.scorecard.joint.growth import Growth, keeping_signs
from clauselens.recipes.scorecard.joint.regression import SPARSE, Hyperprior, JointFit, Regression
from clauselens.recipes.scorecard.joint.splines import Splines
from clauselens.recipes.scorecard.joint.steps import stepped_scores
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.scorecard.selection import alike
from clauselens.recipes.scorecard.sizes import is_clearly_better

_MOST_CURVES = 128  # a wider table gets curves for the columns that say most alone
_GROWTH_ROWS = 50_000  # enough to choose rules by; all rows then set their weights
_MOST_ROWS = 200_000  # bounds the time of that last refit
_PATIENCE = 2  # rounds without progress
_FEWEST_TRIED = 20  # rules: among many classes, the first few may show no gain
_PROGRESS = 0.997  # a round must bring the validation loss below this share of the best
_WEAKER = 1 / 3  # the step by which the rules' penalty is lowered, where the target has little noise
_MOST_WEAKENINGS = 3
_STANDARD_ERRORS = 0.5  # for a larger size: sizes share most rules, so their errors are told apart easily


def regression_on(scores: Scores, sample: Sample, most_rows: int = _MOST_ROWS) -> Regression:
    """Of the searched fields. Each row weighs what it is worth as evidence."""
    task = scores.coding.target.task
    if sample.size > most_rows:
        sample = sample.thinned(np.arange(sample.size), most_rows, task)
    return Regression(sample._replace(weight=sample.weight * scores.worth), task)


def splines_for(scores: Scores, regression: Regression) -> Splines:
    sample = regression.sample
    places = np.setdiff1d(scores.encoder.cell_fields, scores.searched[scores.copies])
    if len(places) > _MOST_CURVES:
        by_score = [evidence_alone(scores.rows(sample, own), scores.layout) for own in range(scores.count)]
        best_first = scores.searched[np.argsort(-np.max(by_score, axis=0), kind="stable")]
        places = np.sort(best_first[np.isin(best_first, places)][:_MOST_CURVES])
    fields = {place: scores.encoder.fields[place] for place in places.tolist()}
    return Splines.of(fields, sample.codes, sample.weight)


class JointSearch:
    """`losses` has each validation row's, for each fit of the path."""

    def __init__(
        self, scores: Scores, training: Sample, validation: Sample, hyperprior: Hyperprior = SPARSE
    ) -> None:
        self._scores = scores
        self.training = regression_on(scores, training, _GROWTH_ROWS)
        self.validation = Regression(validation, scores.coding.target.task)
        curves = self.training.curves_alone(splines_for(scores, self.training), hyperprior)
        self._growth = Growth(scores, self.training, curves)
        self.path = self._growth.path
        self.losses = [self._losses_of(curves)]
        self.is_over = self.is_capped = False
        self._empty_rounds = 0  # after one, the machine may yet learn what is missing

    @property
    def size(self) -> int:
        """The smallest fit of the path that the best is not clearly better than."""
        best = min(self.losses, key=np.sum)
        worse = [is_clearly_better(best, losses, _STANDARD_ERRORS) for losses in self.losses]
        return worse.index(False)

    def round(self, proposed: Clauses, most_rules: int, most_lines: int) -> None:
        has_grown = self._growth.grow(proposed, most_rules, most_lines)
        self._empty_rounds += not has_grown
        if has_grown:
            self.losses.append(self._losses_of(self.path[-1]))
        means = [losses.sum() for losses in self.losses]
        is_idle = len(means) > _PATIENCE and min(means[-_PATIENCE:]) > _PROGRESS * min(means[:-_PATIENCE])
        largest = self.path[-1]
        has_tried = largest.rules.size >= _FEWEST_TRIED or self._scores.count == 1
        is_full = largest.rules.size >= most_rules or np.count_nonzero(largest.signs) >= most_lines
        self.is_capped = bool(is_full) and self.size == len(means) - 1
        self.is_over = (is_idle and has_tried) or bool(is_full) or self._empty_rounds >= _PATIENCE

    def weaken(self) -> None:
        """Lower the penalty of the chosen size's rules, while that clearly helps."""
        size = self.size
        for _ in range(_MOST_WEAKENINGS if size else 0):
            trial = keeping_signs(self.training, self.path[size].with_penalty_times(_WEAKER))
            losses = self._losses_of(trial)
            if not is_clearly_better(losses, self.losses[size]):
                break
            self.path[size], self.losses[size] = trial, losses

    def finished(self, sample: Sample) -> list[JointFit]:
        """The path, with the curves alone and the chosen size refitted on these rows."""
        regression, path = regression_on(self._scores, sample), list(self.path)
        path[0] = regression.solved(path[0])
        if self.size:
            path[self.size] = refitted(self._scores, regression, path[0], path[self.size])
        return path

    def _losses_of(self, fit: JointFit) -> Floats:
        return self.validation.losses(fit.scores(self.validation.codes))


def refitted(scores: Scores, regression: Regression, alone: JointFit, fit: JointFit) -> JointFit:
    """On other rows, without near copies, or lines whose sign is not that of what the curves `alone` miss."""
    missed, _ = regression.slopes(stepped_scores(alone, scores, regression))
    design = fit.rules.fired(regression.codes)
    agrees = fit.signs * np.column_stack([design.sums(own) for own in missed]) > 0
    present = SlicedWeights.of((regression.weight > 0).astype(float))
    repeats = np.tril(alike(design, design, present), -1).any(axis=1, keepdims=True)
    return keeping_signs(regression, replace(fit, signs=fit.signs * agrees * ~repeats))
