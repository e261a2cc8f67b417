from playwright.sync_api import expect

from tests.engine.test_forecasts import shops


def test_a_series_is_set_up_forecast_explained_and_moved_on(page, site):
    table = shops().round({"sold": 2, "rain": 2})
    past = table[table.day < "2024-06-01"]
    dataset = site.workspace.datasets.add("shops.csv", past.to_csv(index=False).encode())
    page.goto(f"{site.url.rstrip('/')}/datasets/{dataset.id}")
    page.locator("#target-choice input").first.click()
    page.get_by_role("option", name="sold", exact=True).click()
    page.locator("#goal-question").get_by_text("Forecast", exact=True).click()
    expect(page.locator("#goal-fields")).to_contain_text("Found 2 series in steps of 1 day")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("#status")).to_contain_text("finished")
    expect(page.locator("#forecast-subtitle")).to_contain_text("What comes in the next 7 days?")
    expect(page.locator("#forecast-subtitle")).to_contain_text("% of the last")
    expect(page.get_by_role("tab", name="Model")).to_be_in_viewport()
    page.locator("#forecast .scatterlayer .point").nth(5).click(force=True)
    expect(page.locator("#row-title")).to_contain_text("north, 2024-06-06: forecast")
    expect(page.locator("#row-body")).to_contain_text("Recent level")
    run = site.workspace.runs.all()[0]
    site.workspace.runs.feed(run.id, table[table.day.dt.month == 6])
    page.get_by_role("tab", name="Over time").click()
    expect(page.locator("#next-steps")).to_contain_text("2024-07-07")
    report = page.request.get(f"{site.url.rstrip('/')}/api/runs/{run.id}/report").text()
    assert "2024-07-07" in report
    assert "A forecast starts from a recent level" in report
