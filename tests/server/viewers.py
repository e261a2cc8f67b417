"""A websocket client of a run's stream."""

import json

from websockets.sync.client import connect

from tests.server.process import PATIENCE


def watch(server, run_id, **options):
    return open_socket(f"{server.url}/api/runs/{run_id}/stream", **options)


def open_socket(url, **options):
    return connect(url.replace("http", "ws", 1), proxy=None, max_size=None, open_timeout=PATIENCE, **options)


def next_frame(socket, timeout=PATIENCE):
    return json.loads(socket.recv(timeout))


def acknowledged(socket):
    """Every frame, each acknowledged when the next is asked for."""
    while True:
        frame = next_frame(socket)
        yield frame
        socket.send(json.dumps({"ack": frame["seq"]}))
