"""Columns that give the target away.

No one threshold finds them all and spares honest strong columns, so there are five tests: of a column's
values, of its being missing, of the rows on either side of that, of its being a part of the class, and of its
being 0 just where the target is.
"""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Ints
from clauselens.tables.notes import quoted

_BY_VALUES = 0.99  # of the error; an honest strong column can remove well over 90%
_BY_ABSENCE = 0.8  # lower, since a gap has no honest way to say so much
_ONE_CLASS_ROWS = 50  # a smaller group can be of one class by chance
_ONE_CLASS_SHARE = 0.05  # a smaller part of the table gives little away
_LOG10_CHANCE = -3  # one in a thousand, as many columns are tested
_MOST_ROWS = 20_000  # enough to screen a column, and quick to sort
_FEWEST_ROWS = 20  # fewer show any pattern
_FEWEST_ERRORS = 5  # a share of fewer errors means nothing
_MOST_BINS = 256  # a step then costs a smooth curve far less than 1% of its variance
_ROWS_IN_A_BIN = 10  # at least, so that a bin's mean is no copy of its rows


class LeakTests(ABC):
    """The tests for one target. `y` has no gaps, and the columns given later have the same rows."""

    def __init__(self, name: object, y: Array) -> None:
        self._name, self._y = quoted(name), y
        self._sample = self._sampled(np.random.default_rng(0).permutation(len(y)))

    def evidence(self, column: pd.Series) -> str | None:
        """Why the column looks like a leak, if it does."""
        if len(column) < _FEWEST_ROWS:
            return None
        if zeros := self._shared_zeros(column):
            return zeros
        absent = column.isna().to_numpy()
        guessing = f"of the error of guessing {self._name}"
        if absent.any() and (share := self._removed(absent.astype(int), self._y)) >= _BY_ABSENCE:
            return f"Whether it is missing alone removes {share:.0%} {guessing}."
        # With a rare class, a sample flatters a column: what it finds is tested again on all rows.
        if self._by_values(column.iloc[self._sample], self._y[self._sample]) >= _BY_VALUES:
            share = self._by_values(column, self._y)
            if share >= _BY_VALUES:
                return f"Its values alone remove {np.floor(share * 1000) / 10:g}% {guessing}."
        return self._further_evidence(column, absent)

    def _sampled(self, order: Ints) -> Ints:
        """Rows for the costly test, from all rows in a random order."""
        return order[:_MOST_ROWS]

    def _shared_zeros(self, column: pd.Series) -> str | None:
        return None

    def _further_evidence(self, column: pd.Series, absent: Bools) -> str | None:
        return None

    def _by_values(self, column: pd.Series, y: Array) -> float:
        is_ordered = pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column)
        codes, distinct = pd.factorize(column, sort=is_ordered)
        share = self._removed(codes + 1, y)
        if not is_ordered or len(distinct) <= 2 or share >= _BY_VALUES:
            return share
        return max(share, self._removed_by_order(codes, y))

    @abstractmethod
    def _removed(self, groups: Ints, y: Array) -> float:
        """The share of the baseline's error that goes when each group has a guess of its own.

        A row that is alone in its group gets the baseline's guess.
        """

    @abstractmethod
    def _removed_by_order(self, codes: Ints, y: Array) -> float:
        """The same, when neighbouring values share a guess."""


