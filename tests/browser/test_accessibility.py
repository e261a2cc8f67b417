import os
from pathlib import Path

import pytest
from playwright.sync_api import expect
from sklearn.datasets import load_iris, load_wine

from tests.browser.run_page import click_a_row, finished_run, open_run

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
SERIOUS = """async (part) => (await axe.run(part, { resultTypes: ["violations"] })).violations
  .filter(({ impact }) => impact === "serious" || impact === "critical")
  .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`))"""

pytestmark = pytest.mark.skipif(
    not AXE.exists() and "CI" not in os.environ, reason="needs axe-core: run `npm install`"
)


@pytest.fixture(scope="module")
def run_id(site):
    return finished_run(site.workspace, load_iris(as_frame=True).frame, "target")


def serious_findings(page, part="html"):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    return page.evaluate(SERIOUS, part)


@pytest.mark.parametrize(("theme", "width"), [("light", 1440), ("dark", 390)])
def test_axe_finds_nothing_serious_and_nothing_overflows(site, page, run_id, theme, width):
    page.emulate_media(color_scheme=theme, reduced_motion="reduce")
    page.set_viewport_size({"width": width, "height": 900})
    open_run(page, site.url, run_id, "row=70&group=cell:0:0")
    views = [
        ("Rows", "#rows .ag-cell", "Why", ".waterfall"),
        ("Errors", "#slices td", "What if", ".edit"),
        ("Model", ".sc-card", "Similar rows", "#row-body td"),
        ("Decide", "#imitation-row .on", None, None),
        ("Over time", "#moments td", None, None),
        ("Improve", "#seeds-note .state", None, None),
    ]
    for tab, in_tab, aspect, in_aspect in views:
        page.get_by_role("tab", name=tab).click()
        expect(page.locator(in_tab).first).to_be_visible()
        if aspect:
            page.locator("#aspects").get_by_text(aspect).click()
            expect(page.locator(in_aspect).first).to_be_visible()
        assert serious_findings(page, "html" if aspect else ".depth") == [], tab
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_axe_finds_nothing_serious_in_open_menus_or_a_comparison(site, page, run_id):
    page.emulate_media(reduced_motion="reduce")
    page.set_viewport_size({"width": 390, "height": 900})
    wide = finished_run(site.workspace, load_wine(as_frame=True).frame, "target", settings={"epochs": 1})
    open_run(page, site.url, wide, "tab=feature")
    for opener, opened in (("input[aria-label=Feature]", "listbox"), (".menu-button", "menu")):
        page.locator(opener).click()
        expect(page.locator(f"[role={opened}]:visible")).to_have_css("opacity", "1")
        assert serious_findings(page, f"[role={opened}]") == []
        page.keyboard.press("Escape")
    page.goto(f"{site.url}compare")
    expect(page.locator("#compare-metrics-panel")).to_be_visible()
    assert serious_findings(page) == []


def test_a_tab_is_as_it_was_left(site, page):
    iris = load_iris(as_frame=True).frame
    run_id = finished_run(site.workspace, iris, "target", settings={"recipe": "cascade"})
    open_run(page, site.url, run_id, "tab=clauses")
    page.get_by_label("Search the clauses").fill("sepal")
    expect(page.locator("#clauses .ag-row").filter(has_not_text="sepal")).to_have_count(0)
    page.get_by_role("tab", name="Errors").click()
    page.get_by_role("slider", name="Cut-off to try").press("ArrowRight")
    for _ in range(2):
        expect(page.locator("#cutoff-words")).to_contain_text("from 51% up")
        expect(page.get_by_role("slider", name="Cut-off to try")).to_have_attribute("aria-valuenow", "0.51")
        expect(page.locator("#confusion td")).to_have_count(9)
        page.get_by_role("tab", name="Model").click()
        expect(page.get_by_label("Search the clauses")).to_have_value("sepal")
        expect(page.locator("#clauses .ag-row").first).to_contain_text("sepal")
        page.get_by_role("tab", name="Errors").click()


def test_tab_leaves_a_table_of_rows(site, page, run_id):
    open_run(page, site.url, run_id)
    click_a_row(page, 3)
    page.keyboard.press("Tab")
    expect(page.locator("#rows .ag-cell:focus")).to_have_count(0)
