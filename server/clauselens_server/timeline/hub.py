"""The newest state of every run, and the viewers who wait for the next."""

import asyncio
import threading
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from clauselens_server.errors import NotFound
from clauselens_server.records.runs import Run


class Hub:
    """Nothing is queued for a viewer: it has one flag, so a slow one costs nothing and delays no one."""

    def __init__(self) -> None:
        self._runs: dict[str, Run] = {}
        self._viewers: dict[asyncio.Event, tuple[str, asyncio.AbstractEventLoop]] = {}
        self._lock = threading.Lock()

    def all(self) -> list[Run]:
        """Oldest first."""
        with self._lock:
            return list(self._runs.values())

    def find(self, run_id: str) -> Run | None:
        return self._runs.get(run_id)

    def get(self, run_id: str) -> Run:
        if run := self._runs.get(run_id):
            return run
        raise NotFound(f"There is no run {run_id!r}. It may have been deleted.")

    def publish(self, run: Run) -> None:
        with self._lock:
            self._runs[run.id] = run
            self._wake(run.id)

    def withdraw(self, run_id: str) -> None:
        with self._lock:
            self._runs.pop(run_id, None)
            self._wake(run_id)

    async def watch(self, run_id: str) -> AsyncGenerator[Run]:
        """The run at once, then its newest state whenever it has changed. Ends when it is deleted."""
        run: Run | None = self.get(run_id)
        changed = asyncio.Event()
        with self._lock:
            self._viewers[changed] = (run_id, asyncio.get_running_loop())
        try:
            shown = None
            while run := self._runs.get(run_id):
                if run is shown:
                    await changed.wait()
                    changed.clear()
                else:
                    shown = run
                    yield run
        finally:
            self._viewers.pop(changed, None)

    async def deletion(self, run_id: str) -> None:
        """Returns once the run is gone."""
        with suppress(NotFound):
            async with aclosing(self.watch(run_id)) as changes:
                async for _ in changes:
                    pass

    def _wake(self, run_id: str) -> None:
        for changed, (watched, loop) in self._viewers.copy().items():
            if watched == run_id and not changed.is_set():
                with suppress(RuntimeError):  # the viewer's loop has closed
                    loop.call_soon_threadsafe(changed.set)
