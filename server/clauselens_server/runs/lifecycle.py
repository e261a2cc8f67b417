"""Starting, steering, feeding and deleting runs."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic_core import to_jsonable_python

from clauselens.estimators.base import Estimator
from clauselens.estimators.loading import from_bytes
from clauselens.recipes.schedule import with_change
from clauselens.storage.model_file import snapshot_from_bytes, snapshot_to_bytes
from clauselens_server.errors import Busy, Conflict
from clauselens_server.models import drafts
from clauselens_server.models.choices import NOTHING_CHOSEN, taken_apart
from clauselens_server.models.drafts import NO_STREAM_OF_EVENTS
from clauselens_server.models.kinds import drafted, kind_of
from clauselens_server.reading import incoming
from clauselens_server.reading.datasets import Datasets
from clauselens_server.reading.readers import Readers
from clauselens_server.records.runs import Chosen, LastFeed, Pace, Receipt, Run, RunRequest, State
from clauselens_server.settings import Settings
from clauselens_server.store.checkpoints import Checkpoint, Checkpoints
from clauselens_server.store.feed_log import FeedLog
from clauselens_server.store.home import Home
from clauselens_server.store.run_table import write_first_rows
from clauselens_server.timeline.history import History
from clauselens_server.timeline.ledger import Ledger
from clauselens_server.training.supervisor import HALT_SECONDS, Supervisor
from clauselens_server.views.scorecard import scorecard_of


class Runs:
    def __init__(
        self,
        settings: Settings,
        home: Home,
        ledger: Ledger,
        history: History,
        datasets: Datasets,
        supervisor: Supervisor,
        readers: Readers,
    ) -> None:
        self._settings, self._home, self._ledger = settings, home, ledger
        self._history, self._datasets, self._supervisor = history, datasets, supervisor
        self._readers = readers
        self._undoing: set[str] = set()

    def all(self) -> list[Run]:
        """Newest first."""
        return self._ledger.all()[::-1]

    def get(self, run_id: str) -> Run:
        return self._ledger.get(run_id)

    def require(self, run_id: str) -> None:
        """Raise `NotFound` if the run is gone. Unlike `get`, it waits for a deletion that is under way."""
        with self._ledger.lock:
            self.get(run_id)

    def waits_for_a_core(self, run_id: str) -> bool:
        """A queued run that does not wait for one waits for its worker to start."""
        return self._supervisor.is_waiting(run_id)

    def create(self, request: RunRequest, chosen: Chosen = NOTHING_CHOSEN) -> Run:
        self._require_room_in_queue()
        dataset, table = self._datasets.read_with(request.dataset_id, request.overrides)
        draft = drafted(request, dataset, table, self._settings.max_model_bytes)
        run = draft.run.model_copy(update={"chosen": chosen})
        with self._home.new_folder("runs", draft.run.id) as folder:
            write_first_rows(folder, draft.table, draft.roles)
            with self._ledger.lock:
                self._require_room_in_queue()
                self._datasets.get(dataset.id)  # it may have been deleted meanwhile
                run = self._numbered(run)
                with self._ledger.saving(run):
                    self._log(draft.run.id).append(0, draft.to_replay)
                self._supervisor.enqueue(draft.run.id)
        return run

    def adopt(
        self, estimator: Estimator, X: Any, y: Any, name: str = "model", *, trained: bool = False
    ) -> Run:
        """A finished run for a model from Python. Its rows count as held out, unless `trained`."""
        draft = drafts.adopted(estimator, X, y, name, trained=trained)
        learnt, chosen = taken_apart(estimator)
        run = draft.run.model_copy(update={"chosen": chosen})
        with self._home.new_folder("runs", draft.run.id) as folder:
            write_first_rows(folder, draft.table, draft.roles)
            with self._ledger.lock:
                run = self._numbered(run)
                with self._ledger.saving(run):
                    pass
        return self._set_model(run, learnt)

    def pause(self, run_id: str) -> Run:
        """A stream that has caught up can be paused too: rows are then kept, and learnt on `resume`."""
        with self._ledger.lock:
            run = self.get(run_id)
            if not (run.state.wants_worker or run.state is State.PAUSED or _is_idle_stream(run)):
                raise Conflict(f"The run is {run.state}, so it cannot be paused.")
            self._ledger.set_state(run_id, State.PAUSED)
            session = self._supervisor.halt(run_id)
        if session:
            session.await_halt(HALT_SECONDS)
        return self.get(run_id)

    def resume(self, run_id: str) -> Run:
        """Go on from the last checkpoint. That also tries a failed run again."""
        with self._ledger.lock:
            run = self.get(run_id)
            if run.state in (State.FINISHED, State.STOPPED):
                raise Conflict(f"The run is {run.state}, so it cannot be resumed. Start a new one.")
            self._require_no_undo(run)
            if not run.state.wants_worker:
                run = self._ledger.change(run_id, state=State.QUEUED, error=None)
                self._supervisor.enqueue(run_id)
            return run

    def stop(self, run_id: str) -> Run:
        """Keep the model as it is. Stopping a run that has already ended changes nothing."""
        with self._ledger.lock:
            run = self.get(run_id)
            if run.state.wants_worker or run.state is State.PAUSED:
                self._ledger.set_state(run_id, State.STOPPED, cut_short=run.fraction < 1)
            session = self._supervisor.halt(run_id)
        if session:
            session.await_halt(HALT_SECONDS)
        return self.get(run_id)

    def checkpoint(self, run_id: str) -> Checkpoint | None:
        """The newest that can be read."""
        return Checkpoints(self._home.folder("runs", run_id)).newest_readable()[0]

    def change_settings(self, run_id: str, settings: Mapping[str, float]) -> Run:
        """T, s or the budget, from the checkpoint on. They join the run's `schedule`, which replays them."""
        with self._ledger.lock:
            _require_changeable(self.get(run_id))
            session = self._supervisor.halt(run_id)
        if session and not session.await_halt(HALT_SECONDS) and self.checkpoint(run_id):
            raise Busy("The run is still pausing. Try again in a moment.")
        with self._ledger.lock:
            run = _require_changeable(self.get(run_id))
            checkpoint = self.checkpoint(run_id)
            seen = snapshot_from_bytes(checkpoint.model).progress.rows_seen if checkpoint else 0
            schedule = to_jsonable_python(with_change(run.settings.get("schedule"), seen, settings))
            return self._ledger.change(run_id, settings=run.settings | {"schedule": schedule})

    def set_pace(self, run_id: str, pace: Pace) -> Run:
        with self._ledger.lock:
            run = self._ledger.change(run_id, **pace.model_dump())
            self._supervisor.tell(run_id, pace)
            return run

    def pick(self, run_id: str, size: int) -> Run:
        """Make another point of a checklist's curve of accuracy against size the run's model."""
        run = self.get(run_id)
        if not kind_of(run).has_sizes or run.state not in (State.FINISHED, State.STOPPED):
            raise Conflict("Only a checklist run that has finished or been stopped has sizes to pick from.")
        estimator: Any = from_bytes(self._history.model_file(run_id))
        estimator.pick(size)
        return self._set_model(run, estimator)

    def resize(self, run_id: str, rules: int | None, at: int | None = None) -> Run:
        """Keep a scorecard to at most so many rules from now on. None goes back to its own choice."""
        scorecard_of(self._history.scene(run_id).snapshot.model)
        return self._history.choose(run_id, lambda chosen: chosen.model_copy(update={"rules": rules}), at)

    def feed(
        self, run_id: str, rows: incoming.Records | pd.DataFrame | Path, key: str | None = None
    ) -> Receipt:
        """Returns once the rows are safe on disk. A batch that comes again with its key is kept once."""
        batch = self.read_batch(run_id, rows)
        log = self._log(run_id)
        with self._ledger.lock:
            run = self.get(run_id)
            if key is not None and (start := log.start_of(key)) is not None:
                if not log.holds(start, self._history.as_stored(run_id, batch, start)):
                    raise Conflict(f"The Idempotency-Key {key!r} was already used for other rows.")
                return Receipt(first_row=run.table_rows + start, rows=len(batch), repeated=True)
            _require_learner(run)
            self._require_no_undo(run)
            self._require_room_in_backlog(run)
            batch = self._history.as_stored(run_id, batch, run.fed_rows)
            wakes = run.state in (State.FINISHED, State.STOPPED)
            fed = run.changed(
                state=State.QUEUED if wakes else run.state,
                fed_rows=run.fed_rows + len(batch),
                classes=incoming.classes_with(batch, run),
                last_feed=LastFeed(offset=run.fed_rows, classes=run.classes),
            )
            with self._ledger.saving(fed):
                log.append(run.fed_rows, batch, key)
            if wakes:
                self._supervisor.enqueue(run_id)
        new_classes = tuple(label for label in fed.classes if label not in run.classes)
        return Receipt(first_row=run.table_rows + run.fed_rows, rows=len(batch), new_classes=new_classes)

    def read_batch(self, run_id: str, rows: incoming.Records | pd.DataFrame | Path) -> pd.DataFrame:
        """The rows as `feed` would take them, or the error that it would raise."""
        _require_learner(run := self.get(run_id))
        columns = kind_of(run).columns_to_feed(run, self._history.schema(run_id))
        batch = incoming.rows_to_learn(rows, run, *columns, self._readers, self._history.first_table(run_id))
        return kind_of(run).check_fed(run, batch)

    def undo_feed(self, run_id: str, first_row: int | None = None) -> Run:
        """Take back the last feed, and all that was learnt from it. `first_row` says which feed is meant."""
        with self._ledger.lock:
            run = self.get(run_id)
            self._require_no_undo(run)
            feed = run.last_feed
            if feed is None or first_row not in (None, run.table_rows + feed.offset):
                raise Conflict("There is no such feed to undo. Only the last one can be undone, once.")
            self._undoing.add(run_id)
        try:
            self._end_job(run_id, State.PAUSED)
            is_caught_up = self._unlearn(self.get(run_id), feed.offset)
            state = State.FINISHED if is_caught_up else State.QUEUED
            if run.state is State.PAUSED:
                state = State.PAUSED
            with self._ledger.lock:
                before = {"fed_rows": feed.offset, "classes": feed.classes, "last_feed": None, "error": None}
                run = self.get(run_id).changed(state=state, **before)
                with self._ledger.saving(run):
                    self._log(run_id).truncate(feed.offset)
                    self._history.forget()
                if state.wants_worker:
                    self._supervisor.enqueue(run_id)
                return run
        finally:
            self._undoing.discard(run_id)

    def delete(self, run_id: str) -> None:
        self._end_job(run_id, State.STOPPED)
        with self._ledger.lock:
            self._supervisor.halt(run_id)  # rows may have woken it meanwhile
            self._ledger.delete(run_id)
        self._history.forget()

    def delete_those_of(self, dataset_id: str) -> None:
        for run in self.all():
            if run.dataset_id == dataset_id:
                self.delete(run.id)

    def _end_job(self, run_id: str, state: State) -> None:
        """A worker that does not halt within two seconds is cut off."""
        with self._ledger.lock:
            self._ledger.set_state(run_id, state)
            session = self._supervisor.halt(run_id)
        if session and not session.ended.wait(2):
            session.abandon()
            session.ended.wait(HALT_SECONDS)

    def _unlearn(self, run: Run, offset: int) -> bool:
        """Go back to a checkpoint from before this offset. Returns whether it has all rows up to there."""
        checkpoints = Checkpoints(self._home.folder("runs", run.id))
        checkpoint, _ = checkpoints.newest_readable(most_rows=offset)
        if checkpoint is None:
            if run.learnt_rows:
                raise Conflict("The checkpoint from before that feed is damaged, so it cannot be undone.")
            return False
        checkpoints.drop_after(checkpoint.seq)
        if run.learnt_rows > (checkpoint.offset or 0):
            snapshot = snapshot_to_bytes(from_bytes(checkpoint.model).snapshot())
            seq = self._history.add(run.id, snapshot, checkpoint.offset or 0, None, follows=checkpoint.seq)
            checkpoints.add(replace(checkpoint, seq=seq))
        return checkpoint.offset == offset

    def _require_no_undo(self, run: Run) -> None:
        if run.id in self._undoing:
            raise Busy("The run's last feed is being undone. Try again shortly.")

    def _numbered(self, run: Run) -> Run:
        """So that no two runs share a title. Hold the ledger's lock until it is saved."""
        taken = [other.number for other in self.all() if (other.name, other.target) == (run.name, run.target)]
        return run.model_copy(update={"number": max(taken, default=0) + 1})

    def _set_model(self, run: Run, estimator: Estimator) -> Run:
        seq = self._history.add(run.id, snapshot_to_bytes(estimator.snapshot()), 0, None, follows=run.seq)
        Checkpoints(self._home.folder("runs", run.id)).add(Checkpoint(seq, 0, estimator.to_bytes()))
        return self.get(run.id)

    def _log(self, run_id: str) -> FeedLog:
        return FeedLog(self._home.database, run_id)

    def _require_room_in_queue(self) -> None:
        limit = self._settings.max_queued_runs
        if self._supervisor.waiting >= limit:
            raise Busy(f"The queue is at its limit of {limit} runs (CLAUSELENS_MAX_QUEUED_RUNS).")

    def _require_room_in_backlog(self, run: Run) -> None:
        limit, backlog = self._settings.max_backlog_rows, run.fed_rows - run.learnt_rows
        if backlog >= limit:
            raise Busy(
                f"The run has {backlog:,} rows still to learn, and the limit is {limit:,} "
                "(CLAUSELENS_MAX_BACKLOG_ROWS). Send these rows again shortly."
            )


def _require_changeable(run: Run) -> Run:
    if not run.takes_schedule:
        raise Conflict("Only a run of the paper recipe can change its settings as it learns.")
    if run.state is not State.PAUSED:
        raise Conflict(f"The run is {run.state}. Only a paused run can change its settings.")
    return run


def _is_idle_stream(run: Run) -> bool:
    return run.state is State.FINISHED and run.fed_rows > 0


def _require_learner(run: Run) -> None:
    if run.event is not None:
        raise Conflict(NO_STREAM_OF_EVENTS)
    if not kind_of(run).takes_fed_rows:
        raise Conflict(f"A {run.model} is found once and cannot learn from further rows. Feed a Tsetlin run.")
    if run.state is State.FAILED:
        raise Conflict(f"The run has failed, so it takes no rows until it is resumed. {run.error}")
    if run.state is State.STOPPED and run.moment is None:
        raise Conflict("The run was stopped before it had a model, so it takes no rows.")
