import numpy as np
from playwright.sync_api import expect

from tests.browser.run_page import finished_run, of_plot, open_run, selection, start_run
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


# The page's clock runs slow, so that even an emulated GPU seems quick enough for points to glide.
NOTE_GLIDES = """() => {
  const now = performance.now.bind(performance);
  const start = now();
  window.pause = 1000; // figures that follow closely do not glide
  performance.now = () => start + pause + (now() - start) / 20;
  const animate = Element.prototype.animate;
  window.outlines = [];
  Element.prototype.animate = function (frames, ...rest) {
    outlines.push(frames.d);
    return animate.call(this, frames, ...rest);
  };
  const react = Plotly.react;
  window.places = [];
  Plotly.react = async (plot, ...rest) => {
    await react(plot, ...rest);
    if (plot.closest("#clusters")) places.push(plot._fullData.find((trace) => trace.customdata).x[0]);
  };
}"""


def test_bars_and_points_glide_to_another_moment(site, page):
    run_id = finished_run(site.workspace, table(300), "y")
    moments = site.workspace.history.moments(run_id)
    *_, first, second, _ = {moment.rows_seen: moment.seq for moment in moments}.values()
    open_run(page, site.url, run_id)
    page.wait_for_function(of_plot("clusters", "plot._fullLayout.scene"))
    page.evaluate(NOTE_GLIDES)
    page.evaluate(f"lens.choose({{ at: {first} }})")
    page.wait_for_function("places.length && outlines.length")
    start, end = page.evaluate("outlines[0]")
    assert start != end and page.evaluate("(outline) => CSS.supports('d', outline)", end)
    page.evaluate(f"pause += 1000; lens.choose({{ at: {second} }})")
    page.wait_for_function("new Set(places).size > 4")  # two moments, and places between
