import math
import re

import httpx
from playwright.sync_api import expect
from sklearn.datasets import load_breast_cancer, load_iris

from clauselens_server.records.runs import Pace
from clauselens_server.views.clusters import cloud
from tests.browser.run_page import (
    camera,
    click_a_point,
    click_a_row,
    finished_run,
    of_plot,
    open_run,
    pick,
    selection,
    start_run,
)

# Counts the different pictures that each chart has drawn.
COUNT_FRAMES = """() => {
  window.pictures = { importance: new Set(), ranges: new Set(), clusters: new Set() };
  setInterval(() => {
    for (const [id, seen] of Object.entries(pictures)) {
      const traces = document.querySelector(`#${id} .js-plotly-plot:not([inert])`)?._fullData ?? [];
      const picture = traces.map((trace) => [trace.x?.slice(0, 50), trace.marker?.color]);
      if (traces.length) seen.add(JSON.stringify(picture));
    }
  }, 30);
}"""


def wait_for_frames(page, more):
    before = page.evaluate("Object.values(pictures).map((seen) => seen.size)")
    page.wait_for_function(f"Object.values(pictures).every((seen, i) => seen.size >= {before}[i] + {more})")


def wait_for_last_points(page, workspace, run_id):
    scene = workspace.history.scene(run_id)
    total = cloud(scene.rows, scene.snapshot.model, layout="contributions").points[:, 0].sum()
    drawn = "plot._fullData.filter((t) => t.customdata).flatMap((t) => [...t.x]).reduce((a, b) => a + b)"
    page.wait_for_function(of_plot("clusters", f"Math.abs({drawn} - {total}) < 1e-3"))


def test_upload_train_watch_turn_the_plot_and_click_a_point(site, page, tmp_path):
    cancer = load_breast_cancer(as_frame=True)
    table = cancer.data.assign(diagnosis=cancer.target_names[cancer.target])
    table.to_csv(tmp_path / "cancer.csv", index=False)
    page.goto(site.url)
    page.evaluate(COUNT_FRAMES)
    page.locator("input[type=file]").set_input_files(tmp_path / "cancer.csv")
    page.get_by_role("button", name="Train", exact=True).click()
    page.wait_for_url("**/runs/*")
    run_id = page.url.rsplit("/", 1)[1]
    assert site.workspace.runs.get(run_id).pace_seconds == 10
    # A loaded machine may take those ten seconds to open the page.
    site.workspace.runs.pause(run_id)
    site.workspace.runs.set_pace(run_id, Pace(pace_seconds=60))
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#status")).to_contain_text("paced")
    wait_for_frames(page, 5)

    box, before = page.locator("#clusters").bounding_box(), camera(page)
    page.mouse.move(box["x"] + 30, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + 90, box["y"] + 50, steps=3)
    wait_for_frames(page, 1)
    page.mouse.move(box["x"] + 150, box["y"] + 60, steps=3)
    page.mouse.up()
    wait_for_frames(page, 2)
    assert math.dist(before.values(), camera(page).values()) > 0.3
    assert "row" not in selection(page), "a drag is not a click"

    page.get_by_role("button", name="Full speed").click()
    expect(page.locator("#status")).to_contain_text("finished")
    wait_for_last_points(page, site.workspace, run_id)
    row = click_a_point(page)
    answer = httpx.get(f"{site.url}api/runs/{run_id}/rows/{row}/explanation").json()
    panel, (feature, *_) = page.locator("#explanation"), answer["reasons"]["effects"]
    expect(panel).to_contain_text(f"Row {row}: predicted {answer['prediction']}")
    expect(panel).to_contain_text(f"truly {table.diagnosis[row]}")
    expect(panel).to_contain_text(f"{feature}{table[feature][row]:g}")
    panel.get_by_role("button", name="Show every feature").click()
    expect(panel).to_contain_text(answer["clauses"][0]["text"])
    assert page.evaluate(
        "document.querySelector('[role=tablist]').getBoundingClientRect().bottom <= innerHeight"
    )


def test_a_row_of_the_table_is_explained_as_the_model_learns_and_the_run_obeys(site, page):
    run_id = start_run(site.workspace, load_iris(as_frame=True).frame, "target", pace_seconds=60)
    open_run(page, site.url, run_id)
    click_a_row(page, 3)
    expect(page.locator("#explanation")).to_contain_text("Row 3:")
    first = page.locator("#row-body").text_content()
    expect(page.locator("#row-body")).not_to_have_text(first)
    for button, state in (("Pause", "paused"), ("Resume", "running"), ("Stop", "stopped")):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#status")).to_contain_text(state)
    page.reload()
    expect(page.locator("#explanation")).to_contain_text("Row 3:")
    site.workspace.runs.delete(run_id)
    expect(page.get_by_text("This run has been deleted.")).to_be_visible()


def test_without_webgl_a_lasso_selects_rows_that_can_be_downloaded(site, page):
    iris = load_iris(as_frame=True).frame
    iris.insert(0, "flower", [f"F{number:03}" for number in range(150)])
    page.add_init_script(
        """const real = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
          return kind.includes("webgl") ? null : real.call(this, kind, ...rest);
        };"""
    )
    open_run(page, site.url, finished_run(site.workspace, iris, "target"))
    expect(page.locator("#clusters-sample")).to_contain_text("no WebGL")
    page.wait_for_function(of_plot("clusters", "plot.data[0]?.type === 'scatter'"))
    area = page.locator("#clusters .nsewdrag").bounding_box()
    page.mouse.move(area["x"] + 5, area["y"] + 5)
    page.mouse.down()
    for across, down in ((0.5, 0.01), (0.5, 0.99), (0.01, 0.99)):
        page.mouse.move(area["x"] + across * area["width"], area["y"] + down * area["height"], steps=4)
    outline = page.locator("#clusters .selectionlayer path, #clusters .select-outline")
    expect(outline).not_to_have_count(0)
    page.mouse.up()
    expect(page.locator("#group")).to_contain_text("rows inside the lasso. Error rate")
    expect(page.locator("#importance-subtitle")).to_contain_text("in this group")

    left = "plot._fullData.flatMap((t) => Array.from(t.customdata ?? []).filter((_, i) => t.x[i] < LIMIT))"
    surely, perhaps = (
        set(page.evaluate(of_plot("clusters", left.replace("LIMIT", x)))) for x in ("0.48", "0.52")
    )
    with page.expect_download() as download:
        page.locator("#group").get_by_text("Download").click()
    saved = {int(number) for number in re.findall(r"F(\d{3})", download.value.path().read_text())}
    assert surely and surely <= saved <= perhaps

    # The group's own dimming has taken the outline's place.
    dimmed = "(plot._fullData.find((trace) => trace.name === 'outside the group')?.x.length ?? 0)"
    page.wait_for_function(of_plot("clusters", f"{dimmed} === {len(iris) - len(saved)}"))
    page.locator("#group").get_by_role("button", name="Clear").click()
    page.wait_for_function(of_plot("clusters", f"{dimmed} === 0"))
    expect(outline).to_have_count(0)
    page.wait_for_function(of_plot("clusters", "plot._fullData.every((trace) => !trace.selectedpoints)"))

    page.get_by_text("Other views").click()
    pick(page, "Layout of the points", "Smooth layout")
    page.get_by_text("Other views").click()  # while it is open, it covers a corner of the plot
    page.locator("#clusters .annotation-text-g", has_text="petal length").click()
    expect(page.locator("#group")).to_contain_text(re.compile("led by petal length|No row is in"))
    assert selection(page)["group"] == "centroid:petal length (cm)"
