"""The hours, days or months on which a series exists, such as a shop's opening hours.

Closed times keep their slots, so a row that comes at one all the same has a place. Only the count of steps
ahead, and back to a forecast's origin, passes over them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import bdtr

from clauselens.arrays import Bools, Ints
from clauselens.forecast.steps import TimeStep

_CYCLES = 12  # the latest that count, so that new opening hours take over within a quarter
_RARELY = 0.25  # of the cycles at most have a row at a closed time, as on the Sundays before Christmas
_FALSE_DISCOVERIES = 0.002  # the share of closed times that random gaps may be expected to cause
_LONGEST_CYCLE = 1_000_000  # steps: a day of tenths of a second


@dataclass(frozen=True)
class OpeningHours:
    cycle: int  # steps in the week, day or year that repeats
    spans: tuple[tuple[int, int], ...]  # the open places in it: the first, and one past the last
    groups: tuple[str, ...] = ()  # the series that keep to it. None are named if it is for all others

    @classmethod
    def find(cls, step: TimeStep, slots: Ints) -> Self | None:
        """None unless some times are empty again and again, and more often than chance explains."""
        first, last = slots.min(), slots.max()
        for cycle in step.cycles():
            if cycle > _LONGEST_CYCLE:
                continue
            recent = _slots_of(np.unique(slots // cycle)[-_CYCLES:], cycle)
            recent = recent[(first <= recent) & (recent <= last)]
            if len(recent) < 2 * cycle:
                continue
            has_row = np.isin(recent, slots)
            if has_row.all():
                return None
            is_open = _open_places(step.on_the_clock(recent) % cycle, has_row)
            if not is_open.all():
                edges = np.flatnonzero(np.diff(is_open, prepend=False, append=False)).tolist()
                return cls(cycle, tuple(zip(edges[::2], edges[1::2], strict=True)))
        return None

    @cached_property
    def is_open(self) -> Bools:
        """(cycle,)."""
        edges_passed = np.searchsorted(np.ravel(self.spans), np.arange(self.cycle), "right")
        return np.asarray(edges_passed % 2 == 1)

    def holds(self, step: TimeStep, slots: Ints) -> Bools:
        return self.is_open[step.on_the_clock(slots) % self.cycle]

    def steps_in(self, length: int) -> int:
        """The open steps in so many, such as in the hours of a day on which the series exists at all."""
        if self.cycle % length:
            return max(1, round(length * self.is_open.mean()))
        counts = self.is_open.reshape(-1, length).sum(axis=1)
        return int(np.median(counts[counts > 0]))

    def shifted(self, step: TimeStep, slots: Ints, by: Ints) -> Ints:
        """So many open steps after each slot, or before it where `by` is negative."""
        margin = np.abs(by).max() // self.is_open.sum() + 2  # in cycles
        cycles = np.unique(np.unique(slots // self.cycle)[:, None] + np.arange(-margin, margin + 1))
        nearby = _slots_of(cycles, self.cycle)
        nearby = nearby[self.holds(step, nearby)]
        start = np.where(by < 0, nearby.searchsorted(slots), nearby.searchsorted(slots, "right") - 1)
        return np.asarray(nearby[start + by])


def _slots_of(cycles: Ints, length: int) -> Ints:
    return np.asarray(cycles[:, None] * length + np.arange(length)).ravel()


def _open_places(places: Ints, has_row: Bools) -> Bools:
    """(cycle,), from each step's place in the cycle. All are open if the gaps look random."""
    steps, rows = np.bincount(places), np.bincount(places, has_row)
    is_closed = rows <= _RARELY * steps
    # A place is closed only if so few rows are unlikely in an open one. Each place that fails this test
    # lowers the share of rows expected of an open place, so the others are tested again.
    while True:
        filled = rows[~is_closed].sum() / (steps[~is_closed].sum() + 1)
        is_unlikely = bdtr(rows, steps, filled) <= _FALSE_DISCOVERIES * is_closed.mean()
        if is_unlikely[is_closed].all():
            return ~is_closed
        is_closed &= is_unlikely
