"""A model's answers beside the truth, as far as a task needs them to measure it."""

from typing import NamedTuple

import numpy as np

from clauselens.arrays import Array, Bools, Floats, Ints

_LEAST_PROBABILITY = 1e-15  # keeps the log loss of a confident mistake finite


class Observations(NamedTuple):
    """A target's columns as its task reads them. Each is (rows,)."""

    truth: Array  # class numbers or values; with an exposure, rates
    exposure: Floats | None = None
    times: Floats | None = None  # of an event, or of the last sight of a row without one


class Differences(NamedTuple):
    """Between two models' answers. Each array is (rows,)."""

    gaps: dict[str, Floats]  # "gap", by which rows are ranked, and what else is shown beside it
    lead: Floats  # above 0 where the first model did better
    tolerance: float | None = None  # the largest gap that is no disagreement; None if any other answer is


class Answers:
    """`evaluate.Outcomes` fills these in, with one entry a row."""

    labelled: Bools
    predicted: Array
    truth: Array
    probabilities: Floats | None
    weights: Floats  # times the exposure, if there is one
    exposure: Floats | None
    times: Floats | None

    @property
    def row_weights(self) -> Floats:
        """Without the exposure. For rows that have some weight."""
        return self.weights if self.exposure is None else self.weights / self.exposure

    @property
    def wrong(self) -> Bools:
        return np.asarray(self.labelled & (self.predicted != self.truth))

    @property
    def confidence(self) -> Floats:
        """The probability of each predicted class. NaN for regression."""
        return self.probability_of(self.predicted)

    @property
    def misses(self) -> Floats:
        """The probability not given to a row's class, or the distance from its value. NaN if unlabelled."""
        if self.probabilities is None:
            return np.asarray(np.abs(self.predicted - self.truth), np.float64)
        return np.where(self.labelled, 1 - self.probability_of(self.truth), np.nan)

    @property
    def log_losses(self) -> Floats:
        """Minus the log of the probability given to each row's class."""
        return np.asarray(-np.log(self.probability_of(self.truth).clip(_LEAST_PROBABILITY)))

    def probability_of(self, classes: Ints) -> Floats:
        """Of one class for each row: 0 for an unknown class, and NaN for regression."""
        if self.probabilities is None:
            return np.full(len(classes), np.nan)
        given = self.probabilities[np.arange(len(classes)), classes]
        return np.where(classes >= 0, given, 0)

    def mean(self, values: Array) -> float:
        """Of one value a row, by their weights."""
        return float(np.average(values, weights=self.weights))
