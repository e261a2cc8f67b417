"""When a worker sends a snapshot or a checkpoint, and on which thread it makes them."""

import copy
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from clauselens.arrays import Array, Floats
from clauselens.estimators.base import Estimator
from clauselens.storage.model_file import snapshot_to_bytes
from clauselens_server.store.feed_log import Scores
from clauselens_server.training.protocol import Channel, Report
from clauselens_server.training.timing import Ration

OTHER_CORE = 0.15
"""What a second of work counts for when it does not hold up training."""


class Reporter:
    """Reports are sent in order, and a rationed one only after the server has kept the last."""

    def __init__(self, estimator: Estimator, channel: Channel) -> None:
        self._estimator, self._channel = estimator, channel
        self._snapshots = Ration(shortest_gap=0.2, share=0.05)
        self._checkpoints = Ration(shortest_gap=1.0, share=0.02)
        self._thread = ThreadPoolExecutor(1)
        self._sending: Future[None] | None = None
        self._scored: list[tuple[Array, Floats]] = []
        self._unanswered = 0
        self._unreported = self._unsaved = False

    def note_progress(self, scored: tuple[Array, Floats] | None = None) -> None:
        """`scored` are the guesses and losses of fed rows."""
        self._unreported = self._unsaved = True
        if scored is not None:
            self._scored.append(scored)

    def note_kept(self, seconds: float) -> None:
        self._unanswered -= 1
        self._snapshots.charge(min(seconds, 1.0) * OTHER_CORE)

    def report_if_due(self, offset: int | None, *, idle: bool, force: bool = False) -> None:
        if self._sending and self._sending.done():
            self._await_thread()  # it raises what went wrong there
        due = not self._unanswered and self._snapshots.is_due(idle=idle)
        if self._unreported and (force or due):
            # In mid-fit a Tsetlin model's snapshot refits the readout, which takes as long as several slices.
            aside = offset is None and hasattr(self._estimator, "partial_fit")
            self._report(offset, with_checkpoint=self._checkpoints.is_due(idle=idle), aside=aside)

    def save(self, offset: int | None) -> None:
        """Send a checkpoint now, unless the last one is still current."""
        if self._unsaved:
            self._report(offset, with_checkpoint=True, aside=False)
        self._await_thread()

    def close(self) -> None:
        self._thread.shutdown()

    def _report(self, offset: int | None, *, with_checkpoint: bool, aside: bool) -> None:
        self._await_thread()
        self._unanswered += 1
        self._unreported, self._unsaved = False, not with_checkpoint
        if aside:
            frozen = copy.deepcopy(self._estimator)
            self._sending = self._thread.submit(self._send, frozen, offset, with_checkpoint, OTHER_CORE)
        else:
            self._send(self._estimator, offset, with_checkpoint, 1.0)

    def _send(self, estimator: Estimator, offset: int | None, with_checkpoint: bool, weight: float) -> None:
        checkpoint = None
        with self._snapshots.spending(weight):
            snapshot = snapshot_to_bytes(estimator.snapshot())
        if with_checkpoint:
            with self._checkpoints.spending(weight):
                checkpoint = estimator.to_bytes()
        self._channel.send(Report(snapshot, checkpoint, offset, self._take_scores(offset)))

    def _take_scores(self, offset: int | None) -> Scores | None:
        if offset is None or not self._scored:
            return None
        guesses, losses = map(np.concatenate, zip(*self._scored, strict=True))
        self._scored = []
        return Scores(offset - len(guesses), guesses.tolist(), losses)

    def _await_thread(self) -> None:
        sending, self._sending = self._sending, None
        if sending:
            sending.result()
