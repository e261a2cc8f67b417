"""The two ways in which a scorecard learns: a quick update from the rules it has, and a full search."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.clauses import Clauses
from clauselens.recipes.scorecard.plan import MAX_RULES
from clauselens.recipes.scorecard.proposals import Proposer
from clauselens.recipes.scorecard.rows import Link, Rows
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.scorecard.search import Search
from clauselens.recipes.scorecard.sizes import Path, Verdict, allot, judge

_STRICT_PRICE = 1.0  # times what a rule gains by chance
_LOWEST_PRICE = 0.3  # after all rebates
_EXPLORING_PRICE = 0.45  # lower, since the validation rows have the last word
_FINAL_PRICE = 0.7  # a rule that they let through must nearly stand on its own, on all rows
_SHIFT_PENALTY = 10.0  # a prior of about ±0.3 in log-odds on the shift of the words' bias
_PATIENCE = 2  # rounds without progress; the rules from them fill the size slider's far end
_RULES_A_ROUND = 40  # one more such round for so many rules: a large model grows by fits and starts
_PROGRESS = 0.998  # a round must bring the validation deviance below this share of the best
_FIRST_RULES = 6  # in a round, at least
_GROWTH = 0.4  # and this share of those it has, so that a large model needs few rounds
_FEW_RULES = 12  # more lean on each other so much that choosing among their flips afresh does harm
_LOGIC_RULES = 24  # at most, in a model of rules alone
_LOGIC_PROGRESS = 0.9  # each rule of plain logic removes a good part of the deviance that is left
_LOGIC_SHARE = 0.15  # of all that a model explains must come from its rules, for rules alone to be tried


class Effort(NamedTuple):
    passes: int  # of the automata over a small table
    lesson_rows: int  # at most, that they see in a round
    polished: int  # clauses; polishing is most of a round's time
    rebate: float = 0.0  # off an update's price for each known rule: where many have paid, more are likely


_LESSON_ROWS = 8192  # enough for an automaton to cross the middle many times
_QUICK = Effort(passes=2, lesson_rows=_LESSON_ROWS, polished=8)
_THOROUGH = Effort(passes=8, lesson_rows=_LESSON_ROWS, polished=24)
# The automata carry on from refit to refit, so short lessons add up.
STREAMING = Effort(passes=2, lesson_rows=1024, polished=12, rebate=0.1)


@dataclass(frozen=True)
class Learner:
    scores: Scores
    proposer: Proposer
    most_rules: int

    def update(self, sample: Sample, known: list[Clauses], effort: Effort = _QUICK) -> list[Search]:
        """Refit the curves, keep the known rules that still pay, and look once for more.

        No validation rows check this, so a first rule must be beyond what chance gives.
        """
        rules_a_score = sum(rules.size for rules in known) / len(known)
        price = max(_STRICT_PRICE - effort.rebate * rules_a_score, _LOWEST_PRICE)
        searches = self.scores.searches(sample, price)
        for score, search in enumerate(searches):
            changed = search.adopt(known[score])
            if self._round(score, search, effort) or changed:
                search.settle()
        return searches

    def explore(
        self, training: Sample, validation: Sample, known: list[Clauses], most_rounds: int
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
            going = [score for score, watch in enumerate(watches) if not watch.is_over]
            if not going:
                break
            for score in going:
                if self._round(score, searches[score], _THOROUGH):
                    searches[score].settle()
                watches[score].note(searches[score])
            yield searches
        for score, search in enumerate(searches):
            searches[score] = self._plainer(score, search, watches[score])

    def finish(self, explored: list[Search], sample: Sample, validation: Sample) -> tuple[Path, int, Verdict]:
        """Choose a size on the validation rows, and refit it on all. Returns the path and that size in it."""
        path = Path.of(explored, allot([search.rank() for search in explored], self.most_rules))
        verdict = judge(path, explored, self.scores, validation)
        searches = self.scores.searches(sample, _FINAL_PRICE, final=True)
        chosen_gains, spare_gains = [], []
        for score, search in enumerate(searches):
            chosen = path.rules(score, verdict.size)
            if explored[score].rules_first and chosen.size:
                search = searches[score] = search.from_nothing()
            adopt = search.adopt if search.rules_first or chosen.size > _FEW_RULES else search.adopt_simplest
            if adopt(chosen):
                search.settle(curves=not search.rules_first)
                search.settle()  # the rules have moved the curves, and those move the rules again
            chosen_gains.append(search.rank())
            n_chosen = search.n_rules
            search.adopt(path.rules(score).take(slice(chosen.size, None)))
            spare_gains.append(-1.0 - np.arange(search.n_rules - n_chosen))  # after every chosen rule
        n_chosen = sum(map(len, chosen_gains))
        gains = [np.append(*own) for own in zip(chosen_gains, spare_gains, strict=True)]
        counts = allot(gains, self.most_rules, also=n_chosen)
        final = _recentred(Path.of(searches, counts), self.scores, validation, verdict)
        return final, int(counts.sum(axis=1).searchsorted(n_chosen)), verdict

    def _plainer(self, score: int, search: Search, watch: "_Watch") -> Search:
        """Curves take the first claim on an effect, which hides a target that is plain logic.

        So where a few rules explain much, try rules alone, all for the outcome or all against it. The simpler
        model is taken if it does as well on the validation rows.
        """
        if not 0 < search.n_rules <= _LOGIC_RULES:
            return search
        flat, curved, ruled = (
            fit.residuals.deviance for fit in (search.from_nothing().fit, search.base, search.fit)
        )
        if curved - ruled < _LOGIC_SHARE * (flat - ruled):
            return search
        best, least = search, watch.best
        for sign in (+1, -1):
            rival, rival_watch = search.from_nothing(sign), _Watch(watch.rows, _LOGIC_PROGRESS)
            while not rival_watch.is_over:
                if self._round(score, rival, _THOROUGH, _LOGIC_RULES):
                    rival.settle(curves=False)
                rival_watch.note(rival)
            if rival.n_rules and rival_watch.best <= least:
                best, least = rival, rival_watch.best
        return best

    def _round(self, score: int, search: Search, effort: Effort, most: int = MAX_RULES) -> bool:
        """The automata propose, and the best of their clauses become rules. Returns whether any did."""
        more = int(search.n_rules * _GROWTH)
        room = min(min(most, self.most_rules) - search.n_rules, _FIRST_RULES + more)
        if room <= 0:
            return False
        n_rows = min(effort.lesson_rows, effort.passes * search.rows.size)
        proposed = self.proposer.propose(score, search.rows, search.fit.residuals.gradient, n_rows)
        return search.extend(proposed, effort.polished + more, room)


def _recentred(path: Path, scores: Scores, validation: Sample, verdict: Verdict) -> Path:
    """Words that were chosen for their rows flatter the rarer class. The validation rows say by how much."""
    words = path.words[0]
    if words is None or scores.count > 1 or scores.link != Link.LOGIT:
        return path
    rows = scores.rows(validation, 0)
    gradient, curvature, _ = rows.residuals(np.pad(verdict.scores[0], (0, len(rows.y) - rows.size)))
    shift = gradient.sum() / (curvature.sum() + _SHIFT_PENALTY)
    return replace(path, words=[words._replace(bias=words.bias + float(shift))])


@dataclass
class _Watch:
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
