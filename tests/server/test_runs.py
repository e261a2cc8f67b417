"""From an upload to a prediction, over HTTP."""

import time

import numpy as np
import pandas as pd
import pytest

from tests.server.process import eventually
from tests.server.samples import (
    EVERY_ROW,
    FEATURES,
    QUICK,
    as_json,
    assert_same_model,
    downloaded,
    table,
    unbroken,
)

ENDLESS = {"settings": QUICK, "pace_seconds": 3600}


@pytest.fixture(scope="module")
def trained(server, dataset):
    return server.finished(server.train(dataset, settings=QUICK))


def test_a_run_learns_the_rule_and_is_judged_on_held_out_rows(server, trained):
    assert trained["metrics"]["accuracy"] > 0.85 > trained["metrics"]["baseline_accuracy"]
    assert (trained["task"], trained["classes"], trained["features"]) == (
        "classification",
        ["no", "yes"],
        FEATURES,
    )
    assert trained in server.get("/api/runs")


def test_the_api_the_explanation_and_the_model_file_give_one_score(server, trained):
    rows = table().iloc[[7, 8]].assign(a=[None, 0.9])
    answer = server.post(f"/api/runs/{trained['id']}/predict", json=as_json(rows[FEATURES]))
    model = downloaded(server, trained["id"])
    assert answer["predictions"] == model.predict(rows[FEATURES]).tolist()
    np.testing.assert_allclose(answer["scores"], model.decision_function(rows[FEATURES]))
    explained = server.get(f"/api/runs/{trained['id']}/rows/7/explanation")
    assert explained["values"] == table().iloc[7].to_dict()
    assert explained["score"] == pytest.approx(model.decision_function(table().iloc[[7]][FEATURES])[0])


def test_a_downloaded_model_learns_on(server, trained):
    more = table(50, seed=1)
    model = downloaded(server, trained["id"]).partial_fit(more[FEATURES], more["y"])
    assert model.snapshot().progress.rows_seen == trained["rows_seen"] + 50
    assert model.origin_["sha256"] == trained["data_hash"]


def test_pausing_and_pacing_do_not_change_the_model(server, dataset):
    run_id = server.train(dataset, settings=QUICK, split=EVERY_ROW, pace_seconds=60)
    seen = 0
    for _ in range(2):
        server.until(run_id, lambda run, seen=seen: run["rows_seen"] > seen)
        server.post(f"/api/runs/{run_id}/pause")
        seen = server.run(run_id)["rows_seen"]
        time.sleep(0.3)
        assert (server.run(run_id)["state"], server.run(run_id)["rows_seen"]) == ("paused", seen)
        server.post(f"/api/runs/{run_id}/resume")
    assert server.post(f"/api/runs/{run_id}/pace", json={})["pace_seconds"] is None
    assert seen < server.finished(run_id)["rows_seen"]
    assert_same_model(downloaded(server, run_id), unbroken(table(), **QUICK))


def test_a_paced_run_takes_its_time_and_keeps_moments(server, dataset):
    start = time.monotonic()
    run = server.finished(server.train(dataset, settings=QUICK, pace_seconds=2))
    assert time.monotonic() - start > 1.5
    moments = server.get(f"/api/runs/{run['id']}/history")
    seen = [moment["rows_seen"] for moment in moments]
    assert len(seen) >= 2
    assert seen == sorted(seen)
    assert (moments[-1]["seq"], moments[-1]["metrics"]) == (run["moment"], run["metrics"])


def test_an_earlier_moment_is_explained_by_the_model_as_it_was(server, trained):
    path, first = f"/api/runs/{trained['id']}", server.get(f"/api/runs/{trained['id']}/history")[0]
    then = server.get(f"{path}/rows/3/explanation", params={"at": first["seq"]})
    model = downloaded(server, trained["id"], at=first["seq"])
    assert model.snapshot().progress.rows_seen == first["rows_seen"] < trained["rows_seen"]
    assert then["score"] == pytest.approx(model.decision_function(table().iloc[[3]][FEATURES])[0])
    assert then["score"] != server.get(f"{path}/rows/3/explanation")["score"]
    assert server.get(f"{path}/frame", params={"at": first["seq"]})["rows_seen"] == first["rows_seen"]
    assert "no moment" in server.get(f"{path}/rows/3/explanation?at={10**30}", 404)["detail"]


