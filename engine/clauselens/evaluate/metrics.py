"""How good predictions are, and how good they would be from a baseline that ignores the features."""

from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Floats
from clauselens.errors import DataError
from clauselens.evaluate.outcomes import Outcomes, beside_truth, row_weights, truths
from clauselens.model.target import Target

Metrics = dict[str, float | None]
"""By name. One that the rows do not define is None."""


def measure(outcomes: Outcomes) -> Metrics:
    """`accuracy`, `auc` and `log_loss`, or `rmse`, `mae` and `r2`. Empty if no row has a label."""
    seen = outcomes.counted()
    if not len(seen.truth):
        return {}
    if seen.target.is_regression:
        return _of_numbers(seen)
    return _of_classes(seen)


def baseline(
    target: Target, y: Any, y_train: Any, sample_weight: Any = None, train_weight: Any = None
) -> Outcomes:
    """The outcomes for `y` of always predicting the training rows' mean, or their shares of the classes."""
    y, y_train = pd.Series(y), pd.Series(y_train)
    weights = row_weights(train_weight, len(y_train)) * y_train.notna().to_numpy()
    if not weights.any():
        raise DataError("A baseline needs training rows with a label, and none were given.")
    known, weights = truths(target, y_train[weights > 0]), weights[weights > 0]
    if target.is_regression:
        predicted, probabilities = np.full(len(y), np.average(known, weights=weights)), None
    else:
        totals = np.bincount(known[known >= 0], weights[known >= 0], len(target.classes))
        probabilities = np.tile(totals / weights.sum(), (len(y), 1))
        predicted = probabilities.argmax(axis=1)
    return beside_truth(target, y, predicted, probabilities, sample_weight)


def auc(positive: Bools, scores: Floats, weights: Floats | None = None) -> float | None:
    """The chance that a positive row outscores another row, with a tie as half. None without both.

    It is asked for each class of each moment, where scikit-learn's input checks alone would cost more.
    """
    if weights is None:
        weights = np.ones(len(scores))
    _, rank = np.unique(scores, return_inverse=True)
    positives = np.bincount(rank, weights * positive)
    negatives = np.bincount(rank, weights * ~positive)
    pairs = positives.sum() * negatives.sum()
    if not pairs:
        return None
    outscored = np.cumsum(negatives) - negatives / 2
    return float((positives * outscored).sum() / pairs)


def _of_numbers(seen: Outcomes) -> Metrics:
    def mean(values: Floats) -> float:
        return float(np.average(values, weights=seen.weights))

    errors = seen.predicted - seen.truth
    squared_error = mean(errors**2)
    variance = mean((seen.truth - mean(seen.truth)) ** 2)
    r2 = 1 - squared_error / variance if np.ptp(seen.truth) and variance else None
    return {"rmse": squared_error**0.5, "mae": mean(np.abs(errors)), "r2": r2}


def _of_classes(seen: Outcomes) -> Metrics:
    """With many classes, `auc` is the mean of each one against the rest."""
    n_classes = len(seen.target.classes)
    outputs = [1] if n_classes == 2 else range(n_classes)
    areas = [auc(seen.truth == k, seen.class_probabilities(k), seen.weights) for k in outputs]
    defined = [area for area in areas if area is not None]
    return {
        "accuracy": float(np.average(~seen.wrong, weights=seen.weights)),
        "auc": float(np.mean(defined)) if defined else None,
        "log_loss": float(np.average(seen.log_losses, weights=seen.weights)),
    }
