"""Threads for kernels, which run free of the interpreter lock."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator, ExitStack
from functools import cache
from typing import TypeVar

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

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


def together(jobs: Sequence[Callable[[], T]], n_jobs: int | None) -> list[T]:
    """The results of jobs that do not depend on each other."""
    return each(lambda number: jobs[number](), len(jobs), n_jobs)


def ahead(job: Callable[[], T], n_jobs: int | None) -> Callable[[], T]:
    """Offer a job to a spare thread. Call the answer once: it does the job itself unless that has begun."""
    if n_threads(n_jobs) < 2:
        return job
    offered = _spare_thread().submit(one_blas_thread(job))
    return lambda: job() if offered.cancel() else offered.result()


@cache
def _spare_thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1)


class _OneBlasThread(ContextDecorator):
    """Our matrices are small: BLAS's threads make a fit several times slower, and its sums round differently.

    The limit holds for the whole process, so it is lifted only when the last of several fits leaves it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._limit = ExitStack()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_blas().limit(limits=1))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


one_blas_thread = _OneBlasThread()


def with_one_blas_thread(steps: Iterator[None]) -> Iterator[None]:
    """The same steps. Between them the caller has BLAS as it was."""
    while True:
        with one_blas_thread:
            try:
                next(steps)
            except StopIteration:
                return
        yield


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
