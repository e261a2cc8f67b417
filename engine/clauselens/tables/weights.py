"""A column that says how much each row counts."""

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Floats
from clauselens.errors import DataError
from clauselens.tables.notes import quoted

_LARGEST = 1e100  # their squares are summed, and must stay finite


def weights_in(column: pd.Series) -> Floats:
    """A row without a weight counts for nothing. `check_weights` allows that only where it has no label."""
    return np.asarray(column.to_numpy(np.float64, na_value=0.0))


def check_weights(column: pd.Series, labelled: Bools) -> None:
    name = quoted(column.name)
    if column.dtype.kind not in "iuf":
        raise DataError(
            f"Expected numbers in the weight column {name}. If it holds some, set its kind to number."
        )
    weights = column.to_numpy(np.float64, na_value=np.nan)
    is_fine = (weights >= 0) & (weights <= _LARGEST) | (np.isnan(weights) & ~labelled)
    for row in np.flatnonzero(~is_fine):
        found = "none" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise DataError(f"Row {row:,}, column {name}: expected a weight of 0 or more, found {found}.")
