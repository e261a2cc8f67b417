"""Whatever a caller passes as rows, seen as named columns of numbers, dates or levels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import check_array

from clauselens.arrays import Array, Floats, Ints
from clauselens.encoding.sparse import by_column, sparse_frame
from clauselens.errors import DataError
from clauselens.schema import Kind

Rows = Any
"""A DataFrame, a sparse matrix, or anything that scikit-learn takes as a two-dimensional array."""

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "number"),
    **dict.fromkeys(["datetime64", "datetime", "date"], "date"),
    "boolean": "boolean",
}


def as_frame(X: Rows) -> pd.DataFrame:
    """The rows with text for column names. An array's columns are called x0, x1 and so on."""
    if issparse(X):
        matrix = by_column(X)
        return sparse_frame(matrix, range(matrix.shape[1]))
    if not isinstance(X, pd.DataFrame):
        try:
            mixed = isinstance(X, list) and np.asarray(X).dtype.kind == "U"
            array = check_array(X, dtype=object if mixed else None, ensure_all_finite=False)
        except ValueError as error:
            raise DataError(str(error)) from error
        return pd.DataFrame(array, columns=[f"x{i}" for i in range(array.shape[1])], copy=False)
    frame = X if X.columns.inferred_type == "string" else X.set_axis([str(c) for c in X.columns], axis=1)
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise DataError(f"Expected each column name once, found {repeated!r} more than once.")
    return frame


def kind_of(column: pd.Series) -> Kind:
    """Number, date, boolean or category; "empty" if no row has a value."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.astype(column.dtype.subtype)
    if pd.isna(column.array).all():
        return "empty"
    return _KINDS.get(pd.api.types.infer_dtype(column, skipna=True), "category")


def numbers(column: pd.Series) -> Array:
    """The column as plain numbers, with NaN where a value is missing."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.astype(column.dtype.subtype)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column.to_numpy()
    if column.dtype.kind == "M":
        raise DataError(f"Column {column.name!r}: expected numbers, found dates.")
    parsed = pd.to_numeric(column.astype(object), errors="coerce")
    _refuse_unparsed(column, parsed, "a number")
    return parsed.to_numpy(dtype=np.float64, na_value=np.nan)


def plain_numbers(values: Array) -> Array | None:
    """The values as numbers, if numpy can tell them at a glance."""
    if values.dtype != object:
        return values if values.dtype.kind in "biuf" else None
    try:
        return values.astype(np.float64)
    except (TypeError, ValueError):
        return None


def dates(column: pd.Series) -> pd.DatetimeIndex:
    """The column as times without a zone. Times that have one are taken in UTC."""
    if column.dtype.kind in "biuf" and column.notna().any():
        raise DataError(f"Column {column.name!r}: expected dates, found numbers.")
    parsed = pd.to_datetime(column, errors="coerce", utc=True, format="ISO8601")
    _refuse_unparsed(column, parsed, "a date such as 2024-01-31")
    return pd.DatetimeIndex(parsed).tz_localize(None)


def seconds(times: pd.DatetimeIndex) -> Floats:
    """Whole seconds since 1970, with NaN where a time is missing."""
    return np.where(times.isna(), np.nan, times.to_numpy().astype("datetime64[s]").astype(np.int64))


def level_text(value: object) -> str:
    """The name of a level. 3 and 3.0 are the same level."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def levels(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's position among the column's levels (-1 if missing), and their names."""
    if column.dtype == object:
        column = column.map(level_text, na_action="ignore")
    positions, uniques = pd.factorize(column)
    return positions.astype(np.int64), [level_text(value) for value in uniques]


def _refuse_unparsed(column: pd.Series, parsed: pd.Series, expected: str) -> None:
    bad = np.flatnonzero(parsed.isna().to_numpy() & column.notna().to_numpy())
    if len(bad):
        found = column.iloc[int(bad[0])]
        raise DataError(f"Row {bad[0]}, column {column.name!r}: expected {expected}, found {found!r}.")
