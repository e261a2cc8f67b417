"""Which rows a view looks at. Samples are seeded, so they hold still from one moment to the next."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.arrays import Codes, Ints
from clauselens.encoding import Encoder
from clauselens.model.target import MAX_CLASSES
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.views.cache import cached

PLOTTED = 2000  # points that a browser can move at every frame
PLOTTED_FED = 600  # of those are the newest fed rows, so that a change shows beside the first table
EXPLAINED = 256  # rows whose Shapley values a live view can wait for
RECENT = 500  # fed rows that importance is averaged over: few enough to follow a change
JUDGED = 200_000  # more rows would slow every moment, and move a metric only in its third decimal


@dataclass(frozen=True, eq=False)
class RowSample:
    """Some of a run's rows. It hashes by identity, so it can key a cache."""

    positions: Ints
    """Where they stand in the run's table, ascending."""

    words: str = "rows"

    def __len__(self) -> int:
        return len(self.positions)


@cached
def everything(rows: RunRows) -> RowSample:
    return RowSample(np.arange(len(rows.table)))


@cached
def fed(rows: RunRows) -> RowSample:
    arrived = (rows.roles == Role.FED) | rows.table.index.isin(rows.first_guesses.index)
    return RowSample(np.flatnonzero(arrived), "fed rows")


@cached
def plotted(rows: RunRows) -> RowSample:
    """A stratified sample of the first table, then the newest fed rows."""
    arrived = fed(rows).positions
    first = np.setdiff1d(everything(rows).positions, arrived, assume_unique=True)
    older = stratified(rows, first, PLOTTED - PLOTTED_FED if len(arrived) else PLOTTED)
    return RowSample(np.concatenate([older, arrived[len(older) - PLOTTED :]]))


@cached
def explained(rows: RunRows) -> RowSample:
    """The rows over which importance is averaged. In a stream they are the newest, to follow a change."""
    arrived = rows.positions(Role.FED)
    if len(arrived) >= EXPLAINED:
        return RowSample(arrived[-RECENT:], "newest fed rows")
    return RowSample(stratified(rows, everything(rows).positions, EXPLAINED))


@cached
def judged(rows: RunRows) -> RowSample:
    """The held-out rows. A run without any can only be judged on rows that it has learnt."""
    if len(held_out := rows.positions(Role.HELD_OUT)):
        return RowSample(draw(held_out, JUDGED), "held-out rows")
    if len(arrived := rows.positions(Role.FED)):
        return RowSample(arrived[-PLOTTED:], "newest fed rows (already learnt)")
    return RowSample(draw(rows.positions(Role.TRAINED), JUDGED), "training rows")


@cached
def learnt_from(rows: RunRows) -> RowSample:
    """The rows that a model has learnt. One from Python comes without those, and has its judged ones."""
    learnt = rows.positions(Role.TRAINED, Role.FED)
    if not len(learnt):
        return judged(rows)
    return RowSample(draw(learnt, JUDGED), "training rows")


@cached
def coded(rows: RunRows, encoder: Encoder, sample: RowSample) -> Codes:
    table = rows.table if len(sample) == len(rows.table) else rows.table.iloc[sample.positions]
    return encoder.encode(table)


def draw(positions: Ints, size: int) -> Ints:
    """At most `size` of these, in their order."""
    if len(positions) <= size:
        return positions
    return np.sort(np.random.default_rng(0).choice(positions, size, replace=False))


def stratified(rows: RunRows, positions: Ints, size: int) -> Ints:
    """At most `size` of these rows. A quarter is shared evenly among the classes, so that rare ones show."""
    if len(positions) <= size:
        return positions
    labels, uniques = pd.factorize(rows.y.iloc[positions], use_na_sentinel=False)
    if len(uniques) > MAX_CLASSES:
        return draw(positions, size)
    counts = np.bincount(labels)
    floor = np.minimum(counts, max(size // (4 * len(counts)), 1))
    spare = np.cumsum(counts - floor)
    quotas = floor + np.diff(spare * (size - floor.sum()) // spare[-1], prepend=0)
    return np.sort(np.concatenate([draw(positions[labels == k], int(n)) for k, n in enumerate(quotas)]))
