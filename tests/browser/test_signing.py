"""What is on screen is what is acted on: from a choice and a feed to a version and its monitor."""

from pathlib import Path

from playwright.sync_api import expect

from clauselens.estimators.loading import from_bytes
from clauselens.model.cutoff import Cutoff
from clauselens_server.actions import steering
from clauselens_server.views.scorecard import steps
from tests.browser.run_page import finished_run, open_run
from tests.browser.test_stream_tab import drop
from tests.server.samples import FEATURES, table


def send(page, zone, rows):
    file = {"name": "new.csv", "mimeType": "text/csv", "buffer": rows.to_csv(index_label="id").encode()}
    page.locator(f"#{zone} input").set_input_files(file)


def test_undo_an_edit_and_a_misspelt_feed_then_keep_an_earlier_moment_and_watch_it(site, page):
    work = site.workspace
    run_id = finished_run(work, table(600), "y")
    for step in steps(work.history.scene(run_id).snapshot.model)[:2]:
        steering.add_edit(work, run_id, step.text, 0.5, "", None)
    signed = steering.set_cutoff(work, run_id, Cutoff(0.3)).moment

    open_run(page, site.url, run_id, "tab=edits")
    undo = page.get_by_role("button", name="Undo: ")
    undo.first.dblclick()
    expect(undo).to_have_count(1)
    page.get_by_role("button", name="Redo").click()
    expect(undo).to_have_count(2)

    page.get_by_role("tab", name="Over time").click()
    drop(page, table(10, 1).assign(y="maybe"))
    expect(page.locator("#feed-preview")).to_contain_text("other classes would change theirs")
    misspelt = table(100, 1).replace({"y": {"yes": "yse"}})
    misspelt.loc[:19, "y"] = None
    drop(page, misspelt)
    expect(page.locator("#feed-preview")).to_contain_text('Is it a misspelling of "yes"?')
    expect(page.locator("#feed-preview")).not_to_contain_text("Colours")  # it comes last
    assert work.runs.get(run_id).fed_rows == 0
    page.get_by_role("button", name="Feed them anyway").dblclick()
    expect(page.locator("#status")).to_contain_text("80 of 100 fed rows learnt, 20 only scored")
    expect(page.locator("#events")).to_contain_text("new class: yse")
    page.get_by_role("button", name="Undo the last feed, of 100 rows").click()
    expect(page.locator("#status")).to_contain_text("600 rows")
    steering.set_cutoff(work, run_id, Cutoff(0.8))

    open_run(page, site.url, run_id, f"tab=decide&at={signed}")
    expect(page.locator("#status")).to_contain_text(f"earlier moment: {signed}")
    expect(page.get_by_role("button", name="Use these costs")).to_be_disabled()
    page.get_by_role("button", name="Actions").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Download the model").click()
    assert from_bytes(Path(download.value.path()).read_bytes()).cutoff_ == 0.3
    page.get_by_role("button", name="Actions").click()
    compare = page.get_by_role("menuitem", name="Compare with another run")
    expect(compare).to_have_attribute("href", f"/compare?a={run_id}&at={signed}")
    page.keyboard.press("Escape")
    page.locator("#keep-panel").get_by_label("Name of the version").fill("Q1 <i>")
    page.locator("#keep-panel").get_by_role("button", name="Keep this model").click()
    expect(page.locator("#health-title")).to_contain_text("no rows yet")
    [version] = work.versions.all()
    assert (version.moment, len(version.chosen.edits)) == (signed, 2)

    rows = table(600, 2).assign(a=lambda rows: rows["a"] / 2)
    page.get_by_label("Key column").fill("id")
    send(page, "new-rows", rows[FEATURES])
    expect(page.locator("#alerts")).to_contain_text('"a" has shifted')
    send(page, "late-labels", rows[["y"]])
    expect(page.locator("#sent")).to_contain_text("600 labels joined")
    page.get_by_role("button", name="Keep the challenger").click()
    expect(page.get_by_role("heading", name="Q1 <i> v2")).to_be_visible()
