"""The websocket of frames."""

import json

import pytest
from websockets.exceptions import ConnectionClosed

from tests.server.samples import QUICK, downloaded
from tests.server.viewers import acknowledged, next_frame, watch


@pytest.fixture(scope="module")
def finished(server, dataset):
    return server.finished(server.train(dataset, settings=QUICK))


def closing_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        for _ in acknowledged(socket):
            pass
    return closed.value.rcvd.code


def test_frames_follow_the_run_while_a_silent_viewer_gets_one(server, dataset):
    run_id = server.train(dataset, settings=QUICK, pace_seconds=60)
    with watch(server, run_id) as silent, watch(server, run_id) as healthy:
        stale, frames = next_frame(silent), []
        for frame in acknowledged(healthy):
            frames.append(frame)
            if len({json.dumps(frame["strength"]) for frame in frames}) == 5:
                server.post(f"/api/runs/{run_id}/pace", json={})
            if frame["state"] == "finished":
                break
        assert [frame["seq"] for frame in frames] == sorted({frame["seq"] for frame in frames})
        assert frames[-1]["rows_seen"] == server.run(run_id)["rows_seen"]

        silent.send(json.dumps({"ack": stale["seq"] + 1}))
        with pytest.raises(TimeoutError):
            next_frame(silent, timeout=0.3)
        silent.send(json.dumps({"ack": stale["seq"]}))
        assert next_frame(silent) == frames[-1]


def test_the_first_frame_is_the_newest_model(server, finished):
    with watch(server, finished["id"]) as socket:
        frame = next_frame(socket)
    assert (frame["seq"], frame["state"], frame["metrics"]) == (
        finished["seq"],
        "finished",
        finished["metrics"],
    )
    assert frame["strength"] == downloaded(server, finished["id"]).strength().to_dict("records")
    assert frame["ranges"]
    assert frame["clusters"]


@pytest.mark.parametrize(
    ("message", "code"),
    [("hello", 1003), ("[]", 1003), ("x" * (2**20 + 1), 1009)],
    ids=["text", "list", "huge"],
)
def test_a_message_that_is_no_acknowledgement_closes_only_that_socket(server, finished, message, code):
    with watch(server, finished["id"]) as socket:
        next_frame(socket)
        with pytest.raises(ConnectionClosed) as closed:
            socket.send(message)
            next_frame(socket)
    assert closed.value.rcvd is None or closed.value.rcvd.code == code  # a reset may overtake the close frame
    assert "Traceback" not in server.output


def test_the_socket_says_when_there_is_no_run(server, dataset):
    with watch(server, "nothing") as socket:
        assert closing_code(socket) == 4404
    run_id = server.train(dataset, settings=QUICK, pace_seconds=3600)
    with watch(server, run_id) as socket:
        server.http.delete(f"/api/runs/{run_id}")
        assert closing_code(socket) == 4404
