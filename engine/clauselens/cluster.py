"""Where joblib's tasks run: in processes on this machine, or on the workers of a Dask scheduler."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from joblib import parallel_config

from clauselens.errors import ClauseLensError

PATIENCE_SECONDS = 10


def connect(address: str) -> Any:
    """A `distributed.Client`, which the caller closes."""
    try:
        from distributed import Client
    except ImportError as error:
        raise ClauseLensError(
            "A scheduler needs Dask: install ClauseLens with its `cluster` extra."
        ) from error
    try:
        return Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except OSError as error:
        raise ClauseLensError(f"Expected a Dask scheduler at {address}, but none answered.") from error
    except ValueError as error:
        raise ClauseLensError(
            f"Expected a scheduler's address, tcp://HOST:PORT, found {address!r}."
        ) from error


@contextmanager
def workers(scheduler: str | None = None, n_jobs: int = -1) -> Iterator[Any]:
    """Inside this block `joblib.Parallel()` uses the cluster, or `n_jobs` local cores. Yields the backend."""
    if scheduler is None:
        with parallel_config("loky", n_jobs=n_jobs) as config:
            yield config["backend"]
        return
    with connect(scheduler) as client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError as error:
            raise ClauseLensError(f"The scheduler at {scheduler} has no workers. Start one.") from error
        with parallel_config("dask", n_jobs=-1, client=client) as config:
            yield config["backend"]
