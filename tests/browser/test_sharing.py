"""Handing a result on: the report, exports, scoring a file, comparing runs, and a notebook's cell."""

import io
import re
import sqlite3
from contextlib import closing

import httpx
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from clauselens import TsetlinClassifier
from clauselens.estimators.loading import from_bytes
from clauselens_dashboard import show
from tests.browser.run_page import click_a_point, finished_run, open_run

TAG = "</script><b>a.b</b> $x$"
RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "id": [f"C{n:04}" for n in range(300)],
        TAG: RANDOM.normal(size=300).round(2),
        "age": RANDOM.integers(18, 80, 300),
        "job": RANDOM.choice(["cook", "=1+1", "pilot"], 300),
    }
)
TABLE["paid"] = np.where(TABLE[TAG] + (TABLE["age"] - 50) / 30 > 0, "yes", "no")


def model_of(site, run):
    return from_bytes(site.workspace.history.model_file(run.id))


@pytest.fixture(scope="module")
def run(site):
    settings = {"n_clauses": 128, "random_state": 5}
    return site.workspace.runs.get(
        finished_run(site.workspace, TABLE, "paid", name="loans.csv", settings=settings)
    )


def open_action(page, site, run, label):
    open_run(page, site.url, run.id)
    page.get_by_role("button", name="Actions").click()
    page.get_by_role("menuitem", name=label).click()


def downloaded(page, link):
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("link", name=link).click()
    return download.value


def test_the_report_draws_offline_and_a_click_explains_that_row(page, site, run, tmp_path):
    open_action(page, site, run, "Download a report")
    assert "contains no rows" in downloaded(page, "Without rows").path().read_text(encoding="utf-8")
    downloaded(page, "With rows").save_as(tmp_path / "report.html")
    page.goto("about:blank")
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    for name in ("importance", "ranges"):
        expect(page.locator(f"#{name} .bars .point").first).to_be_attached()
    expect(page.locator("#importance")).to_contain_text(TAG[:12])
    for words in (run.data_hash, "20% held out", "random_state = 5", TAG, "Columns left outid"):
        expect(page.locator("#record-panel")).to_contain_text(words)

    page.locator("#clusters canvas").first.scroll_into_view_if_needed()
    row = click_a_point(page)
    assert row != 0  # which is shown from the start
    expect(page.locator("#explanation")).to_contain_text(f"Row {row} (")
    expect(page.locator("#explanation")).to_contain_text(
        f"predicted {model_of(site, run).predict(TABLE)[row]}"
    )
    expect(page.locator("#explanation")).to_contain_text(f"age{TABLE['age'][row]}")

    expect(page.locator("#clusters .annotation-text", has_text="Row ")).to_have_text(f"Row {row}")

    page.get_by_label("View").select_option(label="2D")
    expect(page.locator("#clusters .scatterlayer .point").first).to_be_attached()


def test_exported_code_predicts_as_the_run_does(page, site, run):
    open_action(page, site, run, "Export the model")
    query, module = (
        downloaded(page, re.compile(f"^{name}")).path().read_text() for name in ("SQL", "Python")
    )
    expected, namespace = model_of(site, run).predict(TABLE).tolist(), {}
    exec(module, namespace)
    assert [namespace["predict"](row) for row in TABLE.to_dict("records")] == expected
    with closing(sqlite3.connect(":memory:")) as database:
        TABLE.to_sql("loans", database)
        assert pd.read_sql(query, database)["prediction"].tolist() == expected

    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Table, for SQL").fill("new loans")
    dialog.get_by_role("combobox", name="Database, for SQL").click()
    page.get_by_role("option", name="DuckDB").click()
    expect(dialog.get_by_role("link").first).to_have_attribute(
        "href", re.compile(r"new\+loans&dialect=duckdb")
    )
    query = downloaded(page, re.compile("^SQL")).path().read_text()
    assert query == model_of(site, run).to_sql("new loans", dialect="duckdb")


