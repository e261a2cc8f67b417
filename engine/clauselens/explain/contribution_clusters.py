"""Rows that get their prediction for the same reasons: a few clusters, each of which is a short sentence.

A small tree splits the rows by their values, so as to leave their Shapley values as alike as it can. Its
leaves are the clusters. So a cluster's sentence is not a summary of its rows but their definition.
"""

import math
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import orthogonal_procrustes

from clauselens.arrays import Bools, Codes, Floats, Ints
from clauselens.encoding import Encoder, Field
from clauselens.encoding.best_condition import Scoring, best_condition_for_rows
from clauselens.explain.projections import principal_axes
from clauselens.explain.shapley import pieces_of_rows, shapley_values
from clauselens.explain.words import LeadingWords
from clauselens.model.clause_set import ClauseSet

MOST_CLUSTERS = 6  # sentences that fit under the plot
_MOST_FIELDS = 3  # in one sentence
_LEAST_SHARE = 0.03  # of the rows, in a cluster
_LEAST_GAIN = 0.02  # of the contributions' variance, for a split
_FIELDS_TRIED = 8  # those of the features whose contributions vary most
_FIELDS_OF_A_FEATURE = 5  # a text's many words must leave room for the other features
_MOST_COLUMNS = 48  # of features x scores: the others hardly move a point
_SPLIT_DIMENSIONS = 6  # principal components on which a split is judged
_TRIAL_ROWS = 256  # to find those columns from
_KEPT_SPREAD = 0.4  # of a row's distance from its cluster's centre: the clusters stand apart, with a shape
_MOST_STRETCH = 3  # of one axis beside another: each fills the cube, unless it holds next to nothing
_REACH = 0.48  # of the furthest point from the middle of the unit cube


@dataclass(frozen=True, eq=False)
class Cluster:
    """The rows that have, in each of these fields, one of the allowed codes."""

    allowed: dict[int, Bools]

    def holds(self, codes: Codes) -> Bools:
        inside = np.ones(codes.shape[1], bool)
        for field, allowed in self.allowed.items():
            inside &= allowed.take(codes[field])
        return inside

    def narrowed(self, field: int, allowed: Bools) -> "Cluster":
        return Cluster(self.allowed | {field: self.allowed.get(field, True) & allowed})


@dataclass(frozen=True, eq=False)
class ClusterMap:
    """Clusters, from the highest mean score down, and the way to place any row among them."""

    clusters: list[Cluster]
    measure: "_Measure"
    means: Floats  # (clusters, columns): of the measured contributions
    axes: Floats  # (columns, 3): to the unit cube, with `origin`
    origin: Floats  # (3,)
    members: Ints  # (rows,): for the rows that it was made from, positions in `clusters`
    points: Floats  # (rows, 3)

    @property
    def centres(self) -> Floats:
        """(clusters, 3)."""
        return self.origin + self.means @ self.axes

    def place(self, model: ClauseSet, codes: Codes) -> tuple[Floats, Ints]:
        """The `points` and `members` of other rows."""
        members = _members(self.clusters, codes)
        contributions = _contributions(model, codes, self.measure.columns)
        values = self.measure.of(self.measure.words.set_apart(contributions, codes))
        return self.origin + _gathered(values, self.means[members]) @ self.axes, members


class _Measure(NamedTuple):
    """Contributions are centred, and extremes drawn in, so that a few huge values do not fill the plot."""

    columns: Ints  # of features x scores
    words: LeadingWords
    mean: Floats  # (columns + words,)
    typical: float  # a row's distance from the mean

    def of(self, contributions: Floats) -> Floats:
        return np.asarray(np.tanh((contributions - self.mean) / self.typical))


class _Split(NamedTuple):
    gain: float
    field: int
    allowed: Bools


def cluster_map(model: ClauseSet, codes: Codes, previous: ClusterMap | None = None) -> ClusterMap:
    """Given an earlier map of the same rows, the picture is turned so that points keep their places."""
    columns = _varying_columns(model, codes)
    contributions = _contributions(model, codes, columns)
    are_all_alike = not np.ptp(contributions, axis=0).any()
    features = columns // model.target.n_scores
    words = LeadingWords.fitted(model.encoder, codes, contributions, features)
    contributions = words.set_apart(contributions, codes)
    features = np.append(features, model.encoder.field_feature[words.fields])
    typical = float(np.sqrt(contributions.var(axis=0).sum()))
    if are_all_alike:
        typical = np.inf  # rounding must not spread them
    measure = _Measure(columns, words, contributions.mean(axis=0), typical)
    values = measure.of(contributions)

    fields = _fields_to_try(model.encoder, features, values)
    components = (values - values.mean(axis=0)) @ principal_axes(values, _SPLIT_DIMENSIONS)
    clusters = _grow(model.encoder, codes, fields, components)
    scores = model.scores(codes)
    clusters.sort(key=lambda cluster: _rank(scores[cluster.holds(codes)].mean(axis=0)))

    members = _members(clusters, codes)
    means = np.array([values[members == cluster].mean(axis=0) for cluster in range(len(clusters))])
    gathered = _gathered(values, means[members])
    axes = principal_axes(gathered, 3)
    if previous is not None:
        axes = axes @ _turn_toward(gathered @ axes, previous.points)
    points = gathered @ axes
    middle = (points.max(axis=0) + points.min(axis=0)) / 2
    reach = np.abs(points - middle).max(axis=0)
    zoom = _REACH / np.maximum(reach, reach.max() / _MOST_STRETCH or 1.0)
    origin = 0.5 - zoom * middle
    return ClusterMap(clusters, measure, means, zoom * axes, origin, members, origin + zoom * points)


