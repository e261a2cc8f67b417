"""A home folder of format version 1. Every later release must open it, so the archive is never made again."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.server.process import ServerProcess
from tests.server.samples import as_json, downloaded, table


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("v1")
    shutil.unpack_archive(Path(__file__).with_name("home-v1.zip"), folder)
    return folder


@pytest.fixture(scope="module")
def expected(folder):
    """What its models said when it was made."""
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(scope="module")
def server(folder):
    with ServerProcess(folder / "home", workers=1) as server:
        yield server


def test_models_of_both_kinds_and_an_earlier_moment_predict_as_they_did(server, expected):
    for then in expected["answers"]:
        now = server.post(f"/api/runs/{then['run']}/predict?at={then['at']}", json={"rows": expected["rows"]})
        assert now["predictions"] == then["predictions"]
        assert now["scores"] == pytest.approx(then["scores"], abs=1e-8)


def test_its_runs_get_titles_of_their_own(server):
    titles = [(run["name"], run["target"], run["number"]) for run in server.get("/api/runs")]
    assert len(set(titles)) == len(titles) > len({title[:2] for title in titles})


def test_its_data_set_is_read_again_and_trained_on(server):
    [dataset] = server.get("/api/datasets")
    assert server.http.patch(f"/api/datasets/{dataset['id']}", json={}).json()["rows"] == 120
    assert server.finished(server.train(dataset))["metrics"]["accuracy"] > 0.7


def test_its_feed_log_keeps_its_rows_and_keys_and_grows(server, expected):
    path, before = f"/api/runs/{expected['fed']}", server.run(expected["fed"])
    values = server.get(f"{path}/rows/149/explanation")["values"]
    again = server.post(f"{path}/rows", 202, json=as_json(table(30, 1)), headers={"Idempotency-Key": "first"})
    assert (values, again["repeated"]) == (table(30, 1).iloc[29].to_dict(), True)
    server.post(f"{path}/rows", 202, json=as_json(table(10, 2)))
    run = server.finished(expected["fed"])
    assert (run["rows_seen"], run["notice"]) == (before["rows_seen"] + 10, None)


def test_its_paused_run_goes_on_from_its_checkpoint(server, expected):
    first = server.get(f"/api/runs/{expected['paused']}/history")[0]
    server.post(f"/api/runs/{expected['paused']}/resume")
    run = server.finished(expected["paused"])
    assert (run["fraction"], run["notice"]) == (1, None)
    assert server.get(f"/api/runs/{run['id']}/history")[0] == first


def test_its_runs_that_named_no_recipe_keep_the_cascade_even_if_they_have_not_begun(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("home-v1.zip"), tmp_path)
    run_id = json.loads((tmp_path / "expected.json").read_text())["paused"]
    # As the run was while it waited in the queue, had it been asked for with no settings.
    waiting = "'$.settings', json('{\"random_state\": 0}'), '$.state', 'queued', '$.moment', NULL"
    with closing(sqlite3.connect(tmp_path / "home" / "clauselens.db")) as database, database:
        database.execute(f"UPDATE runs SET record = json_set(record, {waiting}) WHERE id = ?", [run_id])
    for checkpoint in (tmp_path / "home" / "runs" / run_id).glob("*checkpoint*"):
        checkpoint.unlink()

    with ServerProcess(tmp_path / "home", workers=1) as server:
        server.post(f"/api/runs/{run_id}/pace", json={})
        assert server.finished(run_id)["settings"] == {"random_state": 0, "recipe": "cascade"}
        assert downloaded(server, run_id).recipe == "cascade"
        for run in server.get("/api/runs"):
            assert ("recipe" in run["settings"]) == (run["model"] == "tsetlin")
        [dataset] = server.get("/api/datasets")
        new_id = server.finished(server.train(dataset))["id"]
        assert "recipe" not in server.restart().run(new_id)["settings"], "the migration runs once"
