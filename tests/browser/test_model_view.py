"""Reading a scorecard, choosing its size, and printing it."""

import pytest
from playwright.sync_api import expect

from clauselens.explain.scorecard import curves, rules
from tests.browser.run_page import finished_run, open_run, selection
from tests.server.test_scorecard import crossed


@pytest.fixture(scope="module")
def run_id(site):
    return finished_run(site.workspace, crossed().rename(columns={"a": "<b>a</b>"}), "y")


def test_read_a_rule_open_its_rows_and_print_the_model(site, page, run_id):
    model = site.workspace.history.scene(run_id).snapshot.model
    open_run(page, site.url, run_id, "space=2d")
    tabs = ["Model", "Machine", "Rows", "Errors", "Decide", "Over time", "Improve"]
    expect(page.get_by_role("tab")).to_have_text(tabs)
    expect(page.locator(".sc-rule")).to_have_count(len(rules(model)))
    expect(page.locator(".sc-card tbody tr")).to_have_count(len(curves(model)))

    rule, button = rules(model).iloc[0], page.locator(".sc-sentence button").first
    expect(page.locator(".sc-evidence").first).to_contain_text(f"On {rule['rows']:,} rows")
    button.press("Enter")
    expect(page.locator("#group")).to_contain_text(rule["text"])
    expect(page.locator(".heat-map")).to_contain_text("<b>a</b>")
    in_rule = page.locator(".heat-map td.in-rule small").all_text_contents()
    assert sum(int(count.replace(",", "")) for count in in_rule) == rule["rows"]
    expect(button).to_be_focused()
    page.locator(".rule-detail .plain button").first.click()
    expect(page.locator("#row-title")).to_contain_text(f"Row {selection(page)['row']}")

    page.emulate_media(media="print")
    expect(page.locator(".sc-rule").last).to_be_visible()
    for part in ("#size-panel", "#explanation", ".rule-detail", ".run-bar"):
        expect(page.locator(part)).to_be_hidden()


def test_choose_a_size_by_keyboard_and_take_it_back(site, page, run_id):
    open_run(page, site.url, run_id, "space=2d&tab=clauses")  # as an old link names it
    own = page.locator("#metrics").text_content()
    slider = page.get_by_role("slider", name="Number of rules")
    slider.press("Home")
    expect(page.locator("#model-rules")).to_contain_text("There are no rules")
    expect(page.locator("#metrics")).not_to_have_text(own)
    expect(slider).to_be_focused()
    assert site.workspace.runs.get(run_id).chosen.rules == 0
    page.get_by_role("button", name="Let the model choose again").click()
    expect(page.locator("#metrics")).to_have_text(own)


def test_a_link_to_a_section_opens_its_tab_there(site, page, run_id):
    open_run(page, site.url, run_id, "space=2d&tab=moments")
    expect(page.get_by_role("tab", name="Over time")).to_have_attribute("aria-selected", "true")
    expect(page.locator("#moments td").first).to_be_in_viewport()


def test_set_up_shows_and_sends_only_the_settings_of_the_chosen_recipe(site, page):
    dataset = site.workspace.datasets.add("table.csv", crossed(200).to_csv(index=False).encode())
    page.goto(f"{site.url}datasets/{dataset.id}")
    expect(page.get_by_label("Readable")).to_be_checked()
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Rules at most").fill("3")
    expect(page.get_by_label("Epochs")).to_be_hidden()
    page.get_by_label("Most accurate").check()
    expect(page.get_by_label("Rules at most")).to_be_hidden()
    page.get_by_label("Epochs").fill("2")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("#clauses-panel")).to_be_visible()
    assert site.workspace.runs.all()[0].settings == {"recipe": "ensemble", "epochs": 2, "random_state": 0}
