"""Learning, one row at a time.

An automaton's state is a number from 0 to 255. Its eight bits are kept in eight different words, each shared
with the same bit of 63 other automata, so one vector operation steps 256 automata. The top bit says whether
the literal is included. Clauses come in groups of 64, a bit for each, and the even ones are positive.
"""

from typing import NamedTuple

import numpy as np

from clauselens import simd
from clauselens.arrays import Array, Codes, Floats, Ints, Words
from clauselens.jit import bare_kernel, inlined, kernel

POOL_WORDS = 1024  # random masks to draw from: enough to look random, and 8 KiB stays in the nearest cache
PICK_RANGE = 16384  # a probability of feedback is rounded to one part in this many, which fits an int16
BLOCK_GROUPS = 8  # groups evaluated together: 8 words are one cache line
EVEN = 0x5555555555555555  # the even clauses of a group

CLASSES, SQUARED_ERROR, LINEAR_ERROR = range(3)  # `machine.Feedback` describes them
_TYPE_IA, _TYPE_IB, _TYPE_II = range(3)  # Type I is Ia for a clause that fires, and Ib for a silent one
_UP, _DOWN = range(2)  # toward including a literal, and toward excluding it
_MOST_WEIGHT = 1 << 24  # so that 64 weights sum in an int32


class Bank(NamedTuple):
    """One output's clauses. `included_by` and `lengths` follow from the states, and are kept in step."""

    states: Words  # (clauses, words / 4, 8 bits of a state, 4 words)
    weights: Array  # (64 * groups,) int32, signed by polarity; 0 beyond the last clause
    generator: Words  # (1,): the state of its random numbers
    included_by: Words  # (groups / 8, literals, 8): the clauses that include each literal
    lengths: Array  # (clauses,) int32: how many literals each includes
    counts: Ints  # (3,): Type I feedback, Type II feedback and literals that changed sides, so far
    vote_sums: Floats  # (2, 3): of the rows to vote for, and against: their count, votes / T, and its squares


class FeedbackRule(NamedTuple):
    """How a bank learns, and the pools that it reads its random draws from at random offsets."""

    feedback: int
    threshold: float
    shrink: float  # the share of the earlier stages' votes that a stage counts as its own
    stage_groups: int  # groups in a stage
    boost: bool
    max_literals: Ints  # (groups,)
    mask_row: Ints  # (groups,): the group's row of `masks`
    masks: Words  # (values of s, POOL_WORDS + words): each bit is set with probability 1 / s
    picks: Array  # (PICK_RANGE + 64,) int16: uniform below PICK_RANGE
    exists: Words  # (words,): the literals that are no padding


class LastRow(NamedTuple):
    """What `learn` worked out for its last row. `picked` is right only if that was also its first."""

    silent: Words  # (groups or more,): the clauses that did not fire
    picked: Words  # (groups,): those that got feedback
    votes: Floats  # (stages,): as a share of T
    errors: Floats  # (stages,): see `_error`


class Packing(NamedTuple):
    """How to turn codes into literals: an entry ORs one word, looked up by a field's code, into a row."""

    field: Ints  # (entries,)
    starts: Ints  # (words + 1,): the entries of each word
    tables: Words  # (entries, codes)


@kernel
def pack_rows(packing: Packing, codes: Codes) -> Words:
    """(rows, words): the true literals of each row."""
    rows = np.empty((codes.shape[1], len(packing.starts) - 1), np.uint64)
    column = np.empty(len(rows), np.uint64)
    for word in range(rows.shape[1]):
        column[:] = 0
        for entry in range(packing.starts[word], packing.starts[word + 1]):
            table, source = packing.tables[entry], codes[packing.field[entry]]
            for row in range(len(rows)):
                column[row] |= table[source[row]]
        for row in range(len(rows)):
            rows[row, word] = column[row]
    return rows


@inlined
def draw(key: np.uint64, number: int) -> int:
    """24 random bits: the row's draw with this number."""
    mixed = (key + np.uint64(number)) * np.uint64(0xD6E8FEB86659FD93)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(mixed >> np.uint64(40))  # type: ignore[return-value]


