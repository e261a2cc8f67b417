"""Options, clocks and Markdown tables for the benchmarks."""

import argparse
import time
from collections.abc import Callable, Iterable
from pathlib import Path


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="the folder of public tables", required=True)
    return parser


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest wall time of several runs, which is the one least disturbed."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print each row as soon as it is measured."""
    names = list(header)
    print("\n| " + " | ".join(names) + " |\n|" + " --- |" * len(names), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