def test_runs_beyond_the_workers_wait_their_turn(server, dataset):
    busy = [server.train(dataset, **ENDLESS) for _ in range(2)]
    waiting = server.train(dataset, settings=QUICK)
    for run_id in busy:
        server.until(run_id, lambda run: run["moment"])
    assert server.run(waiting)["state"] == "queued"
    assert "no model yet" in server.get(f"/api/runs/{waiting}/model", 409)["detail"]
    stopped = server.post(f"/api/runs/{busy[0]}/stop")
    server.finished(waiting)
    assert stopped["state"] == "stopped"
    assert downloaded(server, busy[0]).snapshot().progress.fraction < 1
    assert "stopped" in server.post(f"/api/runs/{busy[0]}/resume", 409)["detail"]
    server.post(f"/api/runs/{busy[1]}/stop")


def test_regression_is_guessed_and_rows_without_a_target_are_only_predicted(server):
    rows = table(400).assign(y=lambda rows: (10 * rows["a"]).mask(rows.index < 5))
    run = server.finished(server.train(server.upload(rows), settings=QUICK))
    assert run["task"] == "regression"
    assert run["metrics"]["rmse"] < run["metrics"]["baseline_rmse"] / 2
    explained = server.get(f"/api/runs/{run['id']}/rows/0/explanation")
    assert (explained["role"], explained["truth"]) == ("no label", None)


def test_identifiers_are_left_out_but_still_shown(server):
    rows = table(300).assign(customer_id=[f"C{n:05}" for n in range(300)])
    run = server.finished(server.train(server.upload(rows), settings=QUICK, drop=["b"]))
    assert (run["features"], set(run["drop"])) == (["a", "colour"], {"b", "customer_id"})
    assert server.get(f"/api/runs/{run['id']}/rows/4/explanation")["values"]["customer_id"] == "C00004"


def test_a_checklist_run_can_take_another_size_but_no_rows(server, dataset):
    run_id = server.train(dataset, model="checklist", settings={"n_clauses": 1, "penalty": 2})
    assert server.finished(run_id)["metrics"]["size"] == downloaded(server, run_id).rule_size_ == 2
    assert server.post(f"/api/runs/{run_id}/pick", json={"size": 1})["metrics"]["size"] == 1
    assert downloaded(server, run_id).rule_size_ == 1
    assert "checklist" in server.post(f"/api/runs/{run_id}/rows", 409, json=as_json(table(2)))["detail"]


@pytest.mark.parametrize("solver", ["ilp", "incremental"])
def test_the_exact_solvers_run_in_a_worker(server, solver):
    settings = {"solver": solver, "n_clauses": 1, "penalty": 1, "time_limit": 30}
    rows = table(40).assign(y=lambda rows: rows["colour"] == "red")
    run = server.finished(server.train(server.upload(rows), model="checklist", settings=settings))
    assert (run["metrics"]["accuracy"], run["metrics"]["size"]) == (1, 1)


def test_a_new_reading_of_a_file_leaves_its_runs_as_they_were(server):
    rows = table(200).assign(b=np.arange(200) % 30)
    dataset = server.upload(rows)
    run = server.finished(server.train(dataset, settings=QUICK))
    changed = server.http.patch(f"/api/datasets/{dataset['id']}", json={"kinds": {"b": "category"}}).json()
    assert [column["kind"] for column in changed["columns"]][:2] == ["number", "category"]
    assert server.get(f"/api/datasets/{dataset['id']}") == changed
    later = server.finished(server.train(dataset, settings=QUICK))
    assert [downloaded(server, each["id"]).schema_["b"].kind for each in (run, later)] == [
        "number",
        "category",
    ]
    assert server.get(f"/api/runs/{run['id']}/rows/3/explanation")["values"]["b"] == 3


