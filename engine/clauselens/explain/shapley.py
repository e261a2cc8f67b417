"""Exact interventional Shapley values of the score.

Take a clause of weight w, a row that fails it on b features, and a background row that fails it on a others.
Each of the a gains w (a-1)! b! / (a+b)!, and each of the b loses w a! (b-1)! / (a+b)!. If the two rows fail
on a common feature, nothing is shared out. So a row matters only through its *pattern*, the features on which
it fails, and each pattern is worked out once however many rows have it.

A model keeps only a sample of its training rows, but knows each clause's mean over all of them. That mean is
the value of the empty coalition, which moves each of the clause's features by an equal share.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import beta

from clauselens import simd
from clauselens.arrays import Array, Bools, Codes, Floats, Ints, Words
from clauselens.errors import DataError
from clauselens.explain.players import players_of
from clauselens.jit import kernel
from clauselens.model.clause_set import ClauseSet

_BLOCK_ROWS = 2048  # at a time, so that the scratch space does not grow with the table
_CELLS_AT_ONCE = 4_000_000  # rows x features x scores: 32 MB of Shapley values
_IMPORTANCE_WORK = 4_000_000  # rows x conditions: what a live view can wait for
_IMPORTANCE_ROWS = 128  # at least, or the ranking is mostly noise


class _Game(NamedTuple):
    """All that the kernels need of a model. The first three are its `Players`."""

    players: Ints
    conditions: Ints
    feature: Ints
    field: Ints  # (conditions,)
    allowed: Bools  # (conditions, codes)
    run: Codes  # (conditions, 3): the first code allowed, how many more follow it, and 1 if those are all
    score: Ints  # (clauses,)
    weight: Floats  # (clauses,)
    shares: Floats  # [a, b] = (a-1)! b! / (a+b)!


class _Patterns(NamedTuple):
    """Scratch space for sorting rows by their pattern on one clause."""

    bits: Codes  # (bytes, rows): bit j says that the row fails player j
    of_row: Array  # (rows,): its pattern's number
    example: Array  # (rows,): for each pattern, one row that has it
    keys: Array  # (rows,)
    numbers: Array  # (256 * rows,): by key, the pattern's number plus one; all zero between uses


# For a single row, these take longer than its values.
_prepared: WeakKeyDictionary[ClauseSet, tuple[_Game, Floats]] = WeakKeyDictionary()


def shapley_values(model: ClauseSet, codes: Codes, background: Codes | None = None) -> Floats:
    """(rows, features, scores). With `base_values`, a row's values add up to its score."""
    if model not in _prepared:
        _prepared[model] = _game(model), _to_true_mean(model)
    game, gains = _prepared[model]
    to_true_mean = gains if background is None else 0.0
    background = checked_background(model, background)
    if not model.encoder.holds(codes):
        raise DataError("Expected rows as this model's encoder codes them, found other codes.")
    values = np.empty((codes.shape[1], len(model.encoder.features), model.target.n_scores))
    for first in range(0, len(values), _BLOCK_ROWS):
        rows = _block(codes, first)
        sums = np.zeros((*values.shape[:0:-1], rows.shape[1]))
        for at in range(0, background.shape[1], _BLOCK_ROWS):
            others = _block(background, at)
            _add_values(game, rows, _scratch(game, rows), others, _scratch(game, others), sums)
        values[first : first + _BLOCK_ROWS] = sums.T / background.shape[1] + to_true_mean
    return values


