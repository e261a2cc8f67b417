"""The two plain models that a recipe's is held against: a linear one, and a constant."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack

from clauselens.arrays import Codes, Floats
from clauselens.encoding import Encoder
from clauselens.model.task import Task
from clauselens.recipes.sample import Sample
from clauselens.recipes.targets import TargetCoding

_PENALTIES = (1.0, 10.0, 100.0)  # as strong as so many rows. The first is scikit-learn's default
_ROWS_A_COLUMN = 50  # with fewer, the penalty matters, and every fifth row chooses it
_MOST_STEPS = 300
_FURTHEST = 10.0  # standard deviations: one wild value must not decide a comparison


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A slope for each quantity, and a weight for each level, word, special code and missing value."""

    encoder: Encoder
    coding: TargetCoding
    means: Floats  # (quantities,)
    deviations: Floats
    coefficients: Floats  # (1 + columns, scores), with the intercepts first

    @classmethod
    def fitted(cls, encoder: Encoder, coding: TargetCoding, frame: pd.DataFrame, rows: Sample) -> Self:
        """`rows` are the frame's, encoded."""
        values = np.ma.masked_invalid(_quantities(encoder, frame, rows.codes))
        means, deviations = values.mean(axis=0).filled(0), values.std(axis=0).filled(0)
        deviations = np.where(deviations > 0, deviations, np.inf)
        design = _design(encoder, frame, rows.codes, means, deviations)
        return cls(
            encoder,
            coding,
            means,
            deviations,
            _tuned_ridge(coding.target.task, design, coding.weighted(rows)),
        )

    def scores(self, frame: pd.DataFrame) -> Floats:
        """(rows, scores), in a model's own units."""
        design = _design(self.encoder, frame, self.encoder.encode(frame), self.means, self.deviations)
        return self.coding.in_model_units(self.coefficients[0] + design @ self.coefficients[1:])


def best_constant(coding: TargetCoding, rows: Sample) -> Floats:
    """(scores,), in a model's own units."""
    return coding.in_model_units(_ridge(coding.target.task, csr_array((rows.size, 0)), rows)[0])


def _quantity_fields(encoder: Encoder) -> list[int]:
    """A date's month or weekday goes round in a circle, so it has levels here."""
    bins = (field.bins for field in encoder.fields)
    return [
        position
        for position, own in enumerate(bins)
        if own is not None and (own.is_time or not own.part_name)
    ]


def _quantities(encoder: Encoder, frame: pd.DataFrame, codes: Codes) -> Floats:
    """(rows, quantities), with NaN for what is off the scale."""
    positions = _quantity_fields(encoder)
    values = np.empty((len(frame), len(positions)))
    for column, position in enumerate(positions):
        bins = encoder.fields[position].bins
        assert bins is not None
        values[:, column] = np.where(
            np.isin(codes[position], bins.scale), bins.measure(frame[bins.feature]), np.nan
        )
    return values


def _design(
    encoder: Encoder, frame: pd.DataFrame, codes: Codes, means: Floats, deviations: Floats
) -> csr_array:
    standardised = (_quantities(encoder, frame, codes) - means) / deviations
    slopes = np.nan_to_num(standardised).clip(-_FURTHEST, _FURTHEST)
    quantities, rows, columns = set(_quantity_fields(encoder)), [], []
    for position, field in enumerate(encoder.fields):
        # The intercept stands for a quantity's scale, or another's first step, such as lacking a word.
        without_weight = field.scale if position in quantities else field.scale[:1]
        own = np.flatnonzero(
            (codes[position] < without_weight.start) | (codes[position] >= without_weight.stop)
        )
        rows.append(own)
        columns.append(encoder.first_codes[position] + codes[position, own])
    places = np.concatenate(rows), np.concatenate(columns)
    levels = csr_array((np.ones(len(places[0])), places), (len(frame), encoder.first_codes[-1]))
    return csr_array(hstack([csr_array(slopes), levels]))


def _tuned_ridge(task: Task, design: csr_array, rows: Sample) -> Floats:
    if rows.size >= _ROWS_A_COLUMN * len(np.unique(design.indices)):
        return _ridge(task, design, rows)
    is_held = np.arange(rows.size) % 5 == 0
    others = rows._replace(weight=rows.weight * ~is_held)

    def held_loss(strength: float) -> float:
        coefficients = _ridge(task, design, others, strength)
        scores = coefficients[0] + design @ coefficients[1:]
        losses, _ = task.loss_and_gradient(np.ascontiguousarray(scores.T), rows.y)
        return float(losses @ (rows.weight * is_held))

    return _ridge(task, design, rows, min(_PENALTIES, key=held_loss))


def _ridge(task: Task, design: csr_array, rows: Sample, strength: float = _PENALTIES[0]) -> Floats:
    shape, share = (1 + design.shape[1], task.n_scores), rows.weight / rows.weight.sum()
    penalty = strength / rows.size

    def objective(flat: Floats) -> tuple[float, Floats]:
        intercepts, slopes = np.split(flat.reshape(shape), [1])
        losses, gradient = task.loss_and_gradient(
            np.ascontiguousarray((intercepts + design @ slopes).T), rows.y
        )
        by_row = (gradient * share).T
        derivatives = np.vstack([by_row.sum(axis=0), design.T @ by_row + penalty * slopes])
        return float(losses @ share + penalty / 2 * (slopes**2).sum()), derivatives.ravel()

    options = {"maxiter": _MOST_STEPS, "ftol": 1e-12, "gtol": 1e-7}
    found = minimize(objective, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x.reshape(shape))
