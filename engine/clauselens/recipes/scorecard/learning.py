"""The two ways in which a scorecard learns: a quick update from the rules it has, and a full search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.problem import Scores
from clauselens.recipes.scorecard.proposals import Proposer
from clauselens.recipes.scorecard.rows import Rows
from clauselens.recipes.scorecard.search import GROWTH, Search
from clauselens.recipes.scorecard.sizes import Path, Verdict, allot, judge
from clauselens.recipes.scorecard.terms import Terms

_STRICT_PRICE = 1.0  # times what a rule gains by chance
_EXPLORING_PRICE = 0.4  # lower, since the validation rows have the last word
_PATIENCE = 2  # rounds without progress; the rules from them fill the size slider's far end
_PROGRESS = 0.998  # a round must bring the validation deviance below this share of the best
_FIRST_RULES = 6  # in a round, at least
_FINAL_SETTLES = 2  # the rules move the curves, and those the rules again


@dataclass(frozen=True)
class Learner:
    scores: Scores
    proposer: Proposer
    most_rules: int

    def update(self, sample: Sample, known: list[Terms]) -> list[Search]:
        """Refit the curves, keep the known rules that still pay, and look once for more.

        No validation rows check this, so a rule must be beyond what chance gives.
        """
        searches = self.scores.searches(sample, _STRICT_PRICE)
        for score, search in enumerate(searches):
            changed = search.adopt(known[score])
            if self._propose(score, search) or changed:
                search.settle()
        return searches

    def explore(
        self, training: Sample, validation: Sample, known: list[Terms], most_rounds: int
    ) -> Iterator[list[Search]]:
        """Add rules in rounds, past the point where they help the validation rows. Yields after each."""
        searches = self.scores.searches(training, _EXPLORING_PRICE)
        watches = [
            _Watch(self.scores.rows(validation, score, search.rows.words))
            for score, search in enumerate(searches)
        ]
        for score, search in enumerate(searches):
            watches[score].note(search)
            search.adopt(known[score])
        for _ in range(most_rounds):
            going = [score for score, watch in enumerate(watches) if watch.idle_rounds < _PATIENCE]
            if not going:
                break
            for score in going:
                if self._propose(score, searches[score]):
                    searches[score].settle()
                watches[score].note(searches[score])
            yield searches

    def finish(self, explored: list[Search], sample: Sample, validation: Sample) -> tuple[Path, int, Verdict]:
        """Choose a size on the validation rows, and refit it on all. Returns the path and that size in it."""
        path = Path.of(explored, allot([search.rank() for search in explored], self.most_rules))
        verdict = judge(path, explored, self.scores, validation)
        searches = self.scores.searches(sample, _EXPLORING_PRICE)
        chosen_gains, spare_gains = [], []
        for score, search in enumerate(searches):
            chosen = path.rules(score, verdict.size)
            if search.adopt(chosen):
                for _ in range(_FINAL_SETTLES):
                    search.settle()
            chosen_gains.append(search.rank())
            n_chosen = search.n_rules
            search.adopt(path.rules(score).take(slice(chosen.size, None)))
            spare_gains.append(-1.0 - np.arange(search.n_rules - n_chosen))  # after every chosen rule
        n_chosen = sum(map(len, chosen_gains))
        gains = [np.append(*own) for own in zip(chosen_gains, spare_gains, strict=True)]
        counts = allot(gains, self.most_rules, also=n_chosen)
        return Path.of(searches, counts), int(counts.sum(axis=1).searchsorted(n_chosen)), verdict

    def _propose(self, score: int, search: Search) -> bool:
        room = min(self.most_rules - search.n_rules, _FIRST_RULES + int(search.n_rules * GROWTH))
        if room <= 0:
            return False
        proposed = self.proposer.propose(score, search.rows, search.fit.residuals.gradient)
        return search.extend(proposed, room)


@dataclass
class _Watch:
    """Counts the rounds since one score's validation deviance last fell."""

    rows: Rows
    best: float = np.inf
    idle_rounds: int = 0

    def note(self, search: Search) -> None:
        scores = search.fit.terms.fired(self.rows.codes).scores(search.fit.weights)
        deviance = float(self.rows.deviances(scores) @ self.rows.weight)
        self.idle_rounds = 0 if deviance < _PROGRESS * self.best else self.idle_rounds + 1
        self.best = min(self.best, deviance)
