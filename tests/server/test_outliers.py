"""A run that finds unusual rows, on the real server."""

import io

import pandas as pd
import pytest

from clauselens import TsetlinOutlierDetector
from clauselens.estimators.loading import from_bytes
from tests.engine.test_outliers import people

USUAL = {"age": 45, "weight": 75, "job": "cook", "height": 170, "member": True, "joined": "2021-03-01"}


@pytest.fixture(scope="module")
def table():
    table = people(400)
    table.loc[5, "height"] = 1700
    return table


@pytest.fixture(scope="module")
def run(server, table):
    run = server.post("/api/runs", 201, json={"dataset_id": server.upload(table)["id"], "model": "outliers"})
    return server.finished(run["id"])


def test_it_ranks_and_explains_as_python_does(server, run, table):
    assert (run["target"], run["task"], run["drop"]) == ("", None, ["id", "remark"])
    odd = TsetlinOutlierDetector(random_state=0).fit(table)
    listed = server.get(f"/api/runs/{run['id']}/outliers?limit=5")["rows"]
    assert [row["row"] for row in listed] == odd.score_samples(table).argsort()[:5].tolist()
    assert run["metrics"]["odd_rows"] == (odd.predict(table) == -1).sum()
    why = server.get(f"/api/runs/{run['id']}/rows/5/explanation")
    assert (why["rank"], why["prediction"], why["values"]["id"]) == (1, -1, "P00005")
    assert why["reasons"][0]["text"] == odd.reasons(table.loc[[5]]).text[0]
    downloaded = from_bytes(server.http.get(f"/api/runs/{run['id']}/model").content)
    assert downloaded.score_samples(table) == pytest.approx(odd.score_samples(table))
    saved = pd.read_csv(io.StringIO(server.http.get(f"/api/runs/{run['id']}/outliers.csv").text))
    assert (len(saved), saved["id"][0]) == (run["metrics"]["odd_rows"], "P00005")


def test_new_rows_are_scored_when_asked_about_or_fed(server, run):
    rows = {"rows": [USUAL, USUAL | {"job": "pupil"}]}
    answer = server.post(f"/api/runs/{run['id']}/predict", json=rows)
    assert answer["predictions"] == [1, -1]
    assert "pupil" in answer["reasons"][1][0]
    server.post(f"/api/runs/{run['id']}/rows", 202, json=rows)
    server.until(run["id"], lambda now: now["learnt_rows"] == 2)
    fed = server.get(f"/api/runs/{run['id']}/outliers?fed=true")["rows"]
    assert [(row["row"], row["odd"]) for row in fed] == [(401, True), (400, False)]
    assert [-row["surprise"] for row in fed] == pytest.approx(answer["scores"][::-1])


def test_every_route_answers_or_refuses_in_words(server, run):
    paths = server.get("/api/openapi.json")["paths"]
    for path in [path for path in paths if "{run_id}" in path and "get" in paths[path]]:
        known = {"run_id": run["id"], "other_id": run["id"]}
        filled = "/".join(known.get(part[1:-1], "0") if "{" in part else part for part in path.split("/"))
        for query in ({}, {"format": "sql", "column": "age", "feature": "age"}):
            assert server.http.get(filled, params=query).status_code < 500, path


def test_a_target_is_needed_just_where_there_is_one_to_predict(server, dataset):
    refusal = server.post(
        "/api/runs", 422, json={"dataset_id": dataset["id"], "model": "outliers", "target": "y"}
    )
    assert "takes no target" in refusal["detail"]
    assert "target" in server.post("/api/runs", 422, json={"dataset_id": dataset["id"]})["detail"]
