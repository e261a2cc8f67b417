"""What reading costs, and the switch to the ensemble."""

import pytest
from playwright.sync_api import expect

from tests.browser.run_page import finished_run, open_run
from tests.server.test_scorecard import crossed


def test_the_cost_of_reading_follows_the_size_and_one_click_switches(site, page, monkeypatch):
    work = site.workspace
    monkeypatch.setattr(
        work.rivals, "_settings", work.settings.model_copy(update={"measure_reading_cost": True})
    )
    table = crossed(500)
    run_id = finished_run(work, table.assign(counts=1.5 + (table.a > 0.5)), "y", weight="counts")
    open_run(page, site.url, run_id, "space=2d")
    expect(page.locator("#reading-cost")).to_contain_text("below a linear model", timeout=240_000)
    address = f"{site.url}api/runs/{run_id}"
    gap = page.request.get(f"{address}/reading-cost").json()["gaps"]["ensemble"]
    assert gap["loss"] == pytest.approx(work.runs.get(run_id).metrics["log_loss"])

    work.runs.resize(run_id, 0)
    excess = page.request.get(f"{address}/reading-cost").json()["gaps"]["ensemble"]["excess"]
    assert excess > gap["excess"]
    expect(page.locator("#reading-cost")).to_contain_text(f"Reading costs {excess:,.0%} more loss.")
    assert f"Reading costs {excess:,.0%} more loss." in page.request.get(f"{address}/report").text()

    page.get_by_role("button", name="Switch to most accurate").click()
    expect(page.locator("#status")).to_contain_text("Most accurate")
    assert (work.runs.all()[0].recipe, work.runs.all()[0].weight) == ("ensemble", "counts")
