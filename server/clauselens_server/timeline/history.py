"""A run's past and present: its moments, each with the model and the rows as they were."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from clauselens.evaluate import Metrics, StreamRecord
from clauselens.evaluate.stream_record import ROLLING_ROWS
from clauselens.model.snapshot import Snapshot
from clauselens.schema import Schema
from clauselens.storage.model_file import snapshot_from_bytes
from clauselens_server.errors import Conflict, NotFound
from clauselens_server.models.choices import chosen_file, chosen_snapshot
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.records.runs import Chosen, EventRecord, Moment, Run
from clauselens_server.records.studies import ReadingCost
from clauselens_server.settings import Settings
from clauselens_server.store.checkpoints import Checkpoints
from clauselens_server.store.feed_log import FedScores, FeedLog
from clauselens_server.store.home import Home
from clauselens_server.store.moments import Moments
from clauselens_server.store.run_table import RunTable
from clauselens_server.timeline.ledger import Ledger

log = logging.getLogger(__name__)

SNAPSHOTS_KEPT = 8


@dataclass(frozen=True)
class Scene:
    """All that the views need. `run` is always the present; the rest is as it was at `moment`."""

    run: Run
    moment: Moment
    rows: RunRows
    snapshot: Snapshot
    reading_cost: ReadingCost | None = None
    """`Rivals.with_cost` fills it in."""

    @property
    def trained_rows(self) -> int:
        """How many of the first table's training rows the model has learnt by this moment."""
        n_rows, progress = len(self.rows.positions(Role.TRAINED)), self.snapshot.progress
        is_whole = self.moment.fraction == 1 and not self.run.cut_short
        if is_whole or kind_of(self.run).is_searched:
            return n_rows
        return min(n_rows, progress.rows_seen - progress.rows_streamed)


