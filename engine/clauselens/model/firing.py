"""Kernels that evaluate clauses on many rows at once, with 64 rows to a word.

Weighted sums go through *patterns*: one byte for each row and group of eight clauses, which indexes a table
of the 256 sums of their weights.
"""

from typing import NamedTuple

import numpy as np

from clauselens import simd
from clauselens.arrays import Array, Bools, Codes, Floats, Ints, Words
from clauselens.encoding import Encoder
from clauselens.jit import kernel

_BLOCK_WORDS = 16  # four vectors, which `_fire_block` keeps in registers
_BLOCK_ROWS = 64 * _BLOCK_WORDS


class Program(NamedTuple):
    """Clauses as ANDs of tests. A clause with no tests never fires."""

    tests: Ints  # (tests, 4): field, lowest code, highest code, and 1 for "present but not in that range"
    literals: Ints  # (tests,): the literal that each test is
    starts: Ints  # (clauses + 1,): clause c is members[starts[c] : starts[c + 1]]
    members: Ints


def compile_clauses(encoder: Encoder, include: Words) -> Program:
    """The program of these include masks, without the literals that others imply."""
    include = np.require(include, np.uint64, ["C", "W"])
    starts, literals = _needed_literals(include, encoder.literal_tests, len(encoder.fields))
    used, members = np.unique(literals, return_inverse=True)
    return Program(encoder.literal_tests[used], used, starts, members.astype(np.int64))


@kernel
def _needed_literals(include: Words, tests: Ints, n_fields: int) -> tuple[Ints, Ints]:
    """Each clause's literals, reduced to the tightest two of a field; none if they contradict."""
    total = 0
    for word in include.ravel():
        total += simd.count_bits(word)
    starts, kept = np.zeros(len(include) + 1, np.int64), np.empty(total, np.int64)
    found = np.empty(len(tests), np.int64)
    tightest = np.empty((n_fields, 2), np.int64)
    for clause in range(len(include)):
        count = 0
        for at in range(include.shape[1]):
            word = include[clause, at]
            while word:
                found[count] = 64 * at + simd.lowest_bit(word)
                tightest[tests[found[count], 0], 0] = tightest[tests[found[count], 0], 1] = -1
                word = simd.without_lowest_bit(word)
                count += 1
        for literal in found[:count]:
            field, low, high, outside = tests[literal]
            if not outside and (tightest[field, 0] < 0 or low > tests[tightest[field, 0], 1]):
                tightest[field, 0] = literal
            if not outside and (tightest[field, 1] < 0 or high < tests[tightest[field, 1], 2]):
                tightest[field, 1] = literal
        end = starts[clause]
        for literal in found[:count]:
            field, low, high, outside = tests[literal]
            lower, upper = tightest[field, 0], tightest[field, 1]
            lowest, highest = (tests[lower, 1], tests[upper, 2]) if lower >= 0 else (1, 255)
            if lowest > highest or (outside and (highest == 0 or (low <= lowest and highest <= high))):
                end = starts[clause]
                break
            if literal in (lower, upper) or (outside and lowest <= high and low <= highest):
                kept[end] = literal
                end += 1
        starts[clause + 1] = end
    return starts, kept[: starts[-1]]


@kernel
def _fire_block(
    program: Program, codes: Codes, first: int, block: Codes, truths: Words, fired: Words
) -> None:
    """Fill `fired` (clauses, _BLOCK_WORDS) for the rows from `first`. `block` and `truths` are scratch."""
    tests, _, starts, members = program
    n_rows = min(_BLOCK_ROWS, codes.shape[1] - first)
    n_words = (n_rows + 63) // 64
    for field in range(len(codes)):
        source, copy = codes[field, first : first + n_rows], block[field]
        for row in range(n_rows):
            copy[row] = source[row]
    for test in range(len(tests)):
        field, low, high, outside = tests[test, 0], tests[test, 1], tests[test, 2], tests[test, 3]
        for word in range(n_words):
            at = field * _BLOCK_ROWS + 64 * word
            inside = simd.between(block, at, low, high)
            truths[test, word] = simd.between(block, at, 1, 255) & ~inside if outside else inside
    for clause in range(len(starts) - 1):
        a = b = c = d = simd.splat(-1 if starts[clause] < starts[clause + 1] else 0)
        for member in range(starts[clause], starts[clause + 1]):
            at = members[member] * _BLOCK_WORDS
            a, b = a & simd.load(truths, at), b & simd.load(truths, at + 4)
            c, d = c & simd.load(truths, at + 8), d & simd.load(truths, at + 12)
        simd.store(fired, clause * _BLOCK_WORDS, a)
        simd.store(fired, clause * _BLOCK_WORDS + 4, b)
        simd.store(fired, clause * _BLOCK_WORDS + 8, c)
        simd.store(fired, clause * _BLOCK_WORDS + 12, d)


@kernel
def _scratch(program: Program, codes: Codes) -> tuple[Codes, Words, Words]:
    return (
        np.zeros((len(codes), _BLOCK_ROWS), np.uint8),
        np.zeros((len(program.tests), _BLOCK_WORDS), np.uint64),
        np.empty((len(program.starts) - 1, _BLOCK_WORDS), np.uint64),
    )


