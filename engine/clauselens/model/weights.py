"""Row weights, as a user gives them."""

from typing import Any

import numpy as np

from clauselens.arrays import Floats
from clauselens.errors import DataError

_LARGEST_MEAN_COUNT = 5  # whole numbers that are larger on average are a survey's weights, or amounts
_LARGEST = 1e100  # their squares are summed, and must neither overflow nor vanish
_MOST_REPEATED_ROWS = 2_000_000  # bounds the memory that repeating takes


def checked_weights(sample_weight: Any, n_rows: int) -> Floats:
    """One number for each row, none of them negative."""
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"sample_weight: expected numbers ({error}).") from error
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise DataError(f"sample_weight: expected one for each of {n_rows} rows, found {weights.shape}.")
    for row in np.flatnonzero(~np.isfinite(weights) | (weights < 0)):
        raise DataError(f"Row {row}, sample_weight: expected 0 or a positive number, found {weights[row]}.")
    if weights.any() and not 1 / _LARGEST <= weights.max() <= _LARGEST:
        raise DataError(
            f"sample_weight: expected the largest between {1 / _LARGEST:g} and {_LARGEST:g}, found "
            f"{weights.max():g}. Scale them all: only their ratios matter."
        )
    return weights


def are_counts(weights: Floats) -> bool:
    """Whether positive weights stand for repeated rows. Of others, only the ratios matter."""
    total = weights.sum()
    small = total <= min(_LARGEST_MEAN_COUNT * len(weights), _MOST_REPEATED_ROWS)
    return bool(small and (weights == np.rint(weights)).all())


def weighting(sample_weight: Any) -> dict[str, Any]:
    """The argument for `fit` and its like, or none, since not every estimator has it."""
    return {} if sample_weight is None else {"sample_weight": sample_weight}
