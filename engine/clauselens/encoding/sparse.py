"""scipy's sparse matrices as rows. Only one column at a time is ever dense."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from clauselens.arrays import Array
from clauselens.errors import DataError

WIDTH = "clauselens.width"
"""In a DataFrame's `attrs`: how many columns the matrix had that these were chosen from."""


def by_column(X: Any) -> csc_array:
    """The matrix in a form whose columns are quick to take. The caller's own is left as it is."""
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise DataError(f"Expected a sparse matrix of real numbers, found {X.dtype} in the shape {X.shape}.")
    matrix = csc_array(X)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def dense_column(matrix: csc_array, position: int) -> Array:
    values = np.zeros(matrix.shape[0], matrix.dtype)
    stored = slice(*matrix.indptr[position : position + 2])
    values[matrix.indices[stored]] = matrix.data[stored]
    return values


def sparse_frame(matrix: csc_array, positions: Sequence[int]) -> pd.DataFrame:
    """These columns, called x0, x1 and so on by their place in the matrix."""
    zero = matrix.dtype.type(0).item()
    columns = {f"x{i}": pd.arrays.SparseArray(dense_column(matrix, i), fill_value=zero) for i in positions}
    frame = pd.DataFrame(columns, index=pd.RangeIndex(matrix.shape[0]), copy=False)
    if len(positions) < matrix.shape[1]:
        frame.attrs[WIDTH] = matrix.shape[1]
    return frame
