"""What is typed stays, what is pressed twice happens once, and a finished run says what it learnt."""

import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.run_page import open_run
from tests.kinds import finished


@pytest.fixture(scope="module")
def run(site):
    return finished(site.workspace, "scorecard")


def test_set_up_keeps_its_fields_and_refuses_in_their_words(site, page, run):
    page.goto(f"{site.url}datasets/{run.dataset_id}")
    page.get_by_label("As published").check()
    page.get_by_text("Odd rows", exact=True).click()
    share = page.get_by_label("Share of rows to call odd")
    share.fill("0")
    expect(page).to_have_url(re.compile("odd-share=0"))
    page.reload()
    share.press("Enter")
    expect(page.locator("#train-error")).to_contain_text("Share of rows to call odd: expected a number")
    page.locator("#goal-question").get_by_text("Predict", exact=True).click()
    expect(page.get_by_label("As published")).to_be_checked()


def test_a_button_says_that_it_is_disabled_for_as_long_as_it_ignores_clicks(site, page, run):
    page.goto(f"{site.url}datasets/{run.dataset_id}")
    page.get_by_text("Odd rows", exact=True).click()
    page.get_by_label("Share of rows to call odd").fill("0")
    button = page.get_by_role("button", name="Train", exact=True)
    expect(page).to_have_url(re.compile("odd-share=0"))
    assert button.evaluate("b => (b.click(), b.ariaDisabled)") == "true"
    for _ in range(3):  # each click comes as soon as the button allows, and none may be lost
        with page.expect_response(lambda answer: '["train.n_clicks"]' in (answer.request.post_data or "")):
            button.click()
    expect(page.locator("#train-error")).to_contain_text("expected a number")


def test_it_opens_with_the_model_and_goes_on_to_costs_and_a_call_list(site, page, run):
    open_run(page, site.url, run.id)
    expect(page.locator("#status")).to_contain_text("Predict classes · Readable")
    expect(page.locator("#learnt")).to_contain_text("leans most on “amount”")
    expect(page.locator(".main-curve").first).to_be_in_viewport()
    expect(page.locator(".main-curve").first).to_contain_text(re.compile(r"amount.*Highest at.*lowest at <"))

    page.get_by_role("tab", name="Decide").click()
    expect(page.locator("#cutoff-percent")).to_have_value("50")
    page.get_by_label("Cost of a false alarm").fill("50")
    page.get_by_label("Cost of a miss").fill("1,000")
    page.get_by_label("Cost of a miss").press("Enter")
    expect(page.locator("#cutoff-percent")).to_have_value("4.762")
    page.locator("#cutoff-percent").fill("12,5%")
    page.locator("#cutoff-percent").press("Enter")
    expect(page.locator("#metrics")).to_contain_text("at cut-off 12.5%")
    expect(page.get_by_label("Cost of a miss")).to_have_value("1000")

    page.goto(f"{site.url}runs/{run.id}?tab=rows&output=no")
    page.get_by_text("Likeliest first").click()
    expect(page.locator("#rows")).to_contain_text("Chance of no")
    expect(page.locator("#rows-download")).to_have_attribute("href", re.compile("order=highest"))
    address = site.url[:-1] + page.locator("#rows-download").get_attribute("href")
    calls = pd.read_csv(io.StringIO(page.request.get(address).text()))
    assert calls["probability_no"].is_monotonic_decreasing
    assert set(calls["y"].head(20)) == {"no"}


def test_a_double_click_starts_one_run(site, page, run):
    open_run(page, site.url, run.id, "tab=feature")
    before = len(site.workspace.runs.all())
    button = page.get_by_role("button", name="Train again without this column")
    button.evaluate(
        "b => new MutationObserver(() => (window.busy ||= b.ariaBusy)).observe(b, {attributes: true})"
    )
    button.dblclick(delay=60)
    expect(page.locator("#compare-setup-panel")).to_contain_text("Without")
    assert len(site.workspace.runs.all()) == before + 1
    assert page.evaluate("busy") == "true"
