from playwright.sync_api import expect

from clauselens_server.records.runs import Pace
from tests.browser.run_page import finished_run, of_plot, open_run, selection
from tests.engine.tsetlin.test_inside import X, Y


def test_a_newcomer_watches_noisy_xor_clicks_a_clause_and_changes_s(site, page):
    page.goto(site.url)
    page.get_by_role("button", name="Noisy XOR").click()
    page.wait_for_url("**/runs/*")
    [run] = site.workspace.runs.all()
    site.workspace.runs.set_pace(run.id, Pace(rows_per_second=20))  # so that a slow browser finds it running
    page.wait_for_function(of_plot("bank", "plot.data[0].meta.lines.length === 24"))
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#change-settings")).to_be_enabled()

    page.locator("#bank .nsewdrag").click(position={"x": 40, "y": 4})
    page.wait_for_url("**/*machine_clause=*")
    expect(page.locator("#own-title")).to_have_text(f"Clause {selection(page)['machine_clause']}")
    expect(page.locator("#trace .trace-bank")).to_have_count(2)

    page.get_by_label("Specificity s").fill("4.5")
    page.get_by_role("button", name="Change, and carry on").click()
    expect(page.locator("#change-log")).to_contain_text("s = 4.5")
    page.get_by_role("button", name="Full speed").click()
    expect(page.locator("#status")).to_contain_text("finished")
    expect(page.locator("#machine-answer")).to_contain_text("looks healthy")


def test_from_the_alarm_to_a_better_model_in_two_clicks(site, page):
    settings = {"recipe": "paper", "specificity": 900, "epochs": 12}
    open_run(page, site.url, finished_run(site.workspace, X.assign(y=Y), "y", settings=settings), "space=2d")
    page.get_by_role("button", name="See why").click()
    page.get_by_role("button", name="Train again with s = 5, and compare").click()
    page.wait_for_url("**/compare?*")
    assert site.workspace.runs.get(selection(page)["b"]).settings["specificity"] == 5
