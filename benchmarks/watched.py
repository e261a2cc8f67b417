"""Runs at full speed on a warm server: the first picture, the frames a second, and the worker's time."""

import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.datasets import TASKS
from benchmarks.measure import options, print_table
from benchmarks.serving import warm_server
from clauselens import TsetlinClassifier, TsetlinRegressor, read_table
from clauselens.tables import prepare
from clauselens.warm_up import warm_up
from tests.browser.conftest import launch
from tests.server.process import WITH_DASHBOARD, ServerProcess
from tests.server.viewers import acknowledged, watch

# At each frame of the browser: the time, if the learning curve is drawn with another number of points.
NOTE_PICTURES = """
window.pictures = [];
let points = 0;
(function look() {
  const now = document.querySelector("#curve .js-plotly-plot")?._fullData?.at(-1)?.x?.length ?? 0;
  if (now && now !== points) pictures.push(performance.now() / 1000);
  points = now;
  requestAnimationFrame(look);
})();
addEventListener("click", () => (window.clicked = performance.now() / 1000), true);
"""


def worker_seconds(server: ServerProcess) -> float:
    return sum(sum(worker.cpu_times()[:2]) for worker in server.workers())


def by_websocket(server: ServerProcess, run_id: str) -> float:
    """Frames of different models, for each second from the run's start to its last frame."""
    start, moments = time.perf_counter(), set()
    with watch(server, run_id) as socket:
        for frame in acknowledged(socket):
            assert frame["state"] != "failed", frame["error"]
            moments.add(frame["moment"])
            if frame["state"] == "finished":
                break
    return len(moments - {None}) / (time.perf_counter() - start)


def by_page(server: ServerProcess, page: Page, dataset_id: str) -> tuple[float, float]:
    """The seconds from Train to the first picture, and the pictures a second from there to the last."""
    page.goto(f"{server.url}/datasets/{dataset_id}")
    page.get_by_role("button", name="Train", exact=True).click()
    page.wait_for_url("**/runs/*")
    run_id = page.url.partition("?")[0].rpartition("/")[2]
    if server.run(run_id)["pace_seconds"]:
        server.post(f"/api/runs/{run_id}/pace", json={})
    page.locator("#curve-outlook").filter(has_text="rows").wait_for()
    page.wait_for_timeout(500)
    clicked, pictures = page.evaluate("[clicked, pictures]")
    rate = (len(pictures) - 1) / (pictures[-1] - pictures[0]) if len(pictures) > 1 else 0.0
    return pictures[0] - clicked, rate


def measure(server: ServerProcess, page: Page | None, folder: Path, name: str, repeats: int) -> list[object]:
    """A bare fit and a watched run take turns. Of processor times the least counts, of others the median."""
    task, file = TASKS[name], folder / f"{name}.csv.gz"
    dataset = server.upload(file.read_bytes())
    X, y = prepare(read_table(file), task.target, drop=task.drop).training()
    estimator = (TsetlinRegressor if task.regression else TsetlinClassifier)(random_state=0)
    bare, watched, rates = [], [], []
    for _ in range(repeats):
        start = time.process_time()
        estimator.fit(X, y)
        bare.append(time.process_time() - start)
        start = worker_seconds(server)
        rates.append(by_websocket(server, server.train(dataset, task.target, drop=task.drop)))
        watched.append(worker_seconds(server) - start)
    added = min(watched) / min(bare) - 1
    row: list[object] = [
        name,
        f"{min(bare):.2f}",
        f"{min(watched):.2f}",
        f"{added:+.0%}",
        f"{median(rates):.1f}",
    ]
    if page is None:
        return [*row, "", ""]
    firsts, drawn = zip(*(by_page(server, page, dataset["id"]) for _ in range(repeats)), strict=True)
    return [*row, f"{median(drawn):.1f}", f"{median(firsts):.2f}"]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--tables", nargs="+", choices=TASKS, default=["adult"])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-page", action="store_true", help="leave the browser out")
    given = parser.parse_args()
    warm_up()
    header = ["Table", "fit, CPU s", "Worker, CPU s", "Added", "Frames a second", "Drawn a second"]
    with warm_server(command=WITH_DASHBOARD, warm_up=True) as server, sync_playwright() as playwright:
        page = None
        if not given.no_page:
            page = launch(playwright).new_page(viewport={"width": 1440, "height": 900})
            page.add_init_script(NOTE_PICTURES)
        rows = (measure(server, page, given.data, name, given.repeats) for name in given.tables)
        print_table([*header, "First picture, s"], rows)


if __name__ == "__main__":
    main()
