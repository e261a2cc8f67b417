"""The learner: a machine, the rows it remembers, and the clause set that it stands for."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import minimize_scalar

from clauselens.arrays import Floats, Ints
from clauselens.clause_set import ClauseSet
from clauselens.export.archive import Archive
from clauselens.target import Target
from clauselens.tsetlin.machine import Machine
from clauselens.tsetlin.plan import Plan
from clauselens.tsetlin.readout import Candidates, Design, Solution, loss_and_slope, merge_clauses
from clauselens.tsetlin.sample import Sample

RECENT_ROWS = 16_384
_BACKGROUND_ROWS = 100
_PREVIEW_ROWS = 4096
X = {"others": 4, "ratio": 5}


@dataclass(frozen=True)
class Tally:
    """The learner's plain numbers. A regression target is learnt as (value - offset) / unit."""

    offset: float = 0.0
    unit: float = 1.0
    class_weights: tuple[float, ...] = ()
    penalty: float = 0.01
    rows_seen: int = 0
    rows_streamed: int = 0


@dataclass
class Learner:
    machine: Machine
    target: Target
    tally: Tally
    recent: Sample
    surprise: Floats  # (recent rows,): the loss on each before it was learnt, where that is known
    fitted: Solution = field(init=False)  # the last readout, by slot: where the next one starts

    def __post_init__(self) -> None:
        self.machine = self.machine.with_outputs([None] * len(self.outputs))
        self.fitted = Solution(
            np.zeros(len(self.outputs) * self.plan.n_clauses), np.zeros(self.target.n_scores)
        )

    @property
    def plan(self) -> Plan:
        return self.machine.plan

    @property
    def outputs(self) -> list[int]:
        """The output that each bank votes for. Two classes need only one cascade."""
        n_outputs = len(self.target.outputs)
        return [1] if n_outputs == 2 and self.plan.recipe == "cascade" else list(range(n_outputs))

    def learn(self, rows: Sample, n_jobs: int | None, shares: Floats | None = None) -> None:
        """Give the rows to the automata. `shares` are the chances that a row of each class is used at all."""
        if self.target.is_regression:
            goals = rows.y[None] / (1 if self.plan.recipe == "paper" else 4)
            gains = np.ones_like(goals)
        else:
            label, output = rows.y.astype(np.int64), np.array(self.outputs)[:, None]
            goals = np.where(label == output, 1.0, -1.0)
            gains = self._banks_for(label, output, shares) * np.array(self.tally.class_weights)[label]
        self.machine.learn(rows.codes, goals, gains, n_jobs)
        self.tally = replace(self.tally, rows_seen=self.tally.rows_seen + rows.size)

    def candidates(self) -> Candidates:
        score = np.arange(len(self.outputs)).repeat(self.plan.n_clauses)
        return merge_clauses(self.machine.encoder, self.machine.include(), score)

    def start_for(self, candidates: Candidates) -> Solution:
        return Solution(candidates.gather(self.fitted.weights), self.fitted.bias)

    def remember(self, candidates: Candidates, solution: Solution) -> None:
        self.fitted = Solution(candidates.scatter(solution.weights), solution.bias)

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
        candidates = self.candidates()
        design = Design(candidates, self.weighted(self.recent), self.target)
        return self.clause_set(candidates, design.solve(self.tally.penalty, self.start_for(candidates), 10))

    def clause_set(self, candidates: Candidates, solution: Solution) -> ClauseSet:
        """A readout as a model, in the target's units."""
        two, tally = len(self.target.classes) == 2, self.tally
        weight, bias = _summable(solution.weights * tally.unit), solution.bias * tally.unit + tally.offset
        kept = weight != 0
        return ClauseSet(
            self.machine.encoder,
            self.target,
            candidates.include[kept],
            candidates.score[kept] + two,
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
        archive.arrays |= {f"fitted.{name}": array for name, array in self.fitted._asdict().items()}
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
        known = target.is_regression or np.isin(y, np.arange(len(target.classes))).all()
        if not (known and encoder.holds(recent.codes) and len(tally.class_weights) == len(target.classes)):
            raise ValueError("the remembered rows do not fit the model")
        machine = Machine(archive.take("plan", Plan), encoder, target.is_regression)
        learner = cls.__new__(cls)
        learner.machine, learner.target, learner.tally, learner.recent = machine, target, tally, recent
        learner.machine = machine.restored(archive, len(learner.outputs))
        learner.surprise = archive.array("recent.surprise", np.float64, len(y))
        learner.fitted = Solution(
            archive.array("fitted.weights", np.float64, len(learner.outputs) * machine.plan.n_clauses),
            archive.array("fitted.bias", np.float64, target.n_scores),
        )
        return learner

    def _banks_for(self, label: Ints, output: Ints, shares: Floats | None) -> Floats:
        """(banks, rows): 1 where a bank learns from a row. That is its own class's, and some others."""
        n_others = max(1, len(self.target.classes) - 1)
        draw = _uniform(self.plan.seed, self.tally.rows_seen, len(label))
        ahead = ((output - label) % (n_others + 1) - 1 - (draw[0] * n_others).astype(np.int64)) % n_others
        used = (output == label) | (ahead < (1 if self.plan.recipe == "paper" else X["others"]))
        return np.asarray(used & (shares is None or draw[1] < shares[label]), np.float64)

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
        sample = self.recent.take(slice(-_PREVIEW_ROWS, None))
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
