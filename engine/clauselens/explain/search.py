"""The search behind counterfactuals: a greedy answer first, then branch and bound on 1, 2, ... changes."""

import time
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Floats, Ints
from clauselens.jit import kernel


class SearchSpace(NamedTuple):
    """Choose an option for each feature so that total[0] + total[r] >= needed[r - 1] for every rival r.

    A total is the sum of the weights of its firing clauses. Options are numbered through all features.
    """

    options: Ints  # (features + 1,): feature f has those from options[f] to options[f + 1]; the first stays
    cost: Floats  # (options,)
    players: Ints  # (clauses + 1,): each clause's span of players
    feature: Ints  # (players,)
    offset: Ints  # (players,): option o passes player p if passes[offset[p] + o]
    passes: Bools
    total: Ints  # (clauses,)
    weight: Floats  # (clauses,)
    needed: Floats  # (rivals,)


class Outcome(NamedTuple):
    choice: Ints | None  # (features,): the best options found
    proven: bool  # that no fewer changes will do; without a choice, that none will


class _OutOfTime(Exception):
    pass


def search(space: SearchSpace, time_limit: float) -> Outcome:
    """The fewest changes, and among those the cheapest."""
    searcher = _Searcher(space, time.monotonic() + time_limit)
    if searcher.solves(searcher.stay):
        return Outcome(searcher.stay, True)
    n_changes, n_free = 1, int(np.count_nonzero(np.diff(space.options) > 1))
    try:
        searcher.climb()
        while n_changes <= min(searcher.best_rank[0], n_free):
            searcher.branch(searcher.stay, searcher.moves, n_changes)
            n_changes += 1
    except _OutOfTime:
        return Outcome(searcher.best, searcher.best_rank[0] <= n_changes)
    return Outcome(searcher.best, True)


