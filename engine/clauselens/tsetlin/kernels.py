"""Learning, one row at a time.

An automaton's state from 0 to 255 is spread over eight bit planes, so one vector operation steps 256
literals; the top plane says which are included. Clauses come in groups of 64, with the even ones positive.
"""

from typing import NamedTuple

import numpy as np

from clauselens import simd
from clauselens.arrays import Array, Codes, Floats, Ints, Words
from clauselens.jit import inlined, kernel

POOL_WORDS = 4096
PICK_RANGE = 16384
BLOCK_GROUPS = 8
EVEN = 0x5555555555555555

CLASSES, PAPER_REGRESSION, CASCADE_REGRESSION = range(3)


class Bank(NamedTuple):
    """One output's clauses. `index` and `sizes` are derived from the planes, and kept in step with them."""

    planes: Words  # (clauses, words / 4, 8, 4)
    weights: Array  # (64 * groups,) int32, signed by polarity; 0 beyond the last clause
    generator: Words  # (1,)
    index: Words  # (groups / 8, literals, 8): the clauses that include each literal
    sizes: Array  # (clauses,) int32: how many literals each includes


class Rule(NamedTuple):
    """How a bank learns, and the pools that it reads its random draws from at random offsets."""

    task: int
    threshold: float
    shrink: float
    stage_groups: int
    max_literals: int
    boost: bool
    real: Words  # (words,): the literals that exist
    forget: Words  # (POOL_WORDS + words,): each bit is set with probability 1 / s
    picks: Array  # (PICK_RANGE + 64,) int16: uniform below PICK_RANGE
    variant: int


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
def _error(task: int, goal: float, total: float) -> float:
    """Its size is the probability of feedback, and its sign the polarity that gets Type I."""
    if task == CASCADE_REGRESSION:
        return 2 * (goal - total)
    error = goal - min(max(total, -1.0), 1.0)
    return error / 2 if task == CLASSES else error * abs(error)


@kernel
def learn(bank: Bank, rule: Rule, rows: Words, goals: Floats, gains: Floats) -> None:
    """Learn the rows in order. A row's gain scales its chance of feedback, and 0 skips it."""
    planes, weights, generator, index, sizes = bank
    real, forget, picks = rule.real, rule.forget, rule.picks
    n_clauses, n_literals, n_words = len(planes), index.shape[1], rows.shape[1]
    n_groups = (n_clauses + 63) // 64
    positive = np.uint64(EVEN) | (np.uint64(EVEN << 1) if rule.task == PAPER_REGRESSION else np.uint64(0))
    silent = np.empty(BLOCK_GROUPS * len(index), np.uint64)
    # What each of the three feedbacks raises, and what it may lower.
    raised, lowered = np.zeros((3, n_words), np.uint64), np.zeros((3, n_words), np.uint64)
    crossed = np.empty(n_words, np.uint64)
    for row in range(len(rows)):
        if gains[row] == 0:
            continue
        generator[0] += np.uint64(0x9E3779B97F4A7C15)
        key = generator[0]
        for word in range(n_words):
            false = real[word] & ~rows[row, word]
            raised[0, word], lowered[0, word] = rows[row, word], false  # Type I, fires
            lowered[1, word] = real[word]  # Type I, silent
            raised[2, word] = false  # Type II, fires
        for block in range(len(index)):
            low = high = simd.splat(0)
            for word in range(n_words):
                false = raised[2, word]
                while false:
                    at = BLOCK_GROUPS * (block * n_literals + 64 * word + simd.lowest_bit(false))
                    low, high = low | simd.load(index, at), high | simd.load(index, at + 4)
                    false = simd.without_lowest_bit(false)
            simd.store(silent, BLOCK_GROUPS * block, low)
            simd.store(silent, BLOCK_GROUPS * block + 4, high)
        earlier = 0
        for first in range(0, n_groups, rule.stage_groups):
            last, vote = min(first + rule.stage_groups, n_groups), 0
            for group in range(first, last):
                vote += simd.sum_where(weights, 64 * group, ~silent[group])
            error = _error(rule.task, goals[row], (rule.shrink * earlier + vote) / rule.threshold)
            earlier += vote
            limit = int(min(abs(error) * gains[row], 1.0) * PICK_RANGE + 0.5)
            type_one = positive if error > 0 else ~positive
            for group in range(first, last if limit else first):
                picked = simd.below(picks, _draw(key, -1 - group) % PICK_RANGE, limit)
                if 64 * (group + 1) > n_clauses:
                    picked &= np.uint64((1 << (n_clauses % 64)) - 1)
                picked &= type_one | ~silent[group]
                while picked:
                    bit = simd.lowest_bit(picked)
                    picked, mark = simd.without_lowest_bit(picked), np.uint64(1) << np.uint64(bit)
                    clause = 64 * group + bit
                    feedback = np.int64(silent[group] & mark != 0) + 2 * np.int64(type_one & mark == 0)
                    weight = weights[clause]
                    size = min(max(abs(weight) + 1 - feedback, 1), 1 << 24)
                    weights[clause] = size if weight > 0 else -size
                    over = feedback == 0 and sizes[clause] > rule.max_literals
                    spared = simd.splat(0 if feedback == 0 and not rule.boost else -1)
                    barred = simd.splat(-1 if over else 0)
                    if over and rule.variant == 1:
                        feedback = 1
                    offset, any_crossed = _draw(key, clause) % POOL_WORDS, simd.splat(0)
                    for word in range(0, n_words, 4):
                        at, mask = 8 * (clause * n_words + word), simd.load(forget, offset + word)
                        down = simd.load(lowered, feedback * n_words + word) & mask
                        up = simd.load(raised, feedback * n_words + word) & (spared | ~mask)
                        up = up & ~(barred & ~simd.load(planes, at + 28))
                        changes = _step(planes, at, up | down, down)
                        simd.store(crossed, word, changes)
                        any_crossed = any_crossed | changes
                    if simd.busy_lanes(any_crossed):
                        for word in range(n_words):
                            changed = crossed[word]
                            if changed:
                                now = planes[clause, word >> 2, 7, word & 3]
                                sizes[clause] += 2 * simd.count_bits(changed & now) - simd.count_bits(changed)
                                while changed:
                                    literal = 64 * word + simd.lowest_bit(changed)
                                    index[group >> 3, literal, group & 7] ^= mark
                                    changed = simd.without_lowest_bit(changed)
