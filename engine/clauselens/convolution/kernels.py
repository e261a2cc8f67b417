"""Matching clauses against all patches of a row at once, and learning from one of those that match.

For each row, every literal gets a mask of the patches in which it is true. A clause's matches are then the
AND of the masks of its few literals.
"""

from typing import NamedTuple

import numpy as np

from clauselens import simd
from clauselens.arrays import Array, Bools, Floats, Ints, Words
from clauselens.convolution.windows import BLOCK_WORDS, Shifts
from clauselens.jit import bare_kernel, inlined, kernel
from clauselens.tsetlin.kernels import PICK_RANGE, POOL_WORDS, draw, step_automata

GROUP = 4  # literals are matched four at a time, so that a clause's loop has few lengths to predict
_ONE = np.uint64(1)


class ClauseLists(NamedTuple):
    """Each clause's literals. A list is filled up to whole groups with a literal that is always true."""

    literals: Array  # (clauses, room) uint16
    lengths: Array  # (clauses,) int32


class SharedBank(NamedTuple):
    """Clauses that all classes share, as in the coalesced machine. There are 64 of them to a word."""

    states: Words  # (clauses, words / 4, 8, 4): bit planes, as in `tsetlin.kernels`
    weights: Array  # (classes, clauses) int32
    generator: Words  # (1,)
    lists: ClauseLists  # derived from the states, and kept in step with them


class SharedRule(NamedTuple):
    """How a bank learns, and the pools that it reads its random draws from at random offsets."""

    threshold: int
    max_literals: int
    forget: Words  # (POOL_WORDS + words,): each bit is set with probability 1 / s
    picks: Array  # (PICK_RANGE + 64,) int16: uniform below PICK_RANGE
    exists: Words  # (words,): the literals that exist


class _Scratch(NamedTuple):
    plane: Words  # one plane of the row, with zeros after it
    masks: Words  # (literals + 1, words of patches): the last is true in every patch
    matches: Words  # (words of patches,): of one clause


@kernel
def _scratch(shifts: Shifts, planes: Words) -> _Scratch:
    n_words, first_zone = len(shifts.inside), 2 * len(shifts.plane)
    masks = np.empty((first_zone + 2 * len(shifts.zones) + 1, n_words), np.uint64)
    for word, inside in enumerate(shifts.inside):
        masks[-1, word] = inside
        for zone in range(len(shifts.zones)):
            masks[first_zone + 2 * zone, word] = inside & shifts.zones[zone, word]
            masks[first_zone + 2 * zone + 1, word] = inside & ~shifts.zones[zone, word]
    return _Scratch(np.zeros(planes.shape[2] + n_words + 1, np.uint64), masks, np.empty(n_words, np.uint64))


@bare_kernel
def _fill_masks(shifts: Shifts, planes: Words, row: int, scratch: _Scratch) -> None:
    plane, masks, _ = scratch
    for bit in range(len(shifts.plane)):
        if bit == 0 or shifts.plane[bit] != shifts.plane[bit - 1]:
            for word in range(planes.shape[2]):
                plane[word] = planes[row, shifts.plane[bit], word]
        first, by = np.uint64(shifts.shift[bit] >> 6), np.uint64(shifts.shift[bit] & 63)
        for word in range(masks.shape[1]):
            at = first + np.uint64(word)
            shifted = plane[at] >> by | plane[at + _ONE] << _ONE << (np.uint64(63) - by)
            masks[2 * bit, word] = shifts.inside[word] & shifted
            masks[2 * bit + 1, word] = shifts.inside[word] & ~shifted


@inlined
def _match_block(
    lists: ClauseLists, clause: int, masks: Words, block: int
) -> tuple[simd.Lanes, simd.Lanes, simd.Lanes]:
    """The clause's matches among the patches from word `block` on."""
    first = second = third = simd.splat(-1)
    for group in range(0, max(lists.lengths[clause], 1), GROUP):
        for place in range(GROUP):
            literal = lists.literals[np.uint64(clause), np.uint64(group + place)]
            at = np.int64(literal) * masks.shape[1] + block
            first = first & simd.load(masks, at)
            second = second & simd.load(masks, at + 4)
            third = third & simd.load(masks, at + 8)
    return first, second, third


@inlined
def _fires(lists: ClauseLists, clause: int, masks: Words) -> bool:
    busy = np.uint64(0)
    for block in range(0, masks.shape[1], BLOCK_WORDS):
        first, second, third = _match_block(lists, clause, masks, block)
        busy |= simd.busy_lanes(first | second | third)
    return bool(busy)