@inlined
def step_automata(states: Words, at: int, moving: simd.Lanes, down: simd.Lanes) -> simd.Lanes:
    """Step the moving automata by one, without wrapping round. Returns those that crossed the middle.

    This is a ripple-carry adder: p0 to p7 are the states' bits, lowest first, and c1 to c7 the carries.
    """
    p0, p1 = simd.load(states, at), simd.load(states, at + 4)
    p2, p3 = simd.load(states, at + 8), simd.load(states, at + 12)
    p4, p5 = simd.load(states, at + 16), simd.load(states, at + 20)
    p6, p7 = simd.load(states, at + 24), simd.load(states, at + 28)
    c1 = moving & (p0 ^ down)  # a carry passes a one on the way up, and a zero on the way down
    c2 = c1 & (p1 ^ down)
    c3 = c2 & (p2 ^ down)
    c4 = c3 & (p3 ^ down)
    c5 = c4 & (p4 ^ down)
    c6 = c5 & (p5 ^ down)
    c7 = c6 & (p6 ^ down)
    at_end = c7 & (p7 ^ down)  # at 0 or 255 every bit would change; this changes each back
    simd.store(states, at, p0 ^ moving ^ at_end)
    simd.store(states, at + 4, p1 ^ c1 ^ at_end)
    simd.store(states, at + 8, p2 ^ c2 ^ at_end)
    simd.store(states, at + 12, p3 ^ c3 ^ at_end)
    simd.store(states, at + 16, p4 ^ c4 ^ at_end)
    simd.store(states, at + 20, p5 ^ c5 ^ at_end)
    simd.store(states, at + 24, p6 ^ c6 ^ at_end)
    simd.store(states, at + 28, p7 ^ c7 ^ at_end)
    return c7 ^ at_end


@inlined
def _error(feedback: int, goal: float, vote: float) -> float:
    """Its size is the probability of feedback, and its sign the polarity that gets Type I."""
    if feedback == LINEAR_ERROR:
        return 2 * (goal - vote)
    error = goal - min(max(vote, -1.0), 1.0)
    return error / 2 if feedback == CLASSES else error * abs(error)


@inlined
def _evaluate(index: Words, moves: Words, silent: Words) -> None:
    """Mark in `silent` the clauses that include a false literal."""
    for block in range(len(index)):
        low = high = simd.splat(0)
        for word in range(moves.shape[2]):
            false = moves[_TYPE_II, _UP, word]  # Type II raises just the false literals
            while false:
                literal = 64 * word + simd.lowest_bit(false)
                at = BLOCK_GROUPS * (block * index.shape[1] + literal)
                low, high = low | simd.load(index, at), high | simd.load(index, at + 4)
                false = simd.without_lowest_bit(false)
        simd.store(silent, BLOCK_GROUPS * block, low)
        simd.store(silent, BLOCK_GROUPS * block + 4, high)


@inlined
def _give_feedback(
    bank: Bank, rule: FeedbackRule, clause: int, feedback: int, offset: int, moves: Words, crossed: Words
) -> int:
    """Update one clause, with the 1 / s mask at `offset`. Returns how many literals changed sides."""
    n_words, group, weight = len(crossed), clause >> 6, bank.weights[clause]
    growth = 1 - feedback  # +1 for Type Ia, 0 for Type Ib, -1 for Type II
    size = min(max(abs(weight) + growth, 1), _MOST_WEIGHT)
    bank.weights[clause] = size if weight > 0 else -size
    over_budget = bank.lengths[clause] > rule.max_literals[group]
    feedback += (feedback == _TYPE_IA) & over_budget  # such a clause gets Type Ib; a branch would be slower
    always_up = simd.splat(-np.int64((feedback != _TYPE_IA) | rule.boost))
    any_crossed = simd.splat(0)
    for word in range(0, n_words, 4):
        one_in_s = simd.load(rule.masks, offset + word)
        up = simd.load(moves, (2 * feedback + _UP) * n_words + word) & (always_up | ~one_in_s)
        down = simd.load(moves, (2 * feedback + _DOWN) * n_words + word) & one_in_s
        changes = step_automata(bank.states, 8 * (clause * n_words + word), up | down, down)
        simd.store(crossed, word, changes)
        any_crossed = any_crossed | changes
    n_crossed = 0
    for word in range(n_words if simd.busy_lanes(any_crossed) else 0):
        changed = crossed[word]
        included = changed & bank.states[clause, word >> 2, 7, word & 3]
        bank.lengths[clause] += 2 * simd.count_bits(included) - simd.count_bits(changed)
        n_crossed += simd.count_bits(changed)
        while changed:
            bank.included_by[group >> 3, 64 * word + simd.lowest_bit(changed), group & 7] ^= _bit(clause)
            changed = simd.without_lowest_bit(changed)
    return n_crossed


