"""An analyst gives costs, strikes a rule, undoes it, and sets a direction."""

from playwright.sync_api import expect

from tests.browser.run_page import finished_run, open_run
from tests.engine.test_steering import X, Y


def test_steering_from_the_page(site, page):
    run_id = finished_run(site.workspace, X.assign(default=Y), "default")
    open_run(page, site.url, run_id, "tab=decide&row=0")
    expect(page.get_by_text("Say “yes” from a probability of 50% up")).to_be_visible()
    expect(page.locator("#cutoff-percent")).to_have_value("50")
    page.get_by_label("Cost of a miss").fill("4")
    page.get_by_label("Cost of a false alarm").fill("1")
    page.get_by_label("Cost of a false alarm").press("Enter")
    expect(page.get_by_text("Say “yes” from a probability of 20% up")).to_be_visible()
    expect(page.locator("#against-cutoff")).to_contain_text("the cut-off of 20%")
    expect(page.locator("#metrics")).to_contain_text("at cut-off 20%")
    page.get_by_role("tab", name="Errors").click()
    expect(page.locator("#cutoff-words")).to_contain_text("from 20% up")

    page.get_by_role("tab", name="Model").click()
    page.locator("#model-rules-panel").get_by_role("button", name="Edit: ").first.click()
    expect(page.locator("#edit-effect")).to_contain_text("Change class")
    page.get_by_label("New weight").fill("0.5")
    page.get_by_label("Reason").fill("<b>too strong</b>")
    page.get_by_role("button", name="Set the weight").click()
    expect(page.locator("#edit-list")).to_contain_text("<b>too strong</b>")
    assert [edit.weight for edit in site.workspace.runs.get(run_id).chosen.edits] == [0.5]
    page.get_by_role("button", name="Undo: ").click()
    expect(page.locator("#edit-list")).to_contain_text("No edits")

    page.get_by_role("button", name="Direction: late").click()
    page.get_by_role("button", name="Train again: only rises").click()
    expect(page.get_by_role("button", name="Only rises: late")).to_be_visible()
    assert site.workspace.runs.all()[0].chosen.cutoff.probability == 0.2
