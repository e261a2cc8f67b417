"""Awkward names, classes and tables: each is shown as typed, or gets a plain message."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from clauselens_dashboard.palette import SERIES
from tests.browser.run_page import finished_run, names_on_axis, of_plot, open_run, pick

LONG = "the quite unusually long name of a column, which runs on for eighty characters.."
NAMES = ["a.b", "{x}", "$x^2$", "<b>x</b>", "2020", "=1+1", "größe", "%{y}", LONG]


def test_names_are_shown_as_typed_and_classes_in_natural_order(site, page):
    values = np.random.default_rng(0).random((300, len(NAMES))).round(2)
    table = pd.DataFrame(values, columns=NAMES)
    table["<i>y</i>"] = np.array([1, 2, 10])[np.digitize(values.mean(axis=1), [0.45, 0.55])]
    run = finished_run(site.workspace, table, "<i>y</i>", task="classification")
    open_run(page, site.url, run, "row=0&layout=smooth&details=true")  # these show every name

    expect(page.locator("h1")).to_have_text("table.csv → <i>y</i>")
    for plot in ("importance", "ranges"):
        (shortened,) = set(names_on_axis(page, plot)) - set(NAMES)
        assert "…" in shortened and shortened.startswith("the quite")
    expect(page.locator("#clusters .annotation-text")).to_have_count(len(NAMES) + 1)  # and the selected row
    assert set(page.locator("#clusters .annotation-text").all_text_contents()) > set(NAMES[:-1])
    for position, name in enumerate(names_on_axis(page, "importance")):
        page.locator("#importance .bars").first.locator(".point").nth(position).hover(force=True)
        expect(page.locator("#importance .hovertext")).to_contain_text(LONG if "…" in name else name)
    assert set(page.locator("#explanation .pair .muted").all_text_contents()) == set(NAMES)
    page.get_by_role("tab", name="Rows").click()
    expect(page.locator("#rows .ag-row[row-index='0'] [col-id='5']")).to_have_text(f"{values[0, 0]:g}")
    expect(page.locator("#rows .ag-header-cell[col-id='5']")).to_have_text("a.b")

    expect(page.locator("#clusters .legendtext")).to_have_text(["1", "2", "10"])
    colours = page.evaluate(
        of_plot("clusters", "plot.data.filter((t) => t.showlegend).map((t) => t.marker.color)")
    )
    assert colours == list(SERIES[:3])

    page.get_by_role("tab", name="Model").click()
    expect(page.locator(".sc-card").first).to_be_visible()  # the curves push the list down as they come
    expect(page.locator("#feature-plots .xtitle")).to_be_visible()
    pick(page, "Feature", "$x^2$")
    expect(page.locator("#feature-plots .xtitle")).to_have_text("$x^2$")
    page.locator("#explanation").get_by_text("What if", exact=True).click()
    page.locator("#explanation").get_by_label("a.b", exact=True).fill("-500")
    expect(page.locator("#explanation")).to_contain_text("Outside the data")


@pytest.mark.parametrize(
    "query", ["at=999999", "row=100000", "group=cell:9:9", "row=x&at=-1&layout=none&tab=what"]
)
def test_a_link_that_makes_no_sense_still_gives_a_page(site, page, query):
    table = pd.DataFrame({"x": range(40), "y": ["no", "yes"] * 20})
    run_id = next((run.id for run in site.workspace.runs.all() if run.target == "y"), None)
    page.goto(f"{site.url}runs/{run_id or finished_run(site.workspace, table, 'y')}?{query}")
    expect(page.locator("#status")).to_contain_text("finished")
    expect(page.locator("#explanation")).to_contain_text(
        "There is no row" if "100000" in query else "No row is selected"
    )
    expect(page.locator(".tab-body .panel").first).to_be_visible()


def test_a_run_that_does_not_exist_leads_back_to_the_start(site, page):
    page.goto(f"{site.url}runs/nothing")
    page.get_by_role("link", name="Go to your runs").click()
    expect(page.locator("input[type=file]")).to_be_attached()
