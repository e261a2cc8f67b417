"""The annealer's kernels. A move changes one clause, and only looks at the rows which that clause decides."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from clauselens.arrays import Floats, Ints, Words
from clauselens.checklist.problem import Packed
from clauselens.jit import inlined, kernel
from clauselens.model.checklist_rule import MAX_LITERALS
from clauselens.simd import count_bits

# A clause is a row of its literals, their number and its threshold.
SIZE, THRESHOLD, WIDTH = MAX_LITERALS, MAX_LITERALS + 1, MAX_LITERALS + 2

_DRAWN = 32  # random literals that a move tries
_OPTIONS = 1 + 5 + _DRAWN  # no literal; the dropped one and its neighbours; random ones
_REGROW = 0.1  # the chance that a move builds its clause anew
_DROP = 0.7  # the chance that any other move first drops a literal
_NONE, _ALL = np.uint64(0), ~np.uint64(0)


class Walk(NamedTuple):
    """The rule that is being changed, and the best of each size that it has been."""

    clauses: Ints  # (clauses, WIDTH)
    needed: int  # the rule's threshold
    fewest_errors: Ints  # (sizes,)
    kept: Ints  # (sizes, clauses, WIDTH)


@inlined
def _draw(random: Generator, count: int) -> int:
    return int(random.random() * count)


@kernel
def _both(a: Words, i: int, b: Words, j: int, start: int, stop: int) -> int:
    """How many rows are in both a[i] and b[j], within these words."""
    total = 0
    for word in range(np.uint64(start), np.uint64(stop)):  # unsigned, or the loop checks for wrapping
        total += count_bits(a[i, word] & b[j, word])
    return total


@kernel
def _at_least(sets: Words, members: Ints, count: int, low: int, high: int, at_least: Words) -> None:
    """For low <= j <= high, set at_least[j + 1] to the rows in j or more of the first `count` sets."""
    for j in range(-1, high + 1):
        for word in range(at_least.shape[1]):
            at_least[j + 1, word] = _ALL if j <= 0 else _NONE
    for i in range(count):
        member = members[i]
        for j in range(min(i + 1, high), max(0, low - count + i), -1):
            for word in range(at_least.shape[1]):
                at_least[j + 1, word] |= at_least[j, word] & sets[member, word]


@inlined
def _refresh(rows: Packed, clause: Ints, at_least: Words, holds: Words, c: int) -> None:
    threshold = clause[THRESHOLD]
    _at_least(rows.truths, clause, clause[SIZE], threshold, threshold, at_least)
    for word in range(holds.shape[1]):
        holds[c, word] = at_least[threshold + 1, word]


@inlined
def _has(clause: Ints, literal: int) -> bool:
    found = False
    for i in range(clause[SIZE]):
        found |= clause[i] == literal
    return found


@inlined
def _gain(rows: Packed, a: Words, i: int, b: Words, j: int) -> int:
    """The positive rows in both, less the negative ones."""
    return _both(a, i, b, j, 0, rows.split) - _both(a, i, b, j, rows.split, a.shape[1])


@inlined
def _choose(merits: Floats, temperature: float, random: Generator) -> int:
    """A position, drawn in proportion to exp(merit / temperature). Overwrites the merits."""
    top, total = -np.inf, 0.0
    for merit in merits:
        top = max(top, merit)
    for i in range(len(merits)):
        if top - merits[i] < 12 * temperature:
            total += math.exp((merits[i] - top) / temperature)
        merits[i] = total
    point, chosen = random.random() * total, 0
    while merits[chosen] <= point:
        chosen += 1
    return chosen


class _MoveScratch(NamedTuple):
    at_least: Words  # (any threshold + 3, words)
    decided: Words  # (1, words): the rows on which the rule holds exactly if this clause does
    one_short: Words  # (3, words): decided rows that one more true literal would take to each threshold
    literals: Ints  # (_OPTIONS,)
    merits: Floats  # (3 x _OPTIONS,)
    gains: Ints  # (3 x _OPTIONS,)


@inlined
def _propose(rows: Packed, clause: Ints, literals: Ints, random: Generator) -> None:
    """Perhaps drop a literal, then list what could be added; -1 is nothing."""
    for i in range(_OPTIONS):
        literals[i] = _draw(random, len(rows.truths)) if i >= _OPTIONS - _DRAWN else -1
    if clause[SIZE] == MAX_LITERALS or (clause[SIZE] and random.random() < _DROP):
        position = _draw(random, clause[SIZE])
        literals[1] = clause[position]
        for i in range(4):
            literals[2 + i] = rows.neighbours[literals[1], i]
        clause[SIZE] -= 1
        clause[position] = clause[clause[SIZE]]


@kernel
def _swap(
    rows: Packed, clause: Ints, s: _MoveScratch, temperature: float, penalty: float, random: Generator
) -> int:
    """Sample a threshold change and a literal together. Returns the clause's gain on the decided rows."""
    at_least, decided, one_short, literals, merits, gains = s
    _propose(rows, clause, literals, random)
    lowest, size = clause[THRESHOLD] - 1, clause[SIZE]
    _at_least(rows.truths, clause, size, lowest - 1, lowest + 2, at_least)
    for i in range(3 * _OPTIONS):
        merits[i] = -np.inf
    for d in range(3):
        threshold = lowest + d
        if 0 <= threshold <= min(size + 2, MAX_LITERALS):
            merits[d] = gains[d] = _gain(rows, at_least, threshold + 1, decided, 0)
            for word in range(one_short.shape[1]):
                exactly = at_least[threshold, word] & ~at_least[threshold + 1, word]
                one_short[d, word] = exactly & decided[0, word]
    for i in range(1, _OPTIONS):
        if literals[i] >= 0 and not _has(clause, literals[i]):
            for d in range(3):
                if 0 < lowest + d <= size + 1:
                    gains[3 * i + d] = gains[d] + _gain(rows, one_short, d, rows.truths, literals[i])
                    merits[3 * i + d] = gains[3 * i + d] - penalty
    chosen = _choose(merits, temperature, random)
    if chosen >= 3:
        clause[size] = literals[chosen // 3]
        clause[SIZE] += 1
    clause[THRESHOLD] = min(lowest + chosen % 3, clause[SIZE] + 1)
    return int(gains[chosen])


@kernel
def _narrow(rows: Packed, left: Words, negation: np.uint64, random: Generator) -> tuple[int, int]:
    """Keep the rows of left[0] that pass the random literal with the best FOIL gain.

    Returns that literal, and how many more positive rows are left than negative ones. A `negation` of all
    ones swaps the two classes and negates each literal, which grows an OR in place of an AND.
    """
    n_words, truths = left.shape[1], rows.truths
    positives = _both(left, 0, left, 0, 0, rows.split)
    negatives = _both(left, 0, left, 0, rows.split, n_words)
    before = math.log(((negatives if negation else positives) + 1e-9) / (positives + negatives + 1e-9))
    best, top, balance = -1, 0.0, 0
    for _ in range(_DRAWN):
        literal = _draw(random, len(truths))
        wanted = _both(left, 0, truths, literal, 0, rows.split)
        rest = _both(left, 0, truths, literal, rows.split, n_words)
        if negation:
            wanted, rest = negatives - rest, positives - wanted
        gain = wanted * (math.log(wanted / (wanted + rest)) - before) if wanted else 0.0
        if gain > top + 1e-6:
            best, top, balance = literal, gain, wanted - rest
    if best >= 0:
        for word in range(n_words):
            left[0, word] &= truths[best, word] ^ negation
    return best, balance


@kernel
def _regrow(
    rows: Packed,
    clause: Ints,
    scratch: _MoveScratch,
    gain: int,
    temperature: float,
    penalty: float,
    random: Generator,
) -> int:
    """Grow an AND or an OR greedily, and take its best beginning by the Metropolis rule."""
    negation = _ALL if random.random() < 0.5 else _NONE
    offset = _gain(rows, scratch.decided, 0, scratch.decided, 0) if negation else 0
    left = scratch.one_short  # its first row is free in this move
    for word in range(left.shape[1]):
        left[0, word] = scratch.decided[0, word]
    to_beat, size = gain - penalty * clause[SIZE] + temperature * math.log(1 - random.random()), 0
    for i in range(MAX_LITERALS):
        scratch.literals[i], balance = _narrow(rows, left, negation, random)
        if scratch.literals[i] < 0:
            break
        if offset + balance - penalty * (i + 1) > to_beat:
            gain, size = offset + balance, i + 1
            to_beat = gain - penalty * size
    if size:
        for i in range(size):
            clause[i] = scratch.literals[i]
        clause[SIZE], clause[THRESHOLD] = size, 1 if negation else size
    return gain


@inlined
def _keep(walk: Walk, errors: int) -> None:
    size = 0
    for c in range(len(walk.clauses)):
        size += walk.clauses[c, SIZE]
    if errors < walk.fewest_errors[size]:
        walk.fewest_errors[size] = errors
        for c in range(len(walk.clauses)):
            for i in range(WIDTH):
                walk.kept[size, c, i] = walk.clauses[c, i]


@kernel
def take_steps(rows: Packed, walk: Walk, temperatures: Floats, penalties: Floats, random: Generator) -> None:
    """One move at each temperature and penalty."""
    k, n_words, needed = len(walk.clauses), len(rows.counted), walk.needed
    holds, others = np.empty((k, n_words), np.uint64), np.empty(k, np.int64)
    at_least, counted = np.empty((max(k, MAX_LITERALS) + 3, n_words), np.uint64), rows.counted.reshape(1, -1)
    decided, one_short = np.empty((1, n_words), np.uint64), np.empty((3, n_words), np.uint64)
    options = np.empty(_OPTIONS, np.int64), np.empty(3 * _OPTIONS), np.empty(3 * _OPTIONS, np.int64)
    scratch = _MoveScratch(at_least, decided, one_short, *options)
    positives = _both(counted, 0, counted, 0, 0, rows.split)
    for c in range(k):
        _refresh(rows, walk.clauses[c], at_least, holds, c)
    for step in range(len(temperatures)):
        c = _draw(random, k)
        for i in range(k - 1):
            others[i] = i + (i >= c)
        _at_least(holds, others, k - 1, needed - 1, needed, at_least)
        for word in range(n_words):
            decided[0, word] = at_least[needed, word] & ~at_least[needed + 1, word] & counted[0, word]
        errors, clause = positives - _gain(rows, at_least, needed + 1, counted, 0), walk.clauses[c]
        if random.random() < _REGROW:
            gain = _gain(rows, holds, c, decided, 0)
            errors -= _regrow(rows, clause, scratch, gain, temperatures[step], penalties[step], random)
        else:
            errors -= _swap(rows, clause, scratch, temperatures[step], penalties[step], random)
        _refresh(rows, clause, at_least, holds, c)
        _keep(walk, errors)