@inlined
def _bit(clause: int) -> np.uint64:
    return np.uint64(1) << np.uint64(clause & 63)


@inlined
def _count_vote(sums: Floats, is_wanted: bool, vote: float) -> None:
    side = 0 if is_wanted else 1
    sums[side, 0] += 1
    sums[side, 1] += vote
    sums[side, 2] += vote * vote


def learn(bank: Bank, rule: FeedbackRule, rows: Words, goals: Floats, gains: Floats) -> LastRow:
    """Learn the rows in order. A row's gain scales its chance of feedback, and 0 skips it."""
    n_groups, n_words = len(rule.mask_row), rows.shape[1]
    n_stages = n_groups // rule.stage_groups
    silent = np.zeros(BLOCK_GROUPS * len(bank.included_by), np.uint64)
    last = LastRow(silent, np.zeros(n_groups, np.uint64), np.zeros(n_stages), np.zeros(n_stages))
    moves = np.zeros(
        (3, 2, n_words), np.uint64
    )  # for each type of feedback: the literals to move up, and down
    _learn(bank, rule, rows, goals, gains, last, (moves, np.empty(n_words, np.uint64)))
    return last


@bare_kernel
def _learn(
    bank: Bank,
    rule: FeedbackRule,
    rows: Words,
    goals: Floats,
    gains: Floats,
    last: LastRow,
    scratch: tuple[Words, Words],
) -> None:
    silent, (moves, crossed) = last.silent, scratch
    n_groups, n_words = len(rule.mask_row), rows.shape[1]
    all_positive = rule.feedback == SQUARED_ERROR
    positive = ~np.uint64(0) if all_positive else np.uint64(EVEN)
    middle_goal = 0.5 if all_positive else 0.0
    last_group = ~np.uint64(0) >> np.uint64(-len(bank.states) & 63)  # the clauses that it really has
    n_picked = n_type_one = n_crossed = 0
    for row in range(len(rows)):
        if gains[row] == 0:
            continue
        bank.generator[0] += np.uint64(0x9E3779B97F4A7C15)  # 2**64 / the golden ratio: visits every state
        key = bank.generator[0]
        for word in range(n_words):
            false = rule.exists[word] & ~rows[row, word]
            moves[_TYPE_IA, _UP, word] = rows[row, word]
            moves[_TYPE_IA, _DOWN, word] = false
            moves[_TYPE_IB, _DOWN, word] = rule.exists[word]
            moves[_TYPE_II, _UP, word] = false
        _evaluate(bank.included_by, moves, silent)

        earlier_votes, vote = 0, 0.0
        for stage in range(len(last.votes)):
            first = stage * rule.stage_groups
            own_votes = 0
            for group in range(first, first + rule.stage_groups):
                own_votes += simd.sum_where(bank.weights, 64 * group, ~silent[group])
            vote = (rule.shrink * earlier_votes + own_votes) / rule.threshold
            earlier_votes += own_votes
            error = _error(rule.feedback, goals[row], vote)
            last.votes[stage], last.errors[stage] = vote, error
            limit = int(min(abs(error) * gains[row], 1.0) * PICK_RANGE + 0.5)
            type_one = positive if error > 0 else ~positive
            for group in range(first, first + rule.stage_groups if limit else first):
                picked = simd.below(rule.picks, draw(key, -1 - group) % PICK_RANGE, limit)
                picked &= type_one | ~silent[group]  # Type II does nothing to a silent clause
                picked &= last_group if group == n_groups - 1 else picked
                last.picked[group] = picked
                n_picked += simd.count_bits(picked)
                n_type_one += simd.count_bits(picked & type_one)
                while picked:
                    clause = 64 * group + simd.lowest_bit(picked)
                    picked = simd.without_lowest_bit(picked)
                    is_silent, is_type_two = silent[group] & _bit(clause) != 0, type_one & _bit(clause) == 0
                    feedback = _TYPE_IB * is_silent + _TYPE_II * is_type_two
                    offset = rule.mask_row[group] * rule.masks.shape[1] + draw(key, clause) % POOL_WORDS
                    n_crossed += _give_feedback(bank, rule, clause, feedback, offset, moves, crossed)
        _count_vote(bank.vote_sums, goals[row] > middle_goal, vote)
    bank.counts[0] += n_type_one
    bank.counts[1] += n_picked - n_type_one
    bank.counts[2] += n_crossed
