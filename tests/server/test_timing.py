"""Pacing and rationing, on a clock that the test moves."""

from types import SimpleNamespace

import pytest

from clauselens_server.records.runs import Pace
from clauselens_server.training import timing


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(timing, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.mark.parametrize(
    ("pace", "fraction", "ahead"),
    [
        (Pace(), 0.02, -0.1),
        (Pace(rows_per_second=100), 0.02, 0.4),
        (Pace(pace_seconds=10), 0.02, 0.1),
        (Pace(pace_seconds=10), 0.9, 1.4),
    ],
)
def test_a_slice_of_50_rows_that_took_a_tenth_of_a_second(clock, pace, fraction, ahead):
    pacer = timing.Pacer(pace)
    clock.now += 0.1
    pacer.count(50, fraction)
    assert pacer.seconds_ahead == pytest.approx(ahead)


def test_a_report_gets_its_share_of_the_time_unless_the_worker_is_idle(clock):
    budget = timing.TimeBudget(shortest_gap=0.2, share=0.05)
    with budget.spending():
        clock.now += 0.04
    due = []
    for wait in (0.1, 0.2, 0.6):
        clock.now += wait
        due.append((budget.is_due(idle=True), budget.is_due(idle=False)))
    assert due == [(False, False), (True, False), (True, True)]
