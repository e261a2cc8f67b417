import numpy as np
from playwright.sync_api import expect

from tests.browser.run_page import of_plot, open_run, selection, start_run
from tests.server.samples import table


def test_follow_an_event_to_its_moment_and_its_automata(site, page):
    rows = table(3000)
    rows["y"] = np.where((rows.a > 0.5) ^ (rows.b > 0.5), "yes", "no")
    run_id = start_run(site.workspace, rows, "y", pace_seconds=6)
    open_run(page, site.url, run_id)
    expect(page.locator("#curve-outlook")).to_contain_text("ore rows")
    moments = site.workspace.history.moments(run_id)
    assert page.evaluate(of_plot("curve", "plot.data[1].x")) == [moment.rows_seen for moment in moments]
    assert page.evaluate(of_plot("curve", "plot._fullLayout.xaxis.type")) == "log"

    page.get_by_role("button", name="All events").click()
    rule = [event for moment in moments for event in moment.events if event.clause is not None][-1]
    page.locator("#events p", has_text=rule.text).first.get_by_role("button", name="Its automata").click()
    model = site.workspace.history.scene(run_id, rule.moment).snapshot.model
    expect(page.locator("#automata-about")).to_contain_text(model.text(rule.clause))
    expect(page.locator("#automata .automaton")).to_have_count(10)
    assert selection(page)["at"] == str(rule.moment)
