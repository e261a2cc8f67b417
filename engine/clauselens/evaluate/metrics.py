"""How good predictions are, and how good they would be from a baseline that ignores the features."""

from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Floats
from clauselens.errors import DataError
from clauselens.evaluate.outcomes import Outcomes, beside_truth, target_table
from clauselens.model.ranks import auc
from clauselens.model.target import Target
from clauselens.model.task import Metrics

__all__ = ["Metrics", "auc", "baseline", "baseline_of", "measure"]


def measure(outcomes: Outcomes) -> Metrics:
    """`accuracy`, `auc` and `log_loss`, or `rmse`, `mae` and `r2`. Empty if no row has a label."""
    seen = outcomes.counted()
    if not len(seen.truth):
        return {}
    return seen.target.task.measure(seen)


def baseline(
    target: Target, y: Any, y_train: Any, sample_weight: Any = None, train_weight: Any = None
) -> Outcomes:
    """The outcomes for `y` of always predicting the training rows' mean, or their shares of the classes."""
    trained = target_table(target, y_train)
    known = beside_truth(target, trained, np.zeros(len(trained)), None, train_weight).counted()
    if not len(known.truth):
        raise DataError("A baseline needs training rows with a label, and none were given.")
    return baseline_of(target, target_table(target, y), sample_weight, known.truth, known.weights)


def baseline_of(
    target: Target, y: pd.Series | pd.DataFrame, sample_weight: Any, known: Array, weights: Floats
) -> Outcomes:
    """As `baseline`, where the training rows are `known` as class numbers or values."""
    predicted, shares = target.task.baseline(known, weights)
    probabilities = None if shares is None else np.tile(shares, (len(y), 1))
    return beside_truth(target, y, np.full(len(y), predicted), probabilities, sample_weight)
