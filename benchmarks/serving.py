"""What the benchmarks of the server share: a warm server process, made-up tables, and gauges."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv

from tests.server import samples
from tests.server.process import ServerProcess
from tests.server.viewers import acknowledged, watch


@contextmanager
def warm_server(**settings: object) -> Iterator[ServerProcess]:
    """It has trained, streamed and explained one small run, so no kernel is left to load."""
    with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder, "home"), **settings) as server:
        run_id = server.train(server.upload(samples.table()))
        watch_to_the_end(server, run_id)
        server.get(f"/api/runs/{run_id}/rows/0/explanation")
        yield server


def watch_to_the_end(server: ServerProcess, run_id: str) -> int:
    """Acknowledge every frame, and count them."""
    with watch(server, run_id) as socket:
        for count, frame in enumerate(acknowledged(socket), 1):
            assert frame["state"] != "failed", frame["error"]
            if frame["state"] == "finished":
                return count
    raise AssertionError("the stream ended early")


def made_up(rows: int, columns: int, seed: int = 0) -> pd.DataFrame:
    """Normal numbers to four decimals. The class `y` is a noisy function of the first five."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)).round(4)
    score = X[:, 0] + X[:, 1] * X[:, 2] + np.abs(X[:, 3]) - X[:, 4] ** 2 + random.normal(0, 0.5, rows)
    return pd.DataFrame(X, columns=[f"c{n}" for n in range(columns)]).assign(
        y=np.where(score > 0, "yes", "no")
    )


def as_csv(table: pd.DataFrame) -> bytes:
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), sink)
    return sink.getvalue().to_pybytes()


def megabytes(*processes: psutil.Process) -> float:
    return sum(process.memory_info().rss for process in processes) / 1e6


@contextmanager
def peak_megabytes(*processes: psutil.Process) -> Iterator[list[float]]:
    """For each process, the most that was seen while the block ran."""
    peaks, done = [megabytes(process) for process in processes], threading.Event()

    def look() -> None:
        with suppress(psutil.NoSuchProcess):
            while not done.wait(0.05):
                peaks[:] = map(max, peaks, map(megabytes, processes))

    threading.Thread(target=look, daemon=True).start()
    try:
        yield peaks
    finally:
        done.set()


def percentiles(seconds: list[float]) -> list[str]:
    """The median, the 95th percentile and the longest, in milliseconds."""
    return [f"{1000 * value:.0f}" for value in np.percentile(seconds, [50, 95, 100])]
