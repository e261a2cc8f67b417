"""The memory of the server and its worker while a watched run is fed a million rows over HTTP."""

import argparse
import time
from collections.abc import Iterator
from contextlib import suppress
from threading import Thread

from websockets.exceptions import ConnectionClosed

from benchmarks.measure import print_table
from benchmarks.serving import made_up, megabytes, warm_server
from tests.server.process import ServerProcess
from tests.server.viewers import acknowledged, watch

BATCH_ROWS, COLUMNS, READINGS = 2000, 8, 5


def send(server: ServerProcess, run_id: str, seed: int) -> None:
    body = b'{"rows":' + made_up(BATCH_ROWS, COLUMNS, seed).to_json(orient="records").encode() + b"}"
    request = {"content": body, "headers": {"Content-Type": "application/json"}}
    while (answer := server.http.post(f"/api/runs/{run_id}/rows", **request)).status_code == 429:
        time.sleep(float(answer.headers["Retry-After"]))
    answer.raise_for_status()


def keep_watching(server: ServerProcess, run_id: str) -> None:
    with suppress(ConnectionClosed), watch(server, run_id) as socket:
        for _ in acknowledged(socket):
            pass


def readings(server: ServerProcess, run_id: str, rows: int) -> Iterator[list[str]]:
    batches = rows // BATCH_ROWS // READINGS
    for reading in range(READINGS):
        start = time.perf_counter()
        for batch in range(batches):
            send(server, run_id, seed=1 + reading * batches + batch)
        run = server.until(run_id, lambda run: run["learnt_rows"] == run["fed_rows"])
        rate = batches * BATCH_ROWS / (time.perf_counter() - start)
        disk = sum(path.stat().st_size for path in server.home.glob("clauselens.db*")) / 1e6
        figures = [run["learnt_rows"], megabytes(server.process), megabytes(*server.workers()), disk, rate]
        yield [f"{figure:,.0f}" for figure in figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    given = parser.parse_args()
    with warm_server(workers=1) as server:
        run_id = server.finished(server.train(server.upload(made_up(2000, COLUMNS))))["id"]
        Thread(target=keep_watching, args=(server, run_id), daemon=True).start()
        header = ["Rows learnt", "Server, MB", "Worker, MB", "Database, MB", "Rows a second"]
        print_table(header, readings(server, run_id, given.rows))


if __name__ == "__main__":
    main()
