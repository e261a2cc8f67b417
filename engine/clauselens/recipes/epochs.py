"""What the paper recipe and the cascade share: one machine, taught in epochs over rows encoded once."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Bools, Floats, Ints
from clauselens.encoding import Binning, Encoder, fit_encoder
from clauselens.encoding.fields.base import MAX_TERMS
from clauselens.encoding.fitting import most_literals, most_terms
from clauselens.errors import DataError, SettingError
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Progress
from clauselens.model.target import Target
from clauselens.recipes.memory import RECENT_ROWS, Memory
from clauselens.recipes.protocol import TrainingData
from clauselens.recipes.sample import Sample
from clauselens.recipes.schedule import SettingChange, changes_in
from clauselens.recipes.targets import TargetCoding, feedback_for
from clauselens.threads import n_threads
from clauselens.tsetlin.machine import Feedback, Machine, MachineSettings

_ROUNDS = 8  # a fit is this many even rounds, and no step crosses from one into the next
_FEWEST_STEPS = 60  # so that even a small fit can be watched
_FIRST_STEP_ROWS = 16  # the first steps each add a quarter to the rows seen, so that the early rise shows
_STEP_WORK = 200_000_000  # words of automata times rows: a step stays short enough to pause at
_MOST_STEP_ROWS = 16_384  # bounds the memory of a step's literals


@dataclass(frozen=True)
class EpochPlan:
    """The settings in force. Stages take the values of `specificity` and `max_literals` in turn."""

    recipe: str
    n_clauses: int
    threshold: float
    specificity: tuple[float, ...]
    max_literals: tuple[int, ...]
    boost: bool
    n_bins: int
    binning: Binning
    epochs: int
    stop_early: bool
    seed: int
    max_terms: int = MAX_TERMS
    schedule: tuple[SettingChange, ...] = ()

    def __post_init__(self) -> None:
        has_stages = self.specificity and self.max_literals
        if not has_stages or min(self.n_clauses, self.threshold, *self.specificity) < 1:
            raise SettingError(f"Expected settings of at least 1, found {self}.")

    def overridden(self, given: Mapping[str, Any]) -> "EpochPlan":
        """With the user's settings. One value serves all stages, and a number of epochs is kept to."""
        changes = dict(given)
        for name in {"specificity", "max_literals"} & given.keys():
            changes[name] = (given[name],)
        if "epochs" in given:
            changes["stop_early"] = False
        changes["schedule"] = changes_in(given.get("schedule"))
        return replace(self, **changes)


@dataclass
class EpochPosition:
    """How far learning has come. `checksum` tells the fit's rows from others when it is resumed."""

    rows_seen: int = 0
    epoch_rows: int = 0
    checksum: int = 0
    finished: bool = False


