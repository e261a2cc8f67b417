import io

import numpy as np
import pandas as pd
import pytest

import clauselens
from clauselens.errors import DataWarning
from tests.engine.test_forecasts import shops

SHOPS = shops().round({"sold": 2, "rain": 2})
PAST, JUNE = SHOPS[SHOPS.day < "2024-06-01"], SHOPS[SHOPS.day.dt.month == 6]
SETTINGS = {"time": "day", "horizon": 7, "group": "shop", "known": ["offer"]}


def records(table):
    return table.astype({"day": str}).to_dict("records")


@pytest.fixture(scope="module")
def sales(server):
    return server.upload(PAST.sample(frac=1, random_state=0))


@pytest.fixture(scope="module")
def run(server, sales):
    return server.finished(server.train(sales, "sold", model="forecast", settings=SETTINGS))


def downloaded(server, run_id, tmp_path):
    (tmp_path / "model").write_bytes(server.http.get(f"/api/runs/{run_id}/model").content)
    return clauselens.load(tmp_path / "model")


def test_a_run_is_the_python_model_of_its_earlier_rows_scored_on_the_later(run):
    later = PAST.day >= "2024-05-02"
    expected = clauselens.Forecaster(target="sold", **SETTINGS).fit(PAST[~later]).evaluate(PAST[later])
    assert (run["model"], run["target"]) == ("forecast", "sold")
    assert run["metrics"] == pytest.approx(expected)


def test_errors_are_in_the_targets_units(server, run):
    found = server.get(f"/api/runs/{run['id']}/errors")["metrics"]
    assert (found["mae"], found["rmse"]) == pytest.approx((run["metrics"]["mae"], run["metrics"]["rmse"]))


def test_every_moment_is_measured_against_the_seasonal_naive_forecast(server, run):
    moments = server.get(f"/api/runs/{run['id']}/history")
    assert {moment["metrics"]["baseline_mae"] for moment in moments} == {run["metrics"]["baseline_mae"]}


def test_the_next_steps_are_the_model_files(server, run, tmp_path):
    path, model = f"/api/runs/{run['id']}", downloaded(server, run["id"], tmp_path)
    assumed = server.get(f"{path}/forecast")
    with pytest.warns(DataWarning) as said:
        own = model.forecast().sort_values(["time", "group"])
    assert (assumed["not_given"], assumed["warnings"]) == (["offer"], [str(said[0].message)])
    np.testing.assert_allclose([step["prediction"] for step in assumed["forecast"]], own.prediction)
    assert server.http.get(f"{path}/forecast?format=csv").text.count("offer is assumed") == 14
    answer = server.post(f"{path}/forecast", json={"rows": records(JUNE[["day", "shop", "offer"]])})
    found, expected = pd.DataFrame(answer["forecast"]), model.forecast(JUNE).sort_values(["time", "group"])
    assert answer["not_given"] == []
    assert pd.to_datetime(found.time).tolist() == expected.time.tolist()
    np.testing.assert_allclose(found[["prediction", "low", "high"]], expected[["prediction", "low", "high"]])
    predicted = server.post(f"{path}/predict", json={"rows": records(SHOPS)})["predictions"]
    assert predicted[0] is None
    np.testing.assert_allclose(np.array(predicted, float), model.predict(SHOPS))


def test_a_past_row_and_a_next_step_are_explained_from_their_level(server, run):
    path = f"/api/runs/{run['id']}"
    step = server.get(f"{path}/forecast")["forecast"][3]
    for number in (250, step["row"]):
        why = server.get(f"{path}/rows/{number}/explanation")
        assert why["base_value"] + sum(why["shapley"].values()) == pytest.approx(why["prediction"])
        assert why["level"] == pytest.approx(why["values"][why["level_name"]])
    assert (why["prediction"], why["time"], why["role"]) == (step["prediction"], step["time"], "forecast")
    assert server.get(f"{path}/rows/0/explanation")["prediction"] is None
    server.get(f"{path}/rows/9999/explanation", 404)


