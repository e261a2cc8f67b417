"""`serve` and `feed`, against a real server process."""

import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.server import samples
from tests.server.process import PATIENCE, ServerProcess

COMMAND = [sys.executable, "-m", "clauselens_cli"]
FIRST, MORE = samples.table(), samples.table(2500, seed=1)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    FIRST.to_csv(folder / "first.csv", index=False)
    command = [*COMMAND, "serve", folder / "first.csv", "--token", "secret"]
    with ServerProcess(folder / "home", command, token="secret", max_backlog_rows=1000) as server:
        yield server
        assert server.interrupt() == 0
        assert "Traceback" not in server.output


@pytest.fixture
def run(server):
    (dataset,) = server.get("/api/datasets")
    return server.train(dataset, settings=samples.QUICK, split=samples.EVERY_ROW)


def test_a_file_larger_than_the_backlog_is_learnt_once_and_in_order(cli, server, run):
    Path("more.csv").write_text("New rows\n" + MORE.to_csv(index=False, sep=";", decimal=","))
    assert "Sent 2,500 rows" in cli("feed", server.url, "--run", run, "--token", "secret", "more.csv").err
    server.until(run, lambda run: run["learnt_rows"] == 2500)
    samples.assert_same_model(samples.downloaded(server, run), samples.unbroken(FIRST, MORE, **samples.QUICK))


def test_rows_from_a_pipe_are_sent_as_they_come_until_a_bad_one(server, run):
    command = [*COMMAND, "feed", f"{server.url}/?token=secret", "--run", run]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as feed:
        try:
            for count, lines in enumerate(["a,b,colour,y\n0.1,0.2,red,yes", "0.3,,blue,"], 1):
                print(lines, file=feed.stdin, flush=True)
                server.until(run, lambda run, count=count: run["fed_rows"] == count)
            print("high,0.2,red,no", file=feed.stdin, flush=True)
            assert feed.wait(PATIENCE) == 1
            (message,) = feed.stderr.read().splitlines()
        finally:
            feed.kill()
    assert 'Line 4, column "a": expected a number' in message
    assert "2 rows" in message


def test_refusals_name_their_cause(cli, server):
    assert "needs its token" in cli("feed", server.url, "--run", "r", "table.csv", code=1).err
    assert "no run" in cli("feed", server.url, "--run", "r", "--token", "secret", "table.csv", code=1).err


def test_a_batch_keeps_its_key_through_a_lost_answer_and_waits_as_told(cli):
    seen = []

    class Flaky(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append((self.headers["Idempotency-Key"], body, time.monotonic()))
            if len(seen) > 1:
                self.send_response_only(429 if len(seen) == 2 else 202)
                self.send_header("Retry-After", "2")
                self.end_headers()

    Path("row.jsonl").write_text('{"a": 0.5, "code": "007"}\n')
    with HTTPServer(("127.0.0.1", 0), Flaky) as flaky:
        threading.Thread(target=flaky.serve_forever, daemon=True).start()
        try:
            cli("feed", f"127.0.0.1:{flaky.server_port}", "--run", "r", "row.jsonl")
        finally:
            flaky.shutdown()
    keys, bodies, times = zip(*seen, strict=True)
    assert len(keys) == 3 and len(set(keys)) == 1
    assert bodies[2] == {"rows": [{"a": 0.5, "code": "007"}]}
    assert times[2] - times[1] >= 2
