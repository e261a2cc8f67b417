"""From a table and the user's choices to what is trained on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Floats, Ints
from clauselens.errors import DataError
from clauselens.schema import Kind, TargetKind
from clauselens.tables import splits
from clauselens.tables.checks.kinds import UNUSED_KINDS, kinds_of, with_text_marked
from clauselens.tables.checks.target import (
    TARGET_COLUMNS,
    checked_task,
    is_labelled,
    number_only,
)
from clauselens.tables.notes import no_such_column, quoted
from clauselens.tables.options import Limits
from clauselens.tables.scores import with_scores_as_target
from clauselens.tables.splits import Split
from clauselens.tables.weights import check_weights, weights_in


@dataclass(frozen=True)
class Problem:
    """`train`, `held_out` and `unlabelled` are positions in `table`, and together all of them."""

    table: pd.DataFrame
    target: str
    task: TargetKind
    features: tuple[str, ...]
    left_out: tuple[str, ...]
    train: Ints
    held_out: Ints
    unlabelled: Ints
    weight: str | None = None
    """The column that says how much each row counts."""
    imitates: str | None = None
    """The column of another model's scores, if the target is that or its log-odds."""
    exposure: str | None = None
    """The column over which the target's totals were gathered."""
    event: str | None = None
    """The column that says whether an event happened at the target's time."""

    @property
    def X(self) -> pd.DataFrame:
        return self.table[list(self.features)]

    @property
    def y(self) -> pd.Series:
        return self.table[self.target]

    def training(self) -> tuple[pd.DataFrame, Any]:
        return self._rows(self.train)

    def testing(self) -> tuple[pd.DataFrame, Any]:
        return self._rows(self.held_out)

    def labels(self) -> pd.Series | None:
        """Each label once, held out or not. A number has none."""
        return TARGET_COLUMNS[self.task].distinct_labels(self.y)

    def weights(self, positions: Ints) -> Floats | None:
        return None if self.weight is None else weights_in(self.table[self.weight].iloc[positions])

    def fit_options(self, positions: Ints) -> dict[str, Any]:
        """For `fit` and its like, beside these rows' X and y."""
        options: dict[str, Any] = {"sample_weight": self.weights(positions)}
        if self.exposure is not None:
            options["exposure"] = self.table[self.exposure].iloc[positions]
        return {name: value for name, value in options.items() if value is not None}

    def _rows(self, positions: Ints) -> tuple[pd.DataFrame, Any]:
        if self.event is not None:
            return self.X.iloc[positions], self.table[[self.target, self.event]].iloc[positions]
        return self.X.iloc[positions], TARGET_COLUMNS[self.task].as_learnt(self.y.iloc[positions])


def prepare(
    table: pd.DataFrame,
    target: str,
    *,
    kinds: Mapping[str, Kind] | None = None,
    drop: Collection[str] = (),
    keep: Collection[str] = (),
    task: TargetKind | None = None,
    split: Split | None = None,
    limits: Limits | None = None,
    weight: str | None = None,
    exposure: str | None = None,
    event: str | None = None,
) -> Problem:
    """Check the choices, and divide columns and rows.

    Identifiers, constant and empty columns are left out unless they are in `keep`.
    """
    split = split or Split()
    if exposure is not None or event is not None:
        task = _checked_follow_up(table, target, task, exposure, event)
    task = checked_task(table, target, task, limits or Limits())
    named = {"to leave out": drop, "to keep": keep, "to split by": [split.column] if split.column else []}
    named["of weights"] = [] if weight is None else [weight]
    for purpose, names in named.items():
        for name in names:
            if name not in table.columns:
                raise DataError(no_such_column(name, table.columns, purpose))
    kinds = kinds or kinds_of(table)
    drop = {*drop, *named["of weights"], *filter(None, [exposure, event])}
    others = [name for name in table.columns if name != target]
    left_out = [n for n in others if n in drop or (kinds[n] in UNUSED_KINDS and n not in keep)]
    if len(left_out) == len(others):
        reasons = ", ".join(f"{quoted(n)} ({'left out' if n in drop else kinds[n]})" for n in left_out[:8])
        raise DataError(f"There is no usable column to learn from beside the target: {reasons or 'none'}.")
    labelled = is_labelled(table[target])
    rows = np.flatnonzero(labelled)
    counts = _rows_that_count(table, target, weight, labelled)[rows]
    held_out = np.zeros(len(rows), bool)  # a row that weighs nothing leaves the split as it is without it
    held_out[counts] = _held_out(table, rows[counts], target, task, split)
    if table[target].iloc[rows[counts & ~held_out]].nunique() < 2:
        raise DataError(f"After the split, the training rows have only one value of {quoted(target)}.")
    features = tuple(name for name in others if name not in set(left_out))
    return Problem(
        with_text_marked(table, {name: kinds[name] for name in features}),
        target,
        task,
        features,
        tuple(left_out),
        rows[~held_out],
        rows[held_out],
        np.flatnonzero(~labelled),
        weight,
        exposure=exposure,
        event=event,
    )


