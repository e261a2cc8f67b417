"""The cascade's fit: after each round of the automata, a new readout is checked on validation rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Bools, Floats, Ints
from clauselens.model.clause_set import ClauseSet, summable
from clauselens.model.target import Target
from clauselens.recipes.cascade.readout import Objective, Readout
from clauselens.recipes.cascade.selection import pruned, with_new_clauses
from clauselens.recipes.epochs import EpochPlan, EpochPosition, EpochRecipe
from clauselens.recipes.memory import RECENT_ROWS, Memory
from clauselens.recipes.pace import RefitSchedule
from clauselens.recipes.protocol import Shape, TrainingData
from clauselens.recipes.sample import Sample
from clauselens.tsetlin.machine import NO_BUDGET, Feedback, Machine

_STREAM_ROWS = 1000  # a stream is planned as a table of this size
_VALIDATION_SHARE = 0.15  # enough to choose a penalty; the last refit learns these rows too
_MOST_VALIDATION_ROWS = 40_000  # more would hardly sharpen a check
_READOUT_ROWS = 100_000  # bounds the time and memory of the last refit
_MOST_IMBALANCE = 5  # beyond five to one, the automata learn little of the smaller classes
_PATIENCE = 3  # checks without progress that end the fit: one or two may be noise
_LEAST_PROGRESS = 0.999  # a loss must fall below this share of the best to count as progress
_PENALTY_RANGE = (0.1, 1e6)  # from nearly none to one that leaves only the bias
_PENALTY_STEP = 3.0  # the loss is flat near its best penalty, so coarse steps do
_STREAM_PENALTY = 30.0  # a stream has no validation rows to choose it by

# The readout is refitted for a check on validation rows, for a snapshot between checks, and in a stream. Each
# has the share of clauses that may be replaced, and the solver's iterations. A refit starts from the last
# one's weights, so the more often it happens, the less it needs to do.
_CHECK_SHARE, _CHECK_ITERATIONS = 1 / 2, 20
_PREVIEW_SHARE, _PREVIEW_ITERATIONS = 1 / 4, 12
_STREAM_SHARE, _STREAM_ITERATIONS = 1 / 8, 4


@dataclass
class Checks:
    """What the checks on validation rows have found so far."""

    penalty: float = 100.0  # strong at first: it is weakened only on evidence
    best_loss: float | None = None
    idle_checks: int = 0


class Cascade(EpochRecipe):
    pace: ClassVar[RefitSchedule] = RefitSchedule()
    follows_every_row: ClassVar[bool] = False

    _staged = True
    _regression_feedback = Feedback.LINEAR_ERROR
    _units_in_threshold = 4  # standard deviations, which hold nearly every value
    _other_banks = 4  # so that a row's cost stops growing with the number of classes

    def __init__(self, plan: EpochPlan, machine: Machine, memory: Memory, position: EpochPosition) -> None:
        super().__init__(plan, machine, memory, position)
        self.readout = Readout.empty(memory.target.n_scores)
        self.checks = Checks()

    @classmethod
    def make_plan(cls, given: Mapping[str, Any], shape: Shape, seed: int) -> EpochPlan:
        """docs/method.md lists these defaults."""
        n_rows = shape.n_rows or _STREAM_ROWS
        n_cascades = shape.n_classes if shape.n_classes > 2 else 1
        fewest_stages = 12 if shape.n_rows else 8
        n_stages = np.clip(math.sqrt(n_rows) / 5, fewest_stages, 32) / n_cascades**0.4
        n_bins = min(800 / max(1, shape.n_features), 0.7 * math.sqrt(n_rows))
        defaults = EpochPlan(
            "cascade",
            n_clauses=64 * max(2, round(n_stages)),
            threshold=float(np.clip(round(7 * math.sqrt(n_rows)), 50, 2000)),
            specificity=(3.0, 6.0, 12.0, 24.0),  # mixed, as tables differ in the clauses that suit them
            max_literals=(NO_BUDGET, 12, 6),
            boost=True,
            n_bins=int(np.clip(n_bins, 6, 128)),
            binning="auto",
            epochs=int(np.clip(200_000 // n_rows, 1, 20)),
            stop_early=True,
            seed=seed,
        )
        return defaults.overridden(given)

    @classmethod
    def memory_needed(cls, plan: EpochPlan, data: TrainingData) -> int:
        """For each row, the readout holds two bits a clause and five numbers a class."""
        row_bytes = plan.n_clauses * data.target.n_scores // 4 + 40 * len(data.target.classes)
        return super().memory_needed(plan, data) + min(len(data.frame), _READOUT_ROWS) * row_bytes

    @classmethod
    def open_stream(cls, plan: EpochPlan, data: TrainingData) -> tuple[Self, ClauseSet]:
        recipe, rows = cls._untrained(plan, data)
        recipe.learn(rows, None)
        recipe.checks.penalty = _STREAM_PENALTY
        # The first refit has no earlier weights to start from, so it gets more iterations.
        return recipe, recipe.refit(3 * _STREAM_ITERATIONS)

    def model(self) -> ClauseSet:
        if self.position.finished:
            return self._clause_set(self.readout)
        if self._first_epoch is not None:
            return self._first_epoch_model()
        objective, readout = self._with_new_clauses(_PREVIEW_SHARE)
        return self._clause_set(objective.solve(readout, self.checks.penalty, _PREVIEW_ITERATIONS))

    def refit(self, iterations: int = _STREAM_ITERATIONS) -> ClauseSet:
        objective, readout = self._with_new_clauses(_STREAM_SHARE)
        self.readout = objective.solve(readout, self.checks.penalty, iterations)
        return self._clause_set(self.readout)

    def add_class(self, old: Target) -> None:
        super().add_class(old)
        n_scores = self.memory.target.n_scores
        if len(old.classes) == 1:
            self.readout = Readout.empty(n_scores)
            return
        old_banks = self._old_banks(old)
        new_score = np.array([old_banks.index(score) for score in range(old.n_scores)])
        self.readout = self.readout._replace(score=new_score[self.readout.score], bias=np.zeros(n_scores))

    def store(self, archive: Archive) -> None:
        super().store(archive)
        archive.put("checks", self.checks)
        archive.arrays |= {f"readout.{name}": array for name, array in self.readout._asdict().items()}

    @classmethod
    def restore(cls, archive: Archive, model: ClauseSet) -> Self:
        recipe = super().restore(archive, model)
        n_scores = model.target.n_scores
        score = archive.array("readout.score", np.int64, None)
        include = archive.array("readout.include", np.uint64, len(score), None)
        weights = archive.array("readout.weights", np.float64, len(score))
        if not (np.isin(score, range(n_scores)).all() and model.encoder.covers(include)):
            raise ValueError("the readout does not fit the model")
        recipe.readout = Readout(include, score, weights, archive.array("readout.bias", np.float64, n_scores))
        recipe.checks = archive.take("checks", Checks)
        return recipe

    @staticmethod
    def _outputs(target: Target) -> Sequence[int]:
        return target.task.scored_outputs

    @staticmethod
    def _offset_and_unit(values: Floats) -> tuple[float, float]:
        return float(values.mean()), float(values.std())

    @staticmethod
    def _validation_rows(y: Floats, seed: int) -> Bools:
        """A stratified sample: the rows are sorted by their target, and taken at even steps."""
        share = min(_VALIDATION_SHARE, _MOST_VALIDATION_ROWS / len(y))
        shuffled = np.random.RandomState([seed, 2]).permutation(len(y))
        by_target = shuffled[np.argsort(y[shuffled], kind="stable")]
        steps = (np.arange(int(len(y) * share)) + 0.5) / share
        is_validation = np.zeros(len(y), bool)
        is_validation[by_target[steps.astype(np.int64)]] = True
        return is_validation

    def _steps(self, rows: Sample, n_jobs: int | None) -> Iterator[None]:
        shuffled, is_validation = self._split(rows)
        validation = rows.take(shuffled[is_validation])
        for round_ended in self._epochs(rows, shuffled[~is_validation], n_jobs, self._sampling_rates(rows)):
            if round_ended:
                self._check(validation)
            if self.plan.stop_early and self.checks.idle_checks >= _PATIENCE:
                self.position.finished = True
            if self.position.finished:
                self._finish(rows, shuffled, validation)
            yield

    def _first_epoch_model(self) -> ClauseSet:
        """A readout of only the rows seen so far. The checked one was fitted to all, and would flatter."""
        memory = self._memory_so_far()
        seen, target = memory.coding.weighted(memory.rows), memory.target
        objective, readout = with_new_clauses(
            Readout.empty(target.n_scores), self.machine, seen, target.task, _STREAM_PENALTY, _CHECK_SHARE
        )
        readout = objective.solve(readout, _STREAM_PENALTY, _CHECK_ITERATIONS)
        return replace(self._clause_set(readout), background=memory.background())

    def _sampling_rates(self, rows: Sample) -> Floats | None:
        """(classes,): undersampling. A class that dwarfs the rest would otherwise get all the clauses."""
        if not self.memory.coding.class_weights:
            return None
        mass = np.bincount(rows.y.astype(np.int64)) * self.memory.coding.class_weights
        return np.asarray(np.minimum(1, _MOST_IMBALANCE * (mass.sum() - mass) / mass))

    def _check(self, validation: Sample) -> None:
        """Refit the readout with new clauses, and keep it if its validation loss is the lowest so far."""
        checks = self.checks
        readout, penalty, loss = self._tuned(*self._with_new_clauses(_CHECK_SHARE), validation)
        if checks.best_loss is None or loss < _LEAST_PROGRESS * checks.best_loss:
            checks.idle_checks = 0
        else:
            checks.idle_checks += 1
        if checks.best_loss is None or loss <= checks.best_loss:
            self.readout, checks.penalty, checks.best_loss = readout, penalty, loss

    def _tuned(
        self, objective: Objective, start: Readout, validation: Sample
    ) -> tuple[Readout, float, float]:
        """A line search for the L2 penalty. Returns the readout, its penalty and its validation loss."""
        penalty = self.checks.penalty
        readout = objective.solve(start, penalty, _CHECK_ITERATIONS)
        if not validation.size:
            return readout, penalty, 0.0
        held_out = self._objective(readout, validation)
        losses = held_out.losses(readout)
        least, most = _PENALTY_RANGE
        for factor in (_PENALTY_STEP, 1 / _PENALTY_STEP):
            while least <= penalty * factor <= most:
                trial = objective.solve(readout, penalty * factor, _CHECK_ITERATIONS)
                gain = losses - held_out.losses(trial)
                # A weaker penalty must win by half a standard error; a stronger one need only win.
                standard_error = gain.std() * len(gain) ** 0.5
                margin = standard_error / 2 if factor < 1 else 0
                if gain.sum() <= margin:
                    break
                readout, penalty, losses = trial, penalty * factor, losses - gain
            if penalty != self.checks.penalty:
                break
        return readout, penalty, float(losses.sum())

    def _finish(self, rows: Sample, shuffled: Ints, validation: Sample) -> None:
        """Refit the best readout on all rows. Validation rows show a later stream what error is usual."""
        memory, penalty = self.memory, self.checks.penalty
        model = self._clause_set(self.readout)
        unseen = validation.take(slice(RECENT_ROWS // 8))
        memory.remember(unseen, memory.coding.errors(model, model.scores(unseen.codes), unseen.y))
        sample = rows.thinned(shuffled, _READOUT_ROWS, memory.target.task)
        objective = self._objective(self.readout, sample)
        readout = objective.solve(self.readout, penalty, 2 * _CHECK_ITERATIONS)
        self.readout = pruned(objective, readout, penalty, self.checks.best_loss or 0.0)

    def _objective(self, readout: Readout, sample: Sample) -> Objective:
        coding = self.memory.coding
        return Objective.of(readout, self.machine.encoder, coding.weighted(sample), coding.target.task)

    def _with_new_clauses(self, share: float) -> tuple[Objective, Readout]:
        """The readout on the remembered rows, with this share of new clauses, still to be solved."""
        recent = self.memory.coding.weighted(self.memory.rows)
        return with_new_clauses(
            self.readout, self.machine, recent, self.memory.target.task, self.checks.penalty, share
        )

    def _clause_set(self, readout: Readout) -> ClauseSet:
        """A readout as a model, in the target's units."""
        coding, target = self.memory.coding, self.memory.target
        outputs = np.array(self._outputs(target))
        weight = summable(readout.weights * coding.unit)
        bias = np.zeros(len(target.outputs))
        bias[outputs] = readout.bias * coding.unit + coding.offset
        kept = weight != 0
        return ClauseSet(
            self.machine.encoder,
            target,
            readout.include[kept],
            outputs[readout.score[kept]],
            weight[kept],
            bias,
            self.memory.background(),
            mirrored=target.n_scores < len(target.outputs),
        )
