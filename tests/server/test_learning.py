"""A run's moments, events and automata, and what pace and pauses do to them."""

from itertools import pairwise

import numpy as np
import pytest

from clauselens_server.store.moments import next_to_drop
from tests.server.samples import assert_same_model, downloaded, table
from tests.server.viewers import acknowledged, next_frame, watch


@pytest.fixture(scope="module")
def corner(server):
    """The answer turns on a and b together, so it takes a rule."""
    rows = table(3000)
    return server.upload(rows.assign(y=np.where((rows.a > 0.5) ^ (rows.b > 0.5), "yes", "no")))


@pytest.fixture(scope="module")
def path(server, corner):
    return f"/api/runs/{server.finished(server.train(corner))['id']}"


def test_thinning_keeps_a_moment_for_each_doubling():
    kept = [16 << n for n in range(10)]
    for rows_seen in range(10_000, 1_000_000, 1000):
        kept.append(rows_seen)
        if len(kept) > 200:
            del kept[next_to_drop(kept)]
    assert kept[:9] == [16 << n for n in range(9)]


def test_at_full_speed_the_early_rise_is_kept_with_its_own_baseline(server, path):
    moments = server.get(f"{path}/history")
    seen = [moment["rows_seen"] for moment in moments]
    assert seen[0] == 16
    assert max(later / earlier for earlier, later in pairwise(seen)) < 4
    assert moments[0]["metrics"]["auc"] < 0.8 < moments[-1]["metrics"]["auc"]
    assert len({moment["metrics"]["baseline_log_loss"] for moment in moments}) > 3
    assert server.get(f"{path}/outlook")["rows"] == seen[-1]


def test_watching_pausing_and_pace_leave_the_same_model(server, corner, path):
    run_id = server.train(corner, pace_seconds=30)
    with watch(server, run_id) as socket:
        next(frame for frame in acknowledged(socket) if frame["rows_seen"] > 16)
        server.post(f"/api/runs/{run_id}/pause")
        assert server.run(run_id)["fraction"] < 1
    server.post(f"/api/runs/{run_id}/pace", json={"pace_seconds": 0.5})
    server.post(f"/api/runs/{run_id}/resume")
    server.finished(run_id)
    assert_same_model(downloaded(server, run_id), downloaded(server, path.split("/")[-1]))


def test_events_and_automata_are_in_the_frames_and_outlast_the_server(server, path):
    events, moments = server.get(f"{path}/events"), server.get(f"{path}/history")
    rule = next(event for event in events if event["kind"] == "new_rule" and event["features"] == ["a", "b"])
    before, then = next(pair for pair in pairwise(moments) if pair[1]["seq"] == rule["moment"])
    assert rule["change"] == pytest.approx(then["metrics"]["auc"] - before["metrics"]["auc"])
    [nearest] = server.get(f"{path}/automata", params={"clause": rule["clause"], "at": rule["moment"]})
    assert nearest["text"] in rule["text"]
    assert any(literal["included"] for literal in nearest["literals"])
    assert "no clause 9999" in server.get(f"{path}/automata?clause=9999", 422)["detail"]

    automata = server.get(f"{path}/automata")
    server.restart()
    with watch(server, path.split("/")[-1]) as socket:
        frame = next_frame(socket)
    assert (frame["events"], frame["automata"]) == (events[-20:], automata)
