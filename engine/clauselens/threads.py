"""Threads for kernels, which run free of the interpreter lock."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import effective_n_jobs

T = TypeVar("T")


def n_threads(n_jobs: int | None) -> int:
    """None means one, and -1 all cores."""
    return 1 if n_jobs is None else int(effective_n_jobs(n_jobs))


def each(work: Callable[[int], T], count: int, n_jobs: int | None) -> list[T]:
    """`work` applied to 0 to count - 1."""
    n_workers = min(n_threads(n_jobs), count)
    if n_workers < 2:
        return [work(number) for number in range(count)]
    with ThreadPoolExecutor(n_workers) as pool:
        return list(pool.map(work, range(count)))
