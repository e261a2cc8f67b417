"""From a table and the user's choices to what is trained on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Ints
from clauselens.errors import DataError
from clauselens.schema import Kind
from clauselens.tables import splits
from clauselens.tables.checks.kinds import UNUSED_KINDS, kinds_of
from clauselens.tables.checks.target import Task, checked_task, is_labelled, labels
from clauselens.tables.notes import no_such_column, quoted
from clauselens.tables.options import Limits
from clauselens.tables.splits import Split


@dataclass(frozen=True)
class Problem:
    """`train`, `held_out` and `unlabelled` are positions in `table`, and together all of them."""

    table: pd.DataFrame
    target: str
    task: Task
    features: tuple[str, ...]
    left_out: tuple[str, ...]
    train: Ints
    held_out: Ints
    unlabelled: Ints

    @property
    def X(self) -> pd.DataFrame:
        return self.table[list(self.features)]

    @property
    def y(self) -> pd.Series:
        return self.table[self.target]

    def training(self) -> tuple[pd.DataFrame, pd.Series]:
        return self._rows(self.train)

    def testing(self) -> tuple[pd.DataFrame, pd.Series]:
        return self._rows(self.held_out)

    def _rows(self, positions: Ints) -> tuple[pd.DataFrame, pd.Series]:
        y = self.y.iloc[positions]
        return self.X.iloc[positions], labels(y) if self.task == "classification" else y


def prepare(
    table: pd.DataFrame,
    target: str,
    *,
    kinds: Mapping[str, Kind] | None = None,
    drop: Collection[str] = (),
    keep: Collection[str] = (),
    task: Task | None = None,
    split: Split | None = None,
    limits: Limits | None = None,
) -> Problem:
    """Check the choices, and divide columns and rows.

    Identifiers, free text, constant and empty columns are left out unless they are in `keep`.
    """
    split = split or Split()
    task = checked_task(table, target, task, limits or Limits())
    named = {"to leave out": drop, "to keep": keep, "to split by": [split.column] if split.column else []}
    for purpose, names in named.items():
        for name in names:
            if name not in table.columns:
                raise DataError(no_such_column(name, table.columns, purpose))
    kinds = kinds or kinds_of(table)
    others = [name for name in table.columns if name != target]
    left_out = [n for n in others if n in drop or (kinds[n] in UNUSED_KINDS and n not in keep)]
    if len(left_out) == len(others):
        reasons = ", ".join(f"{quoted(n)} ({'left out' if n in drop else kinds[n]})" for n in left_out[:8])
        raise DataError(f"There is no usable column to learn from beside the target: {reasons or 'none'}.")
    labelled = is_labelled(table[target])
    rows = np.flatnonzero(labelled)
    held_out = _held_out(table, rows, target, task, split)
    if table[target].iloc[rows[~held_out]].nunique() < 2:
        raise DataError(f"After the split, the training rows have only one value of {quoted(target)}.")
    features = tuple(name for name in others if name not in set(left_out))
    return Problem(
        table,
        target,
        task,
        features,
        tuple(left_out),
        rows[~held_out],
        rows[held_out],
        np.flatnonzero(~labelled),
    )


def _held_out(table: pd.DataFrame, rows: Ints, target: str, task: Task, split: Split) -> Bools:
    if split.share == 0:
        return np.zeros(len(rows), bool)
    if split.column is not None:
        divide = splits.by_group if split.kind == "group" else splits.by_time
        return divide(table[split.column].iloc[rows], split)
    y = table[target].iloc[rows]
    if task == "classification":
        return splits.stratified(pd.factorize(y)[0], split)
    ranks = y.to_numpy().argsort(kind="stable").argsort()
    strata = min(10, max(1, len(y) // 20))  # deciles, or fewer so that each has 20 rows to divide
    return splits.stratified(ranks * strata // len(y), split)