@inlined
def _match(lists: ClauseLists, clause: int, masks: Words, matches: Words) -> int:
    """Mark the patches that the clause matches, and return their number."""
    count = 0
    for block in range(0, len(matches), BLOCK_WORDS):
        first, second, third = _match_block(lists, clause, masks, block)
        simd.store(matches, block, first)
        simd.store(matches, block + 4, second)
        simd.store(matches, block + 8, third)
        for word in range(BLOCK_WORDS):
            count += simd.count_bits(matches[np.uint64(block + word)])
    return count


@kernel
def count_matches(shifts: Shifts, lists: ClauseLists, planes: Words) -> Array:
    """(rows, clauses) int32: how many patches each clause matches. `planes` is (rows, planes, words)."""
    counts = np.empty((len(planes), len(lists.lengths)), np.int32)
    _count_matches(shifts, lists, planes, _scratch(shifts, planes), counts)
    return counts


@bare_kernel
def _count_matches(
    shifts: Shifts, lists: ClauseLists, planes: Words, scratch: _Scratch, counts: Array
) -> None:
    for row in range(len(planes)):
        _fill_masks(shifts, planes, row, scratch)
        for clause in range(len(lists.lengths)):
            counts[row, clause] = _match(lists, clause, scratch.masks, scratch.matches)


@kernel
def add_scores(counts: Array, gains: Floats, weights: Floats, scores: Floats) -> None:
    """Add each clause's weights times its count's gain. Unlike BLAS, it rounds alike in any batch of rows."""
    firing = np.empty(counts.shape[1], np.uint64)
    for row in range(len(counts)):
        n_firing = 0
        for clause in range(counts.shape[1]):  # without a branch, which would be mispredicted
            firing[n_firing] = clause
            n_firing += counts[row, clause] > 0
        for clause in firing[:n_firing]:
            gain = gains[np.uint64(counts[row, clause])]
            for output in range(weights.shape[1]):
                scores[row, output] += gain * weights[clause, output]


@kernel
def spread_over_matches(
    shifts: Shifts,
    lists: ClauseLists,
    planes: Words,
    amounts: Floats,
    points: Ints,
    tests: Bools,
    claims: Floats,
    heat: Floats,
) -> None:
    """Add to `heat` (rows, points) each clause's amount (rows, clauses), shared equally among its matches.

    Within a patch it goes to those `points` (offsets) that the clause `tests`, by their `claims`.
    """
    scratch = _scratch(shifts, planes)
    for row in range(len(planes)):
        _fill_masks(shifts, planes, row, scratch)
        for clause in range(amounts.shape[1]):
            tested = points[tests[clause]] if amounts[row, clause] else points[:0]
            if not len(tested):
                continue
            each = amounts[row, clause] / _match(lists, clause, scratch.masks, scratch.matches)
            for word, left in enumerate(scratch.matches):
                while left:
                    _share_out(each, 64 * word + simd.lowest_bit(left), tested, claims, heat, row)
                    left = simd.without_lowest_bit(left)


@inlined
def _share_out(amount: float, place: int, offsets: Ints, claims: Floats, heat: Floats, row: int) -> None:
    total = 0.0
    for offset in offsets:
        total += claims[row, np.uint64(place + offset)]
    rate = amount / total
    for offset in offsets:
        point = np.uint64(place + offset)
        heat[row, point] += rate * claims[row, point]


