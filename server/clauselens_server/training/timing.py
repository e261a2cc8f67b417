"""A worker's two uses of the clock. Neither has any say in what is learnt."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from clauselens_server.records.runs import Pace

LONGEST_STEP = 0.15
"""The largest share of the fit that one step is paced as. Early stopping jumps to 100% in one step."""


class Pacer:
    def __init__(self, pace: Pace) -> None:
        self.set(pace)

    def set(self, pace: Pace) -> None:
        self.pace = pace
        self._due = time.monotonic()

    def count(self, rows: int, fraction: float = 0.0) -> None:
        """Move the deadline on by one slice of work. After a slow slice, catch up by 0.25 s at most."""
        by_rows = rows / self.pace.rows_per_second if self.pace.rows_per_second else 0.0
        by_fraction = min(fraction, LONGEST_STEP) * (self.pace.pace_seconds or 0.0)
        self._due = max(self._due + max(by_rows, by_fraction), time.monotonic() - 0.25)

    @property
    def seconds_ahead(self) -> float:
        return self._due - time.monotonic()


class TimeBudget:
    """Limits a repeated task, such as a snapshot, to a share of the worker's time."""

    def __init__(self, shortest_gap: float, share: float) -> None:
        self._shortest_gap = shortest_gap
        self._share = share
        self._last = -float("inf")
        self._cost = 0.0

    def is_due(self, *, idle: bool) -> bool:
        """The task costs nothing while the worker would otherwise sleep."""
        gap = max(self._shortest_gap, 0.0 if idle else self._cost / self._share)
        return time.monotonic() - self._last >= gap

    def charge(self, seconds: float) -> None:
        self._cost += seconds

    @contextmanager
    def spending(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        self._last = time.monotonic()
        # The estimate at most doubles: a first call that compiled a kernel would delay the next by minutes.
        self._cost = min(self._last - start, 2 * self._cost + 0.05)
