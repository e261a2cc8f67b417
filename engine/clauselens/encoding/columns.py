"""Whatever a caller passes as rows, seen as named columns of numbers, dates or levels."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import issparse
from sklearn.utils import check_array

from clauselens.arrays import Array, Floats, Ints
from clauselens.encoding.sparse import by_column, sparse_frame
from clauselens.errors import DataError
from clauselens.schema import Kind
from clauselens.tables.checks.kinds import FEWEST_MEASUREMENTS, TEXT_COLUMNS
from clauselens.tables.values import clocks

Rows = Any
"""A frame with named columns, a sparse matrix, or what scikit-learn takes as a 2-D array."""

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "number"),
    **dict.fromkeys(["datetime64", "datetime", "date", "period"], "date"),
    **dict.fromkeys(["timedelta64", "timedelta", "time"], "time"),
    "boolean": "boolean",
}

EXACT_INTEGERS = 2**53  # a float holds every integer up to here
_MOST_CODES = 254  # that can each have a level; more different floats than this make a scale


def with_names(X: Rows) -> Rows:
    """A DataFrame, if the columns have names: as in Arrow, Polars, a dict or a record array. Or else X."""
    if isinstance(X, pd.DataFrame) or issparse(X):
        return X
    try:
        if hasattr(X, "columns") and hasattr(X, "__arrow_c_stream__"):
            return pa.table(X).to_pandas(integer_object_nulls=True)
        if hasattr(X, "columns") and hasattr(X, "to_pandas"):
            return X.to_pandas()
        if isinstance(X, Mapping) or (isinstance(X, np.ndarray) and X.dtype.names):
            return pd.DataFrame(X)
    except (ValueError, pa.ArrowException) as error:
        raise DataError(f"The rows cannot be read as a table: {error}.") from error
    return X


def as_frame(X: Rows) -> pd.DataFrame:
    """The rows with text for column names. An array's columns are called x0, x1 and so on."""
    X = with_names(X)
    if issparse(X):
        matrix = by_column(X)
        return sparse_frame(matrix, range(matrix.shape[1]))
    if not isinstance(X, pd.DataFrame):
        try:
            mixed = isinstance(X, list) and np.asarray(X).dtype.kind == "U"
            array = check_array(X, dtype=object if mixed else None, ensure_all_finite=False)
        except (ValueError, OverflowError) as error:
            raise DataError(str(error)) from error
        return pd.DataFrame(array, columns=[f"x{i}" for i in range(array.shape[1])], copy=False)
    if X.columns.dtype == object:
        refuse_surrogates("A column's name", X.columns)
    frame = X if X.columns.inferred_type == "string" else X.set_axis([str(c) for c in X.columns], axis=1)
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise DataError(f"Expected each column name once, found {repeated!r} more than once.")
    return frame


def kind_of(column: pd.Series) -> Kind:
    """Number, date, time, boolean or category; "empty" if no row has a value."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.astype(column.dtype.subtype)
    if pd.isna(column.array).all():
        return "empty"
    held = pd.api.types.infer_dtype(column, skipna=True)
    if held == "integer" and _would_merge_as_floats(column):
        return "category"
    if held in _KINDS:
        return _KINDS[held]
    if column.dtype == object:
        refuse_surrogates(f"Column {column.name!r}", column.to_numpy())
    is_kept_as_text = column.name in column.attrs.get(TEXT_COLUMNS, ())
    return "time" if not is_kept_as_text and clocks.are_times(column) else "category"


def _would_merge_as_floats(integers: pd.Series) -> bool:
    """Such as codes of 19 digits that differ in the last."""
    present = integers.dropna() if integers.hasnans else integers
    if max(int(present.max()), -int(present.min())) <= EXACT_INTEGERS:
        return False
    n_floats = len(np.unique(numbers(present).astype(np.float64)))
    return n_floats < present.nunique() and n_floats <= _MOST_CODES


def refuse_words_among_numbers(column: pd.Series) -> None:
    """As levels, measurements would lose their order. But a few numbers are levels, as in 1, 2, 3+."""
    if column.dtype != object or pd.api.types.infer_dtype(column) not in ("mixed", "mixed-integer"):
        return
    present = column.dropna().tolist()
    found = [value for value in present if isinstance(value, Real)]
    n_words = sum(isinstance(value, str) for value in present)
    is_only_those = len(found) + n_words == len(present)
    if is_only_those and len(found) > n_words and len(set(found)) >= FEWEST_MEASUREMENTS:
        numbers(column)  # which names the first word


def refuse_surrogates(where: str, values: Iterable[object]) -> None:
    """Python's text can hold half of a surrogate pair, which no file or database takes."""
    for value in values:
        if isinstance(value, str) and not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                found = f"half of a surrogate pair in {value[:60]!a}"
                raise DataError(f"{where}: expected text, found {found}.") from None