def test_fed_rows_move_the_forecast_on(server, sales, tmp_path):
    run_id = server.finished(server.train(sales, "sold", model="forecast", settings=SETTINGS))["id"]
    path, before = f"/api/runs/{run_id}", downloaded(server, run_id, tmp_path)
    july = SHOPS[SHOPS.day.between("2024-07-01", "2024-07-07")]
    first, second = JUNE[JUNE.day < "2024-06-20"], JUNE[JUNE.day >= "2024-06-20"]
    for number, batch in enumerate([first, second, july[["day", "shop", "offer"]]]):
        server.post(
            f"{path}/rows", 202, json={"rows": records(batch)}, headers={"Idempotency-Key": str(number)}
        )
    assert server.post(f"{path}/rows", 202, json={"rows": records(second)}, headers={"Idempotency-Key": "1"})[
        "repeated"
    ]
    refusal = server.post(f"{path}/rows", 422, json={"rows": records(second)})
    assert "Expected rows after 2024-06-30" in refusal["detail"]
    server.until(run_id, lambda run: run["learnt_rows"] == 74 and run["state"] == "finished")
    found = pd.read_csv(io.BytesIO(server.http.get(f"{path}/forecast?format=csv").content))
    assert list(found) == ["time", "group", "prediction", "low", "high"]
    truth = july.sort_values(["day", "shop"])
    assert pd.to_datetime(found.time).tolist() == truth.day.tolist()
    np.testing.assert_allclose(found.prediction, truth.sold, rtol=0.35)
    after = downloaded(server, run_id, tmp_path).forecast().sort_values(["time", "group"])
    np.testing.assert_allclose(after.prediction, found.prediction)
    assert before.forecast(JUNE).time.max() < after.time.min()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"time": "day"}, 'name "shop" as the group'),
        ({}, "needs the name of its time column"),
        (SETTINGS | {"horizon": 500}, "Too little history"),
        (SETTINGS | {"epochs": 3}, "Unknown setting 'epochs'"),
        (SETTINGS | {"max_rules": -1}, "Setting max_rules"),
    ],
)
def test_a_forecast_that_cannot_be_made_is_refused_at_once(server, sales, settings, message):
    body = {"dataset_id": sales["id"], "target": "sold", "model": "forecast", "settings": settings}
    assert message in server.post("/api/runs", 422, json=body)["detail"]


@pytest.mark.parametrize("save", ["to_csv", "to_parquet"])
def test_a_run_keeps_its_files_zone_and_opening_hours_as_rows_are_fed(server, tmp_path, save):
    times = pd.date_range("2024-03-04", "2024-04-10", freq="h", tz="Europe/Berlin")
    times = times[times.hour.isin(range(9, 17))]
    table = pd.DataFrame({"at": times, "y": 50 + 30 * (times.hour == 10) + np.arange(len(times)) % 3})
    getattr(table[:-24], save)(tmp_path / "file", index=False)
    dataset = server.post("/api/datasets?name=file", 201, content=(tmp_path / "file").read_bytes())
    settings = {"time": "at", "horizon": 8}
    run_id = server.finished(server.train(dataset, "y", model="forecast", settings=settings))["id"]
    with_offset, by_the_clock = times[-24:-16].strftime("%FT%T%z"), times[-16:-8].strftime("%F %T")
    fed = table[-24:-8].assign(at=[*with_offset, *by_the_clock]).to_dict("records")
    for batch in fed[:8], fed[8:]:
        server.post(f"/api/runs/{run_id}/rows", 202, json={"rows": batch})
    typo = server.post(f"/api/runs/{run_id}/rows", 422, json={"rows": [{"at": "2204-04-09 09:00", "y": 1}]})
    assert "after a gap" in typo["detail"]
    server.until(run_id, lambda run: run["learnt_rows"] == 16 and run["state"] == "finished")
    found = pd.DataFrame(server.get(f"/api/runs/{run_id}/forecast")["forecast"])
    assert found.time.tolist() == [f"2024-04-09T{hour:02}:00:00+02:00" for hour in range(9, 17)]
    np.testing.assert_allclose(found.prediction, table.y[-8:], atol=5)


def test_two_forecasts_are_compared_in_the_targets_own_units(server, sales, run, tmp_path):
    other = server.finished(
        server.train(sales, "sold", model="forecast", settings=SETTINGS | {"horizon": 20})
    )
    answer = server.http.get(f"/api/runs/{run['id']}/disagreements/{other['id']}")
    assert answer.status_code == 200, answer.text
    found = pd.read_csv(io.BytesIO(answer.content), parse_dates=["day"])
    assert len(found)
    for column, own in {"A says": run, "B says": other}.items():
        forecasts = PAST.assign(expected=downloaded(server, own["id"], tmp_path).predict(PAST))
        both = found.merge(forecasts[["day", "shop", "expected"]], how="left")
        np.testing.assert_allclose(both[column], both["expected"])
