"""When a worker sends a snapshot or a checkpoint."""

import numpy as np

from clauselens.arrays import Array, Floats
from clauselens.estimators.base import Estimator
from clauselens.storage.model_file import snapshot_to_bytes
from clauselens_server.store.feed_log import FedScores
from clauselens_server.training.protocol import Channel, Report
from clauselens_server.training.timing import TimeBudget

SERVER_WEIGHT = 0.15
"""The server stores a report on another core, so only this share of its time counts against the budget."""


class Reporter:
    """Reports are sent in order, and one that is not forced only after the server has kept the last."""

    def __init__(self, estimator: Estimator, channel: Channel) -> None:
        self._estimator, self._channel = estimator, channel
        # Together with the forced reports, these shares stay under a tenth of the worker's time.
        self._snapshots = TimeBudget(shortest_gap=0.1, share=0.05)
        self._checkpoints = TimeBudget(shortest_gap=1.0, share=0.02)
        self._scored: list[tuple[Array, Floats, Floats]] = []
        self._unanswered = 0
        self._unreported = self._unsaved = False

    def note_progress(self, scored: tuple[Array, Floats, Floats] | None = None) -> None:
        """`scored` are the guesses, losses and weights of fed rows."""
        self._unreported = self._unsaved = True
        if scored is not None:
            self._scored.append(scored)

    def note_kept(self, seconds: float) -> None:
        self._unanswered -= 1
        self._snapshots.charge(min(seconds, 1.0) * SERVER_WEIGHT)

    def report_if_due(self, offset: int | None, *, idle: bool, force: bool = False) -> None:
        due = not self._unanswered and self._snapshots.is_due(idle=idle)
        if self._unreported and (force or due):
            self._report(offset, with_checkpoint=self._checkpoints.is_due(idle=idle))

    def save(self, offset: int | None) -> None:
        """Send a checkpoint now, unless the last one is still current."""
        if self._unsaved:
            self._report(offset, with_checkpoint=True)

    def _report(self, offset: int | None, *, with_checkpoint: bool) -> None:
        self._unanswered += 1
        self._unreported, self._unsaved = False, not with_checkpoint
        checkpoint = None
        with self._snapshots.spending():
            snapshot = snapshot_to_bytes(self._estimator.snapshot())
        if with_checkpoint:
            with self._checkpoints.spending():
                checkpoint = self._estimator.to_bytes()
        self._channel.send(Report(snapshot, checkpoint, offset, self._take_scores(offset)))

    def _take_scores(self, offset: int | None) -> FedScores | None:
        if offset is None or not self._scored:
            return None
        guesses, losses, weights = map(np.concatenate, zip(*self._scored, strict=True))
        self._scored = []
        return FedScores(offset - len(guesses), guesses.tolist(), losses, weights)
