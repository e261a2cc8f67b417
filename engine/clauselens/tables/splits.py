"""Which rows are held out."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, model_validator

from clauselens.arrays import Bools, Ints
from clauselens.errors import DataError
from clauselens.tables.notes import quoted


class Split(BaseModel):
    """A stratified sample, whole groups of a column, or the latest rows by a column."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: Literal["stratified", "group", "time"] = "stratified"
    column: str | None = None
    share: float = Field(default=0.2, ge=0, le=0.9)
    seed: int = Field(default=0, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _column_suits_kind(self) -> Self:
        if (self.column is None) != (self.kind == "stratified"):
            raise ValueError("a split by group or time needs a column, and a stratified one takes none")
        return self


def stratified(strata: Ints, split: Split) -> Bools:
    """The same share of each stratum. One with two rows or more has some on both sides."""
    held_out = np.zeros(len(strata), bool)
    order = np.random.default_rng(split.seed).permutation(len(strata))
    order = order[strata[order].argsort(kind="stable")]
    for rows in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1):
        wanted = max(1, round(split.share * len(rows)))
        held_out[rows[: min(wanted, len(rows) - 1)]] = True
    return held_out


def by_group(groups: pd.Series, split: Split) -> Bools:
    """Whole groups in random order, as near to the share as they come. Rows without a group are one."""
    codes, names = pd.factorize(groups, use_na_sentinel=False)
    if len(names) < 2:
        raise DataError(f"A split by group needs two groups or more, but {quoted(groups.name)} has one.")
    order = np.random.default_rng(split.seed).permutation(len(names))
    sizes = np.bincount(codes)[order].cumsum()[:-1]
    return np.isin(codes, order[: np.abs(sizes - split.share * len(codes)).argmin() + 1])


def by_time(times: pd.Series, split: Split) -> Bools:
    """The latest rows. Rows of one moment stay together, and those without a time are trained on."""
    if not (pd.api.types.is_numeric_dtype(times) or pd.api.types.is_datetime64_any_dtype(times)):
        raise DataError(f"A split by time needs dates or numbers, but {quoted(times.name)} holds text.")
    codes, moments = pd.factorize(times, sort=True)
    if len(moments) < 2:
        raise DataError(f"A split by time needs two moments or more, but {quoted(times.name)} has fewer.")
    later = (codes >= 0).sum() - np.bincount(codes[codes >= 0]).cumsum()[:-1]
    return np.asarray(codes > np.abs(later - split.share * len(codes)).argmin())


def folds(training: pd.DataFrame, split: Split, count: int = 3) -> int | list[tuple[Ints, Ints]]:
    """Folds of the same kind as the split, so that groups and the future do not leak into a search."""
    if split.column is None:
        return count
    from sklearn.model_selection import GroupKFold, TimeSeriesSplit  # slow to import, and seldom needed

    keys, distinct = pd.factorize(training[split.column], sort=split.kind == "time")
    if len(distinct) <= count:
        raise DataError(
            f"Expected over {count} different values of {quoted(split.column)} in the training rows."
        )
    if split.kind == "group":
        return list(GroupKFold(count).split(keys, groups=keys))
    order = np.argsort(keys, kind="stable")
    return [(order[past], order[future]) for past, future in TimeSeriesSplit(count).split(order)]
