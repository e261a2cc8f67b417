"""How a Tsetlin Machine is doing at one moment, in a few numbers."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Codes, Floats, unpack
from clauselens.model.clause_set import ClauseSet
from clauselens.model.machine_state import MachineState

_QUANTILES = (0.1, 0.5, 0.9)


class Span(NamedTuple):
    """A typical value, with a low and a high one."""

    low: float
    middle: float
    high: float


@dataclass(frozen=True)
class ClauseCounts:
    """An *empty* clause has no literal, and a *dead* one has some but fires on none of the rows.

    A *duplicate* has the literals of an earlier clause in its bank, with the same polarity.
    """

    clauses: int
    empty: int
    dead: int
    duplicate: int
    length: Span  # the deciles 1, 5 and 9
    weight: Span  # the same, without the sign


@dataclass(frozen=True)
class Activity:
    """What learning did over a stretch of rows. Votes are shares of T: their mean, and one deviation off it.

    `type_one` and `type_two` are the shares of a bank's clauses that got that feedback from a row, and
    `crossings` is how many of its literals changed sides. None is what is not known.
    """

    votes_for: Span | None = None
    votes_against: Span | None = None
    type_one: float | None = None
    type_two: float | None = None
    crossings: float | None = None


def firing(model: ClauseSet, state: MachineState, codes: Codes) -> Bools:
    """(the machine's clauses, rows)."""
    return unpack(state.clauses(model).firing(codes), codes.shape[1])


def votes_of(state: MachineState, fired: Bools, n_outputs: int) -> Floats:
    """(outputs, rows): each bank's vote."""
    return _sums_by_output(state, state.weight, fired, n_outputs)


def count_clauses(state: MachineState, fired: Bools) -> ClauseCounts:
    is_empty = state.lengths == 0
    polarity = state.weight > 0
    keys = np.column_stack([state.output.astype(np.uint64), polarity, state.include])[~is_empty]
    distinct = {key.tobytes() for key in keys}
    return ClauseCounts(
        clauses=len(is_empty),
        empty=int(is_empty.sum()),
        dead=int(np.sum(~is_empty & ~fired.any(axis=1))),
        duplicate=len(keys) - len(distinct),
        length=Span(*np.quantile(state.lengths, _QUANTILES).tolist()),
        weight=Span(*np.quantile(np.abs(state.weight), _QUANTILES).tolist()),
    )


@dataclass(frozen=True)
class Totals:
    """A machine's running counts, as `MachineState` describes them. Two give the activity between them."""

    counts: Floats
    vote_sums: Floats
    n_clauses: int

    @classmethod
    def of(cls, state: MachineState) -> "Totals":
        return cls(state.counts.astype(np.float64), state.vote_sums, state.facts.n_clauses)

    @classmethod
    def expected(cls, state: MachineState, fired: Bools, goals: Floats) -> "Totals":
        """What one pass over these rows would count, for a machine that counts nothing itself.

        `goals` are (outputs, rows): +1 for a row's class and -1 for the others, or a number from 0 to 1.
        """
        assert state.facts.threshold is not None
        n_outputs = len(goals)
        votes = votes_of(state, fired, n_outputs) / state.facts.threshold
        error = goals - votes.clip(-1, 1)
        if n_outputs > 1:  # a row teaches its own bank, and one of the others
            is_wanted, chance = goals > 0, np.abs(error) / 2
            share = np.where(is_wanted, 1, 1 / (n_outputs - 1))
        else:
            is_wanted, chance, share = goals > 0.5, error**2, np.ones_like(goals)
        type_one = type_two = 0.0
        for sign in (1, -1):
            has_sign = np.sign(state.weight) == sign
            n_clauses = np.bincount(state.output, has_sign, n_outputs)[:, None]
            n_firing = _sums_by_output(state, has_sign.astype(np.float64), fired, n_outputs)
            type_one += np.sum(share * chance * (sign * error > 0) * n_clauses)
            type_two += np.sum(share * chance * (sign * error < 0) * n_firing)
        sums = [
            [np.sum(share * side * votes**power) for power in range(3)] for side in (is_wanted, ~is_wanted)
        ]
        return cls(np.array([type_one, type_two, np.nan]), np.array(sums), state.facts.n_clauses)

    @property
    def rows(self) -> float:
        """A row counts once for each bank that learnt it."""
        return float(self.vote_sums[:, 0].sum())

    def since(self, earlier: "Totals") -> "Totals":
        if earlier.rows > self.rows:  # a young stream starts afresh whenever its rows double
            return self
        return replace(
            self, counts=self.counts - earlier.counts, vote_sums=self.vote_sums - earlier.vote_sums
        )

    def activity(self) -> Activity:
        if not self.rows:
            return Activity()
        type_one, type_two, crossings = (self.counts / self.rows).tolist()
        votes_for, votes_against = map(_mean_and_deviation, self.vote_sums)
        shares = type_one / self.n_clauses, type_two / self.n_clauses
        return Activity(votes_for, votes_against, *shares, None if np.isnan(crossings) else crossings)


def _mean_and_deviation(sums: Floats) -> Span | None:
    count, total, squares = sums.tolist()
    if not count:
        return None
    mean = total / count
    deviation = max(squares / count - mean**2, 0) ** 0.5
    return Span(mean - deviation, mean, mean + deviation)


def _sums_by_output(state: MachineState, values: Floats, fired: Bools, n_outputs: int) -> Floats:
    """(outputs, rows): the sum of the firing clauses' values."""
    banks = [state.output == output for output in range(n_outputs)]
    return np.array([np.einsum("c,cr->r", values[bank], fired[bank]) for bank in banks])