class _Searcher:
    """Throughout, `choice` holds each feature's option and `allowed` marks the options that may be taken."""

    def __init__(self, space: SearchSpace, deadline: float) -> None:
        self.space, self.deadline = space, deadline
        self.stay = space.options[:-1]
        self.feature = np.repeat(np.arange(len(self.stay)), np.diff(space.options))
        self.moves = ~np.isin(np.arange(len(self.feature)), self.stay)
        self.best: Ints | None = None
        self.best_rank = (np.inf, np.inf)  # changes, cost

    def solves(self, choice: Ints) -> bool:
        return bool((self._gain_bounds(choice, self.moves, 0)[0] <= 0).all())

    def climb(self) -> None:
        """Take the best single move again and again. On a plateau, take the highest bound and hold it."""
        choice, allowed = self.stay, self.moves
        while allowed.any():
            lacking, gains = self._gain_bounds(choice, allowed, 1)
            left = np.where(allowed, np.maximum(lacking[:, None] - gains, 0).sum(axis=0), np.inf)
            if left.min() == 0:
                return self._offer(self._trimmed(self._with(choice, left.argmin())))
            self._check_time()
            option = left.argmin()
            if left[option] >= np.maximum(lacking, 0).sum() * (1 - 1e-9):
                bounds = self._gain_bounds(choice, allowed, len(choice))[1][lacking.argmax()]
                option = np.where(allowed, bounds, -np.inf).argmax()
                allowed = allowed & (self.feature != self.feature[option])
            choice = self._with(choice, option)
        return None

    def branch(self, choice: Ints, allowed: Bools, reach: int) -> None:
        """Offer the best solution within `reach` more changes, given that there is none within fewer."""
        self._check_time()
        if reach == 1:
            if (finished := self._finished(choice, allowed)) is not None:
                self._offer(finished)
            return
        cost, (n_changes, spent) = self.space.cost, self._rank(choice)
        lacking, gains = self._gain_bounds(choice, allowed, reach)
        rival = lacking.argmax()
        bounds, allowed = gains[rival], allowed.copy()
        for option in np.flatnonzero(allowed)[np.argsort(-bounds[allowed], kind="stable")]:
            allowed[option] = False  # every solution with it is seen now, so later branches go without
            others = allowed & (self.feature != self.feature[option])
            tops = np.maximum.reduceat(np.where(others, np.maximum(bounds, 0), 0), self.stay)
            if bounds[option] + np.sort(tops)[1 - reach :].sum() < lacking[rival]:
                if reach * max(bounds[option], 0) < lacking[rival]:
                    return
            elif (n_changes + reach, spent + cost[option]) < self.best_rank:
                if n_changes + reach == self.best_rank[0]:
                    others &= spent + cost[option] + cost < self.best_rank[1]
                self.branch(self._with(choice, option), others, reach - 1)

    def _finished(self, choice: Ints, allowed: Bools) -> Ints | None:
        """With the cheapest one move that reaches the goal."""
        lacking, gains = self._gain_bounds(choice, allowed, 1)
        solving = np.flatnonzero(allowed & (gains >= lacking[:, None]).all(axis=0))
        return self._with(choice, solving[self.space.cost[solving].argmin()]) if len(solving) else None

    def _trimmed(self, choice: Ints) -> Ints:
        """A solution with each change in turn undone, or made as small as the others let it be."""
        for feature in np.flatnonzero(choice != self.stay):
            trimmed = self._finished(choice, self.feature == feature)
            choice = choice if trimmed is None else trimmed
        return choice

    def _gain_bounds(self, choice: Ints, allowed: Bools, reach: int) -> tuple[Floats, Floats]:
        """What each rival's margin lacks, and (rivals, options) bounds on what a move adds to it."""
        n_totals = len(self.space.needed) + 1
        totals, gains = np.zeros(n_totals), np.zeros((n_totals, len(allowed)))
        _fill_gains(self.space, choice, np.logical_or.reduceat(allowed, self.stay), reach, totals, gains)
        return self.space.needed - totals[0] - totals[1:], gains[0] + gains[1:]

    def _with(self, choice: Ints, option: np.intp) -> Ints:
        changed = choice.copy()
        changed[self.feature[option]] = option
        return changed

    def _rank(self, choice: Ints) -> tuple[int, float]:
        return int((choice != self.stay).sum()), float(self.space.cost[choice].sum())

    def _offer(self, choice: Ints) -> None:
        if self._rank(choice) < self.best_rank:
            self.best, self.best_rank = choice, self._rank(choice)

    def _check_time(self) -> None:
        if time.monotonic() >= self.deadline:
            raise _OutOfTime


@kernel
def _fill_gains(
    space: SearchSpace, choice: Ints, free: Bools, reach: int, totals: Floats, gains: Floats
) -> None:
    """Fill `gains` so that up to `reach` moves of free features add at most the sum of theirs to a total.

    With a reach of one they are exact.
    """
    options, _, players, feature, offset, passes, total, weights, _ = space
    for clause in range(len(weights)):
        first, end, weight = players[clause], players[clause + 1], weights[clause]
        failing = n_free = 0
        for p in range(first, end):
            n_free += free[feature[p]]
            if not passes[offset[p] + choice[feature[p]]]:
                failing += 1 if free[feature[p]] else reach + 1
                if failing > reach:
                    break
        if first == end or failing > reach or (failing and weight < 0 and reach > 1):
            continue
        if failing:  # the moves that mend it share its weight
            share = weight / failing
        else:  # a loss comes once however many moves break it, while any one of them may bring a gain
            totals[total[clause]] += weight
            share = -weight / max(min(reach, n_free), 1) if weight > 0 else -weight
        for p in range(first, end):
            low, high = options[feature[p]], options[feature[p] + 1]
            now = passes[offset[p] + choice[feature[p]]]
            if free[feature[p]] and now == (failing == 0):
                own, into = passes[offset[p] + low : offset[p] + high], gains[total[clause], low:high]
                for option in range(len(own)):
                    into[option] += share if own[option] != now else 0.0
