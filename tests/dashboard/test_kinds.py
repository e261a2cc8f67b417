"""One set of checks over every kind of run and every recipe."""

import io

import pandas as pd
import pytest

import clauselens
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.storage.model_file import MODELS
from clauselens_dashboard.kinds import KIND_PAGES
from clauselens_dashboard.pages.setup import form, memory
from clauselens_server.models.kinds import RUN_KINDS, kind_of
from tests.kinds import MIXED, STARTERS


@pytest.fixture(params=STARTERS)
def run(request, run_named):
    return run_named(request.param)


def first_rows(background, run):
    table = background.workspace.history.rows(run.id).table.head(20)[list(run.features)]
    written = table.astype(dict.fromkeys(table.select_dtypes("datetime"), str))
    return table, written.astype(object).where(table.notna(), None).to_dict("records")


def test_the_registries_agree():
    assert MODEL_KINDS.keys() == MODELS.keys()
    assert KIND_PAGES.keys() == RUN_KINDS.keys()
    assert len({kind.name for kind in RUN_KINDS.values()}) == len(RUN_KINDS)


def test_an_unknown_kind_is_refused_with_the_known_ones(api, run_named):
    asked = {"dataset_id": run_named("scorecard").dataset_id, "target": "y", "model": "forest"}
    answer = api.post("/runs", json=asked)
    assert answer.status_code == 422
    assert all(name in answer.text for name in RUN_KINDS)


def test_odd_rows_have_no_target_even_when_they_come_from_python(background):
    detector = clauselens.TsetlinOutlierDetector(random_state=0).fit(MIXED[["amount", "member"]])
    run = background.workspace.runs.adopt(detector, MIXED, None)
    assert (run.target, run.task) == ("", None)
    assert run.metrics["odd_rows"] == (detector.predict(MIXED) == -1).sum()


def test_its_frame_and_explanations_are_of_its_newest_moment(api, run):
    frame = api.get(f"/runs/{run.id}/frame").raise_for_status().json()
    assert frame["kind"] in MODEL_KINDS
    assert frame["metrics"] == run.metrics != {}
    why = api.get(f"/runs/{run.id}/rows/{run.table_rows - 1}/explanation").raise_for_status().json()
    assert why["seq"] == run.moment


def test_http_a_scored_file_and_the_model_file_predict_alike(api, background, run, tmp_path):
    (tmp_path / "model").write_bytes(api.get(f"/runs/{run.id}/model").content)
    model = clauselens.load(tmp_path / "model")
    table, records = first_rows(background, run)
    scored = api.post(f"/runs/{run.id}/scored", content=table.to_csv(index=False), params={"name": "a.csv"})
    if not kind_of(run).scores_rows_alone:
        assert scored.status_code == 409
        return
    answer = api.post(f"/runs/{run.id}/predict", json={"rows": records}).raise_for_status().json()
    in_file = api.get(f"/runs/{run.id}/scored/{scored.raise_for_status().json()['id']}")
    expected = pytest.approx(model.predict(table).tolist())
    assert answer["predictions"] == expected
    assert pd.read_csv(io.BytesIO(in_file.content))["prediction"].tolist() == expected


def test_it_is_exported_or_says_what_to_take_instead(api, run):
    answer = api.get(f"/runs/{run.id}/export", params={"format": "python"})
    assert (answer.status_code, "model" in answer.text) in ((200, True), (409, True))
    if answer.status_code == 200:
        compile(answer.text, "model.py", "exec")


def test_its_report_ends_with_the_record_and_the_signatures(api, run):
    report = api.get(f"/runs/{run.id}/report", params={"rows": False}).raise_for_status().text
    body = report[report.index("<main>") : report.index("</main>")]
    assert body.index("contains no rows") < body.index(run.data_hash) < body.index("Approved by")
    assert kind_of(run).name in body


def test_setting_up_another_run_asks_for_the_same(background, run):
    if run.dataset_id is None:
        pytest.skip("it comes from Python")
    dataset, table = background.workspace.datasets.with_table(run.dataset_id)
    columns = memory.columns_of(run)
    layout = form.layout(memory.with_target_of(columns, dataset, table), table, None, form.filled_for(run))
    ticked = {dataset.columns[int(at)].name for at in memory.used(dataset, memory.ticks_of(columns))}
    again = form.request(dataset, memory.fill(layout, {}), ticked)
    assert (again.model, again.target) == (run.model, run.target)
    assert again.split == run.split or not kind_of(run).has_target
    assert again.settings | {"random_state": 0} | run.settings == again.settings | {"random_state": 0}
