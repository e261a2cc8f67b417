"""Targets as recipes learn them: class numbers with class weights, or values on a common scale."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from clauselens.arrays import Array, Floats
from clauselens.errors import SettingError
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens.model.task import TwoClasses
from clauselens.recipes.sample import Sample
from clauselens.tsetlin.machine import Feedback

ClassWeight = str | Mapping[Any, float] | None

_GRID = 2**20  # rounding hides the last digits, which would make a target in other units learn differently
_LARGEST_ERROR = 2  # in units of the target, so that one outlier is not taken for a change


def mean_and_spread(values: Floats) -> tuple[float, float]:
    ascending = np.sort(values)  # a sum in the rows' own order would round differently for each order
    return float(ascending.mean()), float(ascending.std())


@dataclass(frozen=True)
class TargetCoding:
    """A class is learnt as its number, and a value as (value - offset) / unit."""

    target: Target
    offset: float = 0.0
    unit: float = 1.0
    class_weights: tuple[float, ...] = ()

    @classmethod
    def of(
        cls,
        target: Target,
        y: Array,
        class_weight: ClassWeight,
        row_weights: Floats | None = None,
        offset_and_unit: Callable[[Floats], tuple[float, float]] = mean_and_spread,
    ) -> "TargetCoding":
        """A number is shifted and scaled or, where effects multiply, divided by its mean."""
        if not target.is_regression:
            return cls.of_classes(target, target.class_numbers(y), class_weight, row_weights)
        if target.task.loss.multiplies:
            order = np.argsort(y)
            mean = np.average(y[order], weights=None if row_weights is None else row_weights[order])
            return cls(target, 0.0, float(mean) or 1.0)
        offset, unit = offset_and_unit(y)
        return cls(target, offset, unit or 1.0)

    @classmethod
    def of_classes(
        cls, target: Target, numbers: Array, class_weight: ClassWeight, row_weights: Floats | None = None
    ) -> "TargetCoding":
        """The weights are scaled so that their mean is 1 over rows with these class numbers."""
        counts = np.bincount(numbers.astype(np.int64), row_weights, len(target.classes))
        weights = np.ones(len(counts))
        if isinstance(class_weight, Mapping):
            by_text = {str(label): weight for label, weight in class_weight.items()}  # JSON's keys are text
            weights[:] = [class_weight.get(label, by_text.get(str(label), 1.0)) for label in target.classes]
        elif class_weight == "balanced":
            weights /= np.where(counts > 0, counts, counts.sum() / len(numbers))  # an absent class is one row
        weights = weights * counts.sum() / (weights @ counts)
        return cls(target, class_weights=tuple(weights.tolist()))

    def encode(self, y: Array) -> Floats:
        """A class that the target lacks becomes NaN."""
        if self.target.is_regression:
            return np.asarray(np.rint((y - self.offset) / self.unit * _GRID) / _GRID)
        numbers = self.target.class_numbers(y)
        return np.where(numbers < 0, np.nan, numbers)

    def gives(self, y: Floats) -> bool:
        """Whether it is whole, and these could have come from it. For what is read from a file."""
        n_classes = len(self.target.classes)
        are_known = self.target.is_regression or bool(np.isin(y, range(n_classes)).all())
        return are_known and len(self.class_weights) == n_classes

    def decode(self, values: Floats) -> Floats:
        """Encoded numbers in the target's own units."""
        return values * self.unit + self.offset

    def in_model_units(self, scores: Floats) -> Floats:
        """Scores are learnt for the encoded target, and a model's are for the target itself."""
        if self.target.task.loss.multiplies:
            return np.asarray(scores + np.log(self.unit))
        return self.decode(scores)

    @property
    def weight_unit(self) -> float:
        """What a learnt weight of 1 is in the model."""
        return 1.0 if self.target.task.loss.multiplies else self.unit

    @property
    def class_shifts(self) -> Floats:
        """(scores,). Weighing a class multiplies its odds, so shifting the biases does the same."""
        log_weights = np.log(self.class_weights or (1.0,))
        return np.diff(log_weights) if len(log_weights) == 2 else log_weights

    def weighted(self, sample: Sample) -> Sample:
        """The sample with its classes weighted as the user asked."""
        return sample._replace(weight=sample.weight * self.row_weights(sample.y))

    def row_weights(self, y: Floats) -> Floats:
        """(rows,): the weight of each row's class, or 1."""
        return np.array(self.class_weights or (1.0,))[self.target.task.outputs(y)]

    def errors(self, model: ClauseSet, scores: Floats, y: Floats) -> Floats:
        """(rows,): bounded errors, for finding a change. A new class is as wrong as can be."""
        if self.target.is_regression:
            predicted = (model.predictions_of(scores) - self.offset) / self.unit
            return np.minimum(np.abs(predicted - y), _LARGEST_ERROR)
        if isinstance(self.target.task, TwoClasses):  # a short cut
            probability = expit(scores[:, 0] / model.temperature)
            return np.asarray(np.fmin((y - probability) ** 2, 1))
        is_truth = np.arange(len(self.target.classes)) == y[:, None]
        probability = (model.probabilities_of(scores) * is_truth).sum(axis=1)
        return np.asarray((1 - probability) ** 2)


def feedback_for(target: Target, on_error: Feedback) -> Feedback:
    """How a machine is taught. Recipes differ only in how they weigh the error of a number."""
    return on_error if target.is_regression else Feedback.CLASSES


def refuse_unknown_classes(class_weight: ClassWeight, target: Target) -> None:
    if not isinstance(class_weight, Mapping):
        return
    names = {str(label) for label in target.classes}
    for label in class_weight:
        if label not in target.classes and str(label) not in names:
            raise SettingError(f"Setting class_weight: expected one of {target.classes}, found {label!r}.")
