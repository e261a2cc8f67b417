"""Everything that a server does, without HTTP. The routes and the dashboard both call this."""

import logging
import threading
from contextlib import ExitStack

from clauselens.warm_up import warm_up_views
from clauselens_server.reading.connections import Connections
from clauselens_server.reading.datasets import Datasets
from clauselens_server.reading.readers import Readers
from clauselens_server.records.runs import State
from clauselens_server.runs.lifecycle import Runs
from clauselens_server.runs.rivals import Rivals
from clauselens_server.runs.studies import Studies
from clauselens_server.settings import Settings
from clauselens_server.store.home import Home
from clauselens_server.timeline.history import History
from clauselens_server.timeline.hub import Hub
from clauselens_server.timeline.ledger import Ledger
from clauselens_server.training.cluster import ClusterPool
from clauselens_server.training.local import LocalPool
from clauselens_server.training.protocol import Pool
from clauselens_server.training.supervisor import Supervisor
from clauselens_server.versions.registry import RenderReport, Versions

log = logging.getLogger(__name__)


class Workspace:
    """Its methods block, and may be called from any thread."""

    def __init__(self, settings: Settings, render_report: RenderReport | None = None) -> None:
        self.settings = settings
        self.warm = not settings.warm_up
        self.hub = Hub()
        self._closed = False
        with ExitStack() as undo:
            self.home = home = Home(settings.home)
            undo.callback(home.close)
            self.token = settings.token or (home.token() if settings.needs_token else None)
            ledger = Ledger(home, self.hub)
            self.history = History(settings, home, ledger)
            self.rivals = rivals = Rivals(settings, home, ledger, self.history)
            undo.callback(rivals.close)
            self.versions = Versions(settings, home, self.history, rivals.in_reports(render_report))
            undo.callback(self.versions.close)
            self.studies = Studies(settings, home, ledger, self.history)
            undo.callback(self.studies.close)
            pool: Pool = (
                ClusterPool(settings.scheduler) if settings.scheduler else LocalPool(settings.workers)
            )
            supervisor = Supervisor(pool, home, ledger, self.history)
            undo.callback(supervisor.close)
            self.readers = Readers(settings)
            undo.callback(self.readers.close)
            self.datasets = Datasets(home, lambda id: self.runs.delete_those_of(id), self.readers)
            self.connections = Connections(settings, home, self.datasets, self.readers)
            undo.callback(self.connections.close)
            self.runs: Runs = Runs(
                settings, home, ledger, self.history, self.datasets, supervisor, self.readers
            )
            if settings.warm_up:
                pool.start_warming()
                threading.Thread(target=self._warm_up, args=(pool,), name="warm-up", daemon=True).start()
            for run in ledger.all():
                if run.state.wants_worker:
                    supervisor.enqueue(ledger.set_state(run.id, State.QUEUED).id)
            pool.open(supervisor.dispatch)
            self._undo = undo.pop_all()

    def close(self) -> None:
        self._closed = True
        self._undo.close()

    def _warm_up(self, pool: Pool) -> None:
        """A child compiles first, as numba would hold this process's lock. Then its cache is loaded here."""
        try:
            pool.await_warm()
            if not self._closed:
                warm_up_views()
        except Exception:
            log.exception("The kernels could not be compiled ahead")
        self.warm = True
