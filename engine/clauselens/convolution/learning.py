"""A fit: the machine's epochs, and then the readout of its clauses. It can stop between any two steps."""

import math
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Array, Ints, Words
from clauselens.convolution.grid import Grid
from clauselens.convolution.machine import ConvolutionalMachine, ConvolutionPlan
from clauselens.convolution.model import BITS, PatternSet, pieces
from clauselens.convolution.readout import SIXTEENTHS, OnlineReadout, fit_readout
from clauselens.convolution.windows import BLOCK_WORDS, Size
from clauselens.errors import DataError, SettingError
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.target import Target
from clauselens.threads import each, n_threads, one_blas_thread

_MOST_BANKS = 24  # twice each of the pictures' twelve windows
_BANK_CLAUSES = 256  # fewer share too little of the work of masking a row
_MOST_EPOCHS = 40
_MOST_LITERALS = 65_000  # of a window: kernels list them in 16 bits
_STEP_WORK = 1 << 22  # clauses times rows times blocks of patches: about a fifth of a second
_FIRST_STEP = 16  # rows. Steps then grow with the rows seen, so that the early changes can be watched
_DAMAGED_ROWS = 256  # enough to find the few directions in which damage moves the gains most
_VOTE_ODDS = 4.0  # the log-odds that a full vote stands for, until the readout takes over


class Defaults(NamedTuple):
    specificity: float
    max_literals: int
    fewest_clauses: int
    rows_learnt: int  # a small table is repeated until the machine has had so many


DEFAULTS = {"pictures": Defaults(2.5, 16, 3072, 12_000), "signals": Defaults(2.0, 10, 4096, 1500)}


