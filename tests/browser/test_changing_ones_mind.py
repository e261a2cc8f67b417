"""Going back, reading a table again and training again: what was chosen stays chosen, and no more."""

import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from clauselens_server.records.runs import Pace, RunRequest
from tests.browser.run_page import finished_run, open_run
from tests.browser.test_start import TABLE, choose, column, set_up, upload
from tests.server.samples import QUICK

DROP_TWO_FILES = """(zone) => {
  const dataTransfer = new DataTransfer();
  for (const name of ["a.csv", "b.csv"]) dataTransfer.items.add(new File(["x,y\\n1,2\\n"], name));
  zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def press_train(page, site):
    page.get_by_role("button", name="Train", exact=True).click()
    page.wait_for_url("**/runs/*")
    return site.workspace.runs.stop(site.workspace.runs.all()[0].id)


def test_choices_outlast_a_new_reading_and_the_back_button(page, site):
    grade = np.arange(200) % 5
    set_up(page, site, TABLE.assign(grade=grade, copy=grade * 2))
    choose(page, "Column to predict", "grade")
    column(page, "copy").get_by_role("button", name="Leave out").click()
    page.locator("#setup-form").get_by_text("A number", exact=True).click()
    expect(page.locator("#number")).to_be_visible()
    choose(page, "Kind of copy", "identifier")
    expect(column(page, "copy")).to_contain_text("Use anyway")
    choose(page, "Kind of copy", "category")
    expect(column(page, "copy")).to_contain_text("may leak the target")
    run = press_train(page, site)
    assert (run.target, run.task, run.drop) == ("grade", "regression", ("copy",))

    page.go_back()
    expect(page.get_by_label("Use copy")).not_to_be_checked()
    expect(page.get_by_label("A number")).to_be_checked()
    expect(column(page, "grade")).to_contain_text("target")


def test_two_files_one_column_and_a_header_line_for_one_sheet(page, site):
    page.goto(site.url)
    tables = len(site.workspace.datasets.all())
    page.locator("#upload").evaluate(DROP_TWO_FILES)
    expect(page.locator("#upload-status")).to_contain_text("2 files were dropped, and none was read")
    assert len(site.workspace.datasets.all()) == tables
    upload(page, TABLE[["y"]].to_csv(index=False).encode())
    expect(page.locator("#reading")).to_contain_text('only one column, "y"')
    expect(page.get_by_label("Separator").first).to_be_visible()

    with pd.ExcelWriter(workbook := io.BytesIO()) as writer:
        TABLE.to_excel(writer, sheet_name="First", index=False)
        TABLE.head(50).to_excel(writer, sheet_name="Second", index=False)
    page.goto(site.url)
    upload(page, workbook.getvalue(), "book.xlsx")
    page.get_by_text("Change how it is read").click()
    page.get_by_label("Header line").fill("3")
    expect(page.locator("#setup-shape")).to_contain_text("198 rows")
    choose(page, "Sheet", "Second")
    expect(page.locator("#setup-shape")).to_have_text("50 rows · 4 columns")
    expect(page.get_by_label("Header line")).to_have_value("")


def test_rows_are_found_as_they_are_shown(page, site):
    table = TABLE.assign(price=1234567.25 + np.arange(200), third=(np.arange(200) + 1000) / 3)
    table.loc[7, "third"] = np.nan
    run_id = finished_run(site.workspace, table, "y", name="2024 sales (new).csv", settings=QUICK)
    open_run(page, site.url, run_id, "tab=rows")
    first_row = page.locator("#rows .ag-row[row-index='0']")
    for search, shown in [
        ("1,234,570.25", "1234570.25"),
        ("333.6667", "333.6667"),
        ("missing", "1234574.25"),
    ]:
        page.get_by_label("Find rows").fill(search)
        expect(first_row.filter(has_text=shown)).to_be_visible()
        expect(page.locator("#rows-subtitle")).to_contain_text("1 row found")

    page.get_by_text("Actions").click()
    page.get_by_role("menuitem", name="Export the model").click()
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("link", name="Python").click()
    assert download.value.suggested_filename == "_2024_sales_new_model.py"


def test_a_leak_follows_the_run_which_is_trained_again_as_it_was_read(page, site):
    table = TABLE.assign(paid=TABLE["y"].str.upper())
    table.loc[:1, "y"] = "maybe"
    table.loc[:1, "paid"] = "MAYBE"
    table.loc[5, "colour"] = table.loc[5, "colour"].upper()
    datasets, runs = site.workspace.datasets, site.workspace.runs
    dataset = datasets.add("loans.csv", table.to_csv(index=False).encode())
    page.goto(f"{site.url}datasets/{dataset.id}")
    page.get_by_text("Do not train on them").click()
    page.get_by_role("button", name="Train", exact=True).click()
    page.wait_for_url("**/runs/*")
    first = runs.set_pace(runs.all()[0].id, Pace())
    assert first.classes == ("no", "yes")
    assert datasets.table(dataset.id)["y"].notna().all(), "the column is whole for other targets"
    expect(page.locator("#header-panel")).to_contain_text('"paid" may leak the target')

    page.get_by_text("Actions").click()
    page.get_by_role("menuitem", name="Export the model").click()
    expect(page.get_by_role("dialog")).to_contain_text(f'"{table.loc[5, "colour"]}" was read as')
    page.keyboard.press("Escape")

    datasets.reread(dataset.id, {"kinds": {"b": "category"}})
    page.get_by_role("button", name="Train again without it").click()
    expect(page.locator("#compare-setup-panel")).to_contain_text("paid")
    again = runs.all()[0]
    assert (again.title, again.overrides, again.classes) == (
        "loans.csv → y (2)",
        first.overrides,
        first.classes,
    )
    assert [note.kind for note in again.notes] == ["guess"]
    expect(page.locator("#comparison")).not_to_contain_text("like for like")

    other = runs.create(RunRequest(dataset_id=dataset.id, target="y", settings=QUICK))
    page.goto(f"{site.url}compare?a={first.id}&b={other.id}")
    expect(page.locator("#comparison")).to_contain_text("The runs read the file differently")
    expect(page.locator("#compare-setup-panel")).to_contain_text("Kind of b")
