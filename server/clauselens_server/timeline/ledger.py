"""The one way in which a run's record changes: first on disk, then in the hub."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from clauselens_server.errors import StorageError
from clauselens_server.records.runs import Run, State
from clauselens_server.store.home import Home
from clauselens_server.timeline.hub import Hub


class Ledger:
    def __init__(self, home: Home, hub: Hub) -> None:
        self._home = home
        self._hub = hub
        self.all, self.find, self.get = hub.all, hub.find, hub.get
        self.lock = threading.RLock()
        """Hold it from reading a run until the change that depends on what was read."""

        for record in home.records("runs"):
            hub.publish(Run.model_validate_json(record))

    @contextmanager
    def saving(self, run: Run) -> Iterator[None]:
        """Save the record in one transaction with whatever the block writes, then publish it."""
        with self.lock:
            with self._home.database.transaction():
                self._home.save("runs", run.id, run.model_dump_json())
                yield
            self._hub.publish(run)

    def change(self, run_id: str, **fields: object) -> Run:
        with self.lock:
            run = self.get(run_id).changed(**fields)
            with self.saving(run):
                return run

    def set_state(self, run_id: str, state: State, **fields: object) -> Run:
        """Change the state even if the disk is full. After a restart the run then simply goes on."""
        with self.lock:
            with suppress(StorageError):
                return self.change(run_id, state=state, **fields)
            run = self.get(run_id).changed(state=state, **fields)
            self._hub.publish(run)
            return run

    def delete(self, run_id: str) -> None:
        with self.lock:
            self._home.delete("runs", run_id)
            self._hub.withdraw(run_id)
