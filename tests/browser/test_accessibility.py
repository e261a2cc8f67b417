import os
from pathlib import Path

import pytest
from playwright.sync_api import expect
from sklearn.datasets import load_iris

from tests.browser.run_page import finished_run, open_run

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
SERIOUS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
  .filter(({ impact }) => impact === "serious" || impact === "critical")
  .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`))"""

pytestmark = pytest.mark.skipif(
    not AXE.exists() and "CI" not in os.environ, reason="needs axe-core: run `npm install`"
)


@pytest.fixture(scope="module")
def run_id(site):
    return finished_run(site.workspace, load_iris(as_frame=True).frame, "target")


def serious_findings(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    return page.evaluate(SERIOUS)


@pytest.mark.parametrize(("theme", "width"), [("light", 1440), ("dark", 390)])
def test_axe_finds_nothing_serious_and_nothing_overflows(site, page, run_id, theme, width):
    page.emulate_media(color_scheme=theme, reduced_motion="reduce")
    page.set_viewport_size({"width": width, "height": 900})
    open_run(page, site.url, run_id, "row=70&group=cell:0:0")
    views = [("Rows", "#rows .ag-cell", "Why", ".waterfall"), ("Errors", "#slices td", "What if", ".edit")]
    for tab, in_tab, aspect, in_aspect in views:
        page.get_by_role("tab", name=tab).click()
        page.locator("#aspects").get_by_text(aspect).click()
        expect(page.locator(in_tab).first).to_be_visible()
        expect(page.locator(in_aspect).first).to_be_visible()
        assert serious_findings(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
