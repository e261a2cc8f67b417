"""A fit: epochs over one table, with checks on rows that are set aside from it."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from clauselens.arrays import Floats
from clauselens.threads import n_threads
from clauselens.tsetlin.design import Design, Readout
from clauselens.tsetlin.examples import set_aside
from clauselens.tsetlin.learner import RECENT_ROWS, Learner
from clauselens.tsetlin.readout import pruned
from clauselens.tsetlin.sample import Sample

_CHECKS = 8
_PATIENCE = 3
_ITERATIONS = 20
_FEWEST_STEPS = 60
_READOUT_ROWS = 100_000
_MOST_IMBALANCE = 5
_LEAST_PENALTY = 0.1
_MOST_PENALTY = 1e6
_PENALTY_STEP = 3.0


@dataclass(frozen=True)
class Course:
    """Where a fit stands. `rows` tells the table from another one when the fit is resumed."""

    rows: int
    epoch_rows: int
    total_rows: int
    best_loss: float | None = None
    idle_checks: int = 0
    finished: bool = False


def fingerprint(rows: Sample) -> int:
    return zlib.crc32(rows.y.data, zlib.crc32(rows.codes.data))


class Epochs:
    """Everything here is derived from the rows and the seed; what changes is in the learner and `course`."""

    def __init__(self, learner: Learner, rows: Sample, course: Course | None = None) -> None:
        self._learner, self._rows, plan = learner, rows, learner.plan
        self._by_class = not learner.target.is_regression
        self._shuffled = np.random.RandomState([plan.seed, 0]).permutation(rows.size)
        aside = set_aside(rows.y, plan)[self._shuffled]
        self._training = self._shuffled[~aside]
        self._aside = rows.take(self._shuffled[aside])
        n = len(self._training)
        self.course = course or Course(fingerprint(rows), n, n * plan.epochs)
        if course is None:
            learner.recent = rows.thinned(self._training, RECENT_ROWS, self._by_class)
            learner.surprise = np.full(learner.recent.size, np.nan)

    def steps(self, n_jobs: int | None) -> Iterator[None]:
        learner, n, total = self._learner, self.course.epoch_rows, self.course.total_rows
        check_rows, shares = -(-total // _CHECKS), self._shares()
        work = sum(bank.planes.size for bank in learner.machine.banks[:2]) // 8
        step_rows = int(np.clip(min(200_000_000 // work, total // _FEWEST_STEPS), 1, 16_384))
        step_rows *= min(n_threads(n_jobs), len(learner.machine.banks))  # threads wait at each step's end
        order, ordered_epoch = self._training, -1
        while not self.course.finished:
            seen = learner.tally.rows_seen
            epoch, start = divmod(seen, n)
            count = min(step_rows, n - start, check_rows - seen % check_rows)
            if epoch != ordered_epoch:
                order = np.random.RandomState([learner.plan.seed, 1, epoch]).permutation(self._training)
                ordered_epoch = epoch
            learner.learn(self._rows.take(order[start : start + count]), n_jobs, shares)
            last = seen + count == total
            if learner.plan.recipe == "cascade" and (last or (seen + count) % check_rows == 0):
                last = self._check(last)
            self.course = replace(self.course, finished=last)
            yield

    def _shares(self) -> Floats | None:
        """The automata skip most rows of a class that dwarfs the rest, so that the rest get clauses."""
        if not self._by_class or self._learner.plan.recipe == "paper":
            return None
        mass = np.bincount(self._rows.y.astype(np.int64)) * self._learner.tally.class_weights
        return np.asarray(np.minimum(1, _MOST_IMBALANCE * (mass.sum() - mass) / mass))

    def _check(self, last: bool) -> bool:
        """Renew the readout, and keep it if the rows set aside like it. Returns whether the fit is over."""
        learner, course = self._learner, self.course
        design, readout = learner.renewed(0.5)
        readout, penalty, loss = self._tuned(design, readout)
        best = loss if course.best_loss is None else course.best_loss
        if loss <= best:
            learner.readout, learner.tally = readout, replace(learner.tally, penalty=penalty)
        idle = 0 if course.best_loss is None or loss < 0.999 * best else course.idle_checks + 1
        self.course = replace(course, best_loss=min(loss, best), idle_checks=idle)
        last = last or (learner.plan.stop_early and self.course.idle_checks >= _PATIENCE)
        if last:
            self._finish()
        return last

    def _tuned(self, design: Design, start: Readout) -> tuple[Readout, float, float]:
        """Solve, and move the penalty for as long as that clearly helps. Returns it and the loss too."""
        learner, penalty = self._learner, self._learner.tally.penalty
        readout = design.solve(start, penalty, _ITERATIONS)
        if not self._aside.size:
            return readout, penalty, 0.0
        aside = Design.of(readout, learner.machine.encoder, learner.weighted(self._aside), learner.target)
        losses = aside.losses(readout)
        for factor in (_PENALTY_STEP, 1 / _PENALTY_STEP):
            while _LEAST_PENALTY <= penalty * factor <= _MOST_PENALTY:
                trial = design.solve(readout, penalty * factor, _ITERATIONS)
                gain = losses - aside.losses(trial)
                # A weaker penalty must win by half a standard error; a stronger one need only win.
                if gain.sum() <= (gain.std() * len(gain) ** 0.5 / 2 if factor < 1 else 0):
                    break
                readout, penalty, losses = trial, penalty * factor, losses - gain
            if penalty != learner.tally.penalty:
                break
        return readout, penalty, float(losses.sum())

    def _finish(self) -> None:
        """Refit the best readout on all rows. Those set aside show a later stream what error is usual."""
        learner, penalty = self._learner, self._learner.tally.penalty
        aside = self._aside.take(slice(RECENT_ROWS // 8))
        learner.remember(aside, learner.surprise_of(learner.clause_set(learner.readout), aside))
        sample = learner.weighted(self._rows.thinned(self._shuffled, _READOUT_ROWS, self._by_class))
        design = Design.of(learner.readout, learner.machine.encoder, sample, learner.target)
        readout = design.solve(learner.readout, penalty, 2 * _ITERATIONS)
        learner.readout = pruned(design, readout, penalty, self.course.best_loss or 0.0)
