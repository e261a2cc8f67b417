"""Where a stream changed: its errors leapt, or the importance moved from some features to others."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Floats, Ints
from clauselens.evaluate.change import LIMIT_DEVIATIONS, block_changes
from clauselens.evaluate.stream_record import StreamRecord

SETTLING_ROWS = 3000
"""How long the model is given to follow a change. A shift of importance this near a mark belongs to it."""

_RISING_ROWS = 1000  # errors that go on rising for so long are still of one change
_SETTLING_POINTS = 12  # the same, in points of `Shares`
_MARKED_SHARE = 0.25  # refits of a steady stream move a feature's share by less
_NAMED_SHARE = 0.1  # a smaller move is not worth a reader's attention
_FEWEST_LABELLED = 10  # in a block, for its loss to say anything
_LASTING = 3  # blocks or points that must agree, so that an outlier or one odd refit is no change
_MOST_HELD_OUT_BLOCKS = 10  # more would outweigh the stream's own first blocks
_OUTLIER_DEVIATIONS = 2.0  # chance seldom puts neighbouring blocks further apart
_DATING_ROWS = 600  # importance is measured every 500 rows or so, and dates a change no better
_MEDIAN_GAP = 0.954  # between two draws from a normal distribution, in deviations
_TINY = 1e-300  # in place of a zero that is divided by


class HeldOutLoss(NamedTuple):
    """How the model did before the stream began: the share of wrong classes, or the mean squared error."""

    rows: int
    mean: float


@dataclass(frozen=True)
class Shares:
    """Each feature's share of the importance, at evenly spaced rows."""

    features: list[str]
    rows: Floats
    values: Floats
    """(rows, features). They add up to less than 1 where the importance is small."""

    def typical(self, start: float, stop: float) -> Floats:
        """The median between two rows, or else the newest before them."""
        last = max(1, int(self.rows.searchsorted(stop, side="right")))
        first = min(int(self.rows.searchsorted(start)), last - 1)
        return np.asarray(np.median(self.values[first:last], axis=0))


@dataclass(frozen=True)
class Change:
    row: int
    less: tuple[str, ...]
    more: tuple[str, ...]
    settled: bool
    """Enough rows have come since to tell what matters now."""

    @property
    def words(self) -> str:
        less, more = (" and ".join(f"“{name}”" for name in names) for names in (self.less, self.more))
        verb = "matter" if len(self.less or self.more) > 1 else "matters"
        if less and more:
            what = f"{less} {verb} less and {more} more"
        elif less or more:
            what = f"{less or more} {verb} {'less' if less else 'more'}"
        elif self.settled:
            what = "errors rose: the same features matter, but in another way"
        else:
            what = "errors rose: more rows will show what changed"
        return f"From row {self.row:,} {what}."


def find_changes(
    record: StreamRecord, shares: Shares, regression: bool, held_out: HeldOutLoss | None = None
) -> list[Change]:
    """A rise of the errors dates a change best, so a shift of importance near one is taken to be the same."""
    reach = max(SETTLING_ROWS, _SETTLING_POINTS * float(np.diff(shares.rows).max(initial=0)))
    starts, errors = _block_errors(record, regression, held_out)
    rows = _error_rises(starts, errors, regression)
    for row in _importance_shifts(shares):
        if all(abs(row - other) > reach for other in rows):
            rows.append(_dated(row, starts, errors))
    rows.sort()
    ends = [-np.inf, *rows, shares.rows[-1]]
    return [_described(shares, row, ends[n], ends[n + 2], reach) for n, row in enumerate(rows)]


def _described(shares: Shares, row: int, since: float, until: float, reach: float) -> Change:
    stop = min(row + reach, until)
    before = shares.typical(max(row - reach / 2, (since + row) / 2), row)
    moves = shares.typical((row + stop) / 2, stop) - before
    order = np.argsort(moves, kind="stable")
    less = tuple(shares.features[i] for i in order[:2] if moves[i] <= -_NAMED_SHARE)
    more = tuple(shares.features[i] for i in order[::-1][:2] if moves[i] >= _NAMED_SHARE)
    return Change(row, less, more, settled=bool(shares.rows[-1] - row >= reach / 2))