def pieces_of_rows(model: ClauseSet, n_rows: int, most: int = _CELLS_AT_ONCE) -> list[slice]:
    """Runs of rows whose Shapley values take little memory."""
    step = int(np.clip(_CELLS_AT_ONCE // (len(model.encoder.features) * model.target.n_scores), 1, most))
    return [slice(first, first + step) for first in range(0, n_rows, step)]


def base_values(model: ClauseSet, background: Codes | None = None) -> Floats:
    """(scores,): the mean score of these rows or, by default, of all training rows."""
    mean = model.scores(checked_background(model, background)).mean(axis=0)
    if background is None:
        mean -= np.bincount(model.score_column, model.sampling_errors, len(mean))
    return np.asarray(mean)


def for_output(model: ClauseSet, by_score: Floats, output: int) -> Floats:
    """What an array with scores on its last axis says in favour of one output."""
    score, sign = model.target.task.toward(output)
    return sign * by_score[..., score] + 0.0  # adding zero turns -0.0, which would print, into 0.0


def mean_absolute_shapley(model: ClauseSet, codes: Codes) -> Floats:
    """(outputs, features), on as many evenly spaced rows as a live view has time for."""
    affordable = max(_IMPORTANCE_ROWS, _IMPORTANCE_WORK // max(len(model.conditions.field), 1))
    n_rows = min(codes.shape[1], affordable, _BLOCK_ROWS)
    sample = codes[:, np.linspace(0, codes.shape[1] - 1, n_rows).astype(np.int64)]
    means = np.abs(shapley_values(model, sample)).sum(axis=0) / max(n_rows, 1)
    return np.abs([for_output(model, means, output) for output in range(len(model.target.outputs))])


def checked_background(model: ClauseSet, background: Codes | None) -> Codes:
    """The given rows, or else those kept with the model."""
    background = model.background if background is None else background
    if not model.encoder.holds(background) or background.shape[1] == 0:
        raise DataError("Expected at least one background row with the model's columns, found none.")
    return np.require(background, np.uint8, ["C", "W"])


def share_table(most: int) -> Floats:
    """[a, b] = (a-1)! b! / (a+b)!, for a and b up to `most`. It is 0 where a is."""
    counts = np.arange(most + 1)
    return np.where(counts[:, None] > 0, beta(np.maximum(counts, 1)[:, None], counts + 1), 0.0)


def _to_true_mean(model: ClauseSet) -> Floats:
    """(features, scores): what every row's values gain if they start from the mean of all training rows."""
    players = players_of(model)
    n_players = np.diff(players.starts)
    clause = np.repeat(np.arange(len(model)), n_players)
    gains = np.zeros((len(model.encoder.features), model.target.n_scores))
    shares = model.sampling_errors[clause] / n_players[clause]
    np.add.at(gains, (players.feature, model.score_column[clause]), shares)
    return gains


def _block(codes: Codes, first: int) -> Codes:
    return np.array(codes[:, first : first + _BLOCK_ROWS], np.uint8, order="C")


def _game(model: ClauseSet) -> _Game:
    players, (_, field, allowed) = players_of(model), model.conditions
    first, last = allowed.argmax(axis=1), allowed.shape[1] - 1 - allowed[:, ::-1].argmax(axis=1)
    run = np.column_stack([first, last - first, allowed.sum(axis=1) == last - first + 1]).astype(np.uint8)
    shares = share_table(np.diff(players.starts).max(initial=0))
    return _Game(*players, field, allowed, run, model.score_column, model.score_weight, shares)


def _scratch(game: _Game, codes: Codes) -> _Patterns:
    n_rows = codes.shape[1]
    of_row, example, keys = np.zeros((3, n_rows), np.uint32)
    bits = np.zeros((len(game.shares) // 8 + 1, n_rows), np.uint8)
    return _Patterns(bits, of_row, example, keys, np.zeros(256 * n_rows, np.uint16))


@kernel
def _mark_failures(game: _Game, clause: int, codes: Codes, bits: Codes) -> None:
    for j in range(game.players[clause + 1] - game.players[clause]):
        player, marks, mark = game.players[clause] + j, bits[j // 8], np.uint8(1 << (j % 8))
        if j % 8 == 0:
            for row in range(len(marks)):
                marks[row] = 0
        for i in range(game.conditions[player], game.conditions[player + 1]):
            column, allowed, low, more = codes[game.field[i]], game.allowed[i], game.run[i, 0], game.run[i, 1]
            if game.run[i, 2]:  # a comparison vectorises, and a look-up does not
                for row in range(len(marks)):
                    marks[row] |= mark * (np.uint8(column[row] - low) > more)
            else:
                for row in range(len(marks)):
                    marks[row] |= mark * (not allowed[column[row]])


@kernel
def _number_patterns(patterns: _Patterns, n_players: int) -> int:
    """Split the rows by one byte of their bits after another, and return how many patterns there are."""
    bits, of_row, example, keys, numbers = patterns
    count = 0
    for byte in range((n_players + 7) // 8):
        count, marks, scale = 0, bits[byte], 256 if byte else 0
        for row in range(len(of_row)):
            key = np.uint32(scale * of_row[row] + marks[row])
            if numbers[key] == 0:
                example[count], keys[count] = row, key
                count += 1
                numbers[key] = count
            of_row[row] = numbers[key] - 1
        for pattern in range(count):
            numbers[keys[pattern]] = 0
    return count


class _Background(NamedTuple):
    """The background's patterns on one clause."""

    passing: Words  # (players + 1, words): the patterns that pass each player; last, all patterns
    failed: Array  # (patterns, players): the players that each one fails
    n_failed: Array  # (patterns,)
    rows: Floats  # (patterns,): how many rows have it


@kernel
def _describe(patterns: _Patterns, n_patterns: int, n_players: int, background: _Background) -> None:
    passing, failed, n_failed, rows = background
    for j in range(n_players + 1):
        for at in range(passing.shape[1]):
            passing[j, at] = 0
    for pattern in range(n_patterns):
        count, row, bit = 0, patterns.example[pattern], np.uint64(1) << np.uint64(pattern % 64)
        for j in range(n_players):
            fails = patterns.bits[j >> 3, row] >> (j & 7) & 1
            failed[pattern, count] = j
            count += fails
            passing[j, pattern >> 6] |= bit * np.uint64(1 - fails)
        passing[n_players, pattern >> 6] |= bit
        n_failed[pattern], rows[pattern] = count, 0.0
    for pattern in patterns.of_row:
        rows[pattern] += 1.0


@kernel
def _share_out(
    patterns: _Patterns,
    n_patterns: int,
    n_players: int,
    background: _Background,
    shares: Floats,
    table: Floats,
) -> None:
    """Fill `table` (patterns, players) with each player's value, for a weight of one."""
    passing, failed, n_failed, rows = background
    own = np.empty(n_players + 1, np.uint32)
    for pattern in range(n_patterns):
        b, row, loss = 0, patterns.example[pattern], 0.0
        for j in range(n_players):
            table[pattern, j] = 0.0
            own[b] = j
            b += patterns.bits[j >> 3, row] >> (j & 7) & 1
        for at in range(passing.shape[1]):
            partners = passing[n_players, at]
            for k in range(b):
                partners &= passing[own[k], at]
            while partners:
                other = np.uint32(64 * at + simd.lowest_bit(partners))
                a = n_failed[other]
                gain = rows[other] * shares[a, b]
                loss += rows[other] * shares[b, a]
                for k in range(a):
                    table[pattern, failed[other, k]] += gain
                partners = simd.without_lowest_bit(partners)
        for k in range(b):
            table[pattern, own[k]] = -loss


@kernel
def _add_values(
    game: _Game, rows: Codes, ours: _Patterns, others: Codes, theirs: _Patterns, sums: Floats
) -> None:
    """Add to `sums` (scores, features, rows) the values against each of the `others`."""
    n_rows, n_others, most = rows.shape[1], others.shape[1], len(game.shares)
    background = _Background(
        np.empty((most, (n_others + 63) // 64), np.uint64),
        np.empty((n_others, most), np.uint32),
        np.empty(n_others, np.uint32),
        np.empty(n_others),
    )
    table, of_row = np.empty((n_rows, most)), ours.of_row
    for clause in range(len(game.weight)):
        n_players, weight = game.players[clause + 1] - game.players[clause], game.weight[clause]
        if n_players == 0 or weight == 0:
            continue
        _mark_failures(game, clause, others, theirs.bits)
        _describe(theirs, _number_patterns(theirs, n_players), n_players, background)
        _mark_failures(game, clause, rows, ours.bits)
        _share_out(ours, _number_patterns(ours, n_players), n_players, background, game.shares, table)
        for j in range(n_players):
            total = sums[game.score[clause], game.feature[game.players[clause] + j]]
            for row in range(n_rows):
                total[row] += weight * table[of_row[row], j]
