"""Runs at full speed on a warm server: the first picture, the frames a second, and the worker's time."""

import time
from collections.abc import Iterator
from itertools import chain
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

Row = list[object]

# For each plot, the times at which it was drawn with a new picture of the run.
NOTE_PICTURES = """
window.pictures = { importance: [], ranges: [], clusters: [], curve: [] };
const last = {};
(function look() {
  for (const [id, times] of Object.entries(pictures)) {
    // The server sends a figure only if it has changed. The steps of a glide share its labels.
    const picture = document.querySelector(`#${id} .js-plotly-plot:not([inert])`)?.layout?.meta;
    if (picture && picture !== last[id]) times.push(Date.now() / 1000);
    last[id] = picture;
  }
  requestAnimationFrame(look);
})();
addEventListener("click", () => (window.clicked ??= Date.now() / 1000), true);
"""
SETTING_UP_MS = 4000  # a person reads the Set-up page for at least so long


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


def by_page(server: ServerProcess, page: Page, dataset_id: str, hurry: bool) -> tuple[float, float, float]:
    """The seconds from Train to the first picture, then the pictures a second of the best and worst plot.

    They are counted until the run ends: at its default pace or, with `hurry`, at full speed.
    """
    page.goto(f"{server.url}/datasets/{dataset_id}")
    page.get_by_role("button", name="Train", exact=True).wait_for()
    page.wait_for_timeout(SETTING_UP_MS)
    page.get_by_role("button", name="Train", exact=True).click()
    page.wait_for_function("Object.values(pictures).every((times) => times.length)", polling=100)
    run_id = page.url.partition("?")[0].rpartition("/")[2]
    start = time.time()
    if hurry:
        server.post(f"/api/runs/{run_id}/pace", json={})
    while server.run(run_id)["state"] != "finished":
        time.sleep(0.1)
    end = time.time()
    clicked, pictures = page.evaluate("[clicked, Object.values(pictures)]")
    rates = [sum(start < at <= end for at in times) / (end - start) for times in pictures]
    return min(times[0] for times in pictures) - clicked, max(rates), min(rates)


def measure(server: ServerProcess, page: Page | None, folder: Path, name: str, repeats: int) -> Iterator[Row]:
    """A bare fit, a run and a watched run take turns. The least time counts, and the median rate."""
    task, file = TASKS[name], folder / f"{name}.csv.gz"
    dataset = server.upload(file.read_bytes())
    X, y = prepare(read_table(file), task.target, drop=task.drop).training()
    estimator = (TsetlinRegressor if task.regression else TsetlinClassifier)(random_state=0)
    bare, unwatched, watched, rates = [], [], [], []
    for _ in range(repeats):
        start = time.process_time()
        estimator.fit(X, y)
        bare.append(time.process_time() - start)
        start = worker_seconds(server)
        server.finished(server.train(dataset, task.target, drop=task.drop))
        unwatched.append(worker_seconds(server) - start)
        start = worker_seconds(server)
        rates.append(by_websocket(server, server.train(dataset, task.target, drop=task.drop)))
        watched.append(worker_seconds(server) - start)
    yield [name, "Watched worker's CPU s", f"{min(watched):.2f}"]
    yield [name, "... against an unwatched one", f"{min(watched) / min(unwatched) - 1:+.0%}"]
    yield [name, "... against a bare `fit`", f"{min(watched) / min(bare) - 1:+.0%}"]
    yield [name, "Websocket, frames a second", f"{median(rates):.1f}"]
    if page is None:
        return
    for pace, hurry in (("at full speed", True), ("at the default pace", False)):
        found = [by_page(server, page, dataset["id"], hurry) for _ in range(repeats)]
        first, best, worst = map(median, zip(*found, strict=True))
        yield [name, f"Each plot's pictures a second, {pace}", f"{worst:.1f} to {best:.1f}"]
    yield [name, "Train to the first picture, s", f"{first:.2f}"]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--tables", nargs="+", choices=TASKS, default=["adult"])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-page", action="store_true", help="leave the browser out")
    given = parser.parse_args()
    warm_up()
    # The rival that is fitted after a run would be counted as the next run's worker.
    serving = warm_server(command=WITH_DASHBOARD, warm_up=True, measure_reading_cost=False)
    with serving as server, sync_playwright() as playwright:
        page = None
        if not given.no_page:
            page = launch(playwright).new_page(viewport={"width": 1440, "height": 900})
            page.add_init_script(NOTE_PICTURES)
        tables = (measure(server, page, given.data, name, given.repeats) for name in given.tables)
        print_table(["Table", "Figure", "Value"], chain.from_iterable(tables))


if __name__ == "__main__":
    main()
