"""Gives waiting runs a worker, in turn, and decides what becomes of a run when its job ends."""

import logging
import threading
import time
from collections import Counter

from clauselens.errors import ClauseLensError
from clauselens_server.records.runs import State
from clauselens_server.store.home import Home
from clauselens_server.timeline.history import History
from clauselens_server.timeline.ledger import Ledger
from clauselens_server.training.protocol import Command, Halt, Pool, WorkerLost
from clauselens_server.training.session import Session

log = logging.getLogger(__name__)

MAX_CRASHES = 5
"""In a row, with no progress saved in between."""

HALT_SECONDS = 10.0


class Supervisor:
    def __init__(self, pool: Pool, home: Home, ledger: Ledger, history: History) -> None:
        self._pool, self._home, self._ledger, self._history = pool, home, ledger, history
        self._waiting: dict[str, None] = {}  # an ordered set
        self._sessions: dict[str, Session] = {}
        self._crashes: Counter[str] = Counter()
        self._closing = False

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def is_waiting(self, run_id: str) -> bool:
        return run_id in self._waiting

    def enqueue(self, run_id: str) -> None:
        with self._ledger.lock:
            if run_id not in self._sessions:  # else `_after_job` sees to it
                self._waiting[run_id] = None
                self.dispatch()

    def dispatch(self) -> None:
        with self._ledger.lock:
            while self._waiting and len(self._sessions) < self._pool.capacity and not self._closing:
                run_id = next(iter(self._waiting))
                del self._waiting[run_id]
                session = Session(run_id, self._home, self._ledger, self._history, lambda: self.waiting > 0)
                self._sessions[run_id] = session
                threading.Thread(
                    target=self._run_job, args=(session,), name=f"run-{run_id}", daemon=True
                ).start()

    def tell(self, run_id: str, command: Command) -> None:
        if session := self._sessions.get(run_id):
            session.send(command)

    def halt(self, run_id: str) -> Session | None:
        """Call it under the ledger's lock, and wait for the session to end outside it."""
        self._waiting.pop(run_id, None)
        self._crashes.pop(run_id, None)
        self.tell(run_id, Halt())
        return self._sessions.get(run_id)

    def close(self) -> None:
        """Ask every job for a checkpoint. Their runs go on at the next start."""
        with self._ledger.lock:
            self._closing = True
            sessions = list(self._sessions.values())
        for session in sessions:
            session.send(Halt())
        deadline = time.monotonic() + HALT_SECONDS
        for session in sessions:
            if not session.await_halt(deadline - time.monotonic()):
                session.abandon()
                session.ended.wait(HALT_SECONDS)
        self._pool.close()

    def _run_job(self, session: Session) -> None:
        error = crash = None
        try:
            error = session.run_job(self._pool)
        except WorkerLost as lost:
            crash = str(lost)
        except ClauseLensError as refusal:
            error = str(refusal)
        except Exception as unexpected:
            log.exception("Run %s failed", session.run_id)
            error = f"An unexpected error ended the run: {type(unexpected).__name__}: {unexpected}"
        with self._ledger.lock:
            try:
                del self._sessions[session.run_id]
                self._after_job(session, error, crash)
            finally:
                session.ended.set()
                self.dispatch()

    def _after_job(self, session: Session, error: str | None, crash: str | None) -> None:
        run = self._ledger.find(session.run_id)
        if run is None or not run.state.wants_worker or self._closing:
            return
        if session.saved_progress:
            self._crashes.pop(run.id, None)
        if crash:
            self._crashes[run.id] += 1
            if self._crashes[run.id] >= MAX_CRASHES:
                error = f"The worker crashed {MAX_CRASHES} times in a row. The last time, {crash}."
        if error:
            self._crashes.pop(run.id, None)
            self._ledger.set_state(run.id, State.FAILED, error=error)
        elif session.offset == run.fed_rows:
            self._ledger.set_state(run.id, State.FINISHED)
        else:
            notice = f"The run went on from a checkpoint after {crash}." if crash else run.notice
            self._ledger.set_state(run.id, State.QUEUED, notice=notice)
            self._waiting[run.id] = None
