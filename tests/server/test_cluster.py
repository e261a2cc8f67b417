"""Runs on a real Dask scheduler and two worker processes, on loopback."""

import json
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from distributed import Client

from tests.server.process import PATIENCE, ServerProcess, eventually
from tests.server.samples import EVERY_ROW, QUICK, as_json, assert_same_model, downloaded, table, unbroken
from tests.server.viewers import acknowledged, watch

SLOWLY = {"settings": QUICK, "split": EVERY_ROW, "pace_seconds": 120}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as undo:

        def start(*arguments):
            log = undo.enter_context((folder / "log").open("a"))
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = undo.enter_context(subprocess.Popen(command, cwd=folder, stderr=log))
            undo.callback(process.kill)
            return process

        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        file = folder / "scheduler.json"
        eventually(lambda: file.exists() and file.read_text().strip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", "."]
        workers = {name: start("worker", address, "--name", name, *options) for name in ("one", "two")}
        client = undo.enter_context(Client(address, set_as_default=False, timeout=PATIENCE))
        client.wait_for_workers(2, timeout=PATIENCE)
        yield SimpleNamespace(address=address, workers=workers, client=client)


@pytest.fixture(scope="module")
def server(tmp_path_factory, cluster):
    with ServerProcess(tmp_path_factory.mktemp("server") / "home", scheduler=cluster.address) as server:
        yield server


def busy_workers(cluster):
    """The names of those with a thread at work, whatever the scheduler believes."""
    found = cluster.client.run(lambda dask_worker: (dask_worker.name, bool(dask_worker.active_keys)))
    return [name for name, is_busy in found.values() if is_busy]


def test_a_run_streams_pauses_and_takes_rows_and_learns_the_same_model(server, dataset):
    run_id, fed = server.train(dataset, **SLOWLY), table(700, seed=1)
    with watch(server, run_id) as socket:
        seen = set()
        for frame in acknowledged(socket):
            assert frame["state"] != "failed", frame["error"]
            if len(seen := seen | {frame["rows_seen"]}) == 3:
                break
    assert server.post(f"/api/runs/{run_id}/pause")["state"] == "paused"
    server.post(f"/api/runs/{run_id}/rows", 202, json=as_json(fed))
    server.post(f"/api/runs/{run_id}/pace", json={})
    server.post(f"/api/runs/{run_id}/resume")
    server.finished(run_id)
    assert server.workers() == []
    assert_same_model(downloaded(server, run_id), unbroken(table(), fed, **QUICK))


def test_a_scorecard_is_paused_fed_and_the_same_as_in_python(server, dataset):
    run_id, fed = server.train(dataset, split=EVERY_ROW, pace_seconds=60), table(700, seed=1)
    server.until(run_id, lambda run: run["moment"])
    server.post(f"/api/runs/{run_id}/pause")
    server.post(f"/api/runs/{run_id}/rows", 202, json=as_json(fed))
    server.post(f"/api/runs/{run_id}/pace", json={})
    server.post(f"/api/runs/{run_id}/resume")
    server.finished(run_id)
    assert server.get(f"/api/runs/{run_id}/curves")["curves"]
    assert_same_model(downloaded(server, run_id), unbroken(table(), fed))


def test_stopping_and_deleting_free_the_workers_for_the_queue(server, cluster, dataset):
    runs = [server.train(dataset, **SLOWLY | {"pace_seconds": 3600}) for _ in range(3)]
    for run_id in runs[:2]:
        server.until(run_id, lambda run: run["moment"])
    assert (len(busy_workers(cluster)), server.run(runs[2])["state"]) == (2, "queued")
    server.post(f"/api/runs/{runs[0]}/stop")
    server.until(runs[2], lambda run: run["moment"])
    for run_id in runs[1:]:
        server.http.delete(f"/api/runs/{run_id}")
    eventually(lambda: not busy_workers(cluster))


def test_a_task_does_not_outlive_its_server(server, cluster, dataset):
    run_id = server.train(dataset, **SLOWLY | {"pace_seconds": 3600})
    server.until(run_id, lambda run: run["moment"])
    server.kill()
    eventually(lambda: not busy_workers(cluster))
    server.start().post(f"/api/runs/{run_id}/pace", json={})
    server.finished(run_id)


def test_a_run_moves_on_from_its_checkpoint_when_its_worker_dies(server, cluster, dataset):
    run_id = server.train(dataset, **SLOWLY)
    eventually(lambda: len(list((server.home / "runs" / run_id).glob("checkpoint-*.clauselens"))) == 2)
    first = server.get(f"/api/runs/{run_id}/history")[0]
    [name] = busy_workers(cluster)
    cluster.workers[name].kill()
    assert "Dask" in server.until(run_id, lambda run: run["notice"])["notice"]
    server.post(f"/api/runs/{run_id}/pace", json={})
    server.finished(run_id)
    assert server.get(f"/api/runs/{run_id}/history")[0] == first
    assert_same_model(downloaded(server, run_id), unbroken(table(), **QUICK))