@kernel
def fire(program: Program, codes: Codes) -> Words:
    """(clauses, words): the rows on which each clause fires."""
    block, truths, fired = _scratch(program, codes)
    n_rows = codes.shape[1]
    result = np.empty((len(fired), (n_rows + 63) // 64), np.uint64)
    for first in range(0, n_rows, _BLOCK_ROWS):
        _fire_block(program, codes, first, block, truths, fired)
        for clause in range(len(fired)):
            for word in range(min(_BLOCK_WORDS, result.shape[1] - first // 64)):
                result[clause, first // 64 + word] = fired[clause, word]
    if n_rows % 64:
        for clause in range(len(fired)):
            result[clause, -1] &= np.uint64((1 << (n_rows % 64)) - 1)
    return result


class Groups(NamedTuple):
    """Clauses in eights that share a score."""

    clauses: Ints  # (groups, 8), padded with -1
    score: Ints  # (groups,)


def group_clauses(score: Ints, chosen: Bools) -> Groups:
    """Group the chosen clauses, given the score that each one adds to."""
    clauses, scores = [np.empty(0, np.int64)], []
    for column in np.unique(score[chosen]):
        members = np.flatnonzero(chosen & (score == column))
        clauses += [members, np.full(-len(members) % 8, -1)]
        scores += [column] * -(-len(members) // 8)
    return Groups(np.concatenate(clauses).reshape(-1, 8), np.array(scores, np.int64))


@kernel
def patterns_of(fired: Words, groups: Groups) -> Array:
    """(groups, 64 * words) bytes: bit k says that the group's clause k fires on the row."""
    patterns = np.zeros((len(groups.clauses), 64 * fired.shape[1]), np.uint8)
    for group in range(len(groups.clauses)):
        for k in range(8):
            clause = groups.clauses[group, k]
            for word in range(fired.shape[1] if clause >= 0 else 0):
                simd.mark_where(patterns, group * patterns.shape[1] + 64 * word, fired[clause, word], 1 << k)
    return patterns


@kernel
def sum_tables(groups: Groups, weights: Floats) -> Floats:
    """(groups, 256): the sum of the weights in every pattern."""
    tables = np.zeros((len(groups.clauses), 256))
    for group in range(len(tables)):
        for k in range(8):
            weight = weights[groups.clauses[group, k]] if groups.clauses[group, k] >= 0 else 0.0
            without, with_k = tables[group, : 1 << k], tables[group, 1 << k :]
            for pattern in range(1 << k):
                with_k[pattern] = without[pattern] + weight
    return tables


@kernel
def add_sums(patterns: Array, groups: Groups, tables: Floats, scores: Floats, first: int) -> None:
    """Add each row's sums to `scores` (scores, rows), whose row `first` is the patterns' row 0."""
    n_rows = min(patterns.shape[1], scores.shape[1] - first)
    group = 0
    while group < len(tables):
        total = scores[groups.score[group], first : first + n_rows]
        if group + 3 < len(tables) and groups.score[group + 3] == groups.score[group]:
            p0, p1, p2, p3 = patterns[group], patterns[group + 1], patterns[group + 2], patterns[group + 3]
            t0, t1, t2, t3 = tables[group], tables[group + 1], tables[group + 2], tables[group + 3]
            for row in range(n_rows):
                total[row] += (t0[p0[row]] + t1[p1[row]]) + (t2[p2[row]] + t3[p3[row]])
            group += 4
        else:
            p0, t0 = patterns[group], tables[group]
            for row in range(n_rows):
                total[row] += t0[p0[row]]
            group += 1


@kernel
def add_votes(program: Program, groups: Groups, tables: Floats, codes: Codes, scores: Floats) -> None:
    """Add the weights of each row's firing clauses to `scores` (scores, rows), in flat memory."""
    block, truths, fired = _scratch(program, codes)
    for first in range(0, codes.shape[1], _BLOCK_ROWS):
        _fire_block(program, codes, first, block, truths, fired)
        add_sums(patterns_of(fired, groups), groups, tables, scores, first)


@kernel
def sum_by_clause(patterns: Array, groups: Groups, values: Floats, n_clauses: int) -> Floats:
    """For each clause, the sum of its score's `values` (scores, rows) over the rows that it fires on."""
    sums, by_pattern = np.zeros(n_clauses + 1), np.empty((4, 256))
    h0, h1, h2, h3 = by_pattern[0], by_pattern[1], by_pattern[2], by_pattern[3]
    for group in range(len(patterns)):
        pattern, value = patterns[group], values[groups.score[group]]
        by_pattern[:] = 0
        # Four histograms, so that equal neighbours do not wait on each other.
        for quad in range(len(value) // 4):
            h0[pattern[4 * quad]] += value[4 * quad]
            h1[pattern[4 * quad + 1]] += value[4 * quad + 1]
            h2[pattern[4 * quad + 2]] += value[4 * quad + 2]
            h3[pattern[4 * quad + 3]] += value[4 * quad + 3]
        for row in range(len(value) // 4 * 4, len(value)):
            h0[pattern[row]] += value[row]
        for i in range(256):
            h0[i] += h1[i] + h2[i] + h3[i]
        # Clause k fires on the patterns with bit k. Sum those, then fold that bit away.
        for k in range(7, -1, -1):
            total, with_k = 0.0, h0[1 << k :]
            for i in range(1 << k):
                total += with_k[i]
                h0[i] += with_k[i]
            sums[groups.clauses[group, k]] = total
    return sums[:-1]
