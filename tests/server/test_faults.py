"""Crashes, a full disk and damaged files, against the real server process."""

import contextlib
import random
import socket
import sqlite3
import time

import httpx
import psutil
import pytest

from tests.server.process import PATIENCE, ServerProcess, eventually, is_gone
from tests.server.samples import EVERY_ROW, QUICK, as_json, assert_same_model, downloaded, table, unbroken

SLOWLY = {"settings": QUICK, "split": EVERY_ROW, "pace_seconds": 60}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("faults") / "home", workers=1) as server:
        yield server


def checkpoints(server, run_id):
    return sorted((server.home / "runs" / run_id).glob("checkpoint-*.clauselens"))


def finish_at_full_speed(server, run_id):
    server.post(f"/api/runs/{run_id}/pace", json={})
    return server.finished(run_id)


def kill_workers(server):
    for worker in server.workers():
        with contextlib.suppress(psutil.NoSuchProcess):
            worker.kill()


def catch_a_checkpoint_being_written(server, run_id):
    """It takes milliseconds, so this does not sleep. A loaded machine may still miss it."""
    deadline = time.monotonic() + 5
    while not any((server.home / "runs" / run_id).glob("*.part")) and time.monotonic() < deadline:
        pass


def half_an_upload(server):
    connection = socket.create_connection(("127.0.0.1", server.port))
    head = "POST /api/datasets?name=x.csv HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n"
    connection.sendall(head.encode() + b"a,b\n" + b"1,2\n" * 100_000)
    eventually(lambda: list((server.home / "incoming").iterdir()))
    return connection


def test_a_killed_worker_is_replaced_and_the_model_is_that_of_an_unbroken_run(server, dataset):
    run_id = server.train(dataset, **SLOWLY)
    eventually(lambda: len(checkpoints(server, run_id)) == 2)
    time.sleep(random.Random(0).random())
    kill_workers(server)
    assert "signal 9" in server.until(run_id, lambda run: run["notice"])["notice"]
    finish_at_full_speed(server, run_id)
    assert_same_model(downloaded(server, run_id), unbroken(table(), **QUICK))
    seen = [moment["rows_seen"] for moment in server.get(f"/api/runs/{run_id}/history")]
    assert seen == sorted(seen)


def test_a_server_killed_while_uploading_saving_and_feeding_loses_nothing(server, dataset):
    chance, fed = random.Random(1), table(1200, seed=1)
    batches = [as_json(fed.iloc[start : start + 100]) for start in range(0, 1200, 100)]
    run_id = server.train(dataset, **SLOWLY)

    def send(first, last):
        for n in range(first, last):
            server.post(f"/api/runs/{run_id}/rows", 202, json=batches[n], headers={"Idempotency-Key": str(n)})

    def crash(wait):
        workers, datasets = server.workers(), server.get("/api/datasets")
        wait()
        server.kill()
        assert workers
        eventually(lambda: all(map(is_gone, workers)))
        assert server.start().get("/api/datasets") == datasets

    send(0, 4)
    eventually(lambda: checkpoints(server, run_id))
    with half_an_upload(server):
        crash(lambda: catch_a_checkpoint_being_written(server, run_id))
    assert server.run(run_id)["fed_rows"] == 400
    assert list((server.home / "incoming").iterdir()) == []

    send(2, 10)
    server.post(f"/api/runs/{run_id}/pace", json={"rows_per_second": 400})
    server.until(run_id, lambda run: run["learnt_rows"] > 300)
    crash(lambda: time.sleep(chance.random() / 2))
    send(0, 12)
    assert finish_at_full_speed(server, run_id)["learnt_rows"] == 1200

    expected = unbroken(table(), **QUICK)
    guesses = expected.score_then_learn(fed.drop(columns="y"), fed["y"])
    assert_same_model(downloaded(server, run_id), expected)
    assert server.run(run_id)["metrics"]["rolling_accuracy"] == pytest.approx(
        (guesses == fed["y"])[200:].mean()
    )


def test_ctrl_c_saves_the_run_and_a_damaged_checkpoint_gives_way_to_the_one_before(server, dataset):
    run_id = server.train(dataset, **SLOWLY)
    eventually(lambda: checkpoints(server, run_id))
    workers, history = server.workers(), server.get(f"/api/runs/{run_id}/history")
    assert server.interrupt() == 0
    assert all(map(is_gone, workers))
    assert "Traceback" not in server.output

    _, newest = checkpoints(server, run_id)
    content = newest.read_bytes()
    newest.write_bytes(content[: len(content) // 2])
    half_written = newest.with_name(newest.name + ".part")  # as a kill during a checkpoint leaves it
    half_written.write_bytes(content[:100])
    server.start()
    assert not half_written.exists()
    assert "the checkpoint before it" in finish_at_full_speed(server, run_id)["notice"]
    assert server.get(f"/api/runs/{run_id}/history")[0] == history[0]
    assert_same_model(downloaded(server, run_id), unbroken(table(), **QUICK))


def test_a_run_that_keeps_crashing_fails_with_the_reason_and_can_be_tried_again(server, dataset):
    run_id = server.train(dataset, **SLOWLY)
    eventually(lambda: kill_workers(server) or server.run(run_id)["state"] == "failed")
    assert "crashed 5 times" in server.run(run_id)["error"]
    assert "failed" in server.post(f"/api/runs/{run_id}/rows", 409, json=as_json(table(1)))["detail"]
    server.post(f"/api/runs/{run_id}/resume")
    assert finish_at_full_speed(server, run_id)["error"] is None


def test_a_broken_off_upload_leaves_nothing(server):
    before = server.get("/api/datasets")
    half_an_upload(server).close()
    eventually(lambda: "broke off" in server.output and not list((server.home / "incoming").iterdir()))
    assert server.get("/api/datasets") == before
    assert "Traceback" not in server.output


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs a limit on another process's files")
def test_a_full_disk_is_named_and_damages_nothing(server, dataset):
    done = server.finished(server.train(dataset, settings=QUICK))
    run_id = server.train(dataset, **SLOWLY)
    eventually(lambda: checkpoints(server, run_id))
    usual = server.process.rlimit(psutil.RLIMIT_FSIZE)
    server.process.rlimit(psutil.RLIMIT_FSIZE, (1000, usual[1]))  # every write past this size now fails
    try:
        upload = server.post("/api/datasets?name=x.csv", 507, content=table(5000).to_csv())
        feed = server.post(f"/api/runs/{done['id']}/rows", 507, json=as_json(table(5)))
        failed = server.until(run_id, lambda run: run["state"] == "failed")
        assert all("disk is full" in text for text in (upload["detail"], feed["detail"], failed["error"]))
        assert server.run(done["id"]) == done
        server.get(f"/api/runs/{done['id']}/rows/0/explanation")
    finally:
        server.process.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert not list(server.home.rglob("*.part"))
    server.post(f"/api/runs/{run_id}/resume")
    finish_at_full_speed(server, run_id)
    assert_same_model(downloaded(server, run_id), unbroken(table(), **QUICK))
    with contextlib.closing(sqlite3.connect(server.home / "clauselens.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_second_server_on_the_same_home_is_turned_away(server, dataset):
    with half_an_upload(server):
        second = ServerProcess(server.home)
        assert second.launch().wait(PATIENCE) == 1
        assert list((server.home / "incoming").iterdir())
    assert "already using the home folder" in second.output
    assert "Traceback" not in second.output
    assert server.http.get(f"/api/datasets/{dataset['id']}").status_code == httpx.codes.OK
