"""A lender, an actuary and a clinician each finish their job on the page."""

import re

from playwright.sync_api import expect

from clauselens_server.records.runs import Pace
from tests.browser.run_page import finished_run, open_run
from tests.engine.test_credit import X, Y
from tests.engine.test_rates import PATIENTS


def test_set_up_offers_a_time_to_an_event_and_a_row_has_its_survival(site, page):
    dataset = site.workspace.datasets.add("patients.csv", PATIENTS.head(800).to_csv(index=False).encode())
    page.goto(f"{site.url}datasets/{dataset.id}")
    expect(page.locator("#offer")).to_contain_text('"time" looks like the time to the event "event"')
    page.get_by_role("button", name="Learn it so").click()
    expect(page.get_by_role("combobox", name="Event: 1 if it happened")).to_have_value("event")
    page.get_by_role("button", name="Train", exact=True).click()
    page.wait_for_url(re.compile("/runs/"))
    (run,) = site.workspace.runs.all()
    assert (run.target, run.event, run.features) == ("time", "event", ("sick", "age"))
    site.workspace.runs.set_pace(run.id, Pace())
    expect(page.get_by_text("finished").first).to_be_visible()
    open_run(page, site.url, run.id, "tab=experience&row=0")
    expect(page.locator("#row-survival .scatterlayer .trace")).to_have_count(2)
    expect(page.locator("#by-step")).to_contain_text("Hazard ratio")


def test_a_card_gets_points_a_reason_and_cuts_by_hand(site, page):
    loans = X.assign(y=Y).head(1000)
    loans.loc[0, ["late", "income", "home"]] = 3, 90, "own"
    run_id = finished_run(site.workspace, loans, "y")
    open_run(page, site.url, run_id, "tab=points&row=0")
    page.get_by_role("combobox", name="The good class").click()
    page.get_by_role("option", name="good").click()
    page.get_by_role("button", name="Use this scale").click()
    expect(page.locator("#points")).to_contain_text("odds of 50 to 1 that y is good")
    page.get_by_role("combobox", name="Reason for").click()
    page.get_by_role("option", name="late").click()
    expect(page.get_by_label("Wording")).to_be_enabled()
    page.get_by_label("Wording").fill("Too many late payments")
    page.get_by_role("button", name="Set this reason").click()
    expect(page.locator("#row-body")).to_contain_text("Too many late payments")

    open_run(page, site.url, run_id, "tab=model")
    page.get_by_role("button", name="Steps: late").click()
    cuts = page.get_by_role("combobox", name="Cuts", exact=True)
    for _ in range(3):
        cuts.press("Backspace")
    cuts.fill("1.5")
    cuts.press("Enter")
    page.get_by_role("button", name="Train again with these steps").click()
    page.wait_for_url(lambda address: run_id not in address)
    again = max(site.workspace.runs.all(), key=lambda run: run.created)
    assert again.settings["cuts"] == {"late": [1.5]}
    assert again.chosen.points.wordings[0].text == "Too many late payments"
