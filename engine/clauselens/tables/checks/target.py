"""The target: which column it is, whether it holds classes or numbers, and whether it can be learnt."""

import re
from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from clauselens.arrays import Bools
from clauselens.errors import DataError
from clauselens.schema import Kind, TargetKind
from clauselens.tables.checks.wild import refuse_huge
from clauselens.tables.notes import listed, no_such_column, quoted
from clauselens.tables.options import Limits

_TARGET_NAMES = (
    re.compile(r"(?i)target|label|class|outcome|y"),
    re.compile(r"(?i)(is_?)?(survived|churn(ed)?|defaulted|fraud|diagnosis|species|response|saleprice)"),
)
# As often a fact about the row as its outcome, so these count only in the first or the last column.
_NAMES_AT_AN_END = re.compile(r"(?i)(is_?)?default|price|result|status|quality|income")
_FEWEST_TO_DOUBT = 3  # columns; among fewer, the last is as good a guess as any
_MOST_NUMBERED_CLASSES = 10  # the digits, or a rating out of ten
_CLASS_NAME = re.compile(r"(?i)(^|[\W_])(class|label|category|type|species|digit|letter|cluster)(_?id)?$")
_FEWEST_RATINGS = 5  # fewer whole numbers are seldom a quantity
_MOST_IN_DOUBT = 30  # the letters, or the days of a month
_EVEN = 0.2  # the rarest value's rows, as a share of the commonest's
_ROWS_OF_A_CLASS = 3  # on average; values that repeat less are measurements
_LONG_TAIL = 0.75  # skewness: that of a Poisson count with a mean of 2 is 0.71
_WIDE = 0.25  # of the mean: over a narrower spread, percentages and amounts are much the same


def labels(y: pd.Series) -> pd.Series:
    """Classes as typed. Gaps in a column turn 1 into 1.0; without the gaps it can be 1 again."""
    if y.hasnans:
        return y
    if pd.api.types.is_bool_dtype(y):
        return y.astype(bool)
    if pd.api.types.is_float_dtype(y) and (y.abs() < 2**53).all() and (y % 1 == 0).all():
        return y.astype(np.int64)
    return y


def is_labelled(y: pd.Series) -> Bools:
    """Nothing can be learnt from a target that is missing or infinite."""
    return np.asarray(y.notna() & ~y.isin([np.inf, -np.inf]) if pd.api.types.is_float_dtype(y) else y.notna())


def guess_task(y: pd.Series) -> TargetKind:
    """Numbers are classes if there are two of them, a few whole ones that repeat, or its name says so."""
    if pd.api.types.is_bool_dtype(y) or not pd.api.types.is_numeric_dtype(y):
        return "classification"
    present = y[is_labelled(y)]
    values = present.unique()
    most_classes = min(_MOST_NUMBERED_CLASSES, len(present) / _ROWS_OF_A_CLASS)
    are_few = len(values) <= most_classes and (values % 1 == 0).all()
    are_named = _CLASS_NAME.search(str(y.name)) and _could_be_classes(present) and _are_even(present)
    return "classification" if len(values) <= 2 or are_few or are_named else "regression"


def task_in_doubt(y: pd.Series) -> bool:
    """Whether these numbers could as well be classes as a quantity."""
    if pd.api.types.is_bool_dtype(y) or not pd.api.types.is_numeric_dtype(y) or not _could_be_classes(y):
        return False
    is_named, n_values = _CLASS_NAME.search(str(y.name)) is not None, y.nunique()
    if n_values <= _MOST_NUMBERED_CLASSES:
        return n_values >= _FEWEST_RATINGS and not is_named
    return n_values <= _MOST_IN_DOUBT or is_named or _are_even(y)


def _could_be_classes(y: pd.Series) -> bool:
    values = y.unique()
    return len(values) <= min(Limits().max_classes, len(y) / _ROWS_OF_A_CLASS) and (values % 1 == 0).all()


