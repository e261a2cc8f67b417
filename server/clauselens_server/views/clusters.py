"""The plotted rows as points: by their contributions, among centroids, or by a standard projection."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from clauselens.arrays import Floats, Ints
from clauselens.encoding import Encoder
from clauselens.evaluate import Outcomes
from clauselens.explain.clusters import choose_centroids, clusters, slot_positions
from clauselens.explain.projections import project
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached, cached_with_memory
from clauselens_server.views.described_clusters import mapped
from clauselens_server.views.group_names import cluster_name
from clauselens_server.views.outcomes import learnt_outcomes
from clauselens_server.views.samples import RowSample, coded, plotted

Layout = Literal["contributions", "smooth", "published", "pca", "contrastive", "tsne", "shapley"]

_CODES_AT_ONCE = 4_000_000  # local strength takes 16 bytes for each, so a whole table goes in pieces

# Rows with the same reasons would hide one another. Each has its own nudge, the same at every moment.
_NUDGES = np.random.default_rng(0).normal(0, 0.025, (4099, 3))


@dataclass(frozen=True)
class Cloud:
    points: Floats
    """(rows, dimensions)."""
    slots: Ints
    """(rows,): the position in `centroids` of each row's cluster or strongest feature, or -1."""
    outcomes: Outcomes
    centroids: list[str]
    centres: Floats | None
    """(centroids, dimensions). A projection has none."""
    total: int
    """The rows that these were drawn from."""
    groups: list[str]
    """For each centroid, the name of the group of its rows."""
    is_described: bool = False
    """Whether the centroids are the numbers of clusters that have sentences, and not features."""


def cloud(
    rows: RunRows,
    model: ClauseSet,
    dimensions: int = 3,
    layout: Layout = "smooth",
    contrast: int = 0,
    including: int | None = None,
) -> Cloud:
    """`contrast` is contrastive PCA's background class. `including` is a row number that must be there."""
    if layout == "contributions":
        return _by_contributions(rows, model, dimensions, _with_row(rows, including))
    by_strength = layout in ("smooth", "published")
    sample = _with_row(rows, including) if by_strength or layout == "shapley" else plotted(rows)
    chosen = centroids(rows, model)
    points, slots = placed(
        rows, model, sample, dimensions, "published" if layout == "published" else "smooth"
    )
    if layout != "smooth" and layout != "published":
        # Only the Shapley values depend on the clauses, so the slow t-SNE is computed once for a run.
        basis = model if layout == "shapley" else _blank(model.encoder, model.target)
        points = _projected(
            rows, basis, sample, layout, dimensions, contrast if layout == "contrastive" else 0
        )
    names = [model.encoder.features[feature] for feature in chosen]
    centres = slot_positions(len(chosen), dimensions) if by_strength else None
    groups = [f"centroid:{name}" for name in names]
    return Cloud(points, slots, learnt_outcomes(rows, model, sample), names, centres, len(rows.table), groups)


def _by_contributions(rows: RunRows, model: ClauseSet, dimensions: int, sample: RowSample) -> Cloud:
    found = mapped(rows, model)
    codes = coded(rows, model.encoder, sample)
    points, members = found.points, found.members
    if sample is not plotted(rows):
        points, members = found.place(model, codes)
    numbers = [str(number + 1) for number in range(len(found.clusters))]
    groups = [cluster_name(cluster) for cluster in found.clusters]
    centres, seen = found.centres[:, :dimensions], learnt_outcomes(rows, model, sample)
    points = points + _NUDGES[seen.numbers % len(_NUDGES)]
    return Cloud(
        points[:, :dimensions], members, seen, numbers, centres, len(rows.table), groups, is_described=True
    )


@cached_with_memory
def centroids(rows: RunRows, model: ClauseSet, last: Ints | None) -> Ints:
    """A feature keeps its centroid from one moment to the next."""
    return choose_centroids(model, previous=last)


@cached
def placed(
    rows: RunRows,
    model: ClauseSet,
    sample: RowSample,
    dimensions: int,
    layout: Literal["smooth", "published"],
) -> tuple[Floats, Ints]:
    """Each row's point and slot."""
    chosen, codes = centroids(rows, model), coded(rows, model.encoder, sample)
    slot_of = np.full(len(model.encoder.features) + 1, -1)
    slot_of[chosen] = np.arange(len(chosen))
    pieces = np.array_split(codes, math.ceil(codes.size / _CODES_AT_ONCE), axis=1)
    points, features = zip(
        *(clusters(model, piece, chosen, dimensions, layout) for piece in pieces), strict=True
    )
    return np.concatenate(points), slot_of[np.concatenate(features)]


@cached
def _with_row(rows: RunRows, number: int | None) -> RowSample:
    sample = plotted(rows)
    if number is None or number not in rows.table.index or rows.position(number) in sample.positions:
        return sample
    return RowSample(np.union1d(sample.positions, [rows.position(number)]))


@cached
def _projected(
    rows: RunRows,
    model: ClauseSet,
    sample: RowSample,
    method: Literal["pca", "contrastive", "tsne", "shapley"],
    dimensions: int,
    contrast: int,
) -> Floats:
    truth = rows.observed(model.target, sample.positions).truth
    background = model.target.task.contrasted(truth, contrast)
    return project(model, coded(rows, model.encoder, sample), method, dimensions, background)


@lru_cache(maxsize=4)
def _blank(encoder: Encoder, target: Target) -> ClauseSet:
    """A model without clauses."""
    include = np.zeros((0, -(-encoder.n_literals // 64)), np.uint64)
    background = np.zeros((len(encoder.fields), 1), np.uint8)
    return ClauseSet(
        encoder,
        target,
        include,
        np.zeros(0, np.int64),
        np.zeros(0),
        np.zeros(len(target.outputs)),
        background,
    )
