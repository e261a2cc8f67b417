"""How long a row's explanation takes over HTTP, while the run trains and a client watches it."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.measure import print_table, seconds
from benchmarks.serving import as_csv, made_up, percentiles, warm_server, watch_to_the_end


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--columns", type=int, default=200)
    given = parser.parse_args()
    random, times = np.random.default_rng(0), []
    with warm_server() as server, ThreadPoolExecutor() as threads:
        dataset = server.upload(as_csv(made_up(given.rows, given.columns)))
        while len(times) < 200:
            run_id = server.train(dataset)
            viewer = threads.submit(watch_to_the_end, server, run_id)
            server.until(run_id, lambda run: run["moment"])
            while not viewer.done():
                path = f"/api/runs/{run_id}/rows/{random.integers(given.rows)}/explanation"
                times.append(seconds(lambda path=path: server.get(path)))
                time.sleep(0.1)
            viewer.result()
    header = ["Rows", "Columns", "Requests", "Median, ms", "95th percentile, ms", "Longest, ms"]
    print_table(header, [[f"{given.rows:,}", given.columns, len(times), *percentiles(times)]])


if __name__ == "__main__":
    main()
