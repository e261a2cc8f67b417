"""The scorecard as a recipe.

A fit takes the rows in a shuffled order. It first updates the model on ever longer prefixes of them, so that
each snapshot is a model of the rows seen so far and of no others. The automata and the rules carry over into
the rounds of `contest.py`. A stream goes on with the same updates, on the rows it remembers.
"""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Bools, Codes, Floats
from clauselens.encoding import Encoder
from clauselens.encoding.fields.base import MAX_CODES
from clauselens.encoding.fitting import common_terms, most_literals, most_terms, text_columns
from clauselens.errors import DataError
from clauselens.model.card import Card
from clauselens.model.clause_set import ClauseSet
from clauselens.model.scorecard import as_scorecard
from clauselens.model.snapshot import Progress
from clauselens.model.target import Target
from clauselens.recipes.memory import RECENT_ROWS, Memory
from clauselens.recipes.pace import RefitSchedule
from clauselens.recipes.protocol import Shape, TrainingData
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.cards import rules_in
from clauselens.recipes.scorecard.clauses import Clauses
from clauselens.recipes.scorecard.contest import Contest
from clauselens.recipes.scorecard.draft import Draft
from clauselens.recipes.scorecard.encoded import encoded
from clauselens.recipes.scorecard.errors import Errors
from clauselens.recipes.scorecard.given_cuts import check_cuts
from clauselens.recipes.scorecard.joint.cards import path_from
from clauselens.recipes.scorecard.learning import STREAMING, Learner
from clauselens.recipes.scorecard.order import order_before_encoding, prefixes, shuffled
from clauselens.recipes.scorecard.plan import Plan
from clauselens.recipes.scorecard.proposals import Proposer, coarse, machine_settings
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.scorecard.sizes import SizePath, allocate
from clauselens.threads import one_blas_thread, with_one_blas_thread
from clauselens.tsetlin.machine import Machine

_MOST_RULES = 150  # unless `max_rules` asks for more: past this, nobody would read on
_SEARCH_ROWS = 100_000  # enough to find rules; all rows then set their cuts and weights
_USUAL_LATE_STEPS = 4  # rounds of rules and the last refit. Progress goes by steps, to be paced evenly
_MOST_SCORED_ROWS = RECENT_ROWS // 8  # validation rows in the memory: enough to show the usual error
_FEWEST_TO_DROP_CURVES = 1000  # remembered rows: fewer, as after a change, may just be too few to show one
_KEPT_WITHOUT_CHANGE = RECENT_ROWS - 1000  # a full memory has about so many rows, or more
_FEWEST_FOR_TRIAL = 64  # first rows of a stream: a third of fewer would give no interval


@dataclass(frozen=True)
class Position:
    """Where a fit stands. `checksum` tells its rows from others when it is resumed."""

    checksum: int = 0
    steps: int = 0
    rows_seen: int = 0
    fraction: float = 0.0
    weighted: bool = False  # whether the user has given any row a weight
    unlearnt_rows: int = 0  # of a stream: those remembered since the last refit
    word_penalty: float | None = None  # as the validation rows chose it
    joint_rows: int = 0  # those that a joint model was last fitted to, up to the memory's; 0 for a step model
    pool_penalty: float | None = None  # on an ensemble's clauses, as the validation rows chose it


