"""What the page can ask of a model, asked over HTTP and compared with plain Python."""

import pytest
from pytest import approx
from sklearn.metrics import confusion_matrix

from clauselens.tables import prepare
from tests.server.process import eventually
from tests.server.samples import FEATURES, QUICK, downloaded, table

TABLE = table()


@pytest.fixture(scope="module")
def run(server, dataset):
    return server.finished(server.train(dataset, settings=QUICK))["id"]


@pytest.fixture(scope="module")
def model(server, run):
    return downloaded(server, run)


@pytest.fixture
def ask(server, run):
    return lambda path, status=200, **params: server.get(f"/api/runs/{run}/{path}", status, params=params)


def test_clauses_and_effects_are_the_models(ask, model):
    yes, no = ask("clauses"), ask("clauses", output="no")
    assert yes["output"] == "yes" and yes["clauses"][0]["weight"] == -no["clauses"][0]["weight"]
    assert {clause["text"] for clause in yes["clauses"]} <= set(model.clauses()["text"])
    expected = model.effects().query("output == 'yes'")["effect"].tolist()
    assert [step["effect"] for step in ask("effects")["effects"]] == approx(expected)


def test_reasons_bands_and_clusters_are_the_models(ask, model):
    reasons, expected = ask("rows/0/explanation")["reasons"], model.reasons(TABLE[FEATURES].head(1))
    assert reasons["effects"] == approx(dict(zip(expected["feature"], expected["effect"], strict=True)))
    assert reasons["predicted"] == approx(100 * model.predict_proba(TABLE[FEATURES].head(1)).max())
    bands, clusters = ask("bands", feature=FEATURES[0]), ask("clusters")
    assert bands["counted_on"] == clusters["counted_on"] == "training rows"

    def totals(parts):
        seen = [part["observed"] for part in parts if part["observed"]["rows"]]
        return sum(one["rows"] for one in seen), sum(one["rows"] * one["mean"] for one in seen)

    assert totals(bands["bands"]) == approx(totals(clusters["clusters"]))
    ask("bands", 422, feature="no such column")


def test_a_counterfactual_changes_the_prediction_unless_all_is_locked(ask, model):
    row = TABLE[FEATURES].iloc[[0]]
    other = {"yes": "no", "no": "yes"}[model.predict(row)[0]]
    changes = ask("rows/0/counterfactual", output=other)["changes"]
    assert model.predict(row.assign(**{c["feature"]: c["after"] for c in changes}))[0] == other
    assert ask("rows/0/counterfactual", output=other, locked=FEATURES)["changes"] is None


def test_similar_rows_are_other_training_rows(ask):
    found = [each["row"] for each in ask("rows/0/similar", count=3)["rows"]]
    assert len(found) == 3 and set(found) <= set(prepare(TABLE, "y").train) - {0}


def test_errors_follow_the_cutoff(ask, model):
    X, y = prepare(TABLE, "y").testing()
    expected = confusion_matrix(y == "yes", model.predict_proba(X)[:, 1] >= 0.9)
    found = ask("errors", cutoff=0.9, by="colour")
    assert found["confusion"] == expected.tolist()
    assert {part["name"]: part["rows"] for part in found["slices"]} == X["colour"].value_counts().to_dict()
    assert ask("drift") == {"metric": "accuracy", "rolling": [], "changes": []}


def test_a_regression_has_errors_and_counterfactuals_too(server, dataset):
    run = server.finished(server.train(dataset, target="a", settings=QUICK))
    path = f"/api/runs/{run['id']}"
    found = server.get(f"{path}/errors", params={"by": "y"})
    assert found["metrics"]["rmse"] == approx(run["metrics"]["rmse"]) and found["confusion"] is None
    assert server.get(f"{path}/rows/0/counterfactual", params={"value": 99})["changes"] is None


def test_the_imitation_finds_the_planted_rule(ask):
    found = ask("imitation")
    assert "colour" in found["rule"] and max(point["agreement"] for point in found["curve"]) > 0.9


def test_a_search_is_started_followed_and_kept(server, run, ask):
    ask("tuning", 404)
    server.post(f"/api/runs/{run}/tuning", 202, json={"kind": "search", "count": 2})
    eventually(lambda: ask("tuning")["state"] != "running")
    assert server.http.delete(f"/api/runs/{run}/tuning").status_code == 204
    assert len(ask("tuning")["ranking"]["trials"]) == 2


@pytest.mark.parametrize(
    ("path", "params", "status", "words"),
    [
        ("clauses", {"output": "maybe"}, 422, 'no output "maybe"'),
        ("errors", {"by": "size"}, 422, "no column 'size'"),
        ("errors", {"cutoff": 2}, 422, "cutoff"),
        ("rows/0/counterfactual", {}, 422, "Give the goal"),
        ("rows/0/counterfactual", {"output": "no", "locked": "size"}, 422, "['size']"),
        ("rows/9999/similar", {}, 404, "no row 9999"),
    ],
)
def test_a_bad_question_is_named(ask, path, params, status, words):
    assert words in ask(path, status, **params)["detail"]


def test_each_answer_has_a_schema_and_another_site_gets_none(server, run):
    paths = server.get("/api/openapi.json")["paths"]
    for name in "clauses", "effects", "errors", "drift", "imitation", "tuning", "rows/{number}/similar":
        answer = paths[f"/api/runs/{{run_id}}/{name}"]["get"]["responses"]["200"]
        assert "$ref" in answer["content"]["application/json"]["schema"]
    server.post(f"/api/runs/{run}/tuning", 403, json={}, headers={"Origin": "http://elsewhere.example"})
