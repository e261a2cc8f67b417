"""The Run page for another library's Tsetlin Machine, from the user's own training loop."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from clauselens.adoption.bits import BitMeanings
from clauselens.adoption.libraries import ForeignMachine, ForeignPatches, UntrainedMachine, read_machine
from clauselens.adoption.patterns import adopted_patterns
from clauselens.adoption.snapshots import adopted_snapshot
from clauselens.encoding.columns import Rows
from clauselens.errors import ClauseLensError, DataError
from clauselens.estimators.adopted import estimator_for
from clauselens.estimators.machine import state_of
from clauselens.model.machine_state import MachineFacts
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.target import Label, target_name
from clauselens.storage.model_file import snapshot_to_bytes
from clauselens_dashboard.notebook import Shown, private_server

_QUICK_AUTOMATA = 1_000_000  # a machine up to this size is on the page before `update` returns
_MOST_WAITING = 32  # copies of a larger one. Beyond that, `update` waits for the page to catch up


class Watcher:
    """`url` is the page. In a notebook, the watcher itself shows it."""

    def __init__(
        self,
        machine: object,
        X: Rows,
        y: Any,
        bits: BitMeanings | None,
        classes: Sequence[Label] | None,
        name: str,
    ) -> None:
        self._machine = machine
        bits = bits if bits is None or isinstance(bits, str) else list(bits)
        try:
            first = read_machine(machine)
        except UntrainedMachine:
            first = _blank(machine, np.shape(X)[1:] if bits is None else (len(bits),), y, classes)
        estimator = estimator_for(first, bits, X, classes, target_name(y))
        self._first: Any = estimator.model_
        self._last = estimator.snapshot()
        self._n_literals, self._n_updates = first.state_bit(0).shape[1], 0
        self._waiting: deque[Future[None]] = deque()
        self._thread = ThreadPoolExecutor(1, "clauselens-watch")
        self._server, self._stop = private_server()
        self._is_closed = False
        try:
            self._run_id = self._server.workspace.runs.adopt(estimator, X, y, name).id
        except BaseException:
            self.close()
            raise
        self.url = f"{self._server.url}runs/{self._run_id}"

    def update(self) -> None:
        """Add the machine as it is now to the page, as a new moment. Training may go on at once."""
        if self._is_closed:
            raise ClauseLensError("This watcher is closed. Call `watch` again.")
        copy = read_machine(self._machine)
        if len(copy.weights) != len(self._first.target.outputs):
            expected = len(self._first.target.outputs)
            raise DataError(
                f"Expected a machine with {expected} outputs, as y has, found {len(copy.weights)}."
            )
        self._n_updates += 1
        self._waiting.append(self._thread.submit(self._add, copy, self._n_updates))
        is_small = copy.weights.shape[1] * self._n_literals <= _QUICK_AUTOMATA
        self._wait_until(0 if is_small else _MOST_WAITING)

    def close(self) -> None:
        """Stop serving the page, and delete its moments."""
        if not self._is_closed:
            self._is_closed = True
            self._thread.shutdown(cancel_futures=True)
            self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _repr_html_(self) -> str:
        return Shown(self.url, 900)._repr_html_()

    def _wait_until(self, n_left: int) -> None:
        """An error in making an earlier moment is raised here."""
        while self._waiting and (len(self._waiting) > n_left or self._waiting[0].done()):
            self._waiting.popleft().result()

    def _add(self, copy: ForeignMachine, number: int) -> None:
        self._last = self._snapshot(copy, Progress(rows_seen=number, fraction=1.0))
        workspace, data = self._server.workspace, snapshot_to_bytes(self._last)
        workspace.history.add(self._run_id, data, 0, None, follows=workspace.runs.get(self._run_id).seq)

    def _snapshot(self, copy: ForeignMachine, progress: Progress) -> Snapshot:
        first = self._first
        if copy.patches is not None:
            patterns = adopted_patterns(copy, copy.patches, first.target)
            sample = patterns.encoder.values(first.background).astype(np.float32)
            return Snapshot(replace(patterns, sample=sample), progress)
        snapshot = adopted_snapshot(copy, first.encoder, first.target, first.background, progress)
        before, now = state_of(self._last), state_of(snapshot)
        is_alike = now.include.shape == before.include.shape
        crossed = now.include ^ before.include if is_alike else now.include
        counts = before.counts + np.array([0, 0, np.bitwise_count(crossed).sum()], np.int64)
        return replace(snapshot, machine=replace(now, counts=counts))


def watch(
    machine: object,
    X: Rows,
    y: Any,
    bits: BitMeanings | None = None,
    *,
    classes: Sequence[Label] | None = None,
    name: str = "machine",
) -> Watcher:
    """The Run page for a machine that `clauselens.adopt` can read, before or during its training.

    Call `update()` after each epoch, and `close()` at the end. The rows count as held out. `bits` and
    `classes` are as in `adopt`.
    """
    return Watcher(machine, X, y, bits, classes, name)


def _blank(
    machine: object, shape: tuple[int, ...], y: Any, classes: Sequence[Label] | None
) -> ForeignMachine:
    """Stands in for a machine that has no automata yet: one empty clause, for each class that y has."""
    n_outputs = 1
    if classes is not None:
        n_outputs = len(classes)
    elif "Regress" not in type(machine).__name__:
        labels = pd.Series(np.ravel(y))
        if labels.dtype.kind not in "biu":
            raise DataError("y: expected the classes 0, 1 and so on, or else their names as `classes`.")
        n_outputs = max(2, int(labels.max()) + 1)
    patches = _patches(machine, shape)
    nothing = np.zeros((1, 2 * (patches.n_bits if patches else shape[0])), bool)
    return ForeignMachine(MachineFacts(1), np.ones((n_outputs, 1)), lambda _: nothing, 1, patches=patches)


def _patches(machine: object, shape: tuple[int, ...]) -> ForeignPatches | None:
    """What a convolutional machine will make of rows of this shape."""
    patch = getattr(machine, "patch_dim", None)
    if patch is None:
        return None
    width, height, n_channels, *_ = (*shape, 1, 1)
    if len(shape) > 3 or patch[0] > width or patch[1] > height:
        raise DataError(f"X: expected pictures in which a patch of {patch} fits, found rows of {shape}.")
    return ForeignPatches((width, height, n_channels), patch)
