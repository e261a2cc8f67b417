"""The rounds of a full search, in which two models compete on the validation rows.

The *step model* has coarse curves and a few rules that each beat chance. The *joint model* has smooth curves
and as many shared rules as help. It takes more reading, so it must be clearly the better.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from clauselens.arrays import Floats
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.clauses import Clauses
from clauselens.recipes.scorecard.draft import Draft
from clauselens.recipes.scorecard.joint.search import JointSearch
from clauselens.recipes.scorecard.learning import THOROUGH, Learner
from clauselens.recipes.scorecard.plan import MAX_RULES, Plan
from clauselens.recipes.scorecard.search import Search
from clauselens.recipes.scorecard.sizes import SizePath, is_clearly_better, reported_losses, usual_temperature
from clauselens.threads import ahead

SHARED_RULES = 300  # unless `max_rules` is given: past this, even their groups would not be read
_FEWEST_ROWS = 25  # for validation: fewer could not tell the two models apart
_STANDARD_ERRORS = 0.5  # by which the joint model must win. Asking for more cost 2% over 26 tables
_FEW_ROWS = 20  # for validation: with so few, the best of several sizes must win by a whole one more
_PAST_NOISE = 2.0  # standard errors over knowing no column: on noise, its best size often leads by one
_MOST_SCORES = 60  # the joint model's solves grow with the classes, and more have too few rows each
_FAR_AHEAD = 200  # rules of a joint model in the lead: the step model's further rounds would not catch up
_TAUGHT_ROUNDS = 10  # after these, the machine's clauses change little
_SOLVED = 0.02  # a step model with no more errors than this has found the logic of the classes
_ROWS_A_RULE = 4  # with fewer, a model is hardly shorter than its table
_LEAST_GAIN = 0.02  # of the loss of knowing no column, for classes
_AMPLE_GAIN = 0.04  # of the step model's own loss will do, where that is already low


class Contest:
    """A second core starts on the joint model's curves at once, and later takes the step model's rounds."""

    def __init__(self, learner: Learner, plan: Plan, training: Sample, validation: Sample) -> None:
        self._learner, self._plan = learner, plan
        self._training, self._validation = training, validation
        self._searches: list[Search] = []
        self._is_exploring = True
        self._joint: JointSearch | None = None
        scores = learner.scores
        is_constrained = plan.monotonic or plan.max_steps or plan.cuts or scores.encoder.is_term.any()
        is_within_reach = validation.size >= _FEWEST_ROWS and scores.count <= _MOST_SCORES
        self._is_growing = is_within_reach and not is_constrained
        self.is_joint = False
        if self._is_growing:
            self._joint_curves = ahead(partial(JointSearch, scores, training, validation), scores.n_jobs)

    def rounds(self, known: list[Clauses]) -> Iterator[Draft]:
        """Yields the leading model after each."""
        exploring = self._learner.explore(self._training, self._validation, known, self._plan.epochs)
        self._learner.teach(self._training, THOROUGH, self._learner.scores.n_jobs)
        for number in count(1):
            # The step model's rules have the most exact cuts.
            proposed = Clauses.joined([*known, self._learner.proposer.all_clauses()])
            job = partial(self._step_round, exploring, teaches=number < _TAUGHT_ROUNDS)
            step_round = ahead(job, self._learner.scores.n_jobs)
            if self._is_growing:
                self._joint_round(proposed)
            step_round()
            known = [search.rules for search in self._searches]
            self._is_growing &= number < self._plan.epochs
            yield self._leader()
            if not (self._is_growing or self._is_exploring):
                return

    def finish(self, sample: Sample) -> tuple[Draft, Floats]:
        """The winner, refitted on all rows, and its scores on the validation rows from before that."""
        learner, scores, joint = self._learner, self._learner.scores, self._joint
        choose = ahead(partial(learner.choose, self._searches, self._validation), scores.n_jobs)
        if joint is not None:
            joint.weaken()
        path, choice = choose()
        if joint is not None:
            self.is_joint = self._is_beaten(
                choice.scores / choice.temperature, choice.rules[choice.size], joint
            )
        if joint is not None and self.is_joint:
            by_size = np.array([fit.scores(joint.validation.codes) for fit in joint.path])
            by_size = by_size[:, :, : self._validation.size]
            losses = reported_losses(by_size, scores, self._validation)
            draft = Draft.of_joint(scores, joint.finished(sample), sample, joint.size, losses)
            return replace(draft, is_capped=joint.is_capped), by_size[joint.size]
        final, size = learner.finish(self._searches, path, choice, sample, self._validation)
        losses = np.interp(final.counts.sum(axis=1), choice.rules, choice.losses)
        losses[size] = choice.losses[choice.size]
        draft = Draft.of_steps(scores, final, sample, size, losses, choice.temperature)
        return replace(draft, is_capped=bool(choice.rules[choice.size] >= learner.most_rules)), choice.scores

    def _step_round(self, exploring: Iterator[list[Search]], teaches: bool) -> None:
        """The automata learn on in this job, which is the shorter."""
        if self._is_exploring:
            searches = next(exploring, None)
            self._is_exploring = searches is not None
            self._searches = searches or self._searches
        if teaches:
            self._learner.teach(self._training, THOROUGH)

    def _joint_round(self, proposed: Clauses) -> None:
        most = self._plan.max_rules
        if self._joint is None:
            self._joint = self._joint_curves()
        if most is None:
            self._joint.round(proposed, SHARED_RULES, SHARED_RULES * MAX_RULES)
        else:
            self._joint.round(proposed, most, most)
        self._is_growing = not self._joint.is_over

    def _leader(self) -> Draft:
        """A step model that is long and far behind is given up."""
        learner, scores, joint = self._learner, self._learner.scores, self._joint
        if joint is not None:
            fits = [search.fit for search in self._searches]
            by_steps = np.array(
                [fit.clauses.fired(joint.validation.codes).scores(fit.weights) for fit in fits]
            )
            n_rules = sum(search.n_rules for search in self._searches)
            if self._is_beaten(by_steps / usual_temperature(scores), n_rules, joint):
                if n_rules > learner.logic_rules and joint.path[joint.size].rules.size >= _FAR_AHEAD:
                    self._is_exploring = False
                return Draft.of_joint(scores, [joint.path[0], joint.path[joint.size]], self._training)
        return Draft.of_steps(scores, SizePath.ends(self._searches, learner.most_rules), self._training)

    def _is_beaten(self, by_steps: Floats, n_step_rules: int, joint: JointSearch) -> bool:
        """Whether the joint model is clearly better than these scores of the validation rows."""
        validation, task = joint.validation, joint.validation.task
        by_steps = np.pad(by_steps, ((0, 0), (0, len(validation.y) - by_steps.shape[1])))
        step_losses, losses = validation.losses(by_steps), joint.losses[joint.size]
        flat_losses = validation.losses(validation.flat(joint.path[0].splines).scores(validation.codes))
        if not is_clearly_better(losses, flat_losses, _PAST_NOISE, slack=0.0):
            return False
        standard_errors = _STANDARD_ERRORS + _FEW_ROWS / validation.sample.size
        if not task.loss.is_logistic:
            return is_clearly_better(losses, step_losses, standard_errors)
        # A class says little a row, so a long model may lead by luck, and another seed tell another story.
        n_rules = joint.path[joint.size].rules.size
        is_long = n_rules > 2 * n_step_rules > 0 or n_rules * _ROWS_A_RULE > self._training.size
        if not is_clearly_better(losses, step_losses, standard_errors + is_long):
            return False
        # Being surer of rows that are right already lowers the loss, and is not worth more rules.
        by_joint = joint.path[joint.size].scores(validation.codes)
        step_errors, errors = (
            np.average(task.predicted_outputs(own.T) != validation.y, weights=validation.weight)
            for own in (by_steps, by_joint)
        )
        is_solved = step_errors <= min(errors + _SOLVED / 2, _SOLVED)
        least_gain = min(_LEAST_GAIN * flat_losses.sum(), _AMPLE_GAIN * step_losses.sum())
        return bool(not is_solved and (step_losses - losses).sum() > least_gain)