def numbers(column: pd.Series) -> Array:
    """The column as plain numbers, with NaN where a value is missing."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.astype(column.dtype.subtype)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column.to_numpy()
    if column.dtype.kind == "f" and getattr(column.dtype, "numpy_dtype", None) == np.float32:
        return column.to_numpy(np.float32, na_value=np.nan)
    if column.dtype.kind in "mM":
        raise DataError(f"Column {column.name!r}: expected numbers, found dates or durations.")
    try:
        parsed = pd.to_numeric(column.astype(object), errors="coerce")
        values = parsed.to_numpy(dtype=np.float64, na_value=np.nan)
    except OverflowError:
        raise DataError(f"Column {column.name!r}: found an integer too large to compute with.") from None
    _refuse_unparsed(column, parsed, "a number")
    return values


def plain_numbers(values: Array) -> Array | None:
    """The values as numbers, if numpy can tell them at a glance."""
    if values.dtype != object:
        return values if values.dtype.kind in "biuf" else None
    try:
        return values.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        return None


def dates(column: pd.Series) -> pd.DatetimeIndex:
    """The column as times without a zone. Zoned times are taken in UTC, and periods at their start."""
    if pd.api.types.infer_dtype(column, skipna=True) == "period":
        column = column.astype(object).map(lambda period: period.start_time, na_action="ignore")
    if column.dtype.kind in "biuf" and column.notna().any():
        raise DataError(f"Column {column.name!r}: expected dates, found numbers.")
    parsed = pd.to_datetime(column, errors="coerce", utc=True, format="ISO8601")
    _refuse_unparsed(column, parsed, "a date such as 2024-01-31")
    return pd.DatetimeIndex(parsed).tz_localize(None)


def seconds(times: pd.DatetimeIndex) -> Floats:
    """Whole seconds since 1970, with NaN where a time is missing."""
    return np.where(times.isna(), np.nan, times.to_numpy().astype("datetime64[s]").astype(np.int64))


def durations(column: pd.Series) -> Floats:
    """Seconds, to the microsecond: of a duration, or since midnight. NaN where a value is missing."""
    if column.dtype.kind == "m":
        spans = pd.TimedeltaIndex(column).to_numpy().astype("timedelta64[us]")
        return np.asarray(spans / np.timedelta64(1, "s"))
    positions, names = levels(column)
    found = clocks.seconds(pa.array([name.strip() for name in names], pa.string()))
    values: Floats = np.append(found, np.nan)[positions]
    _refuse_unparsed(column, pd.Series(values), "a time such as 08:30")
    return values


def level_text(value: object) -> str:
    """The name of a level. 3 and 3.0 are the same level, and so are an accent's two spellings."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return composed(str(value))


def composed(text: str) -> str:
    """With each accent joined to its letter. Some systems write them apart, and both look the same."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def levels(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's position among the column's levels (-1 if missing), and their names."""
    if column.dtype == object:
        column = column.map(level_text, na_action="ignore")
    positions, uniques = pd.factorize(column)
    names = [level_text(value) for value in uniques]
    if len(set(names)) < len(names):
        merged, distinct = pd.factorize(np.array(names, object))
        return np.append(merged, -1)[positions], distinct.tolist()
    return positions.astype(np.int64), names


def levels_in_order(column: pd.Series) -> tuple[str, ...]:
    """Lowest first. There are none unless the column's type gives them an order."""
    dtype = column.dtype
    if isinstance(dtype, pd.ArrowDtype) and pa.types.is_dictionary(dtype.pyarrow_dtype):
        dtype = pa.chunked_array(column).to_pandas().dtype
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        return tuple(dict.fromkeys(map(level_text, dtype.categories)))
    if isinstance(dtype, pd.IntervalDtype):
        return tuple(map(level_text, sorted(column.dropna().unique())))
    return ()


def like_cell(names: Sequence[str], cell: pd.Series) -> Array:
    """Levels as values of the type that a cell's column has: 3 for "3" among integers."""
    is_categorical = isinstance(cell.dtype, pd.CategoricalDtype)
    known = cell.cat.categories if is_categorical else cell.dropna()
    own = {level_text(value): value for value in known.tolist()}
    convert = {"integer": int, "floating": float}.get(pd.api.types.infer_dtype(known), str)
    values = np.empty(len(names), object)
    for at, name in enumerate(names):
        try:
            value = own[name] if name in own else convert(name)
        except ValueError:
            value = name
        values[at] = value if level_text(value) == name else name
    return values


def _refuse_unparsed(column: pd.Series, parsed: pd.Series, expected: str) -> None:
    bad = np.flatnonzero(parsed.isna().to_numpy() & column.notna().to_numpy())
    if len(bad):
        found = column.iloc[int(bad[0])]
        raise DataError(f"Row {bad[0]}, column {column.name!r}: expected {expected}, found {found!r}.")