def test_deleting_leaves_no_trace_on_disk(server):
    def traces():
        files = [path for path in server.home.rglob("*") if path.is_file()]
        return [path for path in files if b"classified" in path.read_bytes() or dataset["id"] in str(path)]

    secret = table(300).assign(colour=lambda rows: rows["colour"].replace("red", "classified"))
    dataset = server.upload(secret)
    done, going = server.train(dataset, settings=QUICK), server.train(dataset, **ENDLESS)
    server.post(f"/api/runs/{done}/rows", 202, json=as_json(secret))
    server.finished(done)
    server.until(going, lambda run: run["moment"])
    assert traces()
    assert server.http.delete(f"/api/runs/{going}").status_code == 204
    assert not (server.home / "runs" / going).exists()
    assert server.http.delete(f"/api/datasets/{dataset['id']}").status_code == 204
    server.get(f"/api/runs/{done}", 404)
    assert not (server.home / "runs" / done).exists()
    assert traces() == []


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"target": "z"}, 422, '"z"'),
        ({"dataset_id": "../runs"}, 404, "no data set"),
        ({"drop": ["c"]}, 422, '"c"'),
        ({"drop": FEATURES}, 422, "column"),
        ({"settings": {"n_clauses": 0}}, 422, "n_clauses"),
        ({"settings": {"n_clauses": [1]}}, 422, "n_clauses"),
        ({"settings": {"clauses": 10}}, 422, "Unknown setting 'clauses'"),
        ({"settings": {"class_weight": {"maybe": 2}}}, 422, "maybe"),
        ({"model": "forest"}, 422, "model"),
        ({"model": "checklist", "target": "a"}, 422, "regression"),
        ({"model": "checklist", "replay": True}, 422, "replay"),
        ({"task": "regression"}, 422, "number"),
        ({"split": {"kind": "group"}}, 422, "needs a column"),
        ({"split": {"kind": "time", "column": "colour"}}, 422, "colour"),
        ({"replay": "when"}, 422, '"when"'),
        ({"rows_per_second": 0}, 422, "rows_per_second"),
        ({"setings": {}}, 422, "setings"),
    ],
)
def test_a_bad_request_for_a_run_names_its_cause(server, dataset, request_, status, cause):
    before = len(server.get("/api/runs"))
    body = {"dataset_id": dataset["id"], "target": "y"} | request_
    assert cause in server.post("/api/runs", status, json=body)["detail"]
    assert len(server.get("/api/runs")) == before


@pytest.mark.parametrize(
    ("values", "cause"), [(["x"] * 600, "one"), ([f"c{n // 2}" for n in range(600)], "200")]
)
def test_a_target_needs_a_workable_number_of_classes(server, values, cause):
    body = {"dataset_id": server.upload(table().assign(y=values))["id"], "target": "y"}
    assert cause in server.post("/api/runs", 422, json=body)["detail"]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "table")]
)
def test_a_file_that_is_no_table_is_refused_and_not_kept(server, content, cause):
    before = sorted(server.home.rglob("*"))
    assert cause in server.post("/api/datasets?name=x.csv", 422, content=content)["detail"]
    eventually(lambda: sorted(server.home.rglob("*")) == before)


def test_unknown_things_are_json_404s(server, trained):
    for path in ["nothing", "runs/x", "datasets/x", "runs/x/history", "runs/x/model"]:
        assert server.get(f"/api/{path}", 404)["detail"]
    for number in (-1, 600, 10**30):
        assert (
            f"no row {number}"
            in server.get(f"/api/runs/{trained['id']}/rows/{number}/explanation", 404)["detail"]
        )


def test_predict_names_a_missing_column_and_a_bad_value(server, trained):
    path, good = f"/api/runs/{trained['id']}/predict", {"a": 0.1, "b": 0.2, "colour": "mauve"}
    assert len(server.post(path, json={"rows": [good | {"extra": 1}]})["predictions"]) == 1
    assert '"b"' in server.post(path, 422, json={"rows": [{"a": 1, "colour": "red"}]})["detail"]
    assert (
        'Row 1, column "a"' in server.post(path, 422, json={"rows": [good, good | {"a": "high"}]})["detail"]
    )
    assert server.post(path, 422, content=b"{", headers={"content-type": "application/json"})["detail"]


def test_a_file_name_is_only_a_label(server):
    name = '../../x/größe "\r\nSet-Cookie: a=b.csv'
    rows = pd.DataFrame({"<b>a.b</b>": table()["a"], "=1+1": table()["y"]})
    run = server.finished(server.train(server.upload(rows, name), "=1+1", settings=QUICK))
    assert not list(server.home.parent.rglob("*.csv"))
    response = server.http.get(f"/api/runs/{run['id']}/model")
    assert "set-cookie" not in response.headers
    assert response.headers["content-disposition"].startswith('attachment; filename="gr__e _')


def test_the_routes_are_documented_without_a_network(server):
    assert "https://" not in server.http.get("/api/docs").text
    assert "/api/runs/{run_id}/rows" in server.get("/api/openapi.json")["paths"]


@pytest.mark.parametrize("change", [rb'{"sheet": "\ud800"}', rb'{"missing": {"a": ["\ud800"]}}'])
def test_half_a_character_in_an_override_is_refused(server, change):
    path = f"/api/datasets/{server.upload(table(20))['id']}"
    answer = server.http.patch(path, content=change, headers={"Content-Type": "application/json"})
    assert (answer.status_code, "surrogate" in answer.json()["detail"]) == (422, True)
