"""Every page of every kind of run can be read: on a small laptop in the light, and on a phone in the dark."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from clauselens_server.models.kinds import RUN_KINDS
from clauselens_server.records.versions import VersionRequest
from tests.kinds import finished

UNREADABLE = Path(__file__).with_name("unreadable.js").read_text("utf-8").rstrip(";\n")
SCREENS = {"light": {"width": 1280, "height": 800}, "dark": {"width": 390, "height": 844}}

# Resolves once the page has not changed for a moment, or after some seconds if it keeps changing.
STILL = """() => new Promise((resolve) => {
  const done = () => resolve(watching.disconnect());
  let timer = setTimeout(done, 250);
  const watching = new MutationObserver(() => {
    clearTimeout(timer);
    timer = setTimeout(done, 250);
  });
  watching.observe(document.querySelector("main"), { childList: true, subtree: true });
  setTimeout(done, 3000);
})"""


def unreadable(page):
    """A plot may be caught before it has followed its panel, so a fault must be seen three times."""
    for _ in range(3):
        page.evaluate(STILL)
        expect(page.locator(".panel-note .state-busy:visible")).to_have_count(0)
        if not (faults := page.evaluate(UNREADABLE)):
            break
    return faults


def walk(page, address):
    """The faults of a page and of each of its tabs. After the first tab a row is selected."""
    faults = []
    page.goto(address)
    expect(page.locator(".panel").first).to_be_visible()
    for theme, size in SCREENS.items():
        page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        page.set_viewport_size(size)
        found = unreadable(page)
        for tab in page.locator("[role=tab][aria-selected=false]").all_inner_texts():
            page.evaluate("location.search.includes('row=') || lens.choose({ row: 1 })")
            page.get_by_role("tab", name=tab, exact=True).click()
            expect(page.locator(".tab-answer:visible")).not_to_be_empty()
            found += unreadable(page)
        faults += [f"{size['width']} px, {fault}" for fault in dict.fromkeys(found)]
    return "\n".join(faults)


@pytest.mark.parametrize("kind", [*RUN_KINDS, "counts"])
def test_every_tab_of_a_run_and_its_set_up(site, page, kind):
    run = finished(site.workspace, "scorecard" if kind == "tsetlin" else kind)
    faults = walk(page, f"{site.url}runs/{run.id}?space=2d")  # WebGL is slow here, and draws no text
    if run.dataset_id is not None:
        faults += walk(page, f"{site.url}datasets/{run.dataset_id}?like={run.id}")
    assert not faults, faults


@pytest.mark.parametrize("path", ["", "compare"])
def test_the_pages_of_several_runs(site, page, path):
    while len(site.workspace.runs.all()) < 2:
        finished(site.workspace, "scorecard")
    assert not (faults := walk(page, site.url + path)), faults


def test_the_pages_of_versions(site, page):
    run = finished(site.workspace, "scorecard")
    version = site.workspace.versions.keep(run.id, VersionRequest(name="Loans of the first quarter"))
    faults = walk(page, f"{site.url}versions") + walk(page, f"{site.url}versions/{version.id}")
    assert not faults, faults


def test_the_check_finds_each_fault(page):
    page.set_content(
        """<main id="m"><p style="width:30px;overflow:hidden;white-space:nowrap">far too long</p>
        <p style="width:30px;overflow-wrap:anywhere">unbreakable</p>
        <div style="height:0">above</div><div>below</div><p style="width:9999px">wide</p></main>"""
    )
    assert set(page.evaluate(UNREADABLE)) == {
        'm: clipped "far too long"',
        'm: broken "unbreakable"',
        'm: "below" overlaps "above"',
        "the page scrolls sideways",
    }
