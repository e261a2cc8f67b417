"""How surprising a column's values are, on their own and beside what its scorecards predict.

A `Quantity` is judged by distance, and a `Choice` by probability. Both judge only values that are present.
"""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from clauselens.arrays import Array, Codes, Floats, Ints
from clauselens.encoding import MISSING, Bins, Field
from clauselens.encoding.fields.base import MAX_CODES
from clauselens.outliers.spread import least_scale, scale_of, surprise_of

_TRIMMED = 0.01  # at each end is pulled in before learning, so that odd values do not bend the curves
_LARGEST = 1e150  # infinity counts as this, whose square is still finite
_LEAST_CHANCE = 1e-6  # the rows learnt from are too few to vouch for a smaller one
_MOST_LEVELS = 16  # get a scorecard each. Rarer ones share one
_FEWEST_ROWS = 10  # of a level with its own scorecard


@dataclass(frozen=True)
class Quantity:
    """Numbers or dates. They are learnt as (value - centre) / unit."""

    kind: Literal["quantity"]
    field: int
    missing: float  # the share of training rows without a value
    ladder: tuple[float, ...]  # evenly spaced quantiles of the training rows; model files fix the name
    centre: float
    unit: float
    trimmed: tuple[float, float]
    rounding: float  # half the least gap between two values: a smaller miss is none
    scale_alone: float  # the usual distance from the centre, in units
    scale_given: float  # and from the prediction; until there is one, the least that this may be

    n_scores = 1

    @classmethod
    def of(cls, position: int, values: Floats) -> Self:
        present = np.sort(values[~np.isnan(values)])
        ladder = np.quantile(present, np.linspace(0, 1, MAX_CODES - 1), method="nearest")
        low = np.quantile(present, _TRIMMED, method="higher")
        high = np.quantile(present, 1 - _TRIMMED, method="lower")
        if low >= high:
            low, high = present[0], present[-1]
        centre = float(np.median(present))
        unit = float(present.clip(low, high).std()) or abs(centre) or 1.0
        gaps, distances = np.diff(np.unique(present)), np.abs(present - centre) / unit
        return cls(
            "quantity",
            position,
            1 - len(present) / len(values),
            tuple(ladder.tolist()),
            centre,
            unit,
            (float(low), float(high)),
            float(gaps.min()) / 2 if len(gaps) else 0.0,
            max(scale_of(distances), least_scale(distances)),
            least_scale(distances),
        )

    @staticmethod
    def values(field: Field, column: pd.Series, codes: Codes) -> Floats:
        assert isinstance(field, Bins)
        return np.asarray(field.measure(column), np.float64).clip(-_LARGEST, _LARGEST)

    def places(self, values: Floats) -> Codes:
        """The nearest of the quantiles, counted from 1. Equal quantiles count as the first of them."""
        ladder = np.array(self.ladder)
        nearest = ladder[np.searchsorted((ladder[1:] + ladder[:-1]) / 2, values)]
        return np.where(np.isnan(values), MISSING, ladder.searchsorted(nearest) + 1).astype(np.uint8)

    def outcomes(self, values: Floats) -> Floats:
        """What its scorecard learns."""
        return (np.clip(values, self.trimmed[0], self.trimmed[1]) - self.centre) / self.unit

    def expected(self, scores: Floats) -> Floats:
        return np.asarray((scores[:, 0] * self.unit + self.centre).clip(*self.trimmed))

    def calibrated(self, values: Floats, scores: Floats) -> Self:
        return replace(self, scale_given=max(self.scale_given, scale_of(self._misses(values, scores))))

    def surprise_alone(self, values: Floats) -> Floats:
        return surprise_of(np.abs(values - self.centre) / self.unit, self.scale_alone)

    def surprise_given(self, values: Floats, scores: Floats) -> Floats:
        return surprise_of(self._misses(values, scores), self.scale_given)

    def _misses(self, values: Floats, scores: Floats) -> Floats:
        return np.asarray(np.maximum(np.abs(values - self.expected(scores)) - self.rounding, 0) / self.unit)


@dataclass(frozen=True)
class Choice:
    """Levels, or a column of two values. Its values are its codes, and it is learnt as classes of them."""

    kind: Literal["choice"]
    field: int
    missing: float
    shares: tuple[float, ...]  # by code, of the present values. An unseen code counts as half a row
    classes: tuple[int, ...]  # by code

    @classmethod
    def of(cls, position: int, codes: Codes, n_codes: int) -> Self:
        counts = np.bincount(codes, minlength=n_codes).astype(np.float64)
        missing, counts[MISSING] = counts[MISSING] / len(codes), 0
        commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
        commonest = commonest[counts[commonest] >= _FEWEST_ROWS]
        has_rest = counts[commonest].sum() < counts.sum()
        classes = np.full(n_codes, len(commonest) if has_rest else len(commonest) - 1)
        classes[commonest] = np.arange(len(commonest))
        shares = np.maximum(counts, 0.5) / max(counts.sum(), 1)
        shares[MISSING] = 0
        return cls("choice", position, float(missing), tuple(shares.tolist()), tuple(classes.tolist()))

    @property
    def n_classes(self) -> int:
        return max(self.classes) + 1

    @property
    def n_scores(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    @staticmethod
    def values(field: Field, column: pd.Series, codes: Codes) -> Floats:
        return np.where(codes == MISSING, np.nan, codes)

    def places(self, values: Floats) -> Codes:
        return np.nan_to_num(values, nan=MISSING).astype(np.uint8)

    def outcomes(self, values: Floats) -> Floats:
        return np.array(self.classes, np.float64)[values.astype(np.int64)]

    def probabilities(self, scores: Floats) -> Floats:
        """(rows, codes). The codes of one class divide it by their shares."""
        by_class = expit(np.hstack([-scores, scores]) if self.n_classes == 2 else scores)
        by_class /= by_class.sum(axis=1, keepdims=True)
        classes, shares = np.array(self.classes), np.array(self.shares)
        return np.asarray(by_class[:, classes] * shares / np.bincount(classes, shares)[classes])

    def calibrated(self, values: Floats, scores: Floats) -> Self:
        """Probabilities say by themselves how often a miss happens."""
        return self

    def surprise_alone(self, values: Floats) -> Floats:
        shares = np.array(self.shares)
        by_code = _surprise_of_codes(np.tile(shares, (len(shares), 1)), np.arange(len(shares)))
        return np.asarray(by_code[values.astype(np.int64)])

    def surprise_given(self, values: Floats, scores: Floats) -> Floats:
        return _surprise_of_codes(self.probabilities(scores), values.astype(np.int64))


Column = Quantity | Choice


def column_of(position: int, field: Field, column: pd.Series, codes: Codes) -> Column:
    """A column of just two numbers is a choice. One of a single number is not: any other is far from it."""
    if field.bins is None or (len(field.scale) == 2 and column.nunique() == 2) or not codes.any():
        return Choice.of(position, codes, field.n_codes)
    return Quantity.of(position, Quantity.values(field, column, codes))


def _surprise_of_codes(probabilities: Array, codes: Ints) -> Floats:
    """Minus the log of the probability of each row's code, or of any that is no more likely."""
    own = probabilities[np.arange(len(codes)), codes]
    as_rare = (probabilities * (probabilities <= own[:, None])).sum(axis=1)
    return np.asarray(-np.log(as_rare.clip(_LEAST_CHANCE, 1)))
