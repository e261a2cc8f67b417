"""What a model says of some rows, beside what is true."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Codes, Floats, Ints
from clauselens.encoding.columns import Rows
from clauselens.errors import DataError, SettingError
from clauselens.model.snapshot import Model
from clauselens.model.target import Target
from clauselens.model.task.answers import Answers
from clauselens.model.weights import checked_weights


@runtime_checkable
class Fitted(Protocol):
    @property
    def model_(self) -> Model: ...


@dataclass(frozen=True)
class Outcomes(Answers):
    """One entry a row. `predicted` and `truth` are positions in `target.classes`, or values."""

    target: Target
    numbers: Ints
    """The rows' labels in the index of `y`."""
    labelled: Bools
    predicted: Array
    truth: Array
    """-1 for a class that the model does not know."""
    probabilities: Floats | None
    weights: Floats
    exposure: Floats | None = None
    times: Floats | None = None

    def worst(self, count: int) -> Ints:
        """The `numbers` of the wrong rows, the furthest off first."""
        wrong = self.where(self.wrong & (self.weights > 0))
        return wrong.numbers[np.argsort(-wrong.whole_misses, kind="stable")[:count]]

    @property
    def whole_misses(self) -> Floats:
        """Of a rate, how far each row's total is from the one expected over its exposure."""
        return self.misses if self.exposure is None else self.misses * self.exposure

    def where(self, inside: Any) -> Self:
        """A group of the rows, given as one truth value a row."""
        inside = np.asarray(inside, bool)
        if inside.shape != self.truth.shape:
            raise DataError(
                f"Expected a truth value for each of {len(self.truth)} rows, found {inside.size}."
            )
        columns = {name: value[inside] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **columns)

    def counted(self) -> Self:
        """The rows that a metric counts: those with a label and some weight."""
        return self.where(self.labelled & (self.weights > 0))

    def class_probabilities(self, output: int) -> Floats:
        """Each row's probability of the class at this position."""
        if self.probabilities is None:
            raise DataError(f"This needs a model of classes, but {self.target.name!r} is a number.")
        if not 0 <= output < len(self.target.classes):
            raise SettingError(f"output: expected 0 to {len(self.target.classes) - 1}, found {output}.")
        return self.probabilities[:, output]

    def at_cutoff(self, cutoff: float | None, output: int = 1) -> Self:
        """Predicting `output` from this probability up, and below it the likeliest other class."""
        if cutoff is None or self.probabilities is None:
            return self
        if not 0 <= cutoff <= 1:
            raise SettingError(f"cutoff: expected a probability from 0 to 1, found {cutoff}.")
        flagged = self.class_probabilities(output) >= cutoff
        others = self.probabilities.copy()
        others[:, output] = -1
        return replace(self, predicted=np.where(flagged, output, others.argmax(axis=1)))


def assess(
    model: Model | Fitted, X: Rows, y: Any, sample_weight: Any = None, exposure: Any = None
) -> Outcomes:
    """Ask a fitted estimator, or its `model_`, about some rows. Those with no `y` count in no metric.

    A model of a rate takes totals as `y`, with their `exposure`, unless that is a column of X.
    """
    if isinstance(model, Fitted):
        model = model.model_
    codes, y = model.encoder.encode(X), target_table(model.target, y, X, exposure)
    if len(y) != codes.shape[1]:
        raise DataError(f"Expected a target for each of {codes.shape[1]} rows, found {len(y)}.")
    return outcomes_of(model, codes, y, sample_weight)


def target_table(target: Target, y: Any, X: Rows = None, exposure: Any = None) -> pd.DataFrame:
    """The target's columns, from any form in which they are taken."""
    if isinstance(y, np.ndarray) and y.dtype.names:  # scikit-survival's, which has the event first
        return pd.DataFrame(y).set_axis(target.columns[::-1], axis=1)
    if isinstance(y, pd.DataFrame):
        is_survival = target.event is not None and not set(target.columns) <= set(y.columns)
        if is_survival and {"time", "event"} <= set(y.columns):
            y = y[["time", "event"]]
        is_renamed = is_survival and y.shape[1] == 2
        return pd.DataFrame(y.set_axis(target.columns, axis=1) if is_renamed else y)
    table: pd.DataFrame = pd.Series(y).to_frame(target.name)
    for name in target.task.beside:
        if exposure is None and isinstance(X, pd.DataFrame) and name in X.columns:
            exposure = X[name]
        if exposure is not None and len(exposure) == len(table):
            table[name] = np.asarray(exposure)
    return table


def outcomes_of(
    model: Model, codes: Codes, y: pd.Series | pd.DataFrame, sample_weight: Any = None
) -> Outcomes:
    """As `assess`, for rows that are already encoded."""
    predicted, probabilities = model.answers(codes)
    return beside_truth(model.target, y, predicted, probabilities, sample_weight)


def beside_truth(
    target: Target,
    y: pd.Series | pd.DataFrame,
    predicted: Array,
    probabilities: Floats | None,
    sample_weight: Any,
) -> Outcomes:
    table = target_table(target, y)
    truth, exposure, times = target.observe(table)
    weights = row_weights(sample_weight, len(table))
    return Outcomes(
        target=target,
        numbers=table.index.to_numpy(),
        labelled=table[target.name].notna().to_numpy(),
        predicted=predicted,
        truth=truth,
        probabilities=probabilities,
        weights=weights if exposure is None else weights * exposure,
        exposure=exposure,
        times=times,
    )


def truths(target: Target, y: pd.Series | pd.DataFrame) -> Array:
    return target.observe(target_table(target, y)).truth


def row_weights(sample_weight: Any, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    return checked_weights(sample_weight, n_rows)