class History:
    def __init__(self, settings: Settings, home: Home, ledger: Ledger) -> None:
        self._settings, self._home, self._ledger = settings, home, ledger
        self._cached_table = lru_cache(min(settings.workers, 8) + 2)(self._load_table)
        self._loading = threading.Lock()
        self._turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        # One object for each moment, as long as anyone uses it: the views cache by identity.
        self._snapshots: WeakValueDictionary[tuple[str, int], Snapshot] = WeakValueDictionary()
        self._recent: deque[Snapshot] = deque(maxlen=SNAPSHOTS_KEPT)

    def scene(self, run_id: str, at: int | None = None, row: int | None = None) -> Scene:
        """The newest moment, or the newest that is no later than `at`. The rows include number `row`."""
        run = self._ledger.get(run_id)
        moment, snapshot = self._moment(run, at)
        fed = None if row is None else row - run.table_rows
        also = fed if fed is not None and 0 <= fed < run.fed_rows else None
        return Scene(run, moment, self._table(run_id).rows(moment.learnt_rows, also), snapshot)

    def rows(self, run_id: str) -> RunRows:
        learnt = self._ledger.get(run_id).learnt_rows
        return self._table(run_id).rows(learnt)

    def schema(self, run_id: str) -> Schema:
        return self._table(run_id).schema

    def as_stored(self, run_id: str, batch: pd.DataFrame, offset: int) -> pd.DataFrame:
        """What a run adds to its rows may depend on the `offset` rows fed before them, learnt or not."""
        return self._table(run_id).as_stored(batch, offset)

    def first_table(self, run_id: str) -> pd.DataFrame:
        return self._table(run_id).first.table

    def training_table(self, run_id: str) -> pd.DataFrame:
        rows = self._table(run_id).first
        beside = [
            name
            for name in (rows.target, rows.weight, *self._ledger.get(run_id).predicts.task.beside)
            if name
        ]
        return rows.table[[*rows.features, *beside]].iloc[rows.positions(Role.TRAINED)]

    def moments(self, run_id: str, until: Moment | None = None) -> list[Moment]:
        """All that are listed, or those that lead up to one moment and end with it."""
        moments = Moments(self._home.database, self._ledger.get(run_id).id).all()
        if until is None:
            return moments
        return [*(moment for moment in moments if moment.seq < until.seq), until]

    def latest_events(self, run_id: str, at: int, count: int) -> list[EventRecord]:
        """The last few up to that moment, oldest first."""
        return Moments(self._home.database, run_id).latest_events(at, count)

    def stream_record(self, run_id: str, until: Moment | None = None) -> StreamRecord:
        run = self._ledger.get(run_id)
        return FeedLog(self._home.database, run_id).record((until or run).learnt_rows, run.table_rows)

    def model_file(self, run_id: str, at: int | None = None) -> bytes:
        """A run at rest gives a model that can learn on. Any other moment's only predicts and explains."""
        run = self._ledger.get(run_id)
        moment, learnt = self._stored(run, at)
        checkpoint, _ = Checkpoints(self._home.folder("runs", run_id)).newest_readable()
        if checkpoint and checkpoint.seq == moment.learnt_at:
            learnt = checkpoint.model
        chosen = chosen_file(learnt, moment.chosen)
        return self._table(run_id).model_file(chosen, moment.learnt_rows)

    def add(self, run_id: str, data: bytes, learnt: int, scores: FedScores | None, *, follows: int) -> int:
        """Keep a snapshot as the newest moment, after the one numbered `follows`. Returns its seq."""
        database = self._home.database
        if scores:
            with database.transaction():
                FeedLog(database, self._ledger.get(run_id).id).add_scores(scores)
        with self._turn(run_id):
            return self._keep(run_id, data, learnt, self._ledger.get(run_id).chosen, follows=follows).seq

    def choose(self, run_id: str, change: Callable[[Chosen], Chosen], at: int | None = None) -> Run:
        """Change what the analyst has chosen. If the model cannot follow, this raises and changes nothing.

        The newest model follows the new choices, and so does every later one. Earlier ones stay as they
        were. `at` is the moment that the analyst was looking at, which must be the newest.
        """
        with self._turn(run_id):
            run = self._ledger.get(run_id)
            self.require_newest(run_id, at)
            newest, data = self._stored(run, None)
            chosen = change(run.chosen)
            if chosen == run.chosen:
                return run
            learnt_at = newest.learnt_at
            return self._keep(run_id, data, newest.learnt_rows, chosen, follows=learnt_at, revises=learnt_at)

    def require_newest(self, run_id: str, at: int | None) -> None:
        newest = self._ledger.get(run_id).moment
        if at is not None and newest is not None and at < newest:
            raise Conflict(f"Only the newest moment can be changed, which is {newest} and not {at}.")

    def forget(self) -> None:
        """Let go of the tables in memory, after a deletion."""
        self._cached_table.cache_clear()

    def _keep(
        self, run_id: str, data: bytes, learnt: int, chosen: Chosen, follows: int, revises: int | None = None
    ) -> Run:
        earlier, before = self._preceding(run_id, follows)
        run, snapshot = self._ledger.get(run_id), snapshot_from_bytes(data)
        if before is not None:
            snapshot = replace(snapshot, model=kind_of(run).sharing_with(snapshot.model, before.model))
        snapshot = chosen_snapshot(snapshot, chosen)
        metrics, importance = self._summarize(run, learnt, snapshot)
        facts = {
            "rows_seen": snapshot.progress.rows_seen,
            "fraction": snapshot.progress.fraction,
            "learnt_rows": learnt,
            "metrics": metrics,
            "chosen": chosen,
        }
        with self._ledger.lock:
            run = self._ledger.get(run_id)
            only_scored = FeedLog(self._home.database, run_id).only_scored(learnt)
            run = run.changed(moment=run.seq + 1, only_scored_rows=only_scored, **facts)
            own = {"seq": run.seq, "time": datetime.now(UTC), "importance": importance, "revises": revises}
            events = [] if revises else _events(run, before, snapshot, earlier)
            moment = Moment.model_validate(facts | own | {"events": events})
            with self._ledger.saving(run):
                moments = Moments(self._home.database, run_id)
                if revises:
                    moments.add_choice(moment, data)
                else:
                    moments.add(moment, data, follows=follows, limit=self._settings.max_moments)
                self._remember(run_id, run.seq, snapshot)
        return run

    def _turn(self, run_id: str) -> threading.Lock:
        """Held while a moment is made, so that a worker's report and a choice cannot undo one another."""
        with self._ledger.lock:
            return self._turns.setdefault(run_id, threading.Lock())

    def _preceding(self, run_id: str, seq: int) -> tuple[Metrics, Snapshot | None]:
        """The metrics and the snapshot that a new moment is compared with."""
        run = self._ledger.get(run_id)
        if run.moment is None or Moments(self._home.database, run_id).at(seq) is None:
            return {}, None
        moment, snapshot = self._moment(run, None)
        if moment.learnt_at != seq:  # training is being redone
            moment, snapshot = self._moment(run, seq)
        return moment.metrics, snapshot

    def _summarize(self, run: Run, learnt: int, snapshot: Snapshot) -> tuple[Metrics, dict[str, float]]:
        rows = self._table(run.id).rows(learnt)
        try:
            summary = kind_of(run).summary(rows, snapshot.model)
            metrics, importance = dict(summary.metrics), dict(summary.importance)
            if snapshot.progress.fraction < 1 and not learnt:
                metrics |= kind_of(run).early_baseline(rows, snapshot.model)
        except Exception:  # a figure that cannot be worked out must not cost days of training
            log.exception("No metrics for this moment of run %s", run.id)
            metrics, importance = {}, {}
        loss = FeedLog(self._home.database, run.id).recent_loss(learnt, ROLLING_ROWS)
        if loss is not None:
            task = run.predicts.task
            metrics[f"rolling_{task.rolling}"] = float(task.rolling_metric(np.array(loss)))
        return metrics, importance

    def _moment(self, run: Run, at: int | None) -> tuple[Moment, Snapshot]:
        with self._home.database.transaction():  # so that thinning cannot come between the two reads
            moment = self._find(run, at)
            if snapshot := self._snapshots.get((run.id, moment.seq)):
                return moment, snapshot
            data = Moments(self._home.database, run.id).snapshot(moment)
        snapshot = chosen_snapshot(snapshot_from_bytes(data), moment.chosen)
        return moment, self._remember(run.id, moment.seq, snapshot)

    def _stored(self, run: Run, at: int | None) -> tuple[Moment, bytes]:
        """With its snapshot as it was learnt."""
        with self._home.database.transaction():
            moment = self._find(run, at)
            return moment, Moments(self._home.database, run.id).snapshot(moment)

    def _find(self, run: Run, at: int | None) -> Moment:
        if run.moment is None:
            why = f": {run.error}" if run.error else " yet."
            raise Conflict(f"The run is {run.state} and has no model{why}")
        moments = Moments(self._home.database, run.id)
        if at is None:
            moment = moments.at(run.moment) or moments.at(self._ledger.get(run.id).seq)
        else:
            moment = moments.at(at) if 0 <= at <= run.seq else None
        if moment is None:
            raise NotFound(f"The run has no moment {at}. Its history lists those that are kept.")
        return moment

    def _remember(self, run_id: str, seq: int, snapshot: Snapshot) -> Snapshot:
        self._snapshots[run_id, seq] = snapshot
        self._recent.append(snapshot)
        return snapshot

    def _table(self, run_id: str) -> RunTable:
        with self._loading:  # fifty viewers who arrive together read the table once
            return self._cached_table(run_id)

    def _load_table(self, run_id: str) -> RunTable:
        folder, log = self._home.folder("runs", run_id), FeedLog(self._home.database, run_id)
        run = self._ledger.get(run_id)
        return kind_of(run).table_class(run, folder, log, self._settings.max_shown_fed_rows)


def _events(run: Run, before: Snapshot | None, snapshot: Snapshot, earlier: Metrics) -> list[EventRecord]:
    try:
        return kind_of(run).news(run, None if before is None else before.model, snapshot.model, earlier)
    except Exception:  # as with the metrics, this must not cost the run
        log.exception("No events for this moment of run %s", run.id)
        return []
