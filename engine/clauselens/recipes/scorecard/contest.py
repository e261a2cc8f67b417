"""The rounds of a full search, in which two models compete on the validation rows.

The *step model* has coarse curves and a few rules that each beat chance. The *joint model* has smooth curves
and as many shared rules as help. It takes more reading, so it must be clearly the better.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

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
from clauselens.threads import together

SHARED_RULES = 300  # unless `max_rules` is given: past this, even their groups would not be read
_FEWEST_ROWS = 25  # for validation: fewer could not tell the two models apart
_MOST_SCORES = 60  # the joint model's solves grow with the classes, and more have too few rows each
_FAR_AHEAD = 0.9  # of the step model's loss: its further rounds would not make that up


class Contest:
    def __init__(self, learner: Learner, plan: Plan, training: Sample, validation: Sample) -> None:
        self._learner, self._plan = learner, plan
        self._training, self._validation = training, validation
        self._searches: list[Search] = []
        self._is_exploring = True
        self._joint: JointSearch | None = None
        scores = learner.scores
        is_constrained = plan.monotonic or plan.max_steps or plan.cuts or scores.encoder.is_term.any()
        self._tries_joint = (
            not is_constrained and validation.size >= _FEWEST_ROWS and scores.count <= _MOST_SCORES
        )
        self.is_joint = False

    def rounds(self, known: list[Clauses], n_jobs: int | None) -> Iterator[Draft]:
        """Yields the leading model after each."""
        learner, training = self._learner, self._training
        exploring = learner.explore(training, self._validation, known, self._plan.epochs)
        learner.teach(training, THOROUGH, n_jobs)
        for _ in range(self._plan.epochs):
            jobs = [partial(self._step_round, exploring)]
            if self._tries_joint and not (self._joint and self._joint.is_over):
                jobs.append(partial(self._joint_round, self._proposed()))
            elif not self._is_exploring:
                return
            together(jobs, n_jobs)
            yield self._leader()

    def finish(self, sample: Sample) -> tuple[Draft, Floats]:
        """The winner, refitted on all rows, and its scores on the validation rows from before that."""
        learner, scores, joint = self._learner, self._learner.scores, self._joint
        path, choice = learner.choose(self._searches, self._validation)
        if joint is not None:
            joint.weaken()
            self.is_joint = is_clearly_better(
                joint.losses[joint.size], self._losses(choice.scores, choice.temperature)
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

    def _proposed(self) -> Clauses:
        """The machine's clauses, and the step model's rules, whose cuts are the most exact."""
        return Clauses.joined(
            [*(search.rules for search in self._searches), self._learner.proposer.all_clauses()]
        )

    def _step_round(self, exploring: Iterator[list[Search]]) -> None:
        """The automata learn on in this job, which is the shorter."""
        if self._is_exploring:
            searches = next(exploring, None)
            self._is_exploring = searches is not None
            self._searches = searches or self._searches
        self._learner.teach(self._training, THOROUGH)

    def _joint_round(self, proposed: Clauses) -> None:
        if self._joint is None:
            self._joint = JointSearch(self._learner.scores, self._training, self._validation)
            return
        most = self._plan.max_rules
        if most is None:
            self._joint.round(proposed, SHARED_RULES, SHARED_RULES * MAX_RULES)
        else:
            self._joint.round(proposed, most, most)

    def _leader(self) -> Draft:
        learner, scores, joint = self._learner, self._learner.scores, self._joint
        if joint is not None:
            codes = joint.validation.codes
            fits = [search.fit for search in self._searches]
            by_steps = np.array([fit.clauses.fired(codes).scores(fit.weights) for fit in fits])
            step_losses, losses = self._losses(by_steps, usual_temperature(scores)), joint.losses[joint.size]
            if is_clearly_better(losses, step_losses):
                is_long = sum(search.n_rules for search in self._searches) > learner.logic_rules
                if is_long and losses.sum() < _FAR_AHEAD * step_losses.sum():
                    self._is_exploring = False
                return Draft.of_joint(scores, [joint.path[0], joint.path[joint.size]], self._training)
        return Draft.of_steps(scores, SizePath.ends(self._searches, learner.most_rules), self._training)

    def _losses(self, scores: Floats, temperature: float) -> Floats:
        assert self._joint is not None
        validation = self._joint.validation
        padding = len(validation.y) - scores.shape[1]
        return validation.losses(np.pad(scores, ((0, 0), (0, padding))) / temperature)