def as_upload(table):
    return {"name": "new.csv", "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}


def test_a_new_file_comes_back_with_predictions_and_reasons(page, site, run, complaints):
    new = TABLE[:40].drop(columns="paid").assign(prediction="old").iloc[:, ::-1]
    open_action(page, site, run, "Score a new file")
    page.locator("#score input").set_input_files(as_upload(new.drop(columns="age")))
    expect(page.locator("#score-status")).to_contain_text("age")
    assert len(complaints) == 1 and " 4" in complaints.pop()

    page.locator("#score input").set_input_files(as_upload(new))
    download = downloaded(page, "40 rows")
    result, model = pd.read_csv(download.path()), model_of(site, run)
    assert download.suggested_filename == "new-scored.csv"
    assert result[["id", "prediction"]].equals(new[["id", "prediction"]])
    assert result["new_prediction"].tolist() == model.predict(new).tolist()
    np.testing.assert_allclose(result["new_probability_yes"], model.predict_proba(new)[:, 1])
    pushes = model.shapley(new).values * np.where(model.predict(new) == "yes", 1, -1)[:, None]
    told = result["new_reason_1"].notna()
    assert told.sum() > 30
    assert [text.split(" = ")[0] for text in result["new_reason_1"][told]] == [
        run.features[i] for i in pushes.argmax(axis=1)[told]
    ]
    assert "'=1+1" in set(result["job"])


def test_a_sheet_is_picked_odd_cells_are_passed_over_and_new_levels_named(
    page, site, run, complaints, tmp_path
):
    new = TABLE[:3].astype({"age": object}).assign(age=[30, "soon", None], job=["judge", "judge", "diver"])
    with pd.ExcelWriter(tmp_path / "new.xlsx") as book:
        TABLE[:20].to_excel(book, sheet_name="May", index=False)
        new.to_excel(book, sheet_name="June & July", index=False)
    open_action(page, site, run, "Score a new file")
    page.locator("#score input").set_input_files(tmp_path / "new.xlsx")
    outcome = page.locator("#score-outcome")
    expect(outcome).to_contain_text("20 rows")

    outcome.get_by_role("button", name="June & July").click()
    expect(page.locator("#score-status")).to_contain_text('found "soon"')
    expect(outcome).not_to_contain_text("20 rows")
    assert " 422" in complaints.pop()
    outcome.get_by_role("button", name="Score leniently").click()
    expect(page.locator("#score-passed-over td")).to_have_text(["3", "age", "soon"])
    expect(outcome).to_contain_text(
        'In 3 rows, "job" has a level that the model has never seen: "judge", "diver"'
    )
    result = pd.read_csv(downloaded(page, "3 rows").path(), dtype=str, keep_default_na=False)
    assert result["age"].tolist() == ["30", "soon", ""]


def test_only_the_last_scored_files_are_kept(site, run):
    address, body = f"{site.url}api/runs/{run.id}/scored", as_upload(TABLE[:3])["buffer"]
    ids = [
        httpx.post(address, params={"name": "a.csv"}, content=body, timeout=90).json()["id"] for _ in range(6)
    ]
    assert httpx.get(f"{address}/{ids[0]}").status_code == 404
    assert len(pd.read_csv(io.BytesIO(httpx.get(f"{address}/{ids[-1]}").content))) == 3


def test_one_click_trains_again_without_a_column_and_compares(page, site, run):
    open_action(page, site, run, "Train again without a column")
    page.get_by_role("dialog").get_by_role("button", name=f"Leave out: {TAG}").click()
    page.wait_for_url(re.compile("/compare"))
    again = site.workspace.runs.get(page.url.rpartition("b=")[2])
    while again.state.wants_worker:
        page.wait_for_timeout(100)
        again = site.workspace.runs.get(again.id)
    assert (again.features, again.split, again.settings) == (("age", "job"), run.split, run.settings)

    held_out = TABLE[site.workspace.history.rows(run.id).roles == 1]
    first, second = (model_of(site, r).predict(held_out) for r in (run, again))
    right = ((first != second) & (first == held_out["paid"])).sum()
    expect(page.locator("#compare-rows-panel")).to_contain_text(
        f"differ on {(first != second).sum()} of A's 60 held-out rows: A is right on {right} rows"
    )
    expect(page.locator("#compare-metrics-panel")).to_contain_text(f"{again.metrics['auc']:.3f}")
    expect(page.locator("#compare-setup-panel")).to_contain_text(TAG)
    assert len(site.workspace.runs.all()) == 2

    with page.expect_download() as download:
        page.get_by_role("link", name="Download all").click()
    assert set(pd.read_csv(download.value.path())["id"]) == set(held_out["id"][first != second])

    line = page.locator("#compare-rows-panel tbody tr").first
    row = line.locator("td").first.text_content()
    line.get_by_role("link").first.click()
    expect(page.get_by_role("heading", name=f"Row {row}")).to_be_visible()


def test_show_puts_the_run_page_in_a_cell(page, tmp_path):
    X, y = TABLE[["age", "job"]], TABLE["paid"]
    model = TsetlinClassifier(n_clauses=32, epochs=2, random_state=0).fit(X[:200], y[:200])
    (tmp_path / "notebook.html").write_text(show(model, X[200:], y[200:])._repr_html_())
    page.goto((tmp_path / "notebook.html").as_uri())
    cell = page.frame_locator("iframe")
    expect(cell.locator("#importance")).to_contain_text("age")
    expect(cell.locator("#metrics")).to_contain_text(f"{model.score(X[200:], y[200:]):.1%}")
