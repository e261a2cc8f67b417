"""Weights, intervals, weak spots and surrogates on the real server."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from clauselens.estimators.loading import from_bytes
from tests.engine.test_credit import X, Y
from tests.engine.test_rates import BOTH, PATIENTS, POLICIES, policies
from tests.server.samples import EVERY_ROW, FEATURES, as_json, assert_same_model, downloaded, table, unbroken


def finished(server, frame, **request):
    return server.finished(server.train(server.upload(frame), **request))


def weighted(rows=600, seed=0):
    """A "no" counts thirty times as much as a "yes"."""
    frame = table(rows, seed)
    return frame.assign(w=np.where(frame.y == "no", 7.5, 0.25))


def sales(rows=3000, seed=0):
    """Counts that are far noisier for one colour."""
    frame, random = table(rows, seed), np.random.default_rng(seed + 1)
    spread = np.where(frame.colour == "red", 0.6, 0.05)
    return frame.assign(y=random.poisson(np.exp(4 + frame.a + spread * random.normal(size=rows))))


def test_metrics_and_baselines_follow_the_weights(server):
    run = finished(server, weighted(), weight="w")
    assert (run["features"], run["weight"]) == (FEATURES, "w")
    errors = server.get(f"/api/runs/{run['id']}/errors")
    (no_as_no, no_as_yes), (yes_as_no, yes_as_yes) = errors["confusion"]
    assert errors["weighted_confusion"] == (np.array(errors["confusion"]) * [[7.5], [0.25]]).tolist()
    total = 7.5 * (no_as_no + no_as_yes) + 0.25 * (yes_as_no + yes_as_yes)
    assert run["metrics"]["accuracy"] == pytest.approx((7.5 * no_as_no + 0.25 * yes_as_yes) / total)
    assert run["metrics"]["baseline_accuracy"] == pytest.approx(7.5 * (no_as_no + no_as_yes) / total)


def test_fed_rows_carry_their_weights(server):
    first, fed = weighted(), weighted(200, 1)
    fed.loc[::9, "w"] = 0
    run_id = finished(server, first, weight="w", split=EVERY_ROW)["id"]
    refusal = server.post(f"/api/runs/{run_id}/rows", 422, json=as_json(fed.drop(columns="w")))
    assert 'Row 0, column \\"w\\": expected a weight' in str(refusal).replace('"', '\\"')
    server.post(f"/api/runs/{run_id}/rows", 202, json=as_json(fed))
    run = server.until(run_id, lambda run: run["learnt_rows"] == len(fed) and run["state"] == "finished")
    expected = unbroken(first).fit(first[FEATURES], first.y, sample_weight=first.w)
    right = expected.score_then_learn(fed[FEATURES], fed.y, sample_weight=fed.w) == fed.y
    assert_same_model(downloaded(server, run_id), expected)
    accuracy = pytest.approx(np.average(right, weights=fed.w))
    assert run["metrics"]["rolling_accuracy"] == accuracy != right.mean()
    assert server.get(f"/api/runs/{run_id}/drift")["rolling"][-1][1] == accuracy


def test_what_cannot_be_honoured_is_refused_before_training(server):
    frame = weighted()
    dataset = server.upload(frame.assign(debt=frame.a - 0.5, gaps=frame.a.mask(frame.index == 7), nil=0))
    for request, words in [
        ({"weight": "debt"}, "expected a weight of 0 or more, found -"),
        ({"weight": "gaps"}, "Row 7"),
        ({"weight": "nil"}, "has a weight of 0"),
        ({"weight": "colour"}, "Expected numbers in the weight column"),
        ({"weight": "W8"}, "There is no column"),
        ({"weight": "y"}, "cannot be the weight too"),
        ({"weight": "w", "model": "checklist"}, "Only a scorecard"),
        ({"weight": "w", "settings": {"recipe": "cascade"}}, "Only a scorecard"),
        ({"settings": {"special": {"aa": [-9]}}}, "Did you mean"),
        ({"imitate": True}, "found classes"),
        ({"target": "debt", "settings": {"link": "log"}}, "log link"),
    ]:
        body = {"dataset_id": dataset["id"], "target": "y", **request}
        assert words in str(server.post("/api/runs", 422, json=body)), request


def test_counts_get_percentages_intervals_and_weak_spots(server):
    dataset, new = server.upload(sales()), sales(20, 5)[FEATURES]
    assert dataset["suggested_link"] == "log"
    run = server.finished(server.train(dataset, settings={"link": "log"}))
    path, model = f"/api/runs/{run['id']}", downloaded(server, run["id"])
    assert run["metrics"]["rmse"] < run["metrics"]["baseline_rmse"]
    for params, coverage in [({}, 0.9), ({"coverage": 0.5}, 0.5)]:
        answer = server.post(f"{path}/predict", json=as_json(new), params=params)
        assert answer["predictions"] == pytest.approx(model.predict(new))
        assert np.c_[answer["low"], answer["high"]] == pytest.approx(
            model.predict_interval(new, coverage).values
        )
    server.post(f"{path}/predict", 422, json=as_json(new), params={"coverage": 90})

    file = server.post(f"{path}/scored", 201, params={"name": "new.csv"}, content=new.to_csv(index=False))
    scored = pd.read_csv(io.BytesIO(server.http.get(f"{path}/scored/{file['id']}").content))
    assert scored.high.tolist() == pytest.approx(model.predict_interval(new).high.tolist())
    assert scored.reason_1.str.endswith("%)").all()

    worst = server.get(f"{path}/weak-spots")["weak_spots"][0]
    assert 'colour is "red"' in worst["text"]
    assert worst["overall"] == pytest.approx(run["metrics"]["rmse"])
    refusal = server.post(f"{path}/rows", 422, json=as_json(new.assign(y=-1)))
    assert "log link" in str(refusal)


def test_a_column_of_probabilities_is_imitated_as_log_odds(server):
    frame = table(1500).drop(columns="y")
    log_odds = 6 * frame.a - 4 + (frame.colour == "red")
    frame["p"] = expit(log_odds)
    run = finished(server, frame, target="p", imitate=True)
    assert (run["target"], run["imitates"], run["features"]) == ("log-odds of p", "p", FEATURES)
    assert run["metrics"]["r2"] > 0.98
    server.post(f"/api/runs/{run['id']}/rows", 202, json=as_json(frame[:300]))
    server.until(run["id"], lambda run: run["learnt_rows"] == 300 and run["state"] == "finished")
    model = downloaded(server, run["id"])
    assert model.fidelity_ > 0.98
    assert np.abs(model.predict(frame) - log_odds).mean() < 0.2


def test_a_rate_is_trained_judged_fed_and_exported(server):
    dataset = server.upload(POLICIES.drop(columns="cost"))
    run_id = server.train(dataset, "claims", exposure="exposure")
    run, path = server.finished(run_id), f"/api/runs/{run_id}"
    assert (run["features"], run["settings"]["loss"]) == (["young", "value"], "poisson")
    assert run["metrics"]["deviance"] < run["metrics"]["baseline_deviance"]
    base, *_ = server.get(f"{path}/experience")["steps"]
    assert base["ratio"] == pytest.approx(run["metrics"]["actual_to_expected"])
    assert server.http.get(f"{path}/export?format=rating").text.startswith("feature,text,multiplier")
    rows = policies(50, 3).drop(columns="cost").to_dict("records")
    assert server.http.post(f"{path}/rows", json={"rows": [rows[0] | {"exposure": -1}]}).status_code == 422
    assert server.http.post(f"{path}/rows", json={"rows": rows}).is_success
    assert server.until(run_id, lambda run: run["learnt_rows"] == 50)["metrics"]["rolling_rmse"] < 2
    body = {"dataset_id": dataset["id"], "target": "claims", "exposure": "young"}
    assert "Expected numbers in the exposure" in server.http.post("/api/runs", json=body).text


def test_survival_answers_as_its_model_file_does(server):
    run_id = server.train(server.upload(PATIENTS), "time", event="event")
    run, path = server.finished(run_id), f"/api/runs/{run_id}"
    assert (run["metrics"]["concordance"] > 0.6, run["metrics"]["baseline_concordance"]) == (True, 0.5)
    model = from_bytes(server.http.get(f"{path}/model").content)
    answer = server.post(f"{path}/predict", json={"rows": BOTH[["sick", "age"]].to_dict("records")})
    assert answer["predictions"] == model.predict(BOTH).tolist()
    assert answer["further"]["hazard_ratio"] == pytest.approx(np.exp(answer["predictions"]))
    found = server.get(f"{path}/survival?feature=sick&row=0")
    assert found["survival"] == pytest.approx(model.predict_survival(PATIENTS.head(1), found["times"])[0])
    assert sum(group["rows"] for group in found["groups"]) == 2400
    assert server.http.post(f"{path}/rows", json={"rows": [{}]}).status_code == 409


def test_points_reach_predictions_reasons_and_the_model_file(server):
    run_id = server.train(server.upload(X.assign(y=Y)))
    server.finished(run_id)
    path, row = f"/api/runs/{run_id}", X.head(1).assign(late=3, income=90, home="own")
    assert server.http.put(f"{path}/points", json={"good": "fine"}).status_code == 422
    scale = {"score": 500, "good": "good", "wordings": [{"feature": "late", "text": "Arrears", "code": "A"}]}
    assert abs(server.http.put(f"{path}/points", json=scale).json()["card"]["auc_lost"]) < 0.002
    model = from_bytes(server.http.get(f"{path}/model").content)
    further = server.post(f"{path}/predict", json={"rows": row.to_dict("records")})["further"]
    assert further["points"] == model.points(row).tolist()
    assert further["adverse_1"][0].startswith("A: Arrears")
    found = server.get(f"{path}/rows/5/adverse-reasons")
    assert [own["points_lost"] for own in found["reasons"]] == list(model.adverse_reasons(X[5:6]).points_lost)
    checks, auc = server.get(f"{path}/validation?by=sex"), server.run(run_id)["metrics"]["auc"]
    assert checks["discrimination"]["gini"]["value"] == pytest.approx(2 * auc - 1)
    assert [group["name"] for group in checks["groups"]] == ["m", "f"]