def make_plan(
    kind: str, given: Mapping[str, Any], patch: Size | None, n_rows: int, seed: int
) -> ConvolutionPlan:
    """`given` are the estimator's settings, of which None leaves the choice to the data."""
    defaults = DEFAULTS[kind]
    by_size = 1024 * min(n_rows // 6000, 9)  # nine thousand clauses learn 60,000 pictures in two minutes
    n_clauses = int(given["n_clauses"] or max(defaults.fewest_clauses, by_size))
    n_banks = min(max(n_clauses // _BANK_CLAUSES, min(-(-n_clauses // 64), 4)), _MOST_BANKS)
    return ConvolutionPlan(
        n_clauses=n_clauses,
        n_banks=n_banks,
        threshold=int(given["threshold"] or max(n_clauses // n_banks, 1)),
        specificity=float(given["specificity"] or defaults.specificity),
        max_literals=int(given["max_literals"] or defaults.max_literals),
        epochs=int(given["epochs"] or min(max(math.ceil(defaults.rows_learnt / n_rows), 2), _MOST_EPOCHS)),
        patch=patch,
        seed=seed,
    )


@dataclass
class ConvolutionalFit:
    machine: ConvolutionalMachine
    model: PatternSet  # as of the last step
    progress: Progress
    checksum: int  # of the rows, so that it is resumed on no others
    readout: OnlineReadout | None = None

    @classmethod
    def start(
        cls, kind: str, plan: ConvolutionPlan, grid: Grid, target: Target, values: Array, classes: Ints
    ) -> Self:
        bits = BITS[kind].fit(values, plan.patch, plan.n_banks)
        if (most := max(window.n_literals for window in bits.windows)) > _MOST_LITERALS:
            raise SettingError(
                f"A patch has {most:,} literals, and the limit is {_MOST_LITERALS:,}. Choose a smaller one."
            )
        machine = ConvolutionalMachine.fresh(plan, bits.windows, len(target.classes))
        bias = np.zeros(len(target.classes))
        model = PatternSet(kind, grid, target, bits, machine.patterns(), _votes(machine), bias, counts=False)
        return cls(machine, model, Progress(epochs=plan.epochs), _checksum(values, classes))

    def steps(self, values: Array, classes: Ints, n_jobs: int | None) -> Iterator[None]:
        if _checksum(values, classes) != self.checksum:
            raise DataError("To resume, expected the rows that the fit began with, found others.")
        parts = list(pieces(len(values), self.model.bits.layers))
        planes = np.concatenate(each(lambda i: self.model.bits.planes(values[parts[i]]), len(parts), n_jobs))
        yield from self._learn_clauses(planes, classes, n_jobs)
        yield from self._learn_weights(values, planes, classes, n_jobs)

    def snapshot(self) -> Snapshot:
        return Snapshot(self.model, self.progress)

    def store(self, archive: Archive) -> None:
        archive.put("plan", self.machine.plan)
        archive.put("checksum", self.checksum)
        self.machine.store(archive)

    @classmethod
    def restore(cls, model: PatternSet, progress: Progress, archive: Archive) -> Self:
        plan, windows = archive.take("plan", ConvolutionPlan), tuple(bank.window for bank in model.banks)
        machine = ConvolutionalMachine.restore(archive, plan, windows, len(model.target.classes))
        return cls(machine, model, progress, archive.take("checksum", int))

    @property
    def _rows_a_step(self) -> int:
        n_blocks = len(self.machine.windows[0].shifts.inside) // BLOCK_WORDS
        return max(_STEP_WORK // (self.machine.plan.n_clauses * n_blocks), 1)

    def _learn_clauses(self, planes: Words, classes: Ints, n_jobs: int | None) -> Iterator[None]:
        plan, n_rows = self.machine.plan, len(planes)
        while (seen := self.progress.rows_seen) < plan.epochs * n_rows:
            epoch, start = divmod(seen, n_rows)
            order = np.random.RandomState([plan.seed, epoch]).permutation(n_rows)
            size = min(max(seen // 4, _FIRST_STEP), self._rows_a_step * n_threads(n_jobs))
            rows = order[start : start + size].astype(np.int64)
            self.machine.learn(planes, rows, classes, n_jobs)
            self.model = replace(self.model, banks=self.machine.patterns(), weights=_votes(self.machine))
            self._advance(seen + len(rows), n_rows)
            yield

    def _learn_weights(
        self, values: Array, planes: Words, classes: Ints, n_jobs: int | None
    ) -> Iterator[None]:
        """It counts as one more epoch. A fit that is resumed in it starts it again."""
        plan, n_rows = self.machine.plan, len(planes)
        counting = replace(self.model, counts=True)
        as_bytes = np.rint(SIXTEENTHS * counting.gains).clip(max=255).astype(np.uint8)
        gains = np.empty((n_rows, plan.n_clauses), np.uint8)
        learnt, size, n_parts = plan.epochs * n_rows, self._rows_a_step, n_threads(n_jobs)

        def count(first_row: int, part: int) -> None:
            rows = slice(first_row + part * size, first_row + (part + 1) * size)
            gains[rows] = as_bytes[counting.matches(planes[rows])]

        for start in range(0, n_rows, size * n_parts):
            if start:
                self._advance(learnt + start // 2, n_rows)
                yield
            each(partial(count, start), n_parts, n_jobs)
        damage = _damage(counting, values, plan.seed)
        readouts = fit_readout(gains, damage, classes, len(self.model.target.classes), plan.seed)
        while self.progress.fraction < 1:
            with one_blas_thread:
                done, self.readout = next(readouts)
            self.model = replace(
                self.model, weights=self.readout.weights, bias=self.readout.bias, counts=True
            )
            self._advance(learnt + int(n_rows * (1 + done) / 2), n_rows)
            yield

    def _advance(self, rows_seen: int, n_rows: int) -> None:
        epochs, rows_seen = self.progress.epochs, max(rows_seen, self.progress.rows_seen)
        epoch = min(-(-rows_seen // n_rows), epochs)
        self.progress = Progress(rows_seen, epoch, epochs, rows_seen / ((epochs + 1) * n_rows))


def _damage(model: PatternSet, values: Array, seed: int) -> Array:
    """(some rows, clauses): how the gains change when those rows are damaged."""
    random, changes = np.random.RandomState(seed), []
    drawn = np.resize(random.permutation(len(values)), _DAMAGED_ROWS)
    for part in pieces(len(drawn), model.bits.layers):
        whole = values[drawn[part]]
        damaged = model.bits.damaged(whole, random)
        before, after = (model.gains[model.matches(model.bits.planes(rows))] for rows in (whole, damaged))
        changes.append(after - before)
    return np.vstack(changes, dtype=np.float32)


def _votes(machine: ConvolutionalMachine) -> Array:
    votes = machine.votes()
    return np.asarray(_VOTE_ODDS * (votes - votes.mean(axis=1, keepdims=True)), np.float32, order="C")


def _checksum(values: Array, classes: Ints) -> int:
    checksum = zlib.crc32(classes.tobytes())
    for rows in pieces(len(values), values.shape[1:]):
        checksum = zlib.crc32(values[rows].astype(np.float32).tobytes(), checksum)
    return checksum