def _are_even(y: pd.Series) -> bool:
    """A quantity has rare values at its ends."""
    counts = y.value_counts()
    return bool(counts.min() >= _EVEN * counts.max())


def guess_target(table: pd.DataFrame, kinds: Mapping[str, Kind], limits: Limits) -> str | None:
    """A column with a telling name, or else the last that could be a target and is mostly filled.

    None if the first column looks more like an outcome than the last: then the user has to pick.
    """
    usable = [
        name
        for name, kind in kinds.items()
        if kind in ("number", "boolean")
        or (kind == "category" and 2 <= table[name].nunique() <= limits.max_classes)
    ]
    for pattern in _TARGET_NAMES:
        for name in reversed(usable):
            if pattern.fullmatch(name) and not (name.lower() == "y" and {"z", "Z"} & kinds.keys()):
                return name
    filled = [name for name in usable if 2 * table[name].count() > len(table)] or usable
    if not filled:
        return None
    first, last = filled[0], filled[-1]
    if _NAMES_AT_AN_END.fullmatch(last) or table[last].nunique() == 2:
        return last
    if _NAMES_AT_AN_END.fullmatch(first):
        return first
    if len(filled) < _FEWEST_TO_DOUBT or guess_task(table[first]) != "classification":
        return last
    is_only_class = (
        all(kinds[name] == "number" for name in filled[1:]) and guess_task(table[last]) == "regression"
    )
    return None if is_only_class or table[first].nunique() == 2 else last


def implied_task(task: TargetKind | None, settings: Mapping[str, object]) -> TargetKind | None:
    """A loss is for a number, though a count with few values would be taken for classes."""
    return "regression" if task is None and settings.get("loss") else task


def as_learnt(y: pd.Series, task: TargetKind | None) -> pd.Series:
    return labels(y) if task == "classification" else y


def suggested_link(y: pd.Series, task: TargetKind) -> Literal["log"] | None:
    return "log" if task == "regression" and suits_log_link(y) else None


def checked_task(table: pd.DataFrame, target: str, task: TargetKind | None, limits: Limits) -> TargetKind:
    """The task, once it is sure that the target can be learnt."""
    if target not in table.columns:
        raise DataError(no_such_column(target, table.columns, "to use as the target"))
    y = table[target][is_labelled(table[target])]
    name, distinct = quoted(target), y.nunique()
    if distinct == 0:
        raise DataError(f"The target {name} is empty. Choose a column with values.")
    if distinct == 1:
        raise DataError(
            f"The target {name} has only one value, {quoted(labels(y).iloc[0])}, so there is nothing to "
            "tell apart. Choose a column with at least two."
        )
    if pd.api.types.is_datetime64_any_dtype(y):
        raise DataError(f"The target {name} holds dates. Choose a column of numbers or classes.")
    task = task or guess_task(y)
    if task == "regression" and (pd.api.types.is_bool_dtype(y) or not pd.api.types.is_numeric_dtype(y)):
        raise DataError(f"Regression needs numbers, but the target {name} holds {listed(y.unique(), 3)}.")
    if task == "regression":
        refuse_huge(target, table[target].to_numpy(np.float64, na_value=np.nan))
    if task == "classification" and distinct > limits.max_classes:
        raise DataError(
            f"The target {name} has {distinct:,} classes, and the limit is {limits.max_classes:,}. "
            "Choose another target, or regression."
        )
    return task


def suits_log_link(column: pd.Series) -> bool:
    """Whether a number looks like a count or a price: never negative, no share, and with a long tail up."""
    values = column.to_numpy(np.float64, na_value=np.nan)
    values = values[np.isfinite(values)]
    if len(values) < 2 or values.min() < 0 or values.max() <= 1 or not np.ptp(values):
        return False
    shares = values / values.max()  # so that no cube overflows
    skewness = np.mean((shares - shares.mean()) ** 3) / shares.std() ** 3
    return bool(skewness > _LONG_TAIL and shares.std() > _WIDE * shares.mean())