def _varying_columns(model: ClauseSet, codes: Codes) -> Ints:
    n_columns = len(model.encoder.features) * model.target.n_scores
    if n_columns <= _MOST_COLUMNS:
        return np.arange(n_columns)
    some_rows = codes[:, :: math.ceil(codes.shape[1] / _TRIAL_ROWS)]
    variances = shapley_values(model, some_rows).var(axis=0).ravel()
    return np.sort(np.argsort(-variances, kind="stable")[:_MOST_COLUMNS])


def _contributions(model: ClauseSet, codes: Codes, columns: Ints) -> Floats:
    """(rows, columns): Shapley values."""
    pieces = []
    for part in pieces_of_rows(model, codes.shape[1]):
        values = shapley_values(model, codes[:, part])
        pieces.append(values.reshape(len(values), -1)[:, columns])
    return np.vstack(pieces)


def _members(clusters: list[Cluster], codes: Codes) -> Ints:
    return np.asarray(np.argmax([cluster.holds(codes) for cluster in clusters], axis=0))


def _gathered(values: Floats, centres: Floats) -> Floats:
    return centres + _KEPT_SPREAD * (values - centres)


def _turn_toward(points: Floats, earlier: Floats) -> Floats:
    """(3, 3): the rotation or reflection that moves the points least. A stream adds its rows at the end."""
    shared = min(len(points), len(earlier))
    ours, theirs = points[:shared], earlier[:shared]
    return np.asarray(orthogonal_procrustes(ours - ours.mean(axis=0), theirs - theirs.mean(axis=0))[0])


def _fields_to_try(encoder: Encoder, column_features: Ints, contributions: Floats) -> list[int]:
    by_feature = np.bincount(column_features, contributions.var(axis=0), len(encoder.features))
    by_field = by_feature[encoder.field_feature]
    by_field[encoder.place_in_feature >= _FIELDS_OF_A_FEATURE] = 0
    strongest = np.argsort(-by_field, kind="stable")[:_FIELDS_TRIED]
    return [int(field) for field in strongest if by_field[field] > 0]


def _grow(encoder: Encoder, codes: Codes, fields: list[int], values: Floats) -> list[Cluster]:
    """Split whichever cluster gains the most, until none gains enough. `values` is (rows, dimensions)."""
    least_rows = max(_LEAST_SHARE * len(values), 1.0)
    least_gain = _LEAST_GAIN * np.square(values).sum()

    def best_split(cluster: Cluster) -> _Split:
        inside = np.flatnonzero(cluster.holds(codes))
        centred = values[inside] - values[inside].mean(axis=0)
        tried = fields if len(cluster.allowed) < _MOST_FIELDS else list(cluster.allowed)
        splits = [_Split(0.0, 0, np.empty(0, bool))]
        for field in tried:
            gain, allowed = _best_cut(encoder.fields[field], codes[field, inside], centred, least_rows)
            splits.append(_Split(gain, field, allowed))
        return max(splits, key=lambda split: split.gain)

    everything = Cluster({})
    splits = {everything: best_split(everything)}
    while len(splits) < MOST_CLUSTERS:
        parent = max(splits, key=lambda cluster: splits[cluster].gain)
        if splits[parent].gain <= least_gain:
            break
        _, field, allowed = splits.pop(parent)
        for side in (allowed, ~allowed):
            child = parent.narrowed(field, side)
            splits[child] = best_split(child)
    return list(splits)


def _best_cut(field: Field, codes: Codes, centred: Floats, least_rows: float) -> tuple[float, Bools]:
    """The variance that a condition on the field accounts for, and the codes that pass it.

    It is sought along the direction in which the codes' means differ most, with one bound, so that the
    rows that fail it have a sentence too.
    """
    counts = np.bincount(codes, minlength=field.n_codes)
    sums = np.column_stack([np.bincount(codes, column, field.n_codes) for column in centred.T])
    spread = sums / np.sqrt(np.maximum(counts, 1))[:, None]
    along = centred @ np.linalg.svd(spread, full_matrices=False).Vh[0]
    n_rows = float(len(codes))
    best_gain, best = 0.0, np.zeros(field.n_codes, bool)
    for sign, direction in product((1.0, -1.0), (1, -1)):
        scoring = Scoring(sign, 0.0, n_rows, 0.0, least_rows, most_curvature=n_rows - least_rows)
        _, allowed = best_condition_for_rows(scoring, field, codes, along, np.ones(len(codes)), direction)
        passing = counts[allowed].sum()
        gain = np.square(sums[allowed].sum(axis=0)).sum() * n_rows / max(passing * (n_rows - passing), 1)
        if gain > best_gain:
            best_gain, best = float(gain), allowed
    return best_gain, best


def _rank(mean_scores: Floats) -> tuple[int, float]:
    """By the likeliest class, if there are many, and then from the highest score down."""
    return int(mean_scores.argmax()), -float(mean_scores.max())
