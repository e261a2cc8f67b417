"""A scorecard on the real server: its tables, and the size that the analyst chooses."""

import numpy as np
import pandas as pd
import pytest

from tests.server.process import ServerProcess
from tests.server.samples import EVERY_ROW, FEATURES, QUICK, as_json, downloaded, table, unbroken


def crossed(rows=1500, seed=0):
    """`y` is "yes" where just one of a and b is above a half, which no curve can say."""
    frame = table(rows, seed)
    flipped = np.random.default_rng(seed + 1).random(rows) < 0.05
    return frame.assign(y=np.where((frame.a > 0.5) ^ (frame.b > 0.5) ^ flipped, "yes", "no"))


NEW = crossed(40, 7)[FEATURES]


def resize(server, run_id, rules, status=200):
    response = server.http.put(f"/api/runs/{run_id}/size", json={"rules": rules})
    assert response.status_code == status, response.text
    return response.json()


def scores(server, run_id, **params):
    return server.post(f"/api/runs/{run_id}/predict", json=as_json(NEW), params=params)["scores"]


def finished(server, frame, **request):
    return server.finished(server.train(server.upload(frame), **request))


def test_curves_rules_and_sizes_are_those_of_python(server):
    path = f"/api/runs/{finished(server, crossed(), split=EVERY_ROW)['id']}"
    model = unbroken(crossed())
    assert len(model.rules())
    for name, expected in [("curves", model.curves()), ("rules", model.rules())]:
        found = server.get(f"{path}/{name}")[name]
        assert [line["text"] for line in found] == expected["text"].tolist()
        assert [line["rows"] for line in found] == expected["rows"].tolist()
        assert [line["weight"] for line in found] == pytest.approx(expected["weight"].tolist())
    sizes = server.get(f"{path}/size")
    assert (sizes["rules"], sizes["chosen"]) == (len(model.rules()), None)
    pd.testing.assert_frame_equal(pd.DataFrame(sizes["sizes"]), model.sizes_)

    grid, rule = server.get(f"{path}/rules/0/pair")["pair"], model.rules().iloc[0]
    assert {grid["down"]["name"], grid["across"]["name"]} == {"a", "b"}
    inside = pd.DataFrame(
        cell
        for down, line in zip(grid["down"]["bands"], grid["cells"], strict=True)
        for across, cell in zip(grid["across"]["bands"], line, strict=True)
        if down["in_rule"] and across["in_rule"]
    )
    assert inside.rows.sum() == rule["rows"]
    for mean in ("observed", "expected"):
        assert np.average(inside[mean], weights=inside.rows) == pytest.approx(rule[mean], abs=1e-6)
    assert "no rule 999" in server.get(f"{path}/rules/999/pair", 422)["detail"]


def test_every_answer_follows_the_chosen_size_and_it_can_be_taken_back(server):
    before = finished(server, crossed())
    run_id, path = before["id"], f"/api/runs/{before['id']}"
    whole, n_moments = downloaded(server, run_id), len(server.get(f"{path}/history"))
    resize(server, run_id, 1)
    run = resize(server, run_id, 0)
    expected = whole.resized(0).decision_function(NEW)

    assert before["metrics"]["auc"] > 0.9 > 0.7 > run["metrics"]["auc"]
    assert server.get(f"{path}/frame")["metrics"] == run["metrics"]
    assert server.get(f"{path}/rules")["rules"] == []
    assert scores(server, run_id) == pytest.approx(expected)
    assert downloaded(server, run_id).partial_fit(NEW[:0], []).decision_function(NEW) == pytest.approx(
        expected
    )
    assert len(server.get(f"{path}/history")) == n_moments + 1
    assert scores(server, run_id, at=before["moment"]) == pytest.approx(whole.decision_function(NEW))
    small_code = server.http.get(f"{path}/export?format=python").text

    assert resize(server, run_id, None)["metrics"] == before["metrics"]
    assert scores(server, run_id) == pytest.approx(whole.decision_function(NEW))
    assert server.http.get(f"{path}/export?format=python").text == whole.to_python() != small_code


def test_a_size_that_makes_no_sense_is_refused(server):
    run = finished(server, table(200))
    for rules in (-1, 1.5, "many", True):
        assert "rules" in resize(server, run["id"], rules, 422)["detail"]
    assert server.run(run["id"]) == run


@pytest.mark.parametrize("request_", [{"settings": QUICK}, {"model": "checklist"}])
def test_other_models_say_that_they_are_no_scorecard(server, request_):
    run_id = finished(server, table(200), **request_)["id"]
    for name in ("curves", "rules", "size", "rules/0/pair"):
        assert "Only a scorecard" in server.get(f"/api/runs/{run_id}/{name}", 409)["detail"]
    assert "Only a scorecard" in resize(server, run_id, 3, 409)["detail"]


def test_a_killed_run_ends_as_an_unbroken_one_and_keeps_its_size_while_it_is_fed(tmp_path):
    first, fed = crossed(), crossed(600, 1)
    with ServerProcess(tmp_path / "home", workers=1) as server:
        run_id = server.train(server.upload(first), split=EVERY_ROW, pace_seconds=6)
        early = server.until(run_id, lambda run: run["fraction"] > 0.3)
        early_scores = scores(server, run_id, at=early["moment"])
        resize(server, run_id, 0)
        server.post(f"/api/runs/{run_id}/pause")
        server.post(f"/api/runs/{run_id}/resume")
        assert server.until(run_id, lambda run: run["state"] == "running")["fraction"] < 1
        server.restart()
        server.post(f"/api/runs/{run_id}/pace", json={})
        server.finished(run_id)
        assert scores(server, run_id, at=early["moment"]) == early_scores
        server.post(f"/api/runs/{run_id}/rows", 202, json=as_json(fed))
        run = server.until(run_id, lambda run: run["state"] == "finished" and run["learnt_rows"] == len(fed))

        expected = unbroken(first, fed)
        assert len(expected.rules())
        assert run["chosen"]["rules"] == 0
        assert scores(server, run_id) == pytest.approx(expected.resized(0).decision_function(NEW))
        resize(server, run_id, None)
        assert scores(server, run_id) == pytest.approx(expected.decision_function(NEW))
