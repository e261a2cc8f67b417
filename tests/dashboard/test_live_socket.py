import json

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from clauselens_dashboard.app import create_app
from clauselens_dashboard.run.socket import RUN_IS_GONE
from clauselens_server.serve import serve_in_background
from clauselens_server.settings import Settings
from tests.browser.run_page import finished_run
from tests.server.views.by_hand import TABLE


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    server = serve_in_background(
        Settings(home=tmp_path_factory.mktemp("home"), port=0, warm_up=False), create_app
    )
    yield server
    server.stop()


@pytest.fixture(scope="module")
def run_id(site):
    return finished_run(site.workspace, TABLE.loc[[*range(8)] * 10].drop(columns="id"), "pays")


def live(site, run_id):
    return connect(f"{site.url.replace('http', 'ws', 1)}runs/{run_id}/live", proxy=None)


def until(socket, wanted, acknowledge):
    """The panels that are sent up to the first message with this text in it."""
    panels = []
    while True:
        text = socket.recv(timeout=90)
        panels.append(panel := json.loads(text)["panel"])
        if panel in acknowledge:
            socket.send(json.dumps({"ack": panel}))
        if wanted in text:
            return panels


def test_a_panel_waits_for_its_acknowledgement_and_delays_no_other(site, run_id):
    with live(site, run_id) as socket:
        socket.send(json.dumps({"query": ""}))
        first = until(socket, "80 rows", acknowledge={"header"})
        while "curve" not in first:
            first += until(socket, "", acknowledge={"header"})
        later = []
        for fed in (1, 2, 3):
            site.workspace.runs.feed(run_id, [{"age": 70, "job": "clerk", "region": "north", "pays": "no"}])
            later += until(socket, f"{fed} of {fed} fed", acknowledge={"header"})
        assert later.count("curve") <= 1  # its content, if the first message only said that it was working
        assert "rows" not in first + later, "a closed tab is not painted"
        socket.send(json.dumps({"ack": "curve"}))
        assert until(socket, "Rolling accuracy", acknowledge={"curve"})


@pytest.mark.parametrize("message", ["not JSON", '{"query": 3}', b"bytes"])
def test_a_message_that_makes_no_sense_closes_the_socket(site, run_id, message):
    with live(site, run_id) as socket, pytest.raises(ConnectionClosed) as closed:
        socket.send(message)
        socket.recv(timeout=90)
    assert closed.value.rcvd.code == 1003


def test_an_unknown_run_is_reported_as_gone(site):
    with live(site, "nothing") as socket, pytest.raises(ConnectionClosed) as closed:
        socket.recv(timeout=90)
    assert closed.value.rcvd.code == RUN_IS_GONE
