"""Finding unusual rows, from the set-up to a fed row."""

from playwright.sync_api import expect

from tests.browser.run_page import click_a_point
from tests.engine.test_outliers import people


def test_find_the_odd_rows_ask_why_and_feed_one(site, page):
    table = people(400).rename(columns={"height": "<b>height</b>"})
    table.loc[5, "<b>height</b>"] = 1700
    dataset = site.workspace.datasets.add("people.csv", table.to_csv(index=False).encode())
    page.goto(f"{site.url}datasets/{dataset.id}")
    page.get_by_text("Odd rows", exact=True).click()
    expect(page.locator("#target-choice")).to_be_hidden()
    page.get_by_role("button", name="Train").click()
    page.get_by_role("button", name="Full speed").click()
    expect(page.locator("#status")).to_contain_text("finished")

    oddest = page.locator("#odd-rows .odd-row").first
    expect(oddest).to_contain_text("<b>height</b> is 1700; most rows have")
    oddest.click()
    expect(page.locator("#row-title")).to_have_text("Row 5 is odd")
    expect(page.locator("#odd-row")).to_contain_text("P00005")
    expect(page.locator("#row-title")).to_contain_text(f"Row {click_a_point(page)} is")
    page.locator(".odd-count", has_text="height").click()
    expect(page.locator("#odd-subtitle")).to_contain_text("whose main reason is <b>height</b>")

    run_id = site.workspace.runs.all()[0].id
    site.workspace.runs.feed(run_id, table.loc[[0]].assign(job="pilot"))
    page.get_by_role("tab", name="Over time").click()
    expect(page.locator("#odd-fed")).to_contain_text('job is "pilot"; no training row has that')
