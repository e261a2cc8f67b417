"""Learning, one row at a time.

An automaton's state from 0 to 255 is spread over eight bit planes, so one vector operation steps 256
literals; the top plane says which are included. Clauses come in groups of 64, with the even ones positive.
"""

from typing import NamedTuple

import numpy as np

from clauselens import simd
from clauselens.arrays import Array, Codes, Floats, Ints, Words
from clauselens.jit import bare_kernel, inlined, kernel

POOL_WORDS = 1024  # forget masks to draw from: enough to look random, and 8 KiB stays in the nearest cache
PICK_RANGE = 16384  # a probability of feedback is rounded to one part in this many, which fits an int16
BLOCK_GROUPS = 8  # groups evaluated together: 8 words are one cache line
EVEN = 0x5555555555555555  # the even clauses of a group

CLASSES, SQUARED_ERROR, LINEAR_ERROR = range(3)  # `machine.Feedback` describes them
_REWARD, _FORGET, _REJECT = range(3)  # Type I on a firing clause, Type I on a silent one, and Type II


class Bank(NamedTuple):
    """One output's clauses. `users` and `sizes` are derived from the planes, and kept in step with them."""

    planes: Words  # (clauses, words / 4, 8, 4)
    weights: Array  # (64 * groups,) int32, signed by polarity; 0 beyond the last clause
    generator: Words  # (1,)
    users: Words  # (groups / 8, literals, 8): the clauses that include each literal
    sizes: Array  # (clauses,) int32: how many literals each includes


class Rule(NamedTuple):
    """How a bank learns, and the pools that it reads its random draws from at random offsets."""

    feedback: int
    threshold: float
    shrink: float  # the share of the earlier stages' votes that a stage counts as its own
    stage_groups: int  # groups in a stage
    boost: bool
    max_literals: Ints  # (groups,)
    pool: Ints  # (groups,): the group's row of `forget`
    forget: Words  # (values of s, POOL_WORDS + words): each bit is set with probability 1 / s
    picks: Array  # (PICK_RANGE + 64,) int16: uniform below PICK_RANGE
    real: Words  # (words,): the literals that exist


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
def _draw(key: np.uint64, number: int) -> int:
    """24 random bits: the row's draw with this number."""
    mixed = (key + np.uint64(number)) * np.uint64(0xD6E8FEB86659FD93)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(mixed >> np.uint64(40))  # type: ignore[return-value]


@inlined
def _step(planes: Words, at: int, moving: simd.Lanes, down: simd.Lanes) -> simd.Lanes:
    """Step the moving automata by one, without wrapping round. Returns those that crossed the middle."""
    p0, p1 = simd.load(planes, at), simd.load(planes, at + 4)
    p2, p3 = simd.load(planes, at + 8), simd.load(planes, at + 12)
    p4, p5 = simd.load(planes, at + 16), simd.load(planes, at + 20)
    p6, p7 = simd.load(planes, at + 24), simd.load(planes, at + 28)
    c1 = moving & (p0 ^ down)  # a carry passes a one on the way up, and a zero on the way down
    c2 = c1 & (p1 ^ down)
    c3 = c2 & (p2 ^ down)
    c4 = c3 & (p3 ^ down)
    c5 = c4 & (p4 ^ down)
    c6 = c5 & (p5 ^ down)
    c7 = c6 & (p6 ^ down)
    at_end = c7 & (p7 ^ down)
    simd.store(planes, at, p0 ^ moving ^ at_end)
    simd.store(planes, at + 4, p1 ^ c1 ^ at_end)
    simd.store(planes, at + 8, p2 ^ c2 ^ at_end)
    simd.store(planes, at + 12, p3 ^ c3 ^ at_end)
    simd.store(planes, at + 16, p4 ^ c4 ^ at_end)
    simd.store(planes, at + 20, p5 ^ c5 ^ at_end)
    simd.store(planes, at + 24, p6 ^ c6 ^ at_end)
    simd.store(planes, at + 28, p7 ^ c7 ^ at_end)
    return c7 ^ at_end


@inlined
def _error(feedback: int, goal: float, total: float) -> float:
    """Its size is the probability of feedback, and its sign the polarity that gets Type I."""
    if feedback == LINEAR_ERROR:
        return 2 * (goal - total)
    error = goal - min(max(total, -1.0), 1.0)
    return error / 2 if feedback == CLASSES else error * abs(error)


@inlined
def _evaluate(users: Words, moves: Words, silent: Words) -> None:
    """Mark in `silent` the clauses that include a false literal."""
    for block in range(len(users)):
        low = high = simd.splat(0)
        for word in range(moves.shape[2]):
            false = moves[_REJECT, 0, word]
            while false:
                at = BLOCK_GROUPS * (block * users.shape[1] + 64 * word + simd.lowest_bit(false))
                low, high = low | simd.load(users, at), high | simd.load(users, at + 4)
                false = simd.without_lowest_bit(false)
        simd.store(silent, BLOCK_GROUPS * block, low)
        simd.store(silent, BLOCK_GROUPS * block + 4, high)


