"""A kept model never changes, and its monitor says what has."""

import numpy as np
import pandas as pd
import pytest

from clauselens.estimators.loading import from_bytes
from tests.server.process import ServerProcess
from tests.server.samples import FEATURES, as_json, downloaded, table

FIRST = table(1500)
MOST_LOGGED = 4000


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("versions") / "home"
    with ServerProcess(home, workers=1, max_logged_rows=MOST_LOGGED) as server:
        yield server


@pytest.fixture(scope="module")
def run_id(server):
    return server.finished(server.train(server.upload(FIRST)))["id"]


@pytest.fixture
def path(server, run_id):
    """Of a new version."""
    return "/api/versions/" + server.post(f"/api/runs/{run_id}/versions", 201, json={"name": "v1"})["id"]


def score(server, path, rows, first_key=None):
    keys = None if first_key is None else list(range(first_key, first_key + len(rows)))
    return server.post(f"{path}/predict", json=as_json(rows[FEATURES]) | {"keys": keys})


def label(server, path, y, status=200):
    return server.post(f"{path}/labels", status, json={"keys": y.index.tolist(), "labels": y.tolist()})


def test_a_version_keeps_its_choices_and_outlives_its_run_and_a_kill(server):
    run_id = server.finished(server.train(server.upload(table(300))))["id"]
    run, rows = f"/api/runs/{run_id}", table(50, 3)
    at = server.http.put(f"{run}/cutoff", json={"cutoff": 0.9}).json()["seq"]
    then = server.post(f"{run}/predict", json=as_json(rows[FEATURES]))
    server.post(f"{run}/rows", 202, json=as_json(table(200, 1)))
    server.finished(run_id)
    server.http.put(f"{run}/cutoff", json={"cutoff": 0.1})
    version = server.post(f"{run}/versions", 201, json={"name": "<b>Q1</b>", "at": at})
    path = f"/api/versions/{version['id']}"
    score(server, path, rows, first_key=0)
    server.http.delete(run)
    server.restart()

    assert server.get(path) == version
    assert server.get(f"{path}/monitor")["rows"] == 50
    now = score(server, path, rows)
    assert {name: now[name] for name in then} == then
    assert all(reasons for reasons in now["reasons"])
    report = server.http.get(f"{path}/report").text
    assert version["fingerprint"] in report
    assert "<b>" not in report

    file = server.http.get(f"{path}/model").content
    assert from_bytes(file).cutoff_ == 0.9
    uploaded = server.post("/api/versions?name=again&log=false", 201, content=file)
    assert uploaded["fingerprint"] == version["fingerprint"]
    assert score(server, f"/api/versions/{uploaded['id']}", rows)["scores"] == then["scores"]
    assert server.get(f"/api/versions/{uploaded['id']}/monitor")["rows"] == 0
    server.post("/api/versions?name=table", 422, content=b"a,b\n1,2\n")

    assert server.http.delete(path).status_code == 204
    server.get(f"{path}/monitor", 404)
    assert not (server.home / "versions" / version["id"]).exists()


def test_a_shift_is_named_after_a_steady_log_and_its_effects_add_up(server, run_id, path):
    scores = score(server, path, table(3000, 1))["scores"]
    assert server.get(f"{path}/monitor")["alerts"] == []
    shifted = table(1000, 2).assign(a=lambda rows: rows["a"] ** 3)
    scores += score(server, path, shifted)["scores"]
    health = server.get(f"{path}/monitor")

    assert health["features"][0]["feature"] == "a"
    assert health["alerts"][0].startswith("In the newest 1,000 rows: Scores are down")
    assert all('"a"' in alert for alert in health["alerts"])
    roles = np.load(server.home / "runs" / run_id / "roles.npy")
    before = downloaded(server, run_id).decision_function(FIRST[FEATURES][roles == 0]).mean()
    assert health["score_change"] == pytest.approx(np.mean(scores) - before)
    assert sum(feature["effect"] for feature in health["features"]) == pytest.approx(health["score_change"])
    assert [(batch["rows"], bool(batch["alerts"])) for batch in health["batches"]] == [
        (3000, False),
        (1000, True),
    ]
    assert [day["rows"] for day in health["days"]] in ([4000], [3000, 1000])


