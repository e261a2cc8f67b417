"""A home folder of format version 3: a run with an edit, a cut-off, a feed and then another cut-off.

Every later release must open it, so the archive is never made again.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.server.process import ServerProcess
from tests.server.samples import FEATURES, as_json, downloaded, table


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("v3")
    shutil.unpack_archive(Path(__file__).with_name("home-v3.zip"), folder)
    return folder


@pytest.fixture(scope="module")
def expected(folder):
    """What the server answered when the folder was made."""
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(scope="module")
def server(folder):
    with ServerProcess(folder / "home", workers=1) as server:
        yield server


@pytest.fixture(scope="module")
def path(expected):
    return f"/api/runs/{expected['run']['id']}"


def test_every_moment_predicts_as_it_did(server, path, expected):
    for then in expected["answers"]:
        now = server.post(f"{path}/predict?at={then['seq']}", json={"rows": expected["rows"]})
        assert (now["seq"], now["predictions"]) == (then["seq"], then["predictions"])
        assert now["scores"] == pytest.approx(then["scores"], abs=1e-8)


def test_its_history_events_edit_and_cutoff_are_whole(server, path, expected):
    for now, then in zip(server.get(f"{path}/history"), expected["history"], strict=True):
        assert (now["seq"], now["metrics"]) == (then["seq"], then["metrics"])
        assert now["chosen"]["cutoff"] == then["chosen"]["cutoff"]
    assert server.get(f"{path}/events") == expected["events"]
    assert server.get(f"{path}/edits")["edits"] == expected["edits"]
    assert server.get(f"{path}/cutoff")["cutoff"] == 0.4


def test_its_feed_is_kept_and_it_learns_on_with_its_choices(server, path, expected):
    fed = table(60, 1)
    fed.loc[:9, "y"] = None
    assert server.post(f"{path}/rows", 202, json=as_json(fed), headers={"Idempotency-Key": "first"})[
        "repeated"
    ]
    server.post(f"{path}/rows", 202, json=as_json(table(10, 2)))
    run = server.finished(expected["run"]["id"])
    assert (run["rows_seen"], run["notice"]) == (expected["run"]["rows_seen"] + 10, None)
    model = downloaded(server, run["id"])
    assert (model.cutoff_, model.edits_["reason"].tolist()) == (0.4, ["Policy 4"])
    served = server.post(f"{path}/predict", json=as_json(fed[FEATURES]))
    assert served["scores"] == pytest.approx(model.decision_function(fed[FEATURES]))
