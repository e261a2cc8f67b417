"""Rows placed among the centroids of the strongest features, by their local strength."""

import math
from typing import Literal, NamedTuple, get_args

import numpy as np

from clauselens.arrays import Codes, Floats, Ints
from clauselens.errors import SettingError
from clauselens.explain.strength import local_strength, strength
from clauselens.model.clause_set import ClauseSet

Layout = Literal["smooth", "published"]

_FEATURES_FOLLOWED = 4  # as published
_NEAR_THE_TOP = 1.5  # times the number of centroids


class Clusters(NamedTuple):
    points: Floats  # (rows, dimensions)
    feature: Ints  # (rows,): the strongest feature that has a centroid, or -1


def choose_centroids(
    model: ClauseSet, n: int = 10, output: int | None = None, previous: Ints | None = None
) -> Ints:
    """(slots,): the feature at each centroid, by strength for one output or for all.

    A feature in `previous` keeps its slot while it stays near the top, so that points drift and do not jump.
    """
    if not isinstance(n, int | np.integer) or n < 1:
        raise SettingError(f"n_centroids: expected a whole number of at least 1, found {n!r}.")
    by_output = strength(model).sum(axis=2)
    totals = by_output.sum(axis=0) if output is None else by_output[output]
    ranking = np.argsort(-totals, kind="stable")
    if previous is None or len(previous) != len(ranking[:n]):
        return ranking[:n]
    near = ranking[: math.ceil(_NEAR_THE_TOP * n)]
    stays = np.isin(previous, near[totals[near] > 0])
    # The top half of the ranking always gets slots. If none is free, the weakest features lose theirs.
    arrivals = np.setdiff1d(ranking[: (n + 1) // 2], previous[stays])
    holders = ranking[np.isin(ranking, previous[stays])]
    stays &= np.isin(previous, holders[: len(previous) - len(arrivals)])
    slots = previous.copy()
    slots[~stays] = ranking[~np.isin(ranking, previous[stays])][: (~stays).sum()]
    return slots


def slot_positions(n: int, dimensions: int = 3) -> Floats:
    """(n, dimensions): evenly spread over the circle or sphere inside the unit square or cube."""
    if dimensions not in (2, 3):
        raise SettingError(f"dimensions: expected 2 or 3, found {dimensions!r}.")
    # Steps of the golden angle keep the first slots, which hold the strongest features, far apart.
    turns = np.arange(n) * (3 - math.sqrt(5)) / 2 % 1
    if dimensions == 2:
        angle = 2 * np.pi * turns.argsort().argsort() / n
        return np.asarray(0.5 + 0.5 * np.column_stack([np.sin(angle), np.cos(angle)]))
    height = 1 - (2 * np.arange(n) + 1) / n
    radius, angle = np.sqrt(1 - height**2), 2 * np.pi * turns
    return 0.5 + 0.5 * np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])


def clusters(
    model: ClauseSet, codes: Codes, centroids: Ints, dimensions: int = 3, layout: Layout = "smooth"
) -> Clusters:
    """A row starts at its strongest feature's centroid, and steps toward those of the next three."""
    if layout not in get_args(Layout):
        raise SettingError(f"layout: expected 'smooth' or 'published', found {layout!r}.")
    positions = slot_positions(len(centroids), dimensions)
    strengths = local_strength(model, codes)[:, centroids].sum(axis=2)
    slots = np.argsort(-strengths, axis=1, kind="stable")[:, :_FEATURES_FOLLOWED]
    strongest = np.take_along_axis(strengths, slots, axis=1)
    if layout == "smooth":
        shares = strongest / np.maximum(strongest[:, :1] + strongest, 1)
    else:
        shares = strongest > 0
    lengths = shares / np.arange(1, slots.shape[1] + 1)  # each later step is shorter
    steps = (positions[slots] - positions[slots[:, :1]]) * lengths[:, :, None]
    placed = strongest[:, 0] > 0
    points = np.where(placed[:, None], positions[slots[:, 0]] + steps.sum(axis=1), 0.5)
    return Clusters(points, np.where(placed, centroids[slots[:, 0]], -1))