class ScorecardRecipe:
    settings: ClassVar[frozenset[str]] = frozenset(Plan.__annotations__) - {"recipe", "seed", "machine_cuts"}
    tuning_space: ClassVar[Mapping[str, Sequence[float]]] = {
        "max_rules": [0, 3, 10, 30, 100, 300],
        "n_bins": [8, 16, 32, 64, 128, 255],
        "n_clauses": [64, 256, 512],
    }
    pace: ClassVar[RefitSchedule] = RefitSchedule(
        growth=1.0, most_rows=8000, faded_rows=100, restarts_for_a_class=True, skewed_errors=True
    )
    follows_every_row: ClassVar[bool] = False
    takes_weights: ClassVar[bool] = True

    def __init__(self, plan: Plan, memory: Memory, encoder: Encoder, proposer: Proposer) -> None:
        self.plan, self.memory, self.encoder, self.proposer = plan, memory, encoder, proposer
        self.position = Position()
        self._latest: ClauseSet | Callable[[Codes], ClauseSet] | None = None

    @classmethod
    def make_plan(cls, given: Mapping[str, Any], shape: Shape, seed: int) -> Plan:
        return Plan.made(given, shape, seed)

    @classmethod
    def memory_needed(cls, plan: Plan, data: TrainingData) -> int:
        """The codes are copied a few times, and a fit holds some floats and a bit for each clause, a row."""
        n_rows, n_features = data.frame.shape
        n_scores = data.target.n_scores
        automata = 4 * plan.n_clauses * n_scores * (256 + most_literals(data.frame, 8))
        words = 3 * n_rows * most_terms(data.frame, plan.max_terms)
        searched_rows = n_rows * min(n_scores, 30)  # with more classes, each one's rows are thinned
        searches = searched_rows * (4 * n_features + 600) + n_scores * (4 << 20)
        return automata + words + searches

    @classmethod
    def start(cls, plan: Plan, data: TrainingData, n_jobs: int | None) -> tuple[Self, Iterator[None]]:
        check_cuts(plan.cuts, data.frame)
        recipe, sample, n_training = cls._ready_to_fit(plan, data, n_jobs)
        if (sample.codes.min(axis=1) == sample.codes.max(axis=1)).all():
            raise DataError("No usable feature: every column is empty, constant or different in each row.")
        return recipe, with_one_blas_thread(recipe._steps(sample, n_training, n_jobs))

    def resume(self, data: TrainingData, n_jobs: int | None) -> Iterator[None]:
        """A fit is quick and repeats exactly, so it is done again up to where it stood."""
        again, sample, n_training = self._ready_to_fit(self.plan, data, n_jobs)
        if again.position.checksum != self.position.checksum:
            raise DataError("Expected the rows that the fit began with, found others.")
        for _ in with_one_blas_thread(again._steps(sample, n_training, n_jobs)):
            if again.position.steps > self.position.steps or again.position.fraction == 1:
                vars(self).update(vars(again))
                yield

    @property
    def machine(self) -> Machine:
        return self.proposer.machine

    def progress(self) -> Progress:
        return Progress(self.position.rows_seen, 1, 1, self.position.fraction)

    def model(self) -> ClauseSet:
        latest = self._latest
        assert latest is not None
        if not isinstance(latest, ClauseSet):
            latest = self._latest = latest(self.memory.background())
        return latest

    @classmethod
    @one_blas_thread
    def open_stream(cls, plan: Plan, data: TrainingData) -> tuple[Self, ClauseSet]:
        recipe, sample = cls._untrained(plan, data, None)
        model = recipe.refit()
        if data.target.task.has_intervals and sample.size >= _FEWEST_FOR_TRIAL:
            # No row has been predicted with this encoder yet, so a model of the first ones tries the rest.
            trial, _ = cls._untrained(plan, data, None)
            n_first = 2 * sample.size // 3
            trial.memory = Memory.of(recipe.memory.coding, sample.take(slice(n_first)))
            rest = sample.take(slice(n_first, None))
            errors = Errors.of(rest, trial.refit().predictions(rest.codes), recipe.memory.coding)
            model = recipe._latest = errors.given_to(model)
        return recipe, model

    def learn(self, rows: Sample, n_jobs: int | None) -> None:
        """The automata wait for the refit, which draws their rows."""
        if (rows.weight != 1).any():
            self.position = replace(self.position, weighted=True)
        self.position = replace(self.position, unlearnt_rows=self.position.unlearnt_rows + rows.size)

    @one_blas_thread
    def refit(self) -> ClauseSet:
        learner, sample = self._learner(self.memory.rows)
        errors = self._stream_errors()
        model = self._refitted(learner, sample)
        self._latest = model if errors is None else errors.given_to(model)
        self.position = replace(self.position, unlearnt_rows=0)
        return self._latest

    def _refitted(self, learner: Learner, sample: Sample) -> ClauseSet:
        """A joint model keeps its rules, unless a change or a new class has put them out of date."""
        background, scores = self.memory.background(), learner.scores
        if 0 < self.position.joint_rows <= sample.size and self.model().target == self.memory.target:
            path = path_from(as_scorecard(self.model()).card, scores, sample)
            self.position = replace(self.position, joint_rows=min(sample.size, _KEPT_WITHOUT_CHANGE))
            return Draft.of_joint(scores, path, sample)(background)
        self.position = replace(self.position, joint_rows=0)
        if sample.size < _FEWEST_TO_DROP_CURVES:
            learner = replace(learner, scores=replace(scores, curved=self._curved_fields()))
        searches = learner.update(sample, self._known_rules(), STREAMING)
        counts = allocate([search.rank() for search in searches], learner.most_rules)
        ends = Draft.of_steps(scores, SizePath.of(searches, counts[[0, -1]]), sample)

        @cache
        @one_blas_thread
        def whole_card() -> Card:
            return Draft.of_steps(scores, SizePath.of(searches, counts), sample).card()

        return replace(as_scorecard(ends(background)), fit_all_sizes=whole_card)

    def learn_on_from(self, model: ClauseSet) -> None:
        """Take a model that the user has changed in place of its own."""
        self._latest = model

    def grow_encoder(self, encoder: Encoder) -> None:
        self._latest, self.encoder = self.model().with_encoder(encoder), encoder
        self.proposer.machine = self.proposer.machine.with_encoder(coarse(encoder, self.plan))

    def add_class(self, old: Target) -> None:
        bank_of = {old.classes[output]: bank for bank, output in enumerate(old.task.scored_outputs)}
        banks = [bank_of.get(label) for label in _scored_labels(self.memory.target)]
        self.proposer.machine = self.proposer.machine.with_banks(banks)

    def store(self, archive: Archive) -> None:
        archive.put("plan", self.plan)
        archive.put("position", self.position)
        self.memory.store(archive)
        self.proposer.machine.store(archive)

    @classmethod
    def restore(cls, archive: Archive, model: ClauseSet) -> Self:
        plan, encoder = archive.take("plan", Plan), model.encoder
        cls._check(model)
        settings = machine_settings(plan, model.target)
        machine = Machine.restore(archive, settings, coarse(encoder, plan), model.target.n_scores)
        recipe = cls(plan, Memory.restore(archive, model), encoder, Proposer(machine))
        recipe.position, recipe._latest = archive.take("position", Position), model
        return recipe

    @staticmethod
    def _check(model: ClauseSet) -> None:
        as_scorecard(model)

    @classmethod
    def _ready_to_fit(cls, plan: Plan, data: TrainingData, n_jobs: int | None) -> tuple[Self, Sample, int]:
        """With the training rows and then the validation rows, and the number of the former."""
        if text_columns(data.frame):
            order = order_before_encoding(
                data.frame, data.coding().encode(data.y), plan.seed, plan.validation
            )
            recipe, sample = cls._untrained(plan, data.take(order.rows), n_jobs, order.n_training)
            return recipe, sample, order.n_training
        recipe, sample = cls._untrained(plan, data, n_jobs)
        order = shuffled(sample, plan.seed, plan.validation)
        return recipe, sample.take(order.rows), order.n_training

    @classmethod
    def _untrained(
        cls, plan: Plan, data: TrainingData, n_jobs: int | None, n_guiding: int | None = None
    ) -> tuple[Self, Sample]:
        encoder, coding, sample = encoded(plan, data, n_jobs, n_guiding)
        proposer = Proposer.fresh(plan, encoder, data.target)
        recipe = cls(plan, Memory.of(coding, sample), encoder, proposer)
        recipe.position = Position(_checksum(sample), weighted=bool((sample.weight != 1).any()))
        return recipe, sample

    def _steps(self, given: Sample, n_training: int, n_jobs: int | None) -> Iterator[None]:
        learner, sample = self._learner(given, n_jobs)
        training = sample.take(slice(min(n_training, _SEARCH_ROWS)))
        validation = sample.take(slice(n_training, None))
        known = self._known_rules()
        counts = prefixes(training.size, learner.scores.count, self.encoder.has_text)
        # The vocabulary was chosen against all training targets. An early model must not depend on later
        # rows' targets, so it gets only the commonest words, which were chosen by count.
        commonest = common_terms(self.encoder, sample.codes, self.plan.max_terms)
        early = replace(learner, scores=replace(learner.scores, open_terms=commonest))
        usual_steps = len(counts) + _USUAL_LATE_STEPS
        learner = replace(learner, scores=learner.scores.with_word_penalty(training, validation))
        contest = Contest(learner, self.plan, training, validation)
        for number, count in enumerate(counts, start=1):
            seen = training.take(slice(count))
            searches = early.update(seen, known)
            known = [search.rules for search in searches]
            draft = Draft.of_steps(learner.scores, SizePath.ends(searches, learner.most_rules), seen)
            self._end_step(draft, count, given, number / usual_steps)
            yield
        self.position = replace(self.position, word_penalty=learner.scores.word_penalty)
        for number, draft in enumerate(contest.rounds(known), start=1):
            # The number of rounds is not known ahead, so each covers a share of what is left.
            fraction = 1 - _USUAL_LATE_STEPS / usual_steps * _share_left(number)
            self._end_step(draft, training.size, given, fraction)
            yield
        draft, validation_scores = contest.finish(sample)
        self._finish(draft, validation_scores, given, n_training)
        joint_rows = min(self.memory.rows.size, _KEPT_WITHOUT_CHANGE)
        self.position = replace(self.position, joint_rows=joint_rows * contest.is_joint)
        yield

    def _finish(
        self, draft: Callable[[Codes], ClauseSet], validation_scores: Floats, given: Sample, n_training: int
    ) -> None:
        """The last step, whose model has learnt the validation rows too, after it gave them these scores."""
        self._end_step(draft, given.size, given, 1.0)
        scores = self.memory.coding.in_model_units(validation_scores)
        errors = self._validation_errors(given.take(slice(n_training, None)), scores)
        if errors is not None:
            self._latest = errors.given_to(self.model())
        self._remember(given, n_training, scores)

    def _end_step(
        self, draft: Callable[[Codes], ClauseSet], n_seen: int, given: Sample, fraction: float
    ) -> None:
        """`given` has the user's own weights."""
        self._latest = draft
        self.memory = Memory.of(self.memory.coding, given.take(slice(min(n_seen, RECENT_ROWS))))
        steps = self.position.steps + 1
        self.position = replace(self.position, steps=steps, rows_seen=n_seen, fraction=fraction)

    def _remember(self, sample: Sample, n_training: int, validation_scores: Floats) -> None:
        """Some validation rows come last, with their errors: they show a stream what error is usual."""
        coding = self.memory.coding
        n_scored = min(sample.size - n_training, _MOST_SCORED_ROWS)
        scored = sample.take(slice(n_training, n_training + n_scored))
        others = np.delete(np.arange(sample.size), slice(n_training, n_training + n_scored))
        task = coding.target.task
        kept = sample.thinned(others, RECENT_ROWS - n_scored, task)
        # Thinning multiplied each class's weights by its rows before over its rows after. A stream's new rows
        # weigh 1, so divide by the smallest factor: old rows would otherwise outweigh new ones.
        _, before = np.unique(task.outputs(sample.y[others]), return_counts=True)
        _, after = np.unique(task.outputs(kept.y), return_counts=True)
        kept = kept._replace(weight=kept.weight / (before / after).min())
        self.memory = Memory.of(coding, kept)
        scores = validation_scores.T[:n_scored]
        self.memory.remember(scored, coding.errors(self.model(), scores, scored.y))

    def _validation_errors(self, validation: Sample, scores: Floats) -> Errors | None:
        coding = self.memory.coding
        if not coding.target.task.has_intervals:
            return None
        return Errors.of(validation, coding.target.task.values(scores[0]), coding)

    def _stream_errors(self) -> Errors | None:
        """Those of the latest model, on the rows that have come since it was made."""
        memory, n_unlearnt = self.memory, self.position.unlearnt_rows
        if not (memory.target.task.has_intervals and n_unlearnt):
            return None
        model, rows = self.model(), memory.rows.take(slice(-n_unlearnt, None))
        return Errors.of(rows, model.predictions(rows.codes), memory.coding).after(model, memory.rows.size)

    def _learner(self, sample: Sample, n_jobs: int | None = None) -> tuple[Learner, Sample]:
        """And the sample as it takes it: only the ratios of the user's weights matter."""
        worth = 1.0
        if self.position.weighted:
            sample = sample._replace(weight=sample.weight / sample.weight.mean())
            worth = float(1 / np.mean(sample.weight**2))  # Kish's effective share of the rows
        scores = Scores(
            self.encoder, self.memory.coding, self.plan.monotonic, worth, self.position.word_penalty or None
        )
        scores = replace(
            scores, most_steps=self.plan.max_steps or MAX_CODES, cuts=self.plan.cuts, n_jobs=n_jobs
        ).without_copies(sample)
        most_rules = _MOST_RULES if self.plan.max_rules is None else self.plan.max_rules
        return Learner(scores, self.proposer, most_rules), sample

    def _known_rules(self) -> list[Clauses]:
        """For each score, the rules of the latest model. That may have had fewer classes."""
        labels = _scored_labels(self.memory.target)
        known = dict.fromkeys(labels, Clauses.blank(0))
        if self._latest is not None:
            model = self.model()
            for score, label in enumerate(_scored_labels(model.target)):
                known[label] = rules_in(as_scorecard(model).card, model.encoder, score)
        return [known[label] for label in labels]

    def _curved_fields(self) -> Bools | None:
        """(fields,): those that have a curve in the latest model."""
        if self._latest is None:
            return None
        card = as_scorecard(self.model()).card
        has_value = card.curves[card.variants].any(axis=0)
        return np.asarray(np.logical_or.reduceat(has_value, self.encoder.first_codes[:-1]))


def _share_left(rounds: int) -> float:
    """Of the late steps. It falls slowly, so that rules which keep coming still get some of a paced run."""
    return 2 / (2 + rounds)


def _scored_labels(target: Target) -> list[Any]:
    return [target.outputs[output] for output in target.task.scored_outputs]


def _checksum(sample: Sample) -> int:
    return zlib.crc32(sample.y.tobytes() + sample.weight.tobytes(), zlib.crc32(sample.codes.data))
