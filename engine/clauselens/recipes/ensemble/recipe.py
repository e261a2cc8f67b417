"""The ensemble as a recipe. It takes, remembers and stores its rows as the scorecard does.

While a large machine learns the target, a joint scorecard is grown from its clauses. The model is a mean of
that scorecard and of a ridge regression on all the clauses: each alone fails badly on some tables.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from clauselens.arrays import Codes
from clauselens.model.clause_set import ClauseSet
from clauselens.recipes.ensemble.clause_sets import as_model, heaviest_clauses
from clauselens.recipes.ensemble.pool import MOST_CLAUSES, blended, candidates, final_fit, pooled
from clauselens.recipes.pace import RefitSchedule
from clauselens.recipes.protocol import Shape
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.clauses import Clauses
from clauselens.recipes.scorecard.contest import SHARED_RULES
from clauselens.recipes.scorecard.joint.regression import DENSE, SPARSE, Hyperprior, JointFit
from clauselens.recipes.scorecard.joint.search import JointSearch, regression_on, splines_for
from clauselens.recipes.scorecard.learning import Learner
from clauselens.recipes.scorecard.order import prefixes
from clauselens.recipes.scorecard.plan import MAX_RULES, Plan
from clauselens.recipes.scorecard.recipe import ScorecardRecipe
from clauselens.recipes.scorecard.scores import Scores
from clauselens.threads import ahead, one_blas_thread

_CLAUSES = 1536  # shared among the classes
_SPECIFICITY = (3.0, 8.0, 20.0, 50.0, 5.0)  # mixed, as tables differ in the clauses that suit them
_BUDGETS = (4, 8, 12, 24)  # literals in a clause, by stage
_MOST_CONDITIONS = 10  # fields in a clause: few have more, and those lose the rest
_MACHINE_CUTS = 64  # in one field: nothing polishes these clauses, so they need finer cuts
_ROUNDS = 10  # of the machine, and of the scorecard's growth
_ROWS_IN_ALL = 120_000  # that a bank learns, unless `epochs` is given
_MOST_EPOCHS = 20
_STREAM_ROWS = 1000  # a stream is planned as a table of this size
_USUAL_PENALTY = 30.0  # where no validation rows say better
_KEPT_CLAUSES = 3 * MOST_CLAUSES // 4  # in a stream, so that a quarter can be new
_PREVIEW_ROWS, _PREVIEW_CLAUSES = 4096, 400  # a snapshot before the end is a quick fit


class Ensemble(ScorecardRecipe):
    settings: ClassVar[frozenset[str]] = ScorecardRecipe.settings - {
        "max_rules",
        "max_steps",
        "monotonic",
        "cuts",
    }
    tuning_space: ClassVar[Mapping[str, Sequence[float]]] = {
        "n_clauses": [256, 512, 1024, 2048],
        "specificity": [2, 3, 5, 8, 12],
        "max_literals": [2, 4, 8, 16],
        "n_bins": [16, 32, 64, 128, 255],
    }
    pace: ClassVar[RefitSchedule] = RefitSchedule(growth=1.0, most_rows=8000, restarts_for_a_class=True)

    @classmethod
    def make_plan(cls, given: Mapping[str, Any], shape: Shape, seed: int) -> Plan:
        n_rows, n_banks = shape.n_rows or _STREAM_ROWS, shape.n_classes if shape.n_classes > 2 else 1
        own: dict[str, Any] = {
            "n_clauses": 64 * max(2, round(_CLAUSES / 64 / n_banks)),
            "threshold": float(np.clip(round(7 * math.sqrt(n_rows)), 50, 2000)),
            "specificity": _SPECIFICITY,
            "max_literals": _BUDGETS,
            "epochs": int(np.clip(_ROWS_IN_ALL // n_rows, 1, _MOST_EPOCHS)),
        }
        not_given = {name: value for name, value in own.items() if name not in given}
        return replace(
            Plan.made(given, shape, seed), recipe="ensemble", machine_cuts=_MACHINE_CUTS, **not_given
        )

    @staticmethod
    def _check(model: ClauseSet) -> None:
        """Any sum of clauses will do."""

    def _steps(self, given: Sample, n_training: int, n_jobs: int | None) -> Iterator[None]:
        learner, sample = self._learner(given)
        scores = learner.scores
        training, validation = sample.take(slice(n_training)), sample.take(slice(n_training, None))
        judged = validation if validation.size else training
        joint_curves = ahead(partial(JointSearch, scores, training, judged, _hyperprior(scores)), n_jobs)
        counts = prefixes(min(n_training, _PREVIEW_ROWS), scores.count, has_words=True)
        n_steps = len(counts) + _ROUNDS + 2  # the last takes as long as two
        for number, count in enumerate(counts, start=1):
            seen = training.take(slice(count))
            self.proposer.teach(scores, seen, count, n_jobs)
            self._end_step(self._preview(scores, seen), count, given, number / n_steps)
            yield
        joint = joint_curves()
        n_rows = math.ceil(self.plan.epochs * n_training / _ROUNDS / math.sqrt(scores.count))
        halfway = self._clauses(scores)
        for number in range(1, _ROUNDS + 1):
            proposed = self.proposer.all_clauses()
            teach = ahead(partial(self.proposer.teach, scores, training, n_rows), n_jobs)
            if not (joint.is_over or self.encoder.is_term.any()):
                joint.round(proposed, SHARED_RULES, SHARED_RULES * MAX_RULES)
            teach()
            if number == _ROUNDS // 2:
                halfway = self._clauses(scores)
            preview = self._preview(scores, training.take(slice(_PREVIEW_ROWS)), joint.path[joint.size])
            self._end_step(preview, n_training, given, (len(counts) + number) / n_steps)
            yield

        clauses = Clauses.joined([self._clauses(scores), halfway])
        everything = regression_on(scores, sample)
        fit, validation_scores, penalty = final_fit(scores, joint, clauses, everything, n_jobs)
        draft = partial(as_model, fit, scores, everything)
        self._finish(draft, validation_scores[:, : validation.size], given, n_training)
        self.position = replace(self.position, pool_penalty=penalty)
        yield

    def _refitted(self, learner: Learner, sample: Sample) -> ClauseSet:
        """The machine learns on. Its clauses join the heaviest of the model's."""
        scores = learner.scores
        self.proposer.teach(scores, sample, min(sample.size, self.position.unlearnt_rows + _STREAM_ROWS))
        clauses = self._clauses(scores)
        if self._latest is not None:
            clauses = Clauses.joined([heaviest_clauses(self.model(), _KEPT_CLAUSES * scores.count), clauses])
        penalty = self.position.pool_penalty or _USUAL_PENALTY
        return _fitted(scores, sample, None, clauses, penalty, self.memory.background())

    def _clauses(self, scores: Scores, most: int | None = None) -> Clauses:
        """Shuffled, so that the first of them are from all banks and stages."""
        clauses = self.proposer.all_clauses(_MOST_CONDITIONS, most)
        return candidates(scores, clauses.take(np.random.RandomState(0).permutation(clauses.size)))

    def _preview(self, scores: Scores, seen: Sample, card: JointFit | None = None) -> partial[ClauseSet]:
        return partial(_fitted, scores, seen, card, self._clauses(scores, _PREVIEW_CLAUSES), _USUAL_PENALTY)


def _hyperprior(scores: Scores) -> Hyperprior:
    """A class says so little a row that, where nobody reads the curves, none should be dropped by luck."""
    return DENSE if scores.loss.is_logistic else SPARSE


@one_blas_thread
def _fitted(
    scores: Scores,
    sample: Sample,
    card: JointFit | None,
    clauses: Clauses,
    penalty: float,
    background: Codes,
) -> ClauseSet:
    """A ridge regression on these rows, in a mean with the scorecard if there is one."""
    regression = regression_on(scores, sample)
    if card is None:
        curves = regression.curves_alone(splines_for(scores, regression), _hyperprior(scores), rounds=2)
    else:
        curves = card.only(slice(0))
    fit = regression.solved(pooled(scores, regression, curves, clauses, penalty))
    return as_model(fit if card is None else blended(fit, card, 0.5), scores, regression, background)
