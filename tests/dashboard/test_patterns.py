"""Runs on pictures and signals: what HTTP and the page give is what Python computes."""

import base64
import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from clauselens.estimators.loading import from_bytes
from clauselens_dashboard.convolution import aside
from clauselens_dashboard.run.viewer import Viewer
from clauselens_server.records.rows import Role
from tests.dashboard.test_painters import check_every_panel
from tests.engine.convolution.samples import pictures
from tests.engine.tables.test_pictures import saved, zipped
from tests.kinds import PICTURES, at_rest, finished


@pytest.fixture
def shapes(background, run_named):
    """A run, its model as Python loads it, and its pictures."""
    run = run_named("pictures")
    X = PICTURES.drop(columns="y").to_numpy().reshape(-1, 12, 15)
    return run, from_bytes(background.workspace.history.model_file(run.id)), X


def test_a_rows_heat_adds_up_with_and_without_a_blanked_region(api, shapes):
    run, model, X = shapes
    blanked = X[3:4].astype(float)
    blanked[:, 2:9, 4:11] = model.model_.bits.ground[0]
    for rows, blank in ((X[3:4], []), (blanked, ["2.4.9.11"])):
        why = api.get(f"/runs/{run.id}/rows/3/heat", params={"output": "frame", "blank": blank}).json()
        assert np.array(why["heat"]) == pytest.approx(model.heat(rows, "frame")[0])
        assert why["constant"] + np.sum(why["heat"]) == pytest.approx(model.decision_function(rows)[0, 1])
    for wrong in ({"blank": "1.2"}, {"output": "ring"}):
        assert api.get(f"/runs/{run.id}/rows/3/heat", params=wrong).status_code == 422


def test_a_classs_map_is_the_mean_absolute_heat_of_its_rows(api, run_named, shapes):
    run, model, X = shapes
    for own in api.get(f"/runs/{run.id}/patterns").json()["classes"]:
        expected = np.abs(model.heat(X[PICTURES.y == own["output"]], own["output"])).mean(axis=0)
        assert np.array(own["importance"]) == pytest.approx(expected)
        assert own["patterns"][0]["in_class"] > own["patterns"][0]["in_others"]
    assert api.get(f"/runs/{run_named('scorecard').id}/patterns").status_code == 409


def test_the_drawn_heat_is_warmest_at_the_hottest_pixel(background, shapes):
    run, model, X = shapes
    drawn = aside.paint(Viewer(background.workspace, run, {"row": "4"}))["heat"]["markup"]
    _, hot, *_ = re.findall('base64,([^"]+)', drawn)
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(hot))), int)
    assert (pixels[..., 0] - pixels[..., 2]).argmax() == model.heat(X[4:5]).argmax()


def test_a_zip_is_scored_with_regions_as_reasons(api, background):
    X, y, _ = pictures(45)
    files = {f"shape {y[row]}/{row:02}.png": saved(X[row]) for row in range(45)}
    dataset = api.post("/datasets", content=zipped(files), params={"name": "shapes.zip"}).json()
    asked = {"dataset_id": dataset["id"], "target": "label", "model": "pictures", "settings": {"epochs": 2}}
    run_id = api.post("/runs", json=asked).raise_for_status().json()["id"]
    at_rest(background.workspace, run_id)
    new = zipped({f"{row}.png": saved(X[row]) for row in range(3)})
    scored = api.post(f"/runs/{run_id}/scored", content=new, params={"name": "new.zip"}).raise_for_status()
    table = pd.read_csv(io.BytesIO(api.get(f"/runs/{run_id}/scored/{scored.json()['id']}").content))
    model = from_bytes(background.workspace.history.model_file(run_id))
    assert table.file.tolist() == scored.json()["names"] == ["0.png", "1.png", "2.png"]
    assert table.columns[2] == "prediction"
    report = api.get(f"/runs/{run_id}/report").text
    assert "180 points, as pictures of 12 × 15: pixel_0_0 to pixel_11_14" in report
    assert "pixel_5_5" not in report
    assert table.prediction.tolist() == model.predict(X[:3]).tolist()
    assert table.reason_1.str.fullmatch(r"y \d+ to \d+, x \d+ to \d+ \(\+.*\)").all()


def test_fed_rows_are_learnt_as_in_python_and_a_gap_is_refused(api, background):
    run = finished(background.workspace, "pictures")
    model = from_bytes(background.workspace.history.model_file(run.id))
    rows = PICTURES.head(9).assign(y=["ring", *PICTURES.y[1:9]])
    records = rows.to_dict("records")
    refused = api.post(f"/runs/{run.id}/rows", json={"rows": [records[0] | {"3x4": None}]})
    assert (refused.status_code, "3x4" in refused.text) == (422, True)
    api.post(f"/runs/{run.id}/rows", json={"rows": records}).raise_for_status()
    assert at_rest(background.workspace, run.id).learnt_rows == 9
    fed = from_bytes(background.workspace.history.model_file(run.id))
    assert np.array_equal(
        fed.predict_proba(PICTURES), model.partial_fit(rows, rows.y).predict_proba(PICTURES)
    )
    check_every_panel(background.workspace, background.workspace.runs.get(run.id))


@pytest.mark.parametrize("is_from_a_file", [False, True])
def test_a_kept_version_predicts_as_its_run(api, background, shapes, is_from_a_file):
    run, model, _ = shapes
    if is_from_a_file:
        kept = api.post("/versions", content=model.to_bytes(), params={"name": "shapes"})
    else:
        kept = api.post(f"/runs/{run.id}/versions", json={"name": "shapes"})
    version = kept.raise_for_status().json()
    rows = PICTURES.head(5).drop(columns="y")
    answer = api.post(f"/versions/{version['id']}/predict", json={"rows": rows.to_dict("records")})
    assert answer.raise_for_status().json()["predictions"] == model.predict(rows).tolist()
    assert api.get(f"/versions/{version['id']}/monitor").raise_for_status().json()["rows"] == 5
    if not is_from_a_file:  # it is surer of its training rows, so any new ones would raise an alert
        n_held_out = len(background.workspace.history.scene(run.id).rows.positions(Role.HELD_OUT))
        assert version["reference_rows"] == n_held_out
