"""The target: which column it is, whether it holds classes or numbers, and whether it can be learnt."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Floats, Ints
from clauselens.errors import DataError
from clauselens.schema import Kind, TargetKind
from clauselens.tables.checks.leaks import ClassLeakTests, LeakTests, NumberLeakTests
from clauselens.tables.checks.wild import LARGEST_TARGET, refuse_huge, spelt, wild_in_words, wild_rows
from clauselens.tables.layout.numbered import class_among_points
from clauselens.tables.notes import Note, Remedy, counted, listed, no_such_column, quoted
from clauselens.tables.options import Limits, ReadOptions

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
_RARE_ROWS = 10  # leaves at most two rows to hold out
_RARE_SHARE = 0.25  # of the largest class, so that a small balanced table is spared


class TargetColumn(ABC):
    """How a table's column is taken as a target, before there is a model and its `Task`."""

    noun: str
    expects: str
    """Of one cell."""

    @abstractmethod
    def check(self, column: pd.Series, limits: Limits) -> None:
        """Refuse a column that cannot be taken so."""

    def is_unfit(self, values: Floats) -> Bools:
        """Of the numbers in further rows."""
        return np.abs(values) > LARGEST_TARGET

    def as_learnt(self, y: pd.Series) -> pd.Series:
        return y

    def distinct_labels(self, column: pd.Series) -> pd.Series | None:
        return None

    def suggested_link(self, column: pd.Series) -> Literal["log"] | None:
        return None

    # In the rest, `y` has no gaps.

    @abstractmethod
    def strata(self, y: pd.Series) -> Ints:
        """(rows,): groups that a split divides each in the same shares."""

    @abstractmethod
    def leak_tests(self, y: pd.Series) -> LeakTests: ...

    @abstractmethod
    def notes(self, y: pd.Series, options: ReadOptions) -> Iterator[Note]:
        """On values that can hardly be learnt."""


class ClassColumn(TargetColumn):
    noun, expects = "classes", "a class"

    def check(self, column: pd.Series, limits: Limits) -> None:
        distinct = column[is_labelled(column)].nunique()
        if distinct > limits.max_classes:
            raise DataError(
                f"The target {quoted(column.name)} has {distinct:,} classes, and the limit is "
                f"{limits.max_classes:,}. Choose another target, or regression."
            )

    def is_unfit(self, values: Floats) -> Bools:
        return super().is_unfit(values) | (values > np.floor(values))

    def as_learnt(self, y: pd.Series) -> pd.Series:
        return labels(y)

    def distinct_labels(self, column: pd.Series) -> pd.Series:
        return labels(column[is_labelled(column)].drop_duplicates())

    def strata(self, y: pd.Series) -> Ints:
        return pd.factorize(y)[0]

    def leak_tests(self, y: pd.Series) -> LeakTests:
        return ClassLeakTests(labels(y))

    def notes(self, y: pd.Series, options: ReadOptions) -> Iterator[Note]:
        name, counts = str(y.name), labels(y).value_counts()
        rare = counts[(counts < _RARE_ROWS) & (counts <= _RARE_SHARE * counts.max())]
        if rare.empty:
            return
        sizes = f"{rare.min()} to {rare.max()} rows" if rare.nunique() > 1 else counted(rare.min(), "row")
        without = options.also_missing(name, *map(str, rare.index))
        yield Note(
            column=name,
            kind="rare_class",
            message=f"Very rare classes of {quoted(name)}: {listed(rare.index)}, with {sizes} each. "
            "They can hardly be learnt or measured.",
            remedy=Remedy(label="Do not train on them", options=without)
            if len(counts) - len(rare) >= 2
            else None,
        )


class NumberColumn(TargetColumn):
    noun, expects = "a number", "a finite number"

    def check(self, column: pd.Series, limits: Limits) -> None:
        if not _holds_numbers(column):
            found = listed(column[is_labelled(column)].unique(), 3)
            raise DataError(f"Regression needs numbers, but the target {quoted(column.name)} holds {found}.")
        refuse_huge(str(column.name), column.to_numpy(np.float64, na_value=np.nan))

    def suggested_link(self, column: pd.Series) -> Literal["log"] | None:
        return "log" if suits_log_link(column) else None

    def strata(self, y: pd.Series) -> Ints:
        ranks = y.to_numpy().argsort(kind="stable").argsort()
        n_strata = min(10, max(1, len(y) // 20))  # deciles, or fewer so that each has 20 rows to divide
        return ranks * n_strata // len(y)

    def leak_tests(self, y: pd.Series) -> LeakTests:
        return NumberLeakTests(y)

    def notes(self, y: pd.Series, options: ReadOptions) -> Iterator[Note]:
        name, values = str(y.name), y.to_numpy(np.float64)
        wild = wild_rows(values)
        if len(wild):
            marks = [spelt(value) for value in np.unique(values[wild])]
            remedy = Remedy(label="Do not train on it", options=options.also_missing(name, *marks))
            yield Note(column=name, kind="wild", message=wild_in_words(name, values, wild), remedy=remedy)


TARGET_COLUMNS: dict[TargetKind, TargetColumn] = {
    "classification": ClassColumn(),
    "regression": NumberColumn(),
}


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
    if not _holds_numbers(y):
        return "classification"
    present = y[is_labelled(y)]
    values = present.unique()
    most_classes = min(_MOST_NUMBERED_CLASSES, len(present) / _ROWS_OF_A_CLASS)
    are_few = len(values) <= most_classes and (values % 1 == 0).all()
    are_named = _CLASS_NAME.search(str(y.name)) and _could_be_classes(present) and _are_even(present)
    return "classification" if len(values) <= 2 or are_few or are_named else "regression"


def task_in_doubt(y: pd.Series) -> bool:
    """Whether these numbers could as well be classes as a quantity."""
    if not _holds_numbers(y) or not _could_be_classes(y):
        return False
    is_named, n_values = _CLASS_NAME.search(str(y.name)) is not None, y.nunique()
    if n_values <= _MOST_NUMBERED_CLASSES:
        return n_values >= _FEWEST_RATINGS and not is_named
    return n_values <= _MOST_IN_DOUBT or is_named or _are_even(y)


def _holds_numbers(y: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(y) and not pd.api.types.is_bool_dtype(y)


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
    if (beside_points := class_among_points(table)) in usable:
        return beside_points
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


def number_only(asked: TargetKind | None, refusal: Exception) -> TargetKind:
    """The task of a problem that only a number suits. Raises the refusal if another was asked for."""
    if asked not in (None, "regression"):
        raise refusal
    return "regression"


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
    TARGET_COLUMNS[task].check(table[target], limits)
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
