"""A version in service: its speed over HTTP, its memory over a long log, and its alerts.

The peer for speed is the run's own `/predict`, which gives no reasons and logs nothing.
"""

import json
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.datasets import load
from benchmarks.measure import options, print_table
from benchmarks.serving import megabytes, warm_server
from tests.server.process import ServerProcess

TRAINED_ROWS = 8000
BATCH_ROWS = 5000
STREAMS, STREAM_ROWS, ROWS_A_LOOK = 20, 2000, 250
JSON = {"Content-Type": "application/json"}


def records(X: pd.DataFrame) -> list[dict[str, object]]:
    return json.loads(X.to_json(orient="records", date_format="iso"))


def timed(server: ServerProcess, path: str, bodies: list[dict[str, object]]) -> tuple[float, float]:
    """Seconds for a request: the median by the clock, and the mean of the server's processor time."""
    contents, waits = [json.dumps(body).encode() for body in bodies], []
    before = sum(server.process.cpu_times()[:2])
    for content in contents:
        start = time.perf_counter()
        server.http.post(path, content=content, headers=JSON).raise_for_status()
        waits.append(time.perf_counter() - start)
    return float(np.median(waits)), (sum(server.process.cpu_times()[:2]) - before) / len(bodies)


def keyed(rows: list[dict[str, object]], batch: int) -> dict[str, object]:
    return {"rows": rows, "keys": [f"{batch}-{row}" for row in range(len(rows))]}


def speed(server: ServerProcess, name: str, run: str, version: str, X: pd.DataFrame) -> Iterator[list[str]]:
    rows = records(X[:BATCH_ROWS])
    ways = {"version": f"{version}/predict", "without reasons": f"{version}/predict?reasons=0"}
    for number, (way, path) in enumerate((ways | {"run": f"{run}/predict"}).items()):
        singles = [keyed([row], 1000 * number + n) for n, row in enumerate(rows[:300])]
        batches = [keyed(rows, 1000 * number + 500 + n) for n in range(7)]
        if way == "run":
            singles, batches = ([{"rows": body["rows"]} for body in each] for each in (singles, batches))
        timed(server, path, singles[:1])
        one, many = timed(server, path, singles[1:]), timed(server, path, batches)
        yield [name, way, *(f"{1000 * t:.1f}" for t in one), *(f"{len(rows) / t:,.0f}" for t in many)]


def alerts(server: ServerProcess, version: str, X: pd.DataFrame, y: pd.Series) -> list[str]:
    """Steady streams have labels, and are looked at as they grow. Then one number moves by half an sd."""
    random, alarms, delays = np.random.default_rng(0), 0, []
    numbers = [name for name in X.select_dtypes("number") if X[name].nunique() > 20]
    for stream in range(STREAMS):
        server.http.delete(f"{version}/log")
        order, alarmed = random.permutation(len(X)), False
        for start in range(0, STREAM_ROWS, 2 * ROWS_A_LOOK):
            chosen = order[start : start + 2 * ROWS_A_LOOK]
            body = keyed(records(X.iloc[chosen]), start)
            server.post(f"{version}/predict?reasons=0", json=body)
            server.post(f"{version}/labels", json={"keys": body["keys"], "labels": y.iloc[chosen].tolist()})
            alarmed |= bool(server.get(f"{version}/monitor")["alerts"])
        alarms += alarmed
        name = numbers[stream % len(numbers)]
        shifted = X.iloc[order[STREAM_ROWS:]].assign(**{name: lambda rows, n=name: rows[n] + X[n].std() / 2})
        delays.append(rows_until_named(server, version, shifted, name))
    return [f"{alarms} of {STREAMS}", f"{np.median(delays):,.0f}", f"{max(delays):,.0f}"]


def rows_until_named(server: ServerProcess, version: str, rows: pd.DataFrame, name: str) -> float:
    for stop in range(ROWS_A_LOOK, 2001, ROWS_A_LOOK):
        server.post(f"{version}/predict?reasons=0", json={"rows": records(rows[stop - ROWS_A_LOOK : stop])})
        if any(f'"{name}" ' in alert for alert in server.get(f"{version}/monitor")["alerts"]):
            return stop
    return np.inf


def memory(server: ServerProcess, version: str, X: pd.DataFrame, n_rows: int) -> Iterator[list[str]]:
    server.http.delete(f"{version}/log")
    rows, n_batches = records(X[:BATCH_ROWS]), n_rows // BATCH_ROWS
    for batch in range(1, n_batches + 1):
        server.http.post(f"{version}/predict?reasons=0", json=keyed(rows, batch)).raise_for_status()
        if batch % max(1, n_batches // 5) == 0:
            logged = server.get(f"{version}/monitor")["rows"]
            yield [f"{logged:,}", f"{megabytes(server.process):.0f}"]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--tables", nargs="+", default=["adult", "bank", "california_housing"])
    parser.add_argument("--parts", nargs="+", default=["speed", "alerts", "memory"])
    parser.add_argument("--logged", type=int, default=1_000_000, help="rows for the test of memory")
    asked = parser.parse_args()
    with warm_server(workers=1) as server:
        served = {}
        for name in asked.tables:
            X, y = load(asked.data, name)
            X = X.sample(frac=1, random_state=0)
            y = y[X.index]
            first = X[:TRAINED_ROWS].assign(y=y[:TRAINED_ROWS])
            run = f"/api/runs/{server.finished(server.train(server.upload(first)))['id']}"
            version = "/api/versions/" + server.post(f"{run}/versions", 201, json={"name": name})["id"]
            served[name] = run, version, X[TRAINED_ROWS:], y[TRAINED_ROWS:]
        if "speed" in asked.parts:
            header = ["table", "route", "one row, ms", "of processor", "rows a second", "of processor"]
            print_table(
                header, (line for name, own in served.items() for line in speed(server, name, *own[:3]))
            )
        if "alerts" in asked.parts:
            header = ["table", "steady streams that alert", "rows until a shift is named", "at worst"]
            print_table(header, ([name, *alerts(server, *own[1:])] for name, own in served.items()))
        if "memory" in asked.parts:
            _, version, X, _ = served[asked.tables[0]]
            print_table(["rows logged", "MB"], memory(server, version, X, asked.logged))


if __name__ == "__main__":
    main()