@kernel
def learn(
    bank: SharedBank, rule: SharedRule, shifts: Shifts, planes: Words, order: Ints, classes: Ints
) -> None:
    """Learn these rows of `planes` and `classes`, in this order."""
    fired = np.empty(bank.weights.shape[1] // 64, np.uint64)
    eagerness, patch = np.empty(len(bank.weights), np.int64), np.zeros(len(rule.exists), np.uint64)
    scratch = _scratch(shifts, planes)
    for row in order:
        _fill_masks(shifts, planes, row, scratch)
        _learn_row(bank, rule, classes[row], scratch, (fired, eagerness, patch))


@bare_kernel
def _learn_row(
    bank: SharedBank, rule: SharedRule, own: int, scratch: _Scratch, room: tuple[Words, Ints, Words]
) -> None:
    """The row's class is taught to vote for it, and one rival class against it."""
    fired, eagerness, patch = room
    bank.generator[0] += np.uint64(0x9E3779B97F4A7C15)  # 2**64 / the golden ratio: visits every state
    key, n_clauses = bank.generator[0], bank.weights.shape[1]
    for word in range(len(fired)):
        firing = np.uint64(0)
        for bit in range(64):
            firing |= np.uint64(_fires(bank.lists, 64 * word + bit, scratch.masks)) << np.uint64(bit)
        fired[word] = firing
    for output in range(len(eagerness)):
        vote = 0
        for word in range(len(fired)):
            vote += simd.sum_where(bank.weights, output * n_clauses + 64 * word, fired[word])
        eagerness[output] = min(max(rule.threshold + vote, 0), 2 * rule.threshold)
    shortfall, eagerness[own] = 2 * rule.threshold - eagerness[own], 0
    rival = _drawn_by_weight(eagerness, draw(key, -1))
    for output, error, sign in ((own, shortfall, 1), (rival, eagerness[rival], -1)):
        key += np.uint64(1 << 32)  # fresh draws for each of the two
        limit = error * PICK_RANGE // (2 * rule.threshold)
        for word in range(len(fired) if limit else 0):
            picked = simd.below(rule.picks, draw(key, -1 - word) % PICK_RANGE, limit)
            while picked:
                bit = simd.lowest_bit(picked)
                picked = simd.without_lowest_bit(picked)
                clause, fires = 64 * word + bit, bool(fired[word] >> np.uint64(bit) & _ONE)
                is_type_one = (bank.weights[output, clause] >= 0) == (sign > 0)
                bank.weights[output, clause] += sign * fires
                if fires or is_type_one:
                    _feed_back(bank, rule, clause, fires, is_type_one, key, scratch, patch)


@inlined
def _drawn_by_weight(weights: Ints, random: int) -> int:
    """`random` has 24 bits."""
    total = 0
    for weight in weights:
        total += weight
    left = total * random >> 24
    for position in range(len(weights)):
        left -= weights[position]
        if left < 0:
            return position
    return 0


@inlined
def _feed_back(
    bank: SharedBank,
    rule: SharedRule,
    clause: int,
    fires: bool,
    is_type_one: bool,
    key: np.uint64,
    scratch: _Scratch,
    patch: Words,
) -> None:
    """Type I draws a clause toward a patch that it matches, and Type II away. Without one, it forgets."""
    has_patch = fires and not (is_type_one and bank.lists.lengths[clause] > rule.max_literals)
    if has_patch:
        count = _match(bank.lists, clause, scratch.masks, scratch.matches)
        has_patch = count > 0  # the row's own class may just have changed the clause
        if has_patch:
            place = _nth_match(scratch.matches, count * draw(key, 2 * clause) >> 24)
            _read_patch(scratch.masks, place, patch)
    if not (has_patch or is_type_one):
        return
    n_words, offset, crossed = len(patch), draw(key, 2 * clause + 1) % POOL_WORDS, simd.splat(0)
    for word in range(0, n_words, 4):
        true = simd.load(patch, word) & simd.splat(-np.int64(has_patch))
        false = simd.load(rule.exists, word) & ~true
        if is_type_one:
            up, down = true, false & simd.load(rule.forget, offset + word)
        else:  # a false literal of a matched patch cannot be an included one
            up, down = false, simd.splat(0)
        crossed = crossed | step_automata(bank.states, 8 * (clause * n_words + word), up | down, down)
    if simd.busy_lanes(crossed):
        _list_literals(bank, clause, len(scratch.masks) - 1)


@inlined
def _nth_match(matches: Words, rank: int) -> int:
    word = 0
    while rank >= simd.count_bits(matches[word]):
        rank -= simd.count_bits(matches[word])
        word += 1
    bit = 0
    for half in (32, 16, 8, 4, 2, 1):
        below = simd.count_bits(matches[word] >> np.uint64(bit) << np.uint64(64 - half))
        is_past = rank >= below
        rank, bit = rank - below * is_past, bit + half * is_past
    return 64 * word + bit


@inlined
def _read_patch(masks: Words, place: int, patch: Words) -> None:
    """The literals that are true in one patch."""
    n_bits, at, by = len(masks) // 2, np.uint64(place >> 6), np.uint64(place & 63)
    for first in range(0, n_bits, 32):
        literals = np.uint64(0)
        for bit in range(min(first + 32, n_bits) - 1, first - 1, -1):
            is_set = masks[np.uint64(2 * bit), at] >> by & _ONE
            literals = (literals << np.uint64(2)) + np.uint64(2) - is_set  # binary 01 if set, else 10
        patch[first >> 5] = literals


@inlined
def _list_literals(bank: SharedBank, clause: int, always: int) -> None:
    length = 0
    for word in range(4 * bank.states.shape[1]):
        included = bank.states[clause, word >> 2, 7, word & 3]
        while included:
            bank.lists.literals[clause, length] = 64 * word + simd.lowest_bit(included)
            included = simd.without_lowest_bit(included)
            length += 1
    for place in range(GROUP):
        bank.lists.literals[clause, length + place] = always
    bank.lists.lengths[clause] = length
