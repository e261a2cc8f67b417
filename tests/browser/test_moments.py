from playwright.sync_api import expect
from sklearn.datasets import load_wine

import clauselens
from tests.browser.run_page import finished_run, of_plot, open_run, pick, selection


def test_compare_two_moments_download_one_and_find_a_fed_row(site, page):
    wine = load_wine(as_frame=True).frame
    run_id = finished_run(site.workspace, wine, "target", pace_seconds=3)
    history = site.workspace.history
    first, *_, last = history.moments(run_id)
    open_run(page, site.url, run_id)

    page.get_by_role("slider", name="Moment").press("Home")
    expect(page.locator("#status")).to_contain_text("showing an earlier moment")
    assert selection(page)["at"] == str(first.seq)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download this model").click()
    then = history.scene(run_id, first.seq).snapshot.model
    scores = clauselens.load(download.value.path()).decision_function(wine)
    assert (scores == then.scores(then.encoder.encode(wine))).all()

    page.get_by_role("button", name="Compare").click()
    page.wait_for_function(of_plot("moments-importance", "plot.data.length === 2"))
    drawn = page.evaluate(
        of_plot("moments-importance", "plot.data.map((bar) => [bar.customdata[0], bar.x[0]])")
    )
    assert [value for _, value in drawn] == [moment.importance[drawn[0][0]] for moment in (first, last)]
    pick(page, "The second moment", f"{first.rows_seen:,} rows learnt")
    expect(page.locator("#moments")).to_contain_text("0 of 36 held-out rows changed class")

    page.get_by_role("button", name="Back to now").click()
    site.workspace.runs.feed(run_id, wine[:1].assign(proline=4321).to_dict("records"))
    page.wait_for_function(of_plot("clusters", "plot.data.some((trace) => trace.customdata?.includes(178))"))
    page.get_by_role("tab", name="Rows").click()
    page.get_by_label("Find rows").fill("4321")
    found = page.locator("#rows .ag-row[row-index='0'] [col-id='1']")
    expect(found).to_have_text("fed")
    found.press("Enter")
    expect(page.locator("#row-title")).to_contain_text("Row 178: predicted")
