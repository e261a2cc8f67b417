"""The server's side of one job: it hands out fed rows and keeps what the worker reports."""

import threading
import time
from collections.abc import Callable

from clauselens_server.records.runs import Run, State
from clauselens_server.store.checkpoints import Checkpoint, Checkpoints
from clauselens_server.store.feed_log import FeedLog
from clauselens_server.store.home import Home
from clauselens_server.timeline.history import History
from clauselens_server.timeline.ledger import Ledger
from clauselens_server.training.protocol import (
    Command,
    Done,
    FedRows,
    Halt,
    Kept,
    Pool,
    Report,
    Started,
    TrainingJob,
    WantRows,
    WorkerLink,
)


class Session:
    def __init__(
        self, run_id: str, home: Home, ledger: Ledger, history: History, others_wait: Callable[[], bool]
    ) -> None:
        self.run_id = run_id
        self.ended = threading.Event()
        self.saved_progress = False
        """Whether a checkpoint got further than the one that the job began with."""
        self.offset: int | None = None
        """How far into the feed log the newest checkpoint is."""

        self._ledger, self._history, self._others_wait = ledger, history, others_wait
        self._log = FeedLog(home.database, run_id)
        self._checkpoints = Checkpoints(home.folder("runs", run_id))
        self._link: WorkerLink | None = None
        self._early: list[Command] = []
        self._lock = threading.Lock()
        self._last_seq = 0
        self._reports = 0
        self._started = self._abandoned = False

    def send(self, command: Command) -> None:
        with self._lock:
            if self._link is None:
                self._early.append(command)
            else:
                self._link.send(command)

    def await_halt(self, seconds: float) -> bool:
        """Whether the job has ended. One that has not begun will do nothing, so it is not waited for."""
        return self.ended.wait(seconds if self._started else 0)

    def abandon(self) -> None:
        """End the job now, and lose what it has learnt since its last checkpoint."""
        self._abandoned = True
        with self._lock:
            if self._link is not None:
                self._link.cut()

    def run_job(self, pool: Pool) -> str | None:
        """See the job through. Returns the worker's error, if it had one."""
        job = self._prepare(self._ledger.get(self.run_id))
        link = pool.link()
        try:
            link.send(job)
            del job
            with self._lock:
                self._link = link
                for command in self._early:
                    link.send(command)
            return self._listen(link)
        finally:
            with self._lock:
                self._link = None
            link.release()

    def _prepare(self, run: Run) -> TrainingJob:
        checkpoint, damaged = self._checkpoints.newest_readable()
        if checkpoint:
            self._last_seq, self.offset = checkpoint.seq, checkpoint.offset
        if damaged:
            start = "the checkpoint before it" if checkpoint else "the beginning"
            self._ledger.change(run.id, notice=f"A checkpoint was damaged, so the run went on from {start}.")
            self._checkpoints.drop_after(self._last_seq)
        past_table = checkpoint is not None and (checkpoint.offset is not None or run.cut_short)
        return TrainingJob(run, checkpoint, None if past_table else self._history.training_table(run.id))

    def _listen(self, link: WorkerLink) -> str | None:
        while not self._abandoned:
            match link.receive():
                case Started():
                    self._started = True
                    with self._ledger.lock:
                        if self._ledger.get(self.run_id).state is State.QUEUED:
                            self._ledger.change(self.run_id, state=State.RUNNING)
                case WantRows(offset, limit):
                    link.send(self._answer(offset, limit))
                case Report() as report:
                    start = time.monotonic()
                    self._keep(report)
                    link.send(Kept(time.monotonic() - start))
                case Done(error):
                    return error
        link.send(Halt())
        return None

    def _answer(self, offset: int, limit: int) -> Command:
        stop = min(offset + limit, self._ledger.get(self.run_id).fed_rows)
        if stop > offset:
            return FedRows(self._log.read(offset, stop), self._ledger.get(self.run_id).chosen)
        # With no rows left, give way to queued runs: a slow stream would otherwise hold its worker for ever.
        return Halt() if self._others_wait() else FedRows(None)

    def _keep(self, report: Report) -> None:
        self._last_seq = self._history.add(
            self.run_id, report.snapshot, report.offset or 0, report.scores, follows=self._last_seq
        )
        if report.checkpoint is not None:
            last_feed = self._ledger.get(self.run_id).last_feed
            checkpoint = Checkpoint(self._last_seq, report.offset, report.checkpoint)
            self._checkpoints.add(checkpoint, last_feed.offset if last_feed else None)
            self.offset = report.offset
            # Every job saves after its first slice, so only a later checkpoint resets the count of crashes.
            self.saved_progress = self._reports > 0
        self._reports += 1
