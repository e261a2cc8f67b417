"""A fit: epochs over one table, with checks on rows that are set aside from it."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from clauselens.arrays import Bools, Floats, Ints
from clauselens.clause_set import ClauseSet
from clauselens.tsetlin.learner import RECENT_ROWS, Learner
from clauselens.tsetlin.readout import Candidates, Design, Solution
from clauselens.tsetlin.sample import Sample

X = {"aside": 0.15, "checks": 6, "ratio": 5, "it": 25, "final": 60}
_FEWEST_STEPS = 60
_READOUT_ROWS = 100_000
_PENALTY_STEP = 3.0


@dataclass(frozen=True)
class Course:
    """Where a fit stands. `rows` tells the table from another one when the fit is resumed."""

    rows: int
    epoch_rows: int
    total_rows: int
    best_loss: float = 1e300
    finished: bool = False


def fingerprint(rows: Sample) -> int:
    return zlib.crc32(rows.y.data, zlib.crc32(rows.codes.data))


class Epochs:
    """Everything here is derived from the rows and the seed; what changes is in the learner and `course`."""

    def __init__(self, learner: Learner, rows: Sample, course: Course | None = None) -> None:
        self._learner, self._rows, plan = learner, rows, learner.plan
        self._by_class = not learner.target.is_regression
        self._shuffled = np.random.RandomState([plan.seed, 0]).permutation(rows.size)
        aside = self._set_aside() if plan.recipe == "cascade" else np.zeros(rows.size, bool)
        self._training = self._shuffled[~aside]
        self._aside = rows.take(self._shuffled[aside])
        n = len(self._training)
        self.course = course or Course(fingerprint(rows), n, n * plan.epochs)
        self.result: ClauseSet | None = None
        if course is None:
            learner.recent = rows.thinned(self._training, RECENT_ROWS, self._by_class)
            learner.surprise = np.full(learner.recent.size, np.nan)

    def steps(self, n_jobs: int | None) -> Iterator[None]:
        learner, n, total = self._learner, self.course.epoch_rows, self.course.total_rows
        check_rows, shares = -(-total // X["checks"]), self._shares()
        work = sum(bank.planes.size for bank in learner.machine.banks[:2]) // 8
        step_rows = int(np.clip(min(200_000_000 // work, total // _FEWEST_STEPS), 1, 16_384))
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

    def _set_aside(self) -> Bools:
        """Which of the shuffled rows: even steps through each class, or through the sorted values."""
        n = self._rows.size
        share = min(X["aside"], 40_000 / n)
        aside = np.zeros(n, bool)
        by_target = np.argsort(self._rows.y[self._shuffled], kind="stable")
        aside[by_target[((np.arange(int(n * share)) + 0.5) / share).astype(np.int64)]] = True
        return aside

    def _shares(self) -> Floats | None:
        """The automata skip most rows of a class that dwarfs the rest, so that the rest get clauses."""
        if not self._by_class or self._learner.plan.recipe == "paper":
            return None
        mass = np.bincount(self._rows.y.astype(np.int64)) * self._learner.tally.class_weights
        return np.asarray(np.minimum(1, X["ratio"] * (mass.sum() - mass) / mass))

    def _check(self, last: bool) -> bool:
        """Refit the readout and move its penalty. If this is the end, finish the model and say so."""
        learner = self._learner
        candidates = learner.candidates()
        train = Design(candidates, learner.weighted(learner.recent), learner.target)
        aside = (
            Design(candidates, learner.weighted(self._aside), learner.target) if self._aside.size else None
        )
        penalty = learner.tally.penalty
        solution = train.solve(penalty, learner.start_for(candidates), X["it"])
        if aside is not None:
            loss = aside.loss(solution)
            for factor in (1 / _PENALTY_STEP, _PENALTY_STEP):
                moved = False
                while 1e-6 < penalty * factor < 100:
                    trial = train.solve(penalty * factor, solution, X["it"])
                    if aside.loss(trial) >= loss * 0.999:
                        break
                    penalty, solution, loss, moved = penalty * factor, trial, aside.loss(trial), True
                if moved:
                    break
            self.course = replace(self.course, best_loss=min(loss, self.course.best_loss))
        learner.tally = replace(learner.tally, penalty=penalty)
        learner.remember(candidates, solution)
        if last:
            self._finish(candidates, solution)
        return last

    def _finish(self, candidates: Candidates, solution: Solution) -> None:
        learner = self._learner
        sample = learner.weighted(self._rows.thinned(self._shuffled, _READOUT_ROWS, self._by_class))
        solution = Design(candidates, sample, learner.target).solve(
            learner.tally.penalty, solution, X["final"]
        )
        learner.remember(candidates, solution)
        self.result = learner.clause_set(candidates, solution)
