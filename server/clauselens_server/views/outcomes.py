"""What a model says of some rows, beside what is true."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Codes, Floats, Ints
from clauselens.encoding import level_text
from clauselens.encoding.columns import numbers
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Model
from clauselens.model.target import Target
from clauselens_server.errors import Conflict
from clauselens_server.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.samples import Sample, coded


@dataclass(frozen=True)
class Outcomes:
    """`predicted` and `truth` are class numbers, or values for regression."""

    numbers: Ints
    labelled: Bools
    predicted: Array
    truth: Array
    """-1 for a class that the model does not know."""
    probabilities: Floats | None

    @property
    def wrong(self) -> Bools:
        return np.asarray(self.labelled & (self.predicted != self.truth))

    @property
    def confidence(self) -> Floats:
        """The probability of each predicted class. NaN for regression."""
        if self.probabilities is None:
            return np.full(len(self.predicted), np.nan)
        return self.probabilities[np.arange(len(self.predicted)), self.predicted]

    @property
    def misses(self) -> Floats:
        """The probability not given to a row's class, or the distance from its value. NaN if unlabelled."""
        if self.probabilities is None:
            return np.asarray(np.abs(self.predicted - self.truth), np.float64)
        given = np.where(self.truth >= 0, self.probabilities[np.arange(len(self.truth)), self.truth], 0)
        return np.where(self.labelled, 1 - given, np.nan)


@cached
def outcomes(rows: RunRows, model: Model, sample: Sample) -> Outcomes:
    return outcomes_of(model, coded(rows, model.encoder, sample), rows.y.iloc[sample.positions])


def outcomes_of(model: Model, codes: Codes, y: pd.Series) -> Outcomes:
    if model.target.is_regression:
        predicted, probabilities = model.predictions(codes), None
    elif isinstance(model, ClauseSet):
        scores = model.scores(codes)
        predicted, probabilities = model.outputs_of(scores), model.probabilities_of(scores)
    else:
        predicted = model.target.class_numbers(model.predictions(codes))
        probabilities = model.probabilities(codes)
    return Outcomes(
        y.index.to_numpy(), y.notna().to_numpy(), predicted, truths(model.target, y), probabilities
    )


def truths(target: Target, y: pd.Series) -> Array:
    return numbers(y).astype(np.float64) if target.is_regression else target.class_numbers(y)


def clause_set(model: Model) -> ClauseSet:
    if not isinstance(model, ClauseSet):
        raise Conflict(f"This view needs a Tsetlin Machine, and the model is a {model.kind}.")
    return model


def class_names(target: Target) -> list[str]:
    return [level_text(label) for label in target.classes]


def natural_order(names: list[str]) -> list[int]:
    """The positions of these names as a person sorts them: 1, 2, 10."""

    def key(position: int) -> tuple[float, list[str]]:
        name = names[position]
        value = float(name) if re.fullmatch(r"-?\d+(\.\d+)?", name) else np.inf
        return value, [
            part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())
        ]

    return sorted(range(len(names)), key=key)