class EpochRecipe(ABC):
    settings: ClassVar[frozenset[str]] = frozenset(
        {
            "n_clauses",
            "threshold",
            "specificity",
            "max_literals",
            "boost",
            "n_bins",
            "binning",
            "epochs",
            "max_terms",
        }
    )
    takes_weights: ClassVar[bool] = False
    tuning_space: ClassVar[Mapping[str, Sequence[float]]] = {
        "n_clauses": [128, 256, 512, 1024, 2048, 4096],
        "threshold": [50, 100, 250, 500, 1000, 2000],
        "specificity": [2, 3, 5, 8, 12],
        "max_literals": [2, 4, 8, 16],
        "n_bins": [8, 16, 32, 64],
    }

    _staged: ClassVar[bool]
    _regression_feedback: ClassVar[Feedback]
    _units_in_threshold: ClassVar[int]  # the scaled value that a vote of T stands for
    _other_banks: ClassVar[int]  # how many banks a row teaches, besides that of its own class

    def __init__(self, plan: EpochPlan, machine: Machine, memory: Memory, position: EpochPosition) -> None:
        self.plan = plan
        self.machine = machine
        self.memory = memory
        self.position = position
        self._first_epoch: tuple[Sample, Ints] | None = None  # the rows, and the positions of those seen

    @staticmethod
    @abstractmethod
    def _outputs(target: Target) -> Sequence[int]:
        """The output that each bank votes for."""

    @staticmethod
    @abstractmethod
    def _offset_and_unit(values: Floats) -> tuple[float, float]:
        """How a regression's target is scaled."""

    @staticmethod
    def _validation_rows(y: Floats, seed: int) -> Bools:
        """The automata do not learn these rows, and the cuts do not see their targets."""
        return np.zeros(len(y), bool)

    @abstractmethod
    def _steps(self, rows: Sample, n_jobs: int | None) -> Iterator[None]:
        """The rest of the fit. All but the instance's own state is derived from the rows and the seed."""

    @classmethod
    def memory_needed(cls, plan: EpochPlan, data: TrainingData) -> int:
        """An automaton takes a byte, and is copied three times on its way into a checkpoint."""
        n_terms = most_terms(data.frame, plan.max_terms)
        n_literals = 256 + most_literals(data.frame, plan.n_bins) + 2 * n_terms  # padded to whole vectors
        n_automata = plan.n_clauses * len(cls._outputs(data.target)) * n_literals
        row_bytes = 2 * (data.frame.shape[1] + n_terms) + 80  # the codes twice, and ten numbers
        return 4 * n_automata + len(data.frame) * row_bytes

    @classmethod
    def start(cls, plan: EpochPlan, data: TrainingData, n_jobs: int | None) -> tuple[Self, Iterator[None]]:
        recipe, rows = cls._untrained(plan, data, n_jobs, validate=True)
        if (rows.codes == rows.codes[:, :1]).all():
            raise DataError("No usable feature: every column is empty, constant or different in each row.")
        shuffled, is_validation = recipe._split(rows)
        training = shuffled[~is_validation]
        recent = rows.thinned(training, RECENT_ROWS, data.target.task)
        recipe.memory = Memory.of(recipe.memory.coding, recent)
        recipe.position = EpochPosition(epoch_rows=len(training), checksum=_checksum(rows))
        return recipe, recipe._steps(rows, n_jobs)

    def resume(self, data: TrainingData, n_jobs: int | None) -> Iterator[None]:
        y = self.memory.coding.encode(data.y)
        rows = Sample(self.machine.encoder.encode(data.frame), y, np.ones(len(y)))
        if _checksum(rows) != self.position.checksum:
            raise DataError("Expected the rows that the fit began with, found others.")
        return self._steps(rows, n_jobs)

    def progress(self) -> Progress:
        seen = self.position.rows_seen
        epoch = -(-seen // self.position.epoch_rows)
        if self.position.finished:
            return Progress(seen, epoch, epochs=epoch, fraction=1.0)
        return Progress(seen, epoch, self.plan.epochs, seen / self._total_rows)

    def learn(self, rows: Sample, n_jobs: int | None, shares: Floats | None = None) -> None:
        """`shares` are the chances that a row of each class is used at all."""
        self._first_epoch = None
        seen = self.position.rows_seen
        changes = {change.rows - seen for change in self.plan.schedule if 0 < change.rows - seen < rows.size}
        for start, stop in pairwise([0, *sorted(changes), rows.size]):
            part = rows.take(slice(start, stop)) if changes else rows
            self.machine = self.machine_for_row(seen + start)
            self.machine.learn(part.codes, *self.goals_and_gains(part.y, seen + start, shares), n_jobs)
        self.position.rows_seen += rows.size

    def machine_for_row(self, row: int) -> Machine:
        """The same automata, with the settings that the schedule has once so many rows are learnt."""
        if not self.plan.schedule:
            return self.machine
        settings = self._machine_settings(self.plan, self.memory.target, row)
        return self.machine if settings == self.machine.settings else replace(self.machine, settings=settings)

    def goals_and_gains(
        self, y: Floats, first_row: int, shares: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """What `Machine.learn` takes for these targets, once `first_row` rows are learnt."""
        coding = self.memory.coding
        task, outputs = coding.target.task, self._outputs(coding.target)
        is_taught = self._taught(task.outputs(y), first_row, shares)[list(outputs)]
        return task.vote_goals(y, outputs, self._units_in_threshold), is_taught * coding.row_weights(y)

    def learn_on_from(self, model: ClauseSet) -> None:  # noqa: B027
        """A refit starts from the automata alone."""

    def grow_encoder(self, encoder: Encoder) -> None:
        self.machine = self.machine.with_encoder(encoder)

    def add_class(self, old: Target) -> None:
        self.machine = self.machine.with_banks(self._old_banks(old))

    def store(self, archive: Archive) -> None:
        archive.put("plan", self.plan)
        archive.put("position", self.position)
        self.machine.store(archive)
        self.memory.store(archive)

    @classmethod
    def restore(cls, archive: Archive, model: ClauseSet) -> Self:
        plan = archive.take("plan", EpochPlan)
        position = archive.take("position", EpochPosition)
        settings = cls._machine_settings(plan, model.target, position.rows_seen - 1)
        machine = Machine.restore(archive, settings, model.encoder, len(cls._outputs(model.target)))
        return cls(plan, machine, Memory.restore(archive, model), position)

    @classmethod
    def _untrained(
        cls, plan: EpochPlan, data: TrainingData, n_jobs: int | None = None, validate: bool = False
    ) -> tuple[Self, Sample]:
        """An instance whose encoder and scale are fitted to these rows, and the rows, which it remembers."""
        target = data.target
        coding = TargetCoding.of(target, data.y, data.class_weight, offset_and_unit=cls._offset_and_unit)
        y = coding.encode(data.y)
        is_hidden = cls._validation_rows(y, plan.seed) & validate
        guide = target.task.guide(np.where(is_hidden, np.nan, y))
        encoder = fit_encoder(data.frame, guide, plan.n_bins, plan.binning, n_jobs, max_terms=plan.max_terms)
        rows = Sample(encoder.encode(data.frame), y, np.ones(len(y)))
        machine = Machine.fresh(cls._machine_settings(plan, target), encoder, len(cls._outputs(target)))
        return cls(plan, machine, Memory.of(coding, rows), EpochPosition()), rows

    @classmethod
    def _machine_settings(cls, plan: EpochPlan, target: Target, row: int = 0) -> MachineSettings:
        """Those that teach the row with this number."""
        settings = MachineSettings(
            plan.n_clauses,
            plan.threshold,
            plan.specificity,
            plan.max_literals,
            plan.boost,
            plan.seed,
            feedback_for(target, cls._regression_feedback),
            cls._staged,
        )
        for change in plan.schedule:
            if change.rows <= row:
                settings = change.applied(settings)
        return settings

    @property
    def _total_rows(self) -> int:
        return self.position.epoch_rows * self.plan.epochs

    def _memory_so_far(self) -> Memory:
        """What a snapshot may be fitted to. During the first epoch, that is only the rows seen so far."""
        if self._first_epoch is None or self.position.finished:
            return self.memory
        rows, seen = self._first_epoch
        return Memory.of(self.memory.coding, rows.thinned(seen, RECENT_ROWS, self.memory.target.task))

    def _split(self, rows: Sample) -> tuple[Ints, Bools]:
        """The rows' positions, shuffled, and which of those are for validation."""
        shuffled = np.random.RandomState([self.plan.seed, 0]).permutation(rows.size)
        return shuffled, self._validation_rows(rows.y, self.plan.seed)[shuffled]

    def _epochs(
        self, rows: Sample, training: Ints, n_jobs: int | None, shares: Floats | None = None
    ) -> Iterator[bool]:
        """Teach the automata a step at a time, until `position.finished`. Yields whether a round ended."""
        position, total = self.position, self._total_rows
        round_rows = -(-total // _ROUNDS)
        step_rows = self._step_rows(n_jobs)
        order, ordered_epoch = training, -1
        while not position.finished:
            epoch, start = divmod(position.rows_seen, len(training))
            if epoch != ordered_epoch:
                order = np.random.RandomState([self.plan.seed, 1, epoch]).permutation(training)
                ordered_epoch = epoch
            growth = max(_FIRST_STEP_ROWS, position.rows_seen // 4)
            count = min(step_rows, growth, round_rows - position.rows_seen % round_rows)
            self.learn(rows.take(order[start : start + count]), n_jobs, shares)
            position.finished = position.rows_seen == total
            if position.rows_seen < len(training):
                self._first_epoch = rows, order[: position.rows_seen]
            yield position.finished or position.rows_seen % round_rows == 0

    def _step_rows(self, n_jobs: int | None) -> int:
        banks = self.machine.banks
        row_work = sum(bank.states.size for bank in banks[:2]) // 8
        count = min(_STEP_WORK // row_work, self._total_rows // _FEWEST_STEPS, _MOST_STEP_ROWS)
        return max(1, count) * min(n_threads(n_jobs), len(banks))  # threads wait at each step's end

    def _taught(self, label: Ints, first_row: int, shares: Floats | None) -> Bools:
        """(classes, rows): where a class's bank learns from a row. That is the row's own, and some others."""
        n_classes = len(self.memory.target.outputs)
        n_others = n_classes - 1
        if n_others <= self._other_banks and shares is None:
            return np.ones((n_classes, len(label)), bool)
        start, chance = _uniform(self.plan.seed, first_row, len(label))
        first_other = (start * n_others).astype(np.int64)
        distances = 1 + (first_other + np.arange(self._other_banks)[:, None]) % n_others
        classes = np.vstack([label, (label + distances) % n_classes])
        taught = np.zeros((n_classes, len(label)), bool)
        taught[classes, np.arange(len(label))] = True
        if shares is not None:
            taught &= chance < shares[label]
        return taught

    def _old_banks(self, old: Target) -> list[int | None]:
        """For each bank that the target needs now, the one that served its class before, if any."""
        target = self.memory.target
        bank_of = {old.classes[output]: bank for bank, output in enumerate(self._outputs(old))}
        return [bank_of.get(target.classes[output]) for output in self._outputs(target)]


def _checksum(rows: Sample) -> int:
    return zlib.crc32(rows.y.data, zlib.crc32(rows.codes.data))


def _uniform(seed: int, first: int, count: int) -> Floats:
    """(2, count) random numbers that depend on the rows' positions alone, however they are batched."""
    raw = np.random.Philox(seed, counter=first).random_raw(4 * count).reshape(count, 4)
    return np.asarray((raw[:, :2].T >> np.uint64(11)) / 2.0**53)
