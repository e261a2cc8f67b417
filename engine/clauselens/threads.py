"""Threads for kernels, which run free of the interpreter lock."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from joblib import effective_n_jobs


def n_threads(n_jobs: int | None) -> int:
    """None means one, and -1 all cores."""
    return 1 if n_jobs is None else int(effective_n_jobs(n_jobs))


def each(work: Callable[[int], object], count: int, n_jobs: int | None) -> None:
    """Call `work` with 0 to count - 1, in any order."""
    numbers = iter(range(count))

    def drain() -> None:
        for number in numbers:
            work(number)

    n_others = min(n_threads(n_jobs), count) - 1
    if n_others < 1:
        return drain()
    with ThreadPoolExecutor(n_others) as pool:
        others = [pool.submit(drain) for _ in range(n_others)]
        drain()
        for other in others:
            other.result()
    return None
