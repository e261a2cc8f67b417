"""The columns that say how long a row was watched: an exposure, or an event's flag beside its time."""

import re

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Floats
from clauselens.errors import DataError
from clauselens.tables.notes import listed, quoted
from clauselens.tables.values import levels

_EXPOSURES = re.compile(
    r"(?i).*exposure.*|expo|(person|policy|vehicle|car|insured|earned)[_. ]?(years?|months?|days?|time)"
    r"|pyears|holders|population|(years?|months?|days?)[_. ]?(insured|at[_. ]?risk|covered)"
)
_TIMES = re.compile(r"(?i).*(time|duration|tenure|follow.?up|survival).*|(.*[_. ])?(days?|weeks?|months?)")
_EVENTS = re.compile(
    r"(?i)(.*[_. ])?(event|status|death|dead|died|deceased|churn(ed)?|relapsed?|recur(rence)?|arrest(ed)?"
    r"|fail(ed|ure)?|attrition|exited|lapsed?|cancell?ed|observed|fustat)([_. ].*)?"
)
_MOSTLY_ZERO = 0.3  # of the rows: with so many, zero is no longer just a small amount
_MOST_GRADES = 10  # so few values, and never a zero, are grades such as age groups, and no counts
_LARGEST_COUNT = 100  # for the mean of the whole numbers above 0: larger ones are rounded amounts


def event_flags(column: pd.Series, needed: Bools) -> Floats:
    """1 where the event happened and 0 where it had not yet. The `needed` rows must say which."""
    flags = _as_flags(column)
    for row in np.flatnonzero(needed & ~np.isin(flags, (0, 1))):
        found = "none" if pd.isna(column.iloc[row]) else listed([column.iloc[row]], 1)
        raise DataError(
            f"Row {row:,}, column {quoted(column.name)}: expected 1 or yes if the event happened, "
            f"and 0 or no if it had not yet, found {found}."
        )
    return np.nan_to_num(flags)


def exposures(column: pd.Series, totals: Floats) -> Floats:
    """Checked against the rows' totals. A row without a total needs none."""
    name = quoted(column.name)
    if column.dtype.kind not in "iuf":
        raise DataError(f"Expected numbers in the exposure {name}. If it holds some, set its kind to number.")
    exposure = column.to_numpy(np.float64, na_value=np.nan)
    for row in np.flatnonzero(~np.isnan(totals) & ~(np.isfinite(exposure) & (exposure >= 0))):
        found = "none" if np.isnan(exposure[row]) else f"{exposure[row]:g}"
        raise DataError(f"Row {row:,}, column {name}: expected an exposure of 0 or more, found {found}.")
    for row in np.flatnonzero((exposure == 0) & (np.abs(totals) > 0)):
        raise DataError(f"Row {row:,}, column {name}: the exposure is 0, but the target is {totals[row]:g}.")
    return np.where(np.isnan(totals), 0.0, exposure)


def fitting_loss(totals: Floats) -> str:
    """The loss for totals over an exposure."""
    totals = totals[~np.isnan(totals)]
    positive = totals[totals > 0]
    if (totals < 0).any():
        return "squared"
    if (totals == np.rint(totals)).all() and positive.sum() <= _LARGEST_COUNT * len(positive):
        return "poisson"
    return "gamma" if len(positive) == len(totals) else "tweedie"


def suggestions(table: pd.DataFrame, target: str) -> dict[str, str]:
    """What a target of numbers seems to be: its `event`, or its `loss` and perhaps its `exposure`."""
    y = table[target]
    if y.dtype.kind not in "iuf" or (y < 0).any() or y.nunique() <= 2:
        return {}
    others = table.drop(columns=[target])[y.notna()]
    if _TIMES.fullmatch(target):
        for name in filter(_EVENTS.fullmatch, others.columns):
            if set(_as_flags(others[name]).tolist()) == {0, 1}:
                return {"event": name}
    totals = y.dropna().to_numpy(np.float64)
    if totals.min() > 0 and y.nunique() <= _MOST_GRADES:
        return {}
    for name in filter(_EXPOSURES.fullmatch, others.columns):
        if others[name].dtype.kind in "iuf" and (others[name] >= 0).all():
            return {"loss": fitting_loss(totals), "exposure": name}
    return {"loss": fitting_loss(totals)} if np.mean(totals == 0) >= _MOSTLY_ZERO else {}


def in_words(suggested: dict[str, str]) -> str:
    """What `suggestions` take the target for."""
    if "event" in suggested:
        return f"the time to the event {quoted(suggested['event'])}"
    kinds = {"poisson": "a count", "gamma": "an amount", "tweedie": "an amount that is mostly zero"}
    over = f", over the exposure {quoted(suggested['exposure'])}" if "exposure" in suggested else ""
    return kinds[suggested["loss"]] + over


def time_of(table: pd.DataFrame, event: str) -> str | None:
    """The column that seems to hold the time to this event, if there is one."""
    times = (name for name in table.columns if name != event and _TIMES.fullmatch(name))
    return next((name for name in times if suggestions(table[[name, event]], name).get("event")), None)


def _as_flags(column: pd.Series) -> Floats:
    """NaN where a cell is no number, and says neither yes nor no."""
    if column.dtype.kind in "biuf":
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    positions, cells = pd.factorize(column)
    truths = [levels.truth(str(cell)) for cell in cells]
    return np.array([*truths, None], np.float64)[positions]
