"""How a run has fared on its fed rows: the rolling metric, importance over time, and what changed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Floats, Ints
from clauselens.encoding import Encoder
from clauselens_server.records import Moment, Run
from clauselens_server.rows import RunRows, StreamRecord
from clauselens_server.views.cache import cached
from clauselens_server.views.changes import Change, Shares, find_changes
from clauselens_server.views.samples import fed

ROLLING_ROWS = 1000
MANY_OUTSIDE = 0.05
_YOUNG_ROWS = 300
"""A model that has seen fewer rows is still finding its features."""


@dataclass(frozen=True)
class Drift:
    """Rows are given by their numbers, which carry on from the first table's."""

    metric: str
    """Either "accuracy" or "rmse", of each row as it was predicted before it was learnt."""
    metric_rows: Ints
    rolling: Floats

    features: list[str]
    """Those whose share has been highest come first."""
    seqs: list[int]
    rows: Ints
    shares: Floats
    """(moments, features): each one's share of the importance."""

    changes: list[Change]


@dataclass(frozen=True)
class Coverage:
    """Of the newest fed `rows`, the share with a value that no bin or level was made for."""

    rows: int
    outside: float
    features: dict[str, float]
    """The share for each feature that has many such values, largest first."""


def drift(run: Run, moments: Sequence[Moment], record: StreamRecord) -> Drift:
    regression = run.task == "regression"
    newest = {moment.learnt_rows: moment for moment in moments if moment.importance}
    kept = [newest[learnt] for learnt in sorted(newest)]
    rows = run.table_rows + np.array([moment.learnt_rows for moment in kept], np.int64)
    importance = np.array([[m.importance.get(name, 0) for name in run.features] for m in kept], np.float64)
    importance = importance.reshape(len(kept), len(run.features))
    totals = importance.sum(axis=1, keepdims=True)
    shares = importance / np.maximum(totals, 1e-300)
    order = np.argsort(-shares.max(axis=0, initial=0), kind="stable")
    changes, grown = [], rows >= min(_YOUNG_ROWS, rows.max(initial=0))
    if grown.any() and len(record.ends):
        # Shares of next to nothing swing freely. So they are damped below one unit of log odds, or one error.
        floor = np.sqrt(record.losses.sum() / max(record.labelled.sum(), 1)) if regression else 1.0
        damped = importance / np.maximum(totals, max(floor, 1e-300))
        changes = find_changes(record, _evenly(list(run.features), rows[grown], damped[grown]), regression)
    ends, loss = _rolling_loss(record)
    metric, rolling = ("rmse", np.sqrt(loss)) if regression else ("accuracy", 1 - loss)
    features, seqs = [run.features[i] for i in order], [moment.seq for moment in kept]
    return Drift(metric, ends, rolling, features, seqs, rows, shares[:, order], changes)


@cached
def coverage(rows: RunRows, encoder: Encoder) -> Coverage:
    recent = rows.table.iloc[fed(rows).positions[-ROLLING_ROWS:]]
    if recent.empty:
        return Coverage(0, 0.0, {})
    outside = {name: np.zeros(len(recent), bool) for name in encoder.features}
    for position, field in enumerate(encoder.fields):
        outside[field.feature] |= encoder.outside(position, recent[field.feature])
    shares = sorted(((float(found.mean()), name) for name, found in outside.items()), reverse=True)
    many = {name: share for share, name in shares if share >= MANY_OUTSIDE}
    return Coverage(len(recent), float(np.any(list(outside.values()), axis=0).mean()), many)


def _rolling_loss(record: StreamRecord) -> tuple[Ints, Floats]:
    """At the end of each block, the mean loss of the fewest blocks that hold 1,000 labelled rows."""
    labelled, losses = np.cumsum([0, *record.labelled]), np.array([0.0, *record.losses])
    blocks = np.flatnonzero(record.labelled) + 1
    first = np.maximum(labelled.searchsorted(labelled[blocks] - ROLLING_ROWS, side="right") - 1, 0)
    # Not by cumulative sums, in which one huge error would swamp every later window.
    sums = np.array([losses[a + 1 : b + 1].sum() for a, b in zip(first, blocks, strict=True)])
    return record.ends[blocks - 1], sums / (labelled[blocks] - labelled[first])


def _evenly(features: list[str], rows: Ints, shares: Floats) -> Shares:
    """Moments come as the clock allows. Taken at fixed rows, their spacing has little say."""
    step = 250 * max(1, -(-int(rows[-1] - rows[0]) // 100_000))
    grid = np.arange(rows[0], rows[-1] + 1, step, dtype=np.float64)
    return Shares(features, grid, np.column_stack([np.interp(grid, rows, column) for column in shares.T]))