def columns_to_judge(
    table: pd.DataFrame, kinds: Mapping[str, Kind], drop: Collection[str]
) -> tuple[str, ...]:
    """Those in which to look for unusual values. In free text and identifiers, every value is."""
    for name in drop:
        if name not in table.columns:
            raise DataError(no_such_column(name, table.columns, "to leave out"))
    unused = (*UNUSED_KINDS, "text")
    names = tuple(name for name in table.columns if name not in drop and kinds[name] not in unused)
    if not names:
        raise DataError("Every column is left out, free text, an identifier, constant or empty.")
    return names


def prepare_imitation(table: pd.DataFrame, scores: str, **choices: Any) -> Problem:
    """As `prepare`, for a column of another model's scores. Probabilities are learnt as their log-odds."""
    refusal = DataError("Another model's scores are learnt as a number, not as classes.")
    task = number_only(choices.get("task"), refusal)
    table, target = with_scores_as_target(table, scores)
    choices.update(drop=[*choices.get("drop", ()), scores], task=task)
    return replace(prepare(table, target, **choices), imitates=scores)


def _checked_follow_up(
    table: pd.DataFrame, target: str, task: TargetKind | None, exposure: str | None, event: str | None
) -> TargetKind:
    if exposure is not None and event is not None:
        raise DataError("Give an exposure or an event, not both: the time to an event is its exposure.")
    name, role = (exposure, "the exposure") if event is None else (event, "the event")
    if name not in table.columns:
        raise DataError(no_such_column(str(name), table.columns, f"for {role}"))
    if name == target:
        raise DataError(f"The target {quoted(target)} cannot be {role} too.")
    refusal = DataError(f"With {role} {quoted(name)}, the target is learnt as a number, not as classes.")
    return number_only(task, refusal)


def _rows_that_count(table: pd.DataFrame, target: str, weight: str | None, labelled: Bools) -> Bools:
    if weight is None:
        return labelled
    if weight == target:
        raise DataError(f"The target {quoted(target)} cannot be the weight too.")
    check_weights(table[weight], labelled)
    counts: Bools = labelled & (weights_in(table[weight]) > 0)
    if not counts.any():
        raise DataError(f"Every row with a target has a weight of 0 in {quoted(weight)}.")
    return counts


def _held_out(table: pd.DataFrame, rows: Ints, target: str, task: TargetKind, split: Split) -> Bools:
    if split.share == 0:
        return np.zeros(len(rows), bool)
    if split.column is not None:
        divide = splits.by_group if split.kind == "group" else splits.by_time
        return divide(table[split.column].iloc[rows], split)
    return splits.stratified(TARGET_COLUMNS[task].strata(table[target].iloc[rows]), split)
