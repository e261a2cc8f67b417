"""Pictures and signals, from the upload to a row's heat."""

import re

from playwright.sync_api import expect

from clauselens_server.records.runs import Pace
from tests.browser.run_page import click_a_point, finished_run, of_plot, open_run, selection
from tests.engine.convolution.samples import pictures
from tests.engine.tables.test_pictures import saved, zipped
from tests.kinds import FEW_PATTERNS, SIGNALS


def test_a_zip_of_pictures_is_set_up_learnt_and_explained(site, page, tmp_path):
    X, y, _ = pictures(120)
    files = {f"{('cross', 'frame', 'saltire')[y[row]]}/{row}.png": saved(X[row]) for row in range(120)}
    (tmp_path / "shapes.zip").write_bytes(zipped(files | {"cross/notes.txt": "no picture"}))
    page.goto(site.url)
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Drop a table here").click()
    chooser.value.set_files(tmp_path / "shapes.zip")
    expect(page.get_by_text("cross/notes.txt")).to_be_visible()
    shape, preview = page.get_by_label("Height × width"), page.locator("#pictures-preview")
    expect(shape).to_have_value("12 × 15")
    expect(preview.locator("img")).to_have_count(6)
    shape.fill("12 x 14")
    expect(preview).to_contain_text("Expected rows of shape (12, 14)")
    shape.fill("12x15")
    expect(preview.locator("img").first).to_have_js_property("naturalWidth", 15)
    page.get_by_role("button", name="Train", exact=True).click()
    page.wait_for_url("**/runs/*")
    expect(page.locator("#gallery img").first).to_be_visible()
    site.workspace.runs.set_pace(site.workspace.runs.all()[0].id, Pace())
    expect(page.locator("#status")).to_contain_text("finished")
    expect(page.locator("#maps img")).to_have_count(3)

    page.locator("#gallery button").first.click()
    expect(page.locator("#row-title")).to_contain_text(f"Pattern {selection(page)['pattern']}, for cross")
    page.locator("#heat button").first.click()
    expect(page.locator("#row-title")).to_contain_text(re.compile(r"Row \d+: predicted cross"))
    page.get_by_role("button", name="blank the hottest tenth").click()
    expect(page.locator("#blanking")).to_contain_text("→")
    page.get_by_role("button", name="Restore", exact=True).click()
    page.get_by_role("button", name="Blank y 0 to 1, x 0 to 1").click()
    expect(page.locator(".tile.chosen")).to_have_count(1)

    page.wait_for_function(of_plot("clusters", "plot._fullLayout.scene?._scene"))
    row = click_a_point(page)
    expect(page.locator("#hovered-row")).to_have_attribute("src", re.compile(f"/drawings/{row}$"))
    expect(page.locator("#hovered-row")).to_be_visible()
    expect(page.locator("#row-title")).to_contain_text(f"Row {row}:")
    expect(page.locator(".tile.chosen")).to_have_count(0)


def test_a_cell_of_the_confusion_matrix_opens_its_signals(site, page):
    run_id = finished_run(site.workspace, SIGNALS, "y", model="signals", settings=FEW_PATTERNS)
    open_run(page, site.url, run_id, "tab=errors&space=2d")
    cell = page.locator("#confusion .cell-button").first
    n_rows = int(cell.inner_text())
    cell.click()
    expect(page.locator("#confused-subtitle")).to_contain_text("truly False and predicted False")
    expect(page.locator("#confused img")).to_have_count(n_rows)
    page.locator("#confused button").first.click()
    expect(page.locator("#heat .lanes")).to_have_text("leftright")