def test_new_levels_gaps_and_outlying_values_are_counted_and_the_log_has_a_limit(server, path):
    rows = table(1000, 4)
    rows.loc[:99, "colour"], rows.loc[:199, "b"], rows.loc[:49, "a"] = "mauve", None, 7.0
    rows.loc[50:, "a"] = rows["a"].clip(0.1, 0.9)
    score(server, path, rows)
    health = server.get(f"{path}/monitor")
    found = {feature["feature"]: feature for feature in health["features"]}
    assert (found["colour"]["unseen"], found["colour"]["new_levels"]) == (100, ["mauve"])
    assert (found["b"]["missing"], found["a"]["out_of_range"]) == (0.2, 50)
    for words in ('new level in 10.0% of the rows: "mauve"', "missing in 20.0%", "training range in 5.0%"):
        assert any(words in alert for alert in health["alerts"])

    score(server, path, table(MOST_LOGGED - 500, 5))
    health = server.get(f"{path}/monitor")
    assert (health["rows"], max(feature["unseen"] for feature in health["features"])) == (MOST_LOGGED, 0)
    server.http.delete(f"{path}/log")
    assert server.get(f"{path}/monitor")["rows"] == 0
    assert not any(b"mauve" in file.read_bytes() for file in server.home.glob("versions/*/log.db*"))


def test_labels_are_joined_once_in_any_order(server, path):
    rows = table(600, 6)
    assert label(server, path, rows["y"][500:])["waiting"] == 100
    answer = score(server, path, rows, first_key=0)
    assert (answer["logged"], score(server, path, rows, first_key=0)["logged"]) == (600, 0)
    assert "yse" in label(server, path, pd.Series(["yes", "yse"]), 422)["detail"]
    receipt = label(server, path, rows["y"].sample(frac=1, random_state=0))
    assert receipt == {"joined": 500, "waiting": 0, "repeated": 100, "conflicting": 0}
    health = server.get(f"{path}/monitor")
    assert label(server, path, rows["y"].map({"yes": "no", "no": "yes"}))["conflicting"] == 600
    assert server.get(f"{path}/monitor") == health

    accuracy = np.mean(answer["predictions"] == rows["y"])
    assert (health["rows"], health["labelled"], health["alerts"]) == (600, 600, [])
    assert health["metrics"]["accuracy"] == pytest.approx(accuracy)
    binomial = np.sqrt(accuracy * (1 - accuracy) / 600)
    assert health["intervals"]["accuracy"]["error"] == pytest.approx(binomial, rel=0.3)
    server.post(f"{path}/predict", 422, json=as_json(rows[FEATURES]) | {"keys": [1]})


def test_a_challenger_learns_a_changed_world_and_becomes_the_next_version(server, path):
    server.get(f"{path}/challenger", 409)
    rows = table(2000, 7)
    rows.loc[rows["colour"] == "red", "y"] = "no"
    before = score(server, path, rows, first_key=0)
    label(server, path, rows["y"])
    health, contest = server.get(f"{path}/monitor"), server.get(f"{path}/challenger")
    assert "at signing" in health["alerts"][0]
    assert "colour" in health["clauses"][0]["text"]
    assert health["clauses"][0]["observed"] < 0.1 < 0.8 < health["clauses"][0]["predicted"]
    assert contest["is_better"]
    assert contest["learnt"] + contest["compared"] == 2000
    assert score(server, path, rows)["scores"] == before["scores"]

    server.post(f"{path}/challenger", 409, json={"name": "v2", "fingerprint": "another"})
    kept = server.post(f"{path}/challenger", 201, json={"name": "v2", "fingerprint": contest["fingerprint"]})
    assert (kept["fingerprint"], kept["metrics"]) == (contest["fingerprint"], contest["challenger"])
    assert path.endswith(kept["follows"])


def test_files_are_logged_once_and_bring_their_labels(server, path):
    def send(rows, status=200, **query):
        return server.post(f"{path}/file", status, params=query, content=rows.to_csv(index=False))

    rows = table(300, 5)
    score(server, path, rows)
    by_request = server.get(f"{path}/monitor")["score_change"]
    server.http.delete(f"{path}/log")
    assert send(rows[FEATURES]) == {"rows": 300, "logged": 300, "labels": None}
    assert server.get(f"{path}/monitor")["score_change"] == pytest.approx(by_request)
    again = send(rows.assign(y=rows["y"].mask(rows.index < 20)))
    assert (again["logged"], again["labels"]["joined"]) == (0, 280)

    keyed = table(100, 6).assign(id=[f"{n:03}" for n in range(100)])
    assert send(keyed.drop(columns="y"), key="id")["logged"] == 100
    late = keyed[["id", "y"]][:49:-1]
    assert send(late, key="id", labels_only=True)["labels"]["joined"] == 50
    health = server.get(f"{path}/monitor")
    assert (health["rows"], health["labelled"]) == (400, 330)

    assert "key column" in send(late, 422, labels_only=True)["detail"]
    assert 'a column "ID"' in send(keyed, 422, key="ID")["detail"]
    assert 'has the key "007"' in send(keyed.assign(id="007"), 422, key="id")["detail"]
    assert '"a"' in send(keyed.drop(columns="a"), 422)["detail"]