@inlined
def _feed_back(
    bank: Bank, rule: Rule, clause: int, feedback: int, offset: int, moves: Words, crossed: Words
) -> None:
    """Give one clause its feedback, with the forget mask at `offset`. `crossed` is scratch."""
    n_words, group, weight = len(crossed), clause >> 6, bank.weights[clause]
    size = min(max(abs(weight) + 1 - feedback, 1), 1 << 24)  # capped, so that 64 of them sum in an int32
    bank.weights[clause] = size if weight > 0 else -size
    over_budget = bank.sizes[clause] > rule.max_literals[group]
    feedback += (feedback == _REWARD) & over_budget  # turns a reward into forgetting, without a branch
    always = simd.splat(-np.int64((feedback != _REWARD) | rule.boost))
    any_crossed = simd.splat(0)
    for word in range(0, n_words, 4):
        mask = simd.load(rule.forget, offset + word)
        up = simd.load(moves, 2 * feedback * n_words + word) & (always | ~mask)
        down = simd.load(moves, (2 * feedback + 1) * n_words + word) & mask
        changes = _step(bank.planes, 8 * (clause * n_words + word), up | down, down)
        simd.store(crossed, word, changes)
        any_crossed = any_crossed | changes
    for word in range(n_words if simd.busy_lanes(any_crossed) else 0):
        changed = crossed[word]
        included = changed & bank.planes[clause, word >> 2, 7, word & 3]
        bank.sizes[clause] += 2 * simd.count_bits(included) - simd.count_bits(changed)
        while changed:
            bank.users[group >> 3, 64 * word + simd.lowest_bit(changed), group & 7] ^= _bit(clause)
            changed = simd.without_lowest_bit(changed)


@inlined
def _bit(clause: int) -> np.uint64:
    return np.uint64(1) << np.uint64(clause & 63)


def learn(bank: Bank, rule: Rule, rows: Words, goals: Floats, gains: Floats) -> None:
    """Learn the rows in order. A row's gain scales its chance of feedback, and 0 skips it."""
    silent = np.empty(BLOCK_GROUPS * len(bank.users), np.uint64)
    moves = np.zeros((3, 2, rows.shape[1]), np.uint64)  # for each feedback: what it raises, what it may lower
    _learn(bank, rule, rows, goals, gains, (silent, moves, np.empty(rows.shape[1], np.uint64)))


@bare_kernel
def _learn(
    bank: Bank, rule: Rule, rows: Words, goals: Floats, gains: Floats, scratch: tuple[Words, Words, Words]
) -> None:
    silent, moves, crossed = scratch
    n_groups, n_words = len(rule.pool), rows.shape[1]
    positive = ~np.uint64(0) if rule.feedback == SQUARED_ERROR else np.uint64(EVEN)
    last_group = ~np.uint64(0) >> np.uint64(-len(bank.planes) & 63)
    for row in range(len(rows)):
        if gains[row] == 0:
            continue
        bank.generator[0] += np.uint64(0x9E3779B97F4A7C15)  # 2**64 / the golden ratio: visits every state
        key, earlier = bank.generator[0], 0
        for word in range(n_words):
            moves[_REWARD, 0, word], moves[_FORGET, 1, word] = rows[row, word], rule.real[word]
            moves[_REWARD, 1, word] = moves[_REJECT, 0, word] = rule.real[word] & ~rows[row, word]
        _evaluate(bank.users, moves, silent)
        for first in range(0, n_groups, rule.stage_groups):
            vote = 0
            for group in range(first, first + rule.stage_groups):
                vote += simd.sum_where(bank.weights, 64 * group, ~silent[group])
            error = _error(rule.feedback, goals[row], (rule.shrink * earlier + vote) / rule.threshold)
            earlier += vote
            limit = int(min(abs(error) * gains[row], 1.0) * PICK_RANGE + 0.5)
            type_one = positive if error > 0 else ~positive
            for group in range(first, first + rule.stage_groups if limit else first):
                picked = simd.below(rule.picks, _draw(key, -1 - group) % PICK_RANGE, limit)
                picked &= (type_one | ~silent[group]) & (last_group if group == n_groups - 1 else picked)
                while picked:
                    clause = 64 * group + simd.lowest_bit(picked)
                    picked = simd.without_lowest_bit(picked)
                    feedback = (silent[group] & _bit(clause) != 0) + 2 * (type_one & _bit(clause) == 0)
                    offset = rule.pool[group] * rule.forget.shape[1] + _draw(key, clause) % POOL_WORDS
                    _feed_back(bank, rule, clause, feedback, offset, moves, crossed)
