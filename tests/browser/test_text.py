"""A run on the start page's text example, with markup in one message."""

import re

import pytest
from playwright.sync_api import expect

from clauselens_dashboard.pages.examples import support_tickets
from tests.browser.run_page import finished_run, open_run

MARKUP = "<img src=x onerror=alert(1)> <b>Fix it</b> or I cancel. This is unacceptable 😡"


@pytest.fixture(scope="module")
def run_id(site):
    table = support_tickets(1200)
    table.loc[0, "message"] = MARKUP
    return finished_run(site.workspace, table, "escalated")


def test_read_a_shaded_message_and_rewrite_it(site, page, run_id):
    open_run(page, site.url, run_id, "row=0")
    panel = page.locator("#explanation")
    expect(panel.locator(".shaded-text")).to_have_text(MARKUP)
    expect(panel.locator("img, b")).to_have_count(0)
    shades = panel.locator(".shaded mark").evaluate_all("(all) => all.map((m) => +m.dataset.contribution)")
    expect(panel.locator(".shaded-sums")).to_contain_text(f"in all {sum(shades):+.2f}".replace("-", "−"))

    panel.get_by_text("What if", exact=True).click()
    panel.get_by_label("message", exact=True).fill("Quick question: a copy of the invoice? No hurry.")
    expect(page.locator("#what-if")).to_contain_text("Before: yes")
    expect(page.locator("#what-if")).to_contain_text("After: no")
    expect(panel.locator(".shaded-text")).to_contain_text("No hurry")


def test_open_the_column_into_its_words(site, page, run_id):
    open_run(page, site.url, run_id, "tab=feature&feature=message")
    expect(page.locator(".word-table tbody tr")).to_have_count(20)
    expect(page.locator(".word-table")).to_contain_text("thanks")
    page.locator(".word-table").get_by_role("button", name="Show more").click()
    expect(page.locator(".word-table")).to_contain_text("cancel")  # it shares its effect with its sentence
    expect(page.locator(".sc-card", has_text="words in message")).to_contain_text('"cancel"')
    page.set_viewport_size({"width": 390, "height": 900})
    page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")


def test_errors_are_grouped_by_the_length_of_a_text(site, page, run_id):
    open_run(page, site.url, run_id, "tab=errors&by=message")
    expect(page.locator("#slices tbody td").first).to_have_text(re.compile(r"\d+( to \d+)? words"))
