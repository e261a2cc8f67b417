"""From starting the server to a small table's finished model: with no kernel compiled, and once more."""

import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import options, print_table
from tests.server.process import ServerProcess

SERVE = [sys.executable, "-P", "-m", "clauselens_cli", "serve"]
SETTLING_SECONDS = 3  # in which a server that has compiled all it will uses next to no processor time


def start(home: Path, table: bytes) -> tuple[float, float]:
    """The seconds to the model, and the processor seconds that the server and its children took for it."""
    began = time.perf_counter()
    with ServerProcess(home, SERVE, warm_up=True) as server:
        run_id = server.train(server.upload(table), "disease", drop=["num"])
        while server.run(run_id)["state"] in ("queued", "running"):
            time.sleep(0.2)
        seconds, used = time.perf_counter() - began, processor_seconds(server)
        assert server.run(run_id)["state"] == "finished", server.output
        before = 0.0
        while (now := processor_seconds(server)) > before + 0.3:
            before = now
            time.sleep(SETTLING_SECONDS)
    return seconds, used


def processor_seconds(server: ServerProcess) -> float:
    children = [*server.workers(), *server.readers()]
    return sum(server.process.cpu_times()[:4]) + sum(sum(child.cpu_times()[:2]) for child in children)


def main() -> None:
    table = (options(__doc__).parse_args().data / "heart.csv.gz").read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        times = {name: start(Path(folder, name), table) for name in ("first", "later")}
    lines = [[name, f"{seconds:.1f}", f"{used:.1f}"] for name, (seconds, used) in times.items()]
    print_table(["Start", "Seconds to the model", "Processor seconds"], lines)


if __name__ == "__main__":
    main()
