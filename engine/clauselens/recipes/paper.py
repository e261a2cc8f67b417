"""The published Tsetlin Machine: the model is the automata's own clauses, with their integer weights."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.optimize import minimize_scalar

from clauselens.arrays import Floats
from clauselens.model.clause_set import ClauseSet, summable
from clauselens.model.target import Target
from clauselens.recipes.epochs import EpochPlan, EpochRecipe
from clauselens.recipes.pace import RefitSchedule
from clauselens.recipes.protocol import Shape, TrainingData
from clauselens.recipes.sample import Sample
from clauselens.tsetlin.machine import NO_BUDGET, Feedback

_STREAM_ROWS = 10_000  # a stream is planned as a table of this size
_TEMPERATURE_ROWS = 4096  # plenty for fitting one number
_VOTE_BITS = 20  # leaves a float's other bits to the integer weights and their sum


class Paper(EpochRecipe):
    pace: ClassVar[RefitSchedule] = RefitSchedule()
    follows_every_row: ClassVar[bool] = True

    settings: ClassVar[frozenset[str]] = EpochRecipe.settings | {"schedule"}

    _staged = False
    _regression_feedback = Feedback.SQUARED_ERROR
    _units_in_threshold = 1
    _other_banks = 1

    @classmethod
    def make_plan(cls, given: Mapping[str, Any], shape: Shape, seed: int) -> EpochPlan:
        """docs/method.md lists these defaults."""
        if shape.n_classes:
            n_clauses, votes_a_clause, most_epochs = 500, 4.0, 30
        else:
            n_clauses, votes_a_clause, most_epochs = 2000, 2.5, 100
        threshold = given.get("n_clauses", n_clauses) * votes_a_clause
        if shape.n_rows is None:
            threshold /= 5  # a row is seen only once, so the weights stay smaller
        defaults = EpochPlan(
            "paper",
            n_clauses,
            threshold=max(1.0, threshold),
            specificity=(5.0,),
            max_literals=(NO_BUDGET,),
            boost=True,
            n_bins=int(np.clip(360 / max(1, shape.n_features), 12, 32)),
            binning="auto",
            epochs=int(np.clip(300_000 // (shape.n_rows or _STREAM_ROWS), 2, most_epochs)),
            stop_early=False,
            seed=seed,
        )
        return defaults.overridden(given)

    @classmethod
    def open_stream(cls, plan: EpochPlan, data: TrainingData) -> tuple[Self, ClauseSet]:
        recipe, rows = cls._untrained(plan, data)
        recipe.learn(rows, None)
        return recipe, recipe.model()

    def model(self) -> ClauseSet:
        memory, coding = self._memory_so_far(), self.memory.coding
        outputs = self._outputs(coding.target)
        model = ClauseSet(
            self.machine.encoder,
            coding.target,
            self.machine.include(),
            np.repeat(outputs, self.plan.n_clauses),
            self.machine.weights(),
            np.full(len(outputs), coding.offset),
            memory.background(),
        )
        if coding.target.task.loss.is_squared:  # the votes add up to the prediction itself
            vote = summable(np.array([coding.unit / self.machine.settings.threshold]), _VOTE_BITS)
            return replace(model, weight=model.weight * vote)
        return replace(model, temperature=self._temperature(model, memory.rows))

    def refit(self) -> ClauseSet:
        return self.model()

    @staticmethod
    def _outputs(target: Target) -> Sequence[int]:
        return range(len(target.outputs))

    @staticmethod
    def _offset_and_unit(values: Floats) -> tuple[float, float]:
        return float(values.min()), float(np.ptp(values))

    def _steps(self, rows: Sample, n_jobs: int | None) -> Iterator[None]:
        shuffled, _ = self._split(rows)
        for _round_ended in self._epochs(rows, shuffled, n_jobs):
            yield

    def _temperature(self, model: ClauseSet, rows: Sample) -> float:
        sample = rows.take(slice(-_TEMPERATURE_ROWS, None))
        votes = model.scores(sample.codes).T

        def temperature(exponent: float) -> float:
            return float(self.machine.settings.threshold * np.exp(exponent))

        def loss(exponent: float) -> float:
            losses, _ = model.target.task.loss_and_gradient(votes / temperature(exponent), sample.y)
            return float(losses @ sample.weight)

        # The lower bound keeps probabilities off 0 and 1 when the training rows are separated perfectly.
        return temperature(minimize_scalar(loss, bounds=(-2, 3), options={"xatol": 0.01}).x)
