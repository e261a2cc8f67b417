"""A run's cut-off and edits reach every answer, survive a restart, and carry over to a new direction."""

import json

import numpy as np
import pytest

from clauselens.estimators.loading import from_bytes
from tests.engine.test_steering import MORE, MORE_Y, X, Y


def test_steering_a_run(server):
    run_id = server.train(server.upload(X.assign(default=Y)), "default")
    server.finished(run_id)
    path = f"/api/runs/{run_id}"
    for wrong in ({}, {"cutoff": 1.5}, {"miss": 1}, {"cutoff": 0.2, "miss": 1, "false_alarm": 1}):
        assert server.http.put(f"{path}/cutoff", json=wrong).status_code in (400, 422)
    usual = server.get(f"{path}/cutoff")
    decided = server.http.put(f"{path}/cutoff", json={"miss": 4, "false_alarm": 1}).json()
    assert (usual["cutoff"], decided["cutoff"]) == (0.5, 0.2)
    assert decided["rates"]["recall"] > usual["rates"]["recall"]
    assert server.get(f"{path}/errors")["rates"] == decided["rates"]
    assert server.get(f"{path}/probabilities")["lift"]["base_rate"] == decided["rates"]["base_rate"]

    rule = server.get(f"{path}/rules")["rules"][0]["text"]
    step = next(step["text"] for step in server.get(f"{path}/curves")["curves"] if step["feature"] == "late")
    strike = {"text": rule, "weight": 0, "reason": "age"}
    assert server.post(f"{path}/edits?preview=true", json=strike)["edits"] == []
    effect = server.post(f"{path}/edits", json=strike)["effect"]
    assert effect["moved"] > effect["changed_class"] > 0
    assert effect["before"]["auc"] > effect["after"]["auc"] == server.run(run_id)["metrics"]["auc"]
    server.post(f"{path}/edits", json={"text": step, "weight": 3})

    server.restart()
    model = from_bytes(server.http.get(f"{path}/model").content)
    assert (model.cutoff_, model.edits_.text.tolist()) == (0.2, [rule, step])
    fed = MORE[:300].assign(default=MORE_Y[:300])
    assert server.http.post(f"{path}/rows", json={"rows": fed.to_dict("records")}).is_success
    run = server.until(run_id, lambda run: run["learnt_rows"] == 300)
    as_in_python = np.mean(model.score_then_learn(MORE[:300], MORE_Y[:300]) == MORE_Y[:300])
    assert run["metrics"]["rolling_accuracy"] == pytest.approx(as_in_python)
    assert rule not in [found["text"] for found in server.get(f"{path}/rules")["rules"]]

    again = server.post(f"{path}/directions", 201, json={"feature": "late", "direction": 1})["id"]
    server.finished(again)
    directed = from_bytes(server.http.get(f"/api/runs/{again}/model").content)
    assert (directed.monotonic, directed.cutoff_) == ({"late": 1}, 0.2)
    assert directed.edits_.text.tolist() == [rule]

    left = server.http.delete(f"{path}/edits?position=0").json()["edits"]
    assert [edit["text"] for edit in left] == [step]
    assert server.http.delete(f"{path}/edits").json()["effect"]["moved"] == 0
    assert server.http.delete(f"{path}/edits?position=0").status_code == 404


def test_what_cannot_be_kept_is_refused_at_once_and_a_repeated_file_is_pointed_out(server):
    dataset = server.upload(X[:300].assign(default=Y))
    request = {"dataset_id": dataset["id"], "target": "default", "settings": {"monotonic": {"job": 1}}}
    assert "one order" in server.post("/api/runs", 422, json=request)["detail"]
    run_id = server.finished(server.train(dataset, "default"))["id"]
    path = f"/api/runs/{run_id}"
    server.post(f"{path}/directions", 422, json={"feature": "job", "direction": 1})
    edit = json.dumps(
        {"text": server.get(f"{path}/curves")["curves"][0]["text"], "weight": 0, "reason": "\ud83d"}
    )
    server.post(f"{path}/edits", 422, content=edit, headers={"Content-Type": "application/json"})
    fed = MORE[:50].assign(default=MORE_Y)
    huge = {"rows": fed[:1].assign(job="x" * 5_000_000).to_dict("records")}
    assert "MAX_CELL_BYTES" in server.post(f"{path}/rows", 422, json=huge)["detail"]

    rows = {"rows": fed.to_dict("records")}
    preview = server.post(f"{path}/rows?preview=true", json=rows)
    assert (preview["warnings"], server.run(run_id)["fed_rows"]) == ([], 0)
    server.post(f"{path}/rows", 202, json=rows)
    assert server.finished(run_id)["metrics"]["log_loss"] == pytest.approx(
        preview["effect"]["after"]["log_loss"]
    )
    assert "already has 50 of these 50" in server.post(f"{path}/rows?preview=true", json=rows)["warnings"][0]
