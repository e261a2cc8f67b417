"""Time and memory from the upload to the end of a watched run with default settings, as tables grow."""

import argparse
import time

from benchmarks.measure import print_table
from benchmarks.serving import as_csv, made_up, peak_megabytes, warm_server, watch_to_the_end


def measure(shape: str) -> list[str]:
    """On a server of its own, so that the peaks are this table's."""
    rows, columns = map(int, shape.split("x"))
    content = as_csv(made_up(rows, columns))
    with warm_server(workers=1) as server, peak_megabytes(server.process, *server.workers()) as peaks:
        start = time.perf_counter()
        dataset = server.upload(content)
        uploaded = time.perf_counter()
        watch_to_the_end(server, server.train(dataset))
        figures = [
            rows,
            columns,
            len(content) / 1e6,
            uploaded - start,
            time.perf_counter() - uploaded,
            *peaks,
        ]
    return [f"{figure:,.0f}" for figure in figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--shapes", nargs="+", metavar="ROWSxCOLUMNS", default=["100000x30", "1000000x30", "10000x1000"]
    )
    header = ["Rows", "Columns", "CSV, MB", "Upload, s", "Run, s", "Server's peak, MB", "Worker's peak, MB"]
    print_table(header, map(measure, parser.parse_args().shapes))


if __name__ == "__main__":
    main()
