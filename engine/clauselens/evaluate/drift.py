"""How a model has fared on a stream: the rolling metric, importance over time, and what changed."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.arrays import Floats, Ints
from clauselens.evaluate.marks import Change, HeldOutLoss, Shares, find_changes
from clauselens.evaluate.stream_record import StreamRecord

_YOUNG_ROWS = 300  # a model that has seen fewer is still finding its features
_GRID_ROWS = 250  # a few refits apart
_MOST_GRID_POINTS = 400  # a longer stream gets a coarser grid
_TINY = 1e-300  # in place of a zero that is divided by


@dataclass(frozen=True)
class Drift:
    metric: str
    """Either "accuracy" or "rmse", of each row as it was predicted before it was learnt."""
    metric_rows: Ints
    rolling: Floats

    features: list[str]
    """Those whose share has been highest come first."""
    rows: Ints
    shares: Floats
    """(rows, features): each one's share of the importance."""

    changes: list[Change]


def find_drift(
    record: StreamRecord,
    importance: pd.DataFrame | None = None,
    *,
    regression: bool,
    held_out: HeldOutLoss | None = None,
) -> Drift:
    """`importance` has a column for each feature, and is indexed by the rows learnt when it was measured.

    Without it, only rises of the errors are found, and no feature is named. Without `held_out`, a stream
    that is bad from its first row shows no rise.
    """
    if importance is None:
        importance = pd.DataFrame(index=record.ends)
    importance = importance.sort_index()
    rows = importance.index.to_numpy(np.int64)
    shares = _shares(importance, _TINY)
    order = np.argsort(-shares.max(axis=0, initial=0), kind="stable")
    changes = _changes(record, importance, regression, held_out)
    ends, loss = record.rolling_loss()
    if regression:
        metric, rolling = "rmse", np.sqrt(loss)
    else:
        metric, rolling = "accuracy", 1 - loss
    return Drift(metric, ends, rolling, list(importance.columns[order]), rows, shares[:, order], changes)


def _shares(importance: pd.DataFrame, least_total: float) -> Floats:
    values = importance.to_numpy(np.float64)
    return np.asarray(values / np.maximum(values.sum(axis=1, keepdims=True), least_total))


def _changes(
    record: StreamRecord, importance: pd.DataFrame, regression: bool, held_out: HeldOutLoss | None
) -> list[Change]:
    if not len(importance) or not len(record.ends):
        return []
    grown = importance[importance.index >= min(_YOUNG_ROWS, importance.index[-1])]
    rows = grown.index.to_numpy(np.int64)

    # Shares of next to nothing swing freely. So they are damped below one unit of log odds, or one error.
    unit = math.sqrt(record.mean_loss) if regression else 1.0
    damped = _shares(grown, max(unit, _TINY))

    # Moments fall at uneven rows, as the clock allowed. On an even grid, the result hardly depends on that.
    coarseness = max(1, math.ceil((rows[-1] - rows[0]) / (_GRID_ROWS * _MOST_GRID_POINTS)))
    grid = np.arange(rows[0], rows[-1] + 1, _GRID_ROWS * coarseness, dtype=np.float64)
    even = np.array([np.interp(grid, rows, column) for column in damped.T]).reshape(-1, len(grid)).T
    return find_changes(record, Shares(list(grown.columns), grid, even), regression, held_out)
