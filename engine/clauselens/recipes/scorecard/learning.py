"""The two ways in which a scorecard learns: a quick update from the rules it has, and a full search."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.clauses import Clauses
from clauselens.recipes.scorecard.plan import MAX_RULES
from clauselens.recipes.scorecard.proposals import Proposer
from clauselens.recipes.scorecard.rows import Rows
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.scorecard.search import Search
from clauselens.recipes.scorecard.sizes import SizeChoice, SizePath, allocate, choose_size
from clauselens.threads import ahead

_STRICT_PRICE = 1.0  # times what a rule gains by chance
_LOWEST_PRICE = 0.3  # after all discounts
_EXPLORING_PRICE = 0.45  # lower, since the validation rows then choose how many are kept
_FINAL_PRICE = 0.7  # a rule that they kept must come near to beating chance on all rows
_SHIFT_PENALTY = 10.0  # a prior of about ±0.3 in log-odds on the shift of the words' bias
_PATIENCE = 2  # rounds without progress; the rules from them fill the size slider's far end
_RULES_A_ROUND = 40  # one more such round for so many rules: a large model grows by fits and starts
_PROGRESS = 0.998  # a round must bring the validation deviance below this share of the best
_FIRST_RULES = 6  # in a round, at least
_GROWTH = 0.4  # and this share of those it has, so that a large model needs few rounds
_FEW_RULES = 12  # more lean on each other so much that trying their negations afresh does harm
_LOGIC_PROGRESS = 0.9  # each rule of plain logic removes a good part of the deviance that is left
_LOGIC_SHARE = 0.15  # of all that a model explains must come from its rules, for rules alone to be tried


class RoundEffort(NamedTuple):
    """How much work one round of looking for rules may take."""

    passes: int  # of the automata over a small table
    feedback_rows: int  # at most so many rows give the automata feedback
    polished: int  # clauses; polishing is most of a round's time
    discount: float = 0.0  # off a rule's price, for each known rule: where many were real, more are likely


_QUICK = RoundEffort(passes=2, feedback_rows=2048, polished=8)
# Enough rows for an automaton to cross the middle many times.
THOROUGH = RoundEffort(passes=4, feedback_rows=8192, polished=24)
# The automata carry on from refit to refit, so a few rows each time add up.
STREAMING = RoundEffort(passes=2, feedback_rows=1024, polished=12, discount=0.1)


@dataclass(frozen=True)
class Learner:
    scores: Scores
    proposer: Proposer
    most_rules: int

    logic_rules: ClassVar[int] = 24  # at most, in a model of rules alone

    def teach(self, sample: Sample, effort: RoundEffort, n_jobs: int | None = None) -> None:
        """With many classes, a bank needs fewer rows, as half of them are of its own class."""
        n_rows = min(effort.feedback_rows, effort.passes * sample.size)
        self.proposer.teach(self.scores, sample, math.ceil(n_rows / math.sqrt(self.scores.count)), n_jobs)

    def update(self, sample: Sample, known: list[Clauses], effort: RoundEffort = _QUICK) -> list[Search]:
        """Refit the curves, keep the known rules that still help, and look once for more.

        No validation rows check this, so a first rule must be beyond what chance gives.
        """
        rules_a_score = sum(rules.size for rules in known) / len(known)
        price = max(_STRICT_PRICE - effort.discount * rules_a_score, _LOWEST_PRICE)
        teach = ahead(partial(self.teach, sample, effort), self.scores.n_jobs)
        searches = self.scores.searches(sample, price)
        teach()
        for score, search in enumerate(searches):
            changed = search.adopt(known[score])
            if self._round(score, search, effort) or changed:
                search.refit_and_prune()
        return searches

    def explore(
        self, training: Sample, validation: Sample, known: list[Clauses], most_rounds: int
    ) -> Iterator[list[Search]]:
        """Add rules in rounds, past the point where they help the validation rows. Yields after each."""
        searches = self.scores.searches(training, _EXPLORING_PRICE)
        stoppers = [
            _EarlyStopping(self.scores.rows(validation, score, search.rows.words))
            for score, search in enumerate(searches)
        ]
        for score, search in enumerate(searches):
            stoppers[score].note(search)
            search.adopt(known[score])
        for _ in range(most_rounds):
            going = [score for score, stopper in enumerate(stoppers) if not stopper.is_over]
            if not going:
                break
            for score in going:
                if self._round(score, searches[score], THOROUGH):
                    searches[score].refit_and_prune()
                stoppers[score].note(searches[score])
            yield searches
        for score, search in enumerate(searches):
            searches[score] = self._plainer(score, search, stoppers[score])

    def choose(self, explored: list[Search], validation: Sample) -> tuple[SizePath, SizeChoice]:
        path = SizePath.of(explored, allocate([search.rank() for search in explored], self.most_rules))
        return path, choose_size(path, explored, self.scores, validation)

    def finish(
        self, explored: list[Search], path: SizePath, choice: SizeChoice, sample: Sample, validation: Sample
    ) -> tuple[SizePath, int]:
        """Refit the chosen size on all rows. Returns the new path, and that size in it."""
        searches = self.scores.searches(sample, _FINAL_PRICE, final=True)
        chosen_gains, spare_gains = [], []
        for score, search in enumerate(searches):
            chosen = path.rules(score, choice.size)
            if explored[score].rules_first and chosen.size:
                search = searches[score] = search.from_nothing()
            adopt = search.adopt if search.rules_first or chosen.size > _FEW_RULES else search.adopt_simplest
            if adopt(chosen):
                search.refit_and_prune(curves=not search.rules_first)
                search.refit_and_prune()  # the rules have moved the curves, and those move the rules again
            chosen_gains.append(search.rank())
            n_chosen = search.n_rules
            search.adopt(path.rules(score).take(slice(chosen.size, None)))
            spare_gains.append(-1.0 - np.arange(search.n_rules - n_chosen))  # after every chosen rule
        n_chosen = sum(map(len, chosen_gains))
        gains = [np.append(*own) for own in zip(chosen_gains, spare_gains, strict=True)]
        counts = allocate(gains, self.most_rules, also=n_chosen)
        final = _recentred(SizePath.of(searches, counts), self.scores, validation, choice)
        return final, int(counts.sum(axis=1).searchsorted(n_chosen))

    def _plainer(self, score: int, search: Search, stopper: "_EarlyStopping") -> Search:
        """Curves are fitted before rules and absorb their effects, which hides a target that is plain logic.

        So where a few rules explain much, try rules alone, all for the outcome or all against it. The simpler
        model is taken if it does as well on the validation rows.
        """
        if self.scores.cuts or not 0 < search.n_rules <= self.logic_rules:
            return search
        flat, curved, ruled = (
            fit.residuals.deviance for fit in (search.from_nothing().fit, search.base, search.fit)
        )
        if curved - ruled < _LOGIC_SHARE * (flat - ruled):
            return search
        best, least = search, stopper.best
        for sign in (+1, -1):
            rival, rival_stopper = search.from_nothing(sign), _EarlyStopping(stopper.rows, _LOGIC_PROGRESS)
            while not rival_stopper.is_over:
                if self._round(score, rival, THOROUGH, self.logic_rules):
                    rival.refit_and_prune(curves=False)
                rival_stopper.note(rival)
            if rival.n_rules and rival_stopper.best <= least:
                best, least = rival, rival_stopper.best
        return best

    def _round(self, score: int, search: Search, effort: RoundEffort, most: int = MAX_RULES) -> bool:
        """The automata propose, and the best of their clauses become rules. Returns whether any did."""
        more = int(search.n_rules * _GROWTH)
        room = min(min(most, self.most_rules) - search.n_rules, _FIRST_RULES + more)
        if room <= 0:
            return False
        return search.extend(self.proposer.clauses(score), effort.polished + more, room)


def _recentred(path: SizePath, scores: Scores, validation: Sample, choice: SizeChoice) -> SizePath:
    """Words chosen on the training rows overstate the rarer class. Correct the bias on validation rows."""
    words = path.words[0]
    if words is None or scores.count > 1 or not scores.loss.is_logistic:
        return path
    rows = scores.rows(validation, 0)
    gradient, curvature, _ = rows.residuals(np.pad(choice.scores[0], (0, len(rows.y) - rows.size)))
    shift = gradient.sum() / (curvature.sum() + _SHIFT_PENALTY)
    return replace(path, words=[words._replace(bias=words.bias + float(shift))])


@dataclass
class _EarlyStopping:
    """Counts the rounds since one score's validation deviance, or its training cost, last fell."""

    rows: Rows
    progress: float = _PROGRESS
    best: float = np.inf
    cheapest: float = np.inf
    idle_rounds: int = 0
    n_rules: int = 0

    @property
    def is_over(self) -> bool:
        return self.idle_rounds >= _PATIENCE + self.n_rules // _RULES_A_ROUND

    def note(self, search: Search) -> None:
        scores = search.fit.clauses.fired(self.rows.codes).scores(search.fit.weights)
        deviance = float(self.rows.deviances(scores) @ self.rows.weight)
        cost = search.cost(search.fit.clauses, search.fit.residuals.deviance)
        self.n_rules = search.n_rules
        self.idle_rounds += 1
        if deviance < self.progress * self.best or cost < self.progress * self.cheapest:
            self.idle_rounds = 0
        self.best, self.cheapest = min(self.best, deviance), min(self.cheapest, cost)