def _block_errors(
    record: StreamRecord, regression: bool, held_out: HeldOutLoss | None
) -> tuple[Ints, Floats]:
    """Each block's first row, and its loss on a scale where chance has a deviation of 1 at every level.

    Held-out rows come first, as blocks that start where the stream does. Without them, errors that are high
    from its first row would never have risen.
    """
    enough = record.labelled >= _FEWEST_LABELLED
    n, losses, ends = record.labelled[enough], record.losses[enough], record.ends[enough]
    if len(n) <= _LASTING:
        return ends[:0], losses[:0]
    n_earlier = 0
    if held_out is not None and held_out.rows >= n[0] / 2:
        n_earlier = int(np.clip(held_out.rows // n[0], 1, _MOST_HELD_OUT_BLOCKS))
        losses = np.concatenate([np.full(n_earlier, held_out.mean * n[0]), losses])
    starts = np.concatenate([np.full(n_earlier + 1, ends[0] - n[0]), ends[:-1]])
    n = np.concatenate([np.full(n_earlier, n[0]), n])
    if regression:
        floor = 1e-6 * record.mean_loss + 1e-300  # a block without error has no logarithm
        level, chance = np.log(losses / n + floor), np.sqrt(2 / n)
    else:  # Anscombe's transform of a binomial count
        level, chance = 2 * np.arcsin(np.sqrt((losses + 3 / 8) / (n + 3 / 4))), np.sqrt(1 / n)
    # Real blocks may differ by more than theory says, as with heavy tails.
    chance = np.maximum(chance, np.median(np.abs(np.diff(level[n_earlier:]))) / _MEDIAN_GAP)
    return starts, (level - np.median(level)) / chance


def _error_rises(starts: Ints, errors: Floats, regression: bool) -> list[int]:
    if not len(errors):
        return []
    if regression:  # one outlier spoils a block, so it is kept near the best of the next ones
        best = np.lib.stride_tricks.sliding_window_view(errors, _LASTING).min(axis=1)
        errors = np.minimum(errors[: len(best)], best + _OUTLIER_DEVIATIONS)
    block_rows = np.median(np.diff(np.unique(starts)).astype(float))
    settling = max(int(_RISING_ROWS / block_rows), _LASTING)
    return [int(starts[block]) for block in block_changes(errors, settling)]


def _dated(row: int, starts: Ints, errors: Floats) -> int:
    """The start of a bad block nearby, if there is one: a model that follows at once errs only briefly."""
    near = np.where(np.abs(starts - row) <= _DATING_ROWS, errors, 0)
    if near.max(initial=0) > LIMIT_DEVIATIONS:
        return int(starts[near.argmax()])
    return row


def _importance_shifts(shares: Shares) -> list[int]:
    """Rows at which some feature's share begins a large move that lasts."""
    values, found, point = shares.values, [], 1
    # As parts of their sum, which do not move when every feature's importance grows or shrinks alike.
    relative = values / np.maximum(values.sum(axis=1, keepdims=True), _TINY)
    while point + _LASTING <= len(values):
        before, lasting = _lasting_moves(values, point)
        _, relative_moves = _lasting_moves(relative, point)
        lasting = np.minimum(lasting, relative_moves)
        if lasting.max(initial=0) >= _MARKED_SHARE:
            feature = lasting.argmax()
            # It began at the last point at which less than a third of the move was made.
            moved = np.abs(values[:point, feature] - before[feature]) > lasting.max() / 3
            last_calm = np.flatnonzero(~moved).max(initial=0)
            found.append(int(shares.rows[last_calm]))
            point += _SETTLING_POINTS
        point += 1
    return found


def _lasting_moves(values: Floats, point: int) -> tuple[Floats, Floats]:
    """Both (features,): the usual value before this point, and how far the next ones all lie from it."""
    # The last four points are left out, since a move takes about that many to get going.
    before = np.median(values[max(0, point - 10) : max(1, point - 4)], axis=0)
    moves = values[point : point + _LASTING] - before
    return before, np.maximum(moves.min(axis=0), (-moves).min(axis=0))
