"""Where a stream changed: its errors leapt, or the importance moved from some features to others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from clauselens.arrays import Floats
from clauselens_server.rows import StreamRecord

SETTLING_ROWS = 3000
"""How long the model is given to follow a change. Two changes that are closer than this get one mark."""

_ALARM_DEVIATIONS, _DATING_DEVIATIONS = 5, 3
_ALARM_SHARE = 0.25
_NAMED_SHARE = 0.1
_BASELINE_BLOCKS = 30


@dataclass(frozen=True)
class Shares:
    """Each feature's share of the importance, at evenly spaced rows."""

    features: list[str]
    rows: Floats
    values: Floats
    """(rows, features)."""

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


def find_changes(record: StreamRecord, shares: Shares, regression: bool) -> list[Change]:
    """A leap of the errors dates a change best, so a shift of importance near one is taken to be the same."""
    reach = max(SETTLING_ROWS, 12 * float(np.diff(shares.rows).max(initial=0)))
    errors = _Errors(record, regression)
    rows = errors.alarms()
    for row in _importance_shifts(shares):
        if all(abs(row - other) > reach for other in rows):
            rows.append(errors.dated(row))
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
    return Change(row, less, more, settled=bool(stop - row >= reach / 2))


class _Errors:
    """How far the loss from each block on lies above that of the blocks before, in standard deviations.

    Losses are put on a scale where chance is equally large at every level: the logarithm of a mean squared
    error, or the arcsine of an error rate's root.
    """

    def __init__(self, record: StreamRecord, regression: bool) -> None:
        enough = record.labelled >= 10
        n, losses, ends = record.labelled[enough], record.losses[enough], record.ends[enough]
        self._starts = np.roll(ends, 1)  # the first block's is never asked for
        self._leaps = self._alarming = np.zeros(len(n))
        if len(n) < 5:
            return
        if regression:
            level, chance = np.log(losses / n + 1e-6 * losses.sum() / n.sum() + 1e-300), np.sqrt(2 / n)
        else:
            level, chance = 2 * np.arcsin(np.sqrt((losses + 0.375) / (n + 0.75))), np.sqrt(1 / n)
        # The median of |a - b| is 0.954 deviations.
        chance = np.maximum(chance, np.median(np.abs(np.diff(level))) / 0.954)
        self._leaps = self._alarming = _leaps(level, chance, (1, 2, 4, 8, 16), np.mean)
        if regression:  # one outlier spoils a block, so nearly all of a run must be bad
            self._alarming = _leaps(level, chance, (3, 6, 12), partial(np.quantile, q=0.25, method="lower"))

    def alarms(self) -> list[int]:
        found: list[int] = []
        for block in np.flatnonzero(self._alarming > _ALARM_DEVIATIONS):
            start, width = self._starts[block], self._starts[block] - self._starts[block - 1]
            if not found or start - found[-1] > max(SETTLING_ROWS, 3 * width):
                found.append(int(self._starts[block + self._leaps[block : block + 16].argmax()]))
        return found

    def dated(self, row: int) -> int:
        """The row of a leap nearby that is too small for an alarm of its own, if there is one."""
        near = np.where(np.abs(self._starts - row) <= 600, self._leaps, 0)
        return int(self._starts[near.argmax()]) if near.max(initial=0) > _DATING_DEVIATIONS else row


def _leaps(level: Floats, chance: Floats, widths: tuple[int, ...], typical: Callable[..., Any]) -> Floats:
    """(blocks,): by how many deviations the worst run of blocks from each one exceeds the blocks before."""
    block, sums = np.arange(len(level)), np.cumsum([0, *level])
    n_before = np.clip(block, 1, _BASELINE_BLOCKS)
    baseline = (sums[block] - sums[np.maximum(block - n_before, 0)]) / n_before
    leaps = np.zeros(len(level))
    for width in (width for width in widths if width <= len(level)):
        after = typical(np.lib.stride_tricks.sliding_window_view(level, width), axis=1)
        starts = slice(len(after))
        spread = chance[starts] * np.sqrt(1 / width + 1 / n_before[starts])
        leaps[starts] = np.maximum(leaps[starts], (after - baseline[starts]) / spread)
    return np.where(block >= 3, leaps, 0)


def _importance_shifts(shares: Shares) -> list[int]:
    """Rows at which some feature's share begins a large move that lasts."""
    values, found, point = shares.values, [], 1
    while point + 3 <= len(values):
        before = np.median(values[max(0, point - 10) : max(1, point - 4)], axis=0)
        moves = values[point : point + 3] - before
        lasting = np.maximum(moves.min(axis=0), (-moves).min(axis=0))
        if lasting.max() >= _ALARM_SHARE:
            feature = lasting.argmax()
            moved = np.abs(values[:point, feature] - before[feature]) > lasting.max() / 3
            calm = np.flatnonzero(~moved)
            found.append(int(shares.rows[calm[-1] if len(calm) else 0]))
            point += 12
        point += 1
    return found