class NumberLeakTests(LeakTests):
    """The error is a sum of squares."""

    def __init__(self, y: pd.Series) -> None:
        values = y.to_numpy(float) / np.abs(y).max()
        super().__init__(y.name, values - values.mean())
        self._is_zero = values == 0

    def _shared_zeros(self, column: pd.Series) -> str | None:
        """Such as a flag for "made a claim", beside the cost. Alone, it removes little of the error."""
        zeros = int(self._is_zero.sum())
        if min(zeros, len(column) - zeros) < _ONE_CLASS_ROWS or not pd.api.types.is_numeric_dtype(column):
            return None
        if not np.array_equal((column == 0).to_numpy(bool, na_value=False), self._is_zero):
            return None
        return f"It is 0 in just the {zeros:,} rows where {self._name} is 0."

    def _removed(self, groups: Ints, y: Array) -> float:
        sizes = np.bincount(groups)[groups]
        guesses = np.where(sizes == 1, y.mean(), np.bincount(groups, y)[groups] / sizes)
        # A group's mean fits its own rows too well, by the factor that this undoes.
        errors = (y - guesses) ** 2 * sizes / np.maximum(sizes - 1, 1)
        return float(1 - errors.sum() / (y.var() * len(y))) if y.var() > 0 else 0

    def _removed_by_order(self, codes: Ints, y: Array) -> float:
        ranks = pd.Series(codes).rank().to_numpy()
        bins = (ranks * min(_MOST_BINS, len(y) // _ROWS_IN_A_BIN) / (len(y) + 1)).astype(np.int64)
        in_step = np.corrcoef(ranks, pd.Series(y).rank())[0, 1] ** 2 if np.ptp(y) > 0 else 0
        return max(self._removed(bins, y), float(in_step))


class ClassLeakTests(LeakTests):
    """The error is a count of wrong classes."""

    def __init__(self, y: pd.Series) -> None:
        numbers, self._classes = pd.factorize(y)
        _, self._first_of_class = np.unique(numbers, return_index=True)
        super().__init__(y.name, numbers)

    def _sampled(self, order: Ints) -> Ints:
        """Each class has the same allowance, so that a rare one keeps its rows."""
        if len(order) <= _MOST_ROWS:
            return order
        place = pd.Series(order).groupby(self._y[order]).cumcount().to_numpy()
        return order[place < _MOST_ROWS // len(self._classes)]

    def _further_evidence(self, column: pd.Series, absent: Bools) -> str | None:
        if absent.any():
            return self._one_class(~absent, "filled") or self._one_class(absent, "missing")
        return self._fixed_by_class(column)

    def _fixed_by_class(self, column: pd.Series) -> str | None:
        """Such as the sex, if the classes are sex and age group. Alone, it removes little of the error."""
        of_class = column.iloc[self._first_of_class]
        if not of_class.array.take(self._y).equals(column.array):
            return None
        rows_of_value = np.bincount(pd.factorize(of_class)[0], weights=np.bincount(self._y))
        if len(column) - rows_of_value.max() < _ONE_CLASS_ROWS:
            return None
        return f"It has one value for each class of {self._name}, so it may be a part of the class."

    def _one_class(self, rows: Bools, state: str) -> str | None:
        classes = self._y[rows]
        if len(classes) < max(_ONE_CLASS_ROWS, _ONE_CLASS_SHARE * len(rows)) or np.ptp(classes) > 0:
            return None
        if len(classes) * np.log10((self._y == classes[0]).mean()) > _LOG10_CHANCE:
            return None  # so common a class could fill these rows by chance
        label = quoted(self._classes[classes[0]])
        return f"In all {len(classes):,} rows where it is {state}, {self._name} is {label}."

    def _removed_by_order(self, codes: Ints, y: Array) -> float:
        return self._removed(_runs(codes, y, len(self._classes)), y)

    def _removed(self, groups: Ints, y: Array) -> float:
        sizes = np.bincount(groups)
        alone = sizes[groups] == 1
        totals = np.bincount(y)
        pairs, counts = np.unique(groups[~alone] * len(totals) + y[~alone], return_counts=True)
        commonest = np.zeros(len(sizes), np.int64)
        np.maximum.at(commonest, pairs // len(totals), counts)
        wrong = len(y) - commonest.sum() - (y[alone] == totals.argmax()).sum()
        baseline = len(y) - totals.max()
        return float(1 - wrong / baseline) if baseline >= _FEWEST_ERRORS else 0


def _runs(codes: Ints, y: Ints, classes: int) -> Ints:
    """Groups of neighbouring values that are mostly one class: the leaves of a small tree."""
    changes = np.count_nonzero(np.diff(y[codes.argsort(kind="stable")]))
    # A leak leaves 1% of the errors, and each of those changes the class twice along the sorted values.
    errors = len(y) - np.bincount(y).max()
    if changes > 2 * classes + 0.03 * errors:
        return np.zeros(len(y), np.int64)
    from sklearn.tree import DecisionTreeClassifier  # slow to import, and seldom needed

    tree = DecisionTreeClassifier(max_leaf_nodes=classes + 1, min_samples_leaf=3, random_state=0)
    leaves: Ints = tree.fit(codes[:, None], y).apply(codes[:, None])
    return leaves
