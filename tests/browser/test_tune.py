"""The Tune tab."""

from playwright.sync_api import expect

from clauselens_server.records.runs import RunRequest
from tests.browser.run_page import pick
from tests.server.samples import table


def test_cancel_a_search_finish_another_and_train_with_its_best_settings(site, page):
    workspace = site.workspace
    dataset = workspace.datasets.add("t.csv", table(300).to_csv(index=False).encode())
    run = workspace.runs.create(
        RunRequest(dataset_id=dataset.id, target="y", settings={"n_clauses": 32, "epochs": 2})
    )
    page.goto(f"{site.url}runs/{run.id}?tab=tune")
    expect(page.locator("#search-note")).to_contain_text("No search yet")
    page.get_by_role("button", name="Train seeds").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#seeds-note")).to_contain_text("No other seeds yet")

    pick(page, "Number of trials", "10 trials")
    page.get_by_role("button", name="Tune").click()
    expect(page.locator("#search-note")).to_contain_text("of 30 fits")
    expect(page.locator("#trials")).to_contain_text("this run")
    best = workspace.studies.get(run.id, "search").ranking
    page.reload()
    expect(page.locator("#search-stats")).to_contain_text(f"{best.score:.3f}")
    page.get_by_role("button", name="Train with the best settings").click()
    page.wait_for_url(lambda url: run.id not in url)
    assert best.settings and workspace.runs.all()[0].settings == run.settings | best.settings
