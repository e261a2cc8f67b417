"""The learner: a machine, the rows it remembers, and the clause set that it stands for."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from clauselens.archive import Archive
from clauselens.arrays import Array, Bools, Floats, Ints
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens.tsetlin.design import Design, Readout, loss_and_slope
from clauselens.tsetlin.machine import Machine
from clauselens.tsetlin.plan import Plan
from clauselens.tsetlin.readout import empty_readout, renewed
from clauselens.tsetlin.sample import Sample

RECENT_ROWS = 16_384
_BACKGROUND_ROWS = 100
_SPARED_ROWS = 200
_TEMPERATURE_ROWS = 4096
_OTHER_CASCADES = 4


@dataclass(frozen=True)
class Tally:
    """The learner's plain numbers. A regression target is learnt as (value - offset) / unit."""

    offset: float = 0.0
    unit: float = 1.0
    class_weights: tuple[float, ...] = ()
    penalty: float = 100.0
    rows_seen: int = 0
    rows_streamed: int = 0

    def scaled(self, values: Floats) -> Floats:
        """Rounding hides the last digits, which would make a target in other units learn differently."""
        return np.asarray(np.rint((values - self.offset) / self.unit * 2**20) / 2**20)


@dataclass
class Learner:
    machine: Machine
    target: Target
    tally: Tally
    recent: Sample
    surprise: Floats  # (recent rows,): the loss on each before it was learnt, where that is known
    readout: Readout  # as last fitted; the paper recipe's stays empty

    @classmethod
    def fresh(cls, machine: Machine, target: Target, tally: Tally, rows: Sample) -> "Learner":
        learner = cls(machine, target, tally, rows.take(slice(0)), np.empty(0), empty_readout(target))
        learner.machine = machine.with_outputs([None] * len(learner.outputs))
        return learner

    @property
    def plan(self) -> Plan:
        return self.machine.plan

    @property
    def outputs(self) -> list[int]:
        """The output that each bank votes for. Two classes need only one cascade."""
        n_outputs = len(self.target.outputs)
        return [1] if n_outputs == 2 and self.plan.recipe == "cascade" else list(range(n_outputs))

    def values(self, y: Array) -> Floats:
        """Targets as `Sample.y` holds them, with NaN for a new class."""
        if self.target.is_regression:
            return self.tally.scaled(y)
        numbers = self.target.class_numbers(y)
        return np.where(numbers < 0, np.nan, numbers)

    def learn(self, rows: Sample, n_jobs: int | None, shares: Floats | None = None) -> None:
        """Give the rows to the automata. `shares` are the chances that a row of each class is used at all."""
        if self.target.is_regression:
            goals = rows.y[None] / (1 if self.plan.recipe == "paper" else 4)
            gains = np.ones_like(goals)
        else:
            label, output = rows.y.astype(np.int64), np.array(self.outputs)[:, None]
            goals = np.where(label == output, 1.0, -1.0)
            gains = self._banks_for(label, shares) * np.array(self.tally.class_weights)[label]
        self.machine.learn(rows.codes, goals, gains, n_jobs)
        self.tally = replace(self.tally, rows_seen=self.tally.rows_seen + rows.size)

    def renewed(self, share: float) -> tuple[Design, Readout]:
        """The readout on the recent rows, with this share of new clauses, still to be solved."""
        recent = self.weighted(self.recent)
        return renewed(self.readout, self.machine, recent, self.target, self.tally.penalty, share)

    def remember(self, rows: Sample, surprise: Floats) -> None:
        self.recent, self.surprise = self.recent.joined(rows), np.append(self.surprise, surprise)

    def forget(self, count: int) -> None:
        """Drop the oldest rows, but keep a few of each class that would vanish, as in a sorted file."""
        y, kept = self.recent.y, np.arange(self.recent.size) >= count
        self.surprise[:count] = np.nan
        for label in () if self.target.is_regression else np.setdiff1d(y[:count], y[count:]):
            kept[np.flatnonzero(y == label)[-_SPARED_ROWS:]] = True
        self.recent, self.surprise = self.recent.take(np.flatnonzero(kept)), self.surprise[kept]

    def surprise_of(self, model: ClauseSet, rows: Sample, scores: Floats | None = None) -> Floats:
        """Each row's error, in a measure that no single row can blow up."""
        scores = model.scores(rows.codes) if scores is None else scores
        if self.target.is_regression:
            return np.minimum(np.abs((scores[:, 0] - self.tally.offset) / self.tally.unit - rows.y), 2)
        if len(self.target.classes) == 2:  # a short cut; a new class is as surprising as can be
            return np.asarray(np.fmin((rows.y - expit(scores[:, 0] / model.temperature)) ** 2, 1))
        truth = np.arange(len(self.target.classes)) == rows.y[:, None]
        return np.asarray((1 - (model.probabilities_of(scores) * truth).sum(axis=1)) ** 2)

    def weighted(self, sample: Sample) -> Sample:
        """The sample with its classes weighted as the user asked."""
        if self.target.is_regression:
            return sample
        return sample._replace(
            weight=sample.weight * np.array(self.tally.class_weights)[sample.y.astype(int)]
        )

    def current(self) -> ClauseSet:
        """The model of this very moment. Asking for it changes nothing."""
        if self.plan.recipe == "paper":
            return self._paper_clause_set()
        design, readout = self.renewed(0.25)
        return self.clause_set(design.solve(readout, self.tally.penalty, 12))

    def fitted(self) -> ClauseSet:
        """The model of the last readout, if the recipe has one."""
        return self._paper_clause_set() if self.plan.recipe == "paper" else self.clause_set(self.readout)

    def clause_set(self, readout: Readout) -> ClauseSet:
        """A readout as a model, in the target's units."""
        two, tally = len(self.target.classes) == 2, self.tally
        weight, bias = _summable(readout.weights * tally.unit), readout.bias * tally.unit + tally.offset
        kept = weight != 0
        return ClauseSet(
            self.machine.encoder,
            self.target,
            readout.include[kept],
            readout.score[kept] + two,
            weight[kept],
            np.append(0.0, bias) if two else bias,
            self._spread(_BACKGROUND_ROWS).codes,
            mirrored=two,
        )

    def store(self, archive: Archive) -> None:
        archive.put("plan", self.plan)
        archive.put("tally", self.tally)
        self.machine.store(archive)
        archive.arrays |= {f"recent.{name}": array for name, array in self.recent._asdict().items()}
        archive.arrays |= {f"readout.{name}": array for name, array in self.readout._asdict().items()}
        archive.arrays["recent.surprise"] = self.surprise

    @classmethod
    def restore(cls, archive: Archive, model: ClauseSet) -> "Learner":
        target, encoder, tally = model.target, model.encoder, archive.take("tally", Tally)
        y = archive.array("recent.y", np.float64, None)
        recent = Sample(
            archive.array("recent.codes", np.uint8, len(encoder.fields), len(y)),
            y,
            archive.array("recent.weight", np.float64, len(y)),
        )
        score = archive.array("readout.score", np.int64, None)
        readout = Readout(
            archive.array("readout.include", np.uint64, len(score), None),
            score,
            archive.array("readout.weights", np.float64, len(score)),
            archive.array("readout.bias", np.float64, target.n_scores),
        )
        if not (
            (target.is_regression or np.isin(y, range(len(target.classes))).all())
            and len(tally.class_weights) == len(target.classes)
            and np.isin(score, range(target.n_scores)).all()
            and encoder.holds(recent.codes)
            and encoder.covers(readout.include)
        ):
            raise ValueError("the readout does not fit the model")
        machine = Machine(archive.take("plan", Plan), encoder, target.is_regression)
        learner = cls(
            machine, target, tally, recent, archive.array("recent.surprise", np.float64, len(y)), readout
        )
        learner.machine = machine.restored(archive, len(learner.outputs))
        return learner

    def _banks_for(self, label: Ints, shares: Floats | None) -> Bools:
        """(banks, rows): where a bank learns from a row. That is its own class's, and some others."""
        n_classes = len(self.target.classes)
        n_others, n_chosen = n_classes - 1, 1 if self.plan.recipe == "paper" else _OTHER_CASCADES
        if n_others <= n_chosen and shares is None:
            return np.ones((len(self.outputs), len(label)), bool)
        start, chance = _uniform(self.plan.seed, self.tally.rows_seen, len(label))
        others = ((start * n_others).astype(np.int64) + np.arange(n_chosen)[:, None]) % n_others
        used = np.zeros((n_classes, len(label)), bool)
        used[np.vstack([label, (label + 1 + others) % n_classes]), np.arange(len(label))] = True
        return used[self.outputs] if shares is None else used[self.outputs] & (chance < shares[label])

    def _spread(self, count: int) -> Sample:
        """Recent rows at even steps, each as often as its weight says."""
        if self.recent.size <= count:
            return self.recent
        total = np.cumsum(self.recent.weight)
        sample = self.recent.take(total.searchsorted((np.arange(count) + 0.5) / count * total[-1]))
        return sample._replace(weight=np.ones(count))

    def _paper_clause_set(self) -> ClauseSet:
        machine, tally, regression = self.machine, self.tally, self.target.is_regression
        vote = _summable(np.array([tally.unit / self.plan.threshold]), bits=20)[0] if regression else 1.0
        model = ClauseSet(
            machine.encoder,
            self.target,
            machine.include(),
            np.repeat(self.outputs, self.plan.n_clauses),
            machine.weights() * vote,
            np.full(len(self.outputs), tally.offset),
            self._spread(_BACKGROUND_ROWS).codes,
        )
        return model if regression else replace(model, temperature=self._temperature(model))

    def _temperature(self, model: ClauseSet) -> float:
        sample = self.recent.take(slice(-_TEMPERATURE_ROWS, None))
        votes, threshold = model.scores(sample.codes).T, self.plan.threshold

        def loss(exponent: float) -> float:
            scale = threshold * np.exp(exponent)
            return float(loss_and_slope(votes / scale, sample.y, self.target)[0] @ sample.weight)

        # The lower bound keeps probabilities off 0 and 1 when the training rows are separated perfectly.
        return float(threshold * np.exp(minimize_scalar(loss, bounds=(-2, 3), options={"xatol": 0.01}).x))


def _summable(weights: Floats, bits: int = 32) -> Floats:
    """Rounded to a common binary grid, so that their sums are exact, in any order and in any export."""
    step = 2.0 ** (np.frexp(np.abs(weights).max(initial=0))[1] - bits)
    return np.asarray(np.rint(weights / step) * step)


def _uniform(seed: int, first: int, count: int) -> Floats:
    """(2, count) random numbers that depend on the rows' positions alone, however they are batched."""
    raw = np.random.Philox(seed, counter=first).random_raw(4 * count).reshape(count, 4)
    return np.asarray((raw[:, :2].T >> np.uint64(11)) / 2.0**53)
