"""`train(job, channel)`: first the table's epochs, then the fed rows, reporting in between."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from clauselens.errors import ClauseLensError
from clauselens.estimators.loading import from_bytes
from clauselens.model.snapshot import Progress
from clauselens.tables.weights import weights_in
from clauselens_server.models.choices import applied, steering_of
from clauselens_server.models.kinds import kind_of, new_estimator
from clauselens_server.records.runs import Pace
from clauselens_server.store.feed_log import BATCH_ROWS
from clauselens_server.training.protocol import (
    Channel,
    Done,
    FedRows,
    Halt,
    Kept,
    Started,
    TrainingJob,
    WantRows,
)
from clauselens_server.training.reporter import Reporter
from clauselens_server.training.timing import Pacer

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05
IDLE_SECONDS = 1.0
"""How long a worker waits for more fed rows before it gives its place up."""

REPORT_GROWTH = 1.9
"""A report is forced whenever the rows seen have about doubled, so that a fast fit has a learning curve."""


def train(job: TrainingJob, channel: Channel) -> None:
    channel.send(Started())
    # Workers share the cores. The limit is never lifted, as setting it takes milliseconds.
    threadpool_limits(1, "blas")
    try:
        Training(job, channel).run()
    except ClauseLensError as error:
        channel.send(Done(str(error)))
    except MemoryError:
        channel.send(Done("The worker ran out of memory. Try fewer clauses, bins, columns or rows."))
    except Exception as error:
        log.exception("Run %s failed", job.run.id)
        channel.send(Done(f"An unexpected error ended the run: {type(error).__name__}: {error}"))
    else:
        channel.send(Done())


class Training:
    def __init__(self, job: TrainingJob, channel: Channel) -> None:
        run, saved = job.run, job.checkpoint
        self._job, self._channel, self._kind = job, channel, kind_of(run)
        self._estimator: Any = from_bytes(saved.model) if saved else new_estimator(run)
        if saved and (schedule := run.settings.get("schedule")):  # it may have grown during a pause
            self._estimator.follow_schedule(schedule)
        self._offset = saved.offset if saved else None
        self._pacer = Pacer(run.pace)
        self._reporter = Reporter(self._estimator, channel)
        self._answer: FedRows | None = None
        self._chosen = run.chosen
        self._halted = False

    def run(self) -> None:
        self._listen(0)
        if self._halted:
            return
        if self._job.table is not None:
            self._learn_table(self._job.table)
        elif self._offset is None:  # the fit was cut short
            self._offset = 0
            self._reporter.note_progress()
        if self._offset is not None:
            self._learn_fed_rows(self._offset)
        self._reporter.save(self._offset)

    def _learn_table(self, table: pd.DataFrame) -> None:
        X, y = self._kind.examples(self._job.run, table)
        weights = self._kind.weights(self._job.run, table)
        if self._job.run.replay:
            self._estimator.partial_fit(X, y, **weights)
        else:
            resume = self._job.checkpoint is not None
            with closing(self._estimator.steps(X, y, resume=resume, **weights)) as steps:
                self._follow(steps)
        if self._job.run.replay or not self._halted:
            self._offset = 0
        self._reporter.note_progress()
        self._reporter.save(self._offset)

    def _follow(self, steps: Iterator[Progress]) -> None:
        """The first step is shown at once, and each later one when the pace has come to it."""
        before, span, report_at = None, 1.0, 1
        for progress in steps:
            if before is None:
                self._pacer.set(self._pacer.pace)
                if self._job.checkpoint is None and progress.fraction < 1:
                    span = 1 - progress.fraction
            else:
                share = (progress.fraction - before.fraction) / span
                self._pacer.count(progress.rows_seen - before.rows_seen, share)
            before = progress
            idle = self._pacer.seconds_ahead > 0
            self._listen(0)
            while not self._halted and (ahead := self._pacer.seconds_ahead) > 0:
                self._listen(min(ahead, POLL_SECONDS))
            if self._halted or progress.fraction == 1:  # such a step is reported with its checkpoint
                return
            is_forced = progress.rows_seen >= report_at
            if is_forced:
                report_at = round(REPORT_GROWTH * progress.rows_seen)
            self._reporter.note_progress()
            self._reporter.report_if_due(None, idle=idle, force=is_forced)

    def _learn_fed_rows(self, offset: int) -> None:
        leave_at, report_at = 0.0, _next_forced_report(offset)
        self._pacer.set(self._pacer.pace)
        while not self._halted:
            is_forced = offset >= report_at
            report_at = _next_forced_report(offset) if is_forced else report_at
            # Asking first lets the server send rows before it turns to the report.
            self._channel.send(WantRows(offset, min(report_at - offset, self._slice_rows)))
            self._reporter.report_if_due(offset, force=is_forced, idle=self._pacer.seconds_ahead > 0)
            self._keep_pace()
            rows = self._await_rows()
            if rows is not None:
                self._score_then_learn(rows)
                self._offset = offset = offset + len(rows)
                self._pacer.count(len(rows))
                leave_at = time.monotonic() + IDLE_SECONDS + max(0.0, self._pacer.seconds_ahead)
            elif time.monotonic() >= leave_at:
                return
            else:
                self._reporter.report_if_due(self._offset, idle=True)
                self._listen(POLL_SECONDS)

    @property
    def _slice_rows(self) -> int:
        """A paced stream moves a few times a second."""
        rate = self._pacer.pace.rows_per_second
        return BATCH_ROWS if rate is None else int(np.clip(rate / 5, 1, BATCH_ROWS))

    def _score_then_learn(self, rows: pd.DataFrame) -> None:
        run = self._job.run
        known = self._kind.labelled(run, rows)
        guesses, losses = np.empty(len(rows), object), np.full(len(rows), np.nan)
        weights = np.ones(len(rows))
        # The predictions follow the analyst's choices. The model itself stays as it is learnt.
        if not known.all():
            scorer: Any = applied(self._estimator, self._chosen)
            guesses[~known] = scorer.predict(rows[list(run.features)][~known]).tolist()
        if known.any():
            X, y = self._kind.examples(run, rows[known])
            options = self._kind.weights(run, rows[known]) | steering_of(self._chosen)
            guesses[known] = self._estimator.score_then_learn(X, y, **options).tolist()
            if run.weight is not None:
                weights[known] = weights_in(rows[run.weight][known])
            if run.exposure is not None:
                y, exposure, _ = run.predicts.observe(rows[known])
                weights[known] *= np.asarray(exposure)
            losses[known] = run.predicts.task.stream_losses(np.asarray(y), guesses[known])
            losses[weights == 0] = np.nan
        losses *= self._kind.error_unit(run, rows) ** 2
        self._reporter.note_progress((guesses, losses, weights))

    def _keep_pace(self) -> None:
        self._listen(0)
        while not self._halted and (ahead := self._pacer.seconds_ahead) > 0:
            self._listen(min(ahead, POLL_SECONDS))
            self._reporter.report_if_due(self._offset, idle=True)

    def _await_rows(self) -> pd.DataFrame | None:
        while self._answer is None and not self._halted:
            self._listen(POLL_SECONDS)
        answer, self._answer = self._answer, None
        return answer.rows if answer and not self._halted else None

    def _listen(self, timeout: float) -> None:
        """Wait that long for a command, and take all that have come."""
        while (command := self._channel.receive(timeout)) is not None:
            timeout = 0
            match command:
                case Halt():
                    self._halted = True
                case Pace():
                    self._pacer.set(command)
                case FedRows():
                    self._answer, self._chosen = command, command.chosen
                case Kept(seconds):
                    self._reporter.note_kept(seconds)


def _next_forced_report(offset: int) -> int:
    """The offset of the next forced report. With one every 2% of a stream, a change can be dated."""
    return offset + max(500, offset // 50)
