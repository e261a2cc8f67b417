"""What a person does on the Run page, for the browser tests."""

import re
import time
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from clauselens_server.records.runs import RunRequest

# Where the rows' points of the 3D plot are on the screen, by plotly's own camera matrices.
PROJECT = """() => {
  const plot = document.querySelector("#clusters .js-plotly-plot");
  const scene = plot._fullLayout.scene._scene;
  const box = scene.glplot.canvas.getBoundingClientRect();
  const times = (m, v) => [0, 1, 2, 3].map((i) => v.reduce((sum, x, j) => sum + m[4 * j + i] * x, 0));
  const { model, view, projection } = scene.glplot.cameraParams;
  return plot._fullData.filter((trace) => trace.customdata).flatMap((trace) =>
    Array.from(trace.customdata, (row, i) => {
      const point = [trace.x[i], trace.y[i], trace.z[i]].map((value, axis) => value * scene.dataScale[axis]);
      const [x, y, , w] = times(projection, times(view, times(model, [...point, 1])));
      return { row, x: box.left + (1 + x / w) * box.width / 2, y: box.top + (1 - y / w) * box.height / 2 };
    }),
  ).filter(({ x, y }) => document.elementFromPoint(x, y)?.tagName === "CANVAS");
}"""


def start_run(workspace, table, target, name="table.csv", **options):
    dataset = workspace.datasets.add(name, table.to_csv(index=False).encode())
    return workspace.runs.create(RunRequest(dataset_id=dataset.id, target=target, **options)).id


def finished_run(workspace, table, target, **options):
    run_id = start_run(workspace, table, target, **options)
    deadline = time.monotonic() + 240
    while workspace.runs.get(run_id).state.wants_worker and time.monotonic() < deadline:
        time.sleep(0.05)
    assert workspace.runs.get(run_id).state == "finished", workspace.runs.get(run_id).error
    return run_id


def open_run(page, url, run_id, query=""):
    page.goto(f"{url}runs/{run_id}?{query}")
    expect(page.locator("#metrics .stat").first).to_be_visible()


def selection(page):
    return {
        key: values[0] for key, values in parse_qs(urlsplit(page.evaluate("location.href")).query).items()
    }


def of_plot(name, expression):
    """JavaScript for an expression of `plot`, the drawn graph with this id."""
    plot = f"document.querySelector('#{name} .js-plotly-plot:not([inert])')"
    return f"() => ((plot) => plot?._fullLayout && ({expression}))({plot})"


def names_on_axis(page, name):
    labels = page.locator(f"#{name} .ytick text")
    expect(labels.first).to_be_visible()
    return labels.all_text_contents()


def pick(page, control, option):
    page.locator(f"input[aria-label='{control}']").click()
    page.get_by_role("option", name=option, exact=True).click()


def click_a_row(page, place):
    """The grid draws cells before it has fetched them, and a click on an empty one chooses nothing."""
    page.get_by_role("tab", name="Rows").click()
    cells = page.locator(f"#rows .ag-row[row-index='{place}'] .ag-cell")
    cells.filter(has_text=re.compile(r"\d")).last.click()


def camera(page):
    return page.evaluate(of_plot("clusters", "plot._fullLayout.scene._scene.getCamera().eye"))


def click_a_point(page):
    """Click the 3D point that stands most alone, and return its row number."""
    points = page.evaluate(PROJECT)

    def room(point):
        return min(
            abs(point["x"] - other["x"]) + abs(point["y"] - other["y"])
            for other in points
            if other is not point
        )

    point = max(points, key=room)
    page.mouse.move(point["x"] + 1, point["y"])
    page.mouse.move(point["x"], point["y"])
    expect(page.locator("#clusters .hovertext", has_text="Row ")).to_contain_text(f"Row {point['row']}")
    page.mouse.down()
    page.mouse.up()
    return point["row"]
