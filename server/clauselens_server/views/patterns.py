"""What is shown of a model of pictures or signals: its patterns, its maps, and one row's heat."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes

from clauselens.arrays import Array, Bools, Floats, Ints
from clauselens.convolution.heat import gains, heat, tile_totals
from clauselens.convolution.model import Pattern, PatternSet
from clauselens.convolution.words import conditions, heaviest, where
from clauselens.errors import SettingError
from clauselens.explain.clusters import slot_positions
from clauselens.explain.projections import pca
from clauselens.model.snapshot import Model
from clauselens_server.errors import Conflict
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.clusters import Cloud
from clauselens_server.views.frame import Json
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import RowSample, coded, explained, plotted, stratified

HOTTEST = "hottest"
"""In place of a region to blank: the tenth of the row that counts most."""

_MATCHED_ROWS = 800  # against every clause, at every moment
_PLACING_CLAUSES = 384  # those whose parts vary most; the others hardly move a point
_EXAMPLES = 12  # rows that show where a pattern matches
_LISTED = 6  # patterns of one row


@dataclass(frozen=True)
class PatternUse:
    pattern: Pattern
    output: int
    weight: float
    """What one match adds to the score of that class."""
    in_class: float
    """The share of that class's rows that it matches."""
    in_others: float
    examples: list[int]
    """The numbers of rows that it matches, that class's and the most often first."""


@dataclass(frozen=True)
class RowHeat:
    """`constant` and all of `heat` add up to `score`."""

    output: int
    values: Array  # (channels, height, width), after any blanking
    heat: Floats
    constant: float
    score: float
    probabilities: Floats
    fired: list[tuple[Pattern, float]]
    """Those that add most beyond what they add to the mean row, with that excess."""
    rival: int
    """The likeliest other class."""
    missing: list[Pattern]
    """The rival's heaviest patterns that match nowhere."""


def pattern_set(model: Model) -> PatternSet:
    if not isinstance(model, PatternSet):
        raise Conflict(f"This view needs a model of pictures or signals, and the model is a {model.kind}.")
    return model


def row_values(rows: RunRows, model: PatternSet, numbers: Sequence[int]) -> Array:
    """(rows, channels, height, width)."""
    table = rows.table.iloc[[rows.position(number) for number in numbers]]
    return model.encoder.values(model.encoder.encode(table))


@cached
def matched(rows: RunRows) -> RowSample:
    return RowSample(stratified(rows, plotted(rows).positions, _MATCHED_ROWS))


@cached
def _gains(rows: RunRows, model: PatternSet) -> Array:
    """(matched rows, clauses)."""
    return gains(model, model.encoder.values(coded(rows, model.encoder, matched(rows)))).astype(np.float16)


def _classes(rows: RunRows, model: PatternSet, sample: RowSample) -> Ints:
    return model.target.class_numbers(rows.y.iloc[sample.positions])


@cached
def _typical(rows: RunRows, model: PatternSet) -> Floats:
    """(classes, clauses): how much more each gains on a class's rows than on all."""
    found, classes = _gains(rows, model).astype(np.float32), _classes(rows, model, matched(rows))
    members = classes == np.arange(len(model.target.classes))[:, None]
    shares = members / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return np.asarray(shares.astype(np.float32) @ found - found.mean(axis=0), np.float64)


def firing_shares(rows: RunRows, model: PatternSet) -> Floats:
    """(clauses,): the share of rows that each matches. It is 0 for one that tests no point."""
    return np.asarray((_gains(rows, model) > 0).mean(axis=0))


def gallery(rows: RunRows, model: PatternSet, output: int, count: int) -> list[PatternUse]:
    """The patterns that do most to set a class apart: by their weight, times how typical they are of it."""
    patterns = heaviest(model, output, count, _typical(rows, model)[output].clip(min=0))
    return [pattern_use(rows, model, pattern.number, output) for pattern in patterns]


def pattern_use(rows: RunRows, model: PatternSet, number: int, output: int | None = None) -> PatternUse:
    """For one class: by default the one that it favours most."""
    output = int(model.toward[number].argmax()) if output is None else output
    own = _gains(rows, model)[:, number].astype(float)
    is_member = _classes(rows, model, matched(rows)) == output
    shares = (np.count_nonzero(own[side]) / max(side.sum(), 1) for side in (is_member, ~is_member))
    best_first = np.lexsort((-own, ~is_member))
    shown = matched(rows).positions[best_first[own[best_first] > 0][:_EXAMPLES]]
    weight = float(model.toward[number, output])
    return PatternUse(
        model.pattern(number), output, weight, next(shares), next(shares), rows.table.index[shown].tolist()
    )


@cached
def importance_maps(rows: RunRows, model: PatternSet) -> tuple[Floats, Floats]:
    """Both (classes, channels, height, width): the mean absolute heat of a class's rows, and their mean."""
    sample = explained(rows)
    values, classes = model.encoder.values(coded(rows, model.encoder, sample)), _classes(rows, model, sample)
    sizes = np.abs(heat(model, values, classes.clip(min=0)))
    members = classes == np.arange(len(model.target.classes))[:, None]
    shares = members / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return np.tensordot(shares, sizes, 1), np.tensordot(shares, values, 1)


def importance_by_region(rows: RunRows, model: PatternSet) -> dict[str, float]:
    return tile_totals(model, importance_maps(rows, model)[0].mean(axis=0))


@cached
def pattern_cloud(rows: RunRows, model: PatternSet, dimensions: int) -> Cloud:
    """By PCA of the rows' weighted matches, turned so that each class keeps its side over time."""
    parts = _gains(rows, model).astype(np.float32) * np.linalg.norm(model.weights, axis=1)
    varying = np.argsort(-parts.var(axis=0), kind="stable")[:_PLACING_CLAUSES]
    points, seen = pca(parts[:, varying].astype(float), dimensions), outcomes(rows, model, matched(rows))
    corners = slot_positions(len(model.target.classes), dimensions) - 0.5
    points = points @ orthogonal_procrustes(points, corners[seen.truth])[0]
    points /= np.abs(points).max() or 1.0
    return Cloud(points, np.full(len(points), -1), seen, [], None, len(rows.table), [])


def row_heat(
    rows: RunRows, model: PatternSet, number: int, output: int | None = None, blank: Sequence[str] = ()
) -> RowHeat:
    """Toward `output`, or the class that is predicted before any blanking. See `_region` for `blank`."""
    values = row_values(rows, model, [number])
    if output is None:
        output = int(model.outputs(model.encoder.codes(values))[0])
    if blank:
        before = heat(model, values, np.array([output]))[0].sum(axis=0)
        values = model.bits.blanked(values, np.logical_or.reduce([_region(part, before) for part in blank]))
    codes, (score, sign) = model.encoder.codes(values), model.target.task.toward(output)
    found, total = (
        heat(model, values, np.array([output]))[0],
        sign * model.scores_of(model.sums(codes))[0, score],
    )
    own_gains, probabilities = gains(model, values)[0], model.probabilities(codes)[0]
    excess = (own_gains - _gains(rows, model).mean(axis=0, dtype=float)).clip(min=0)
    fired = [
        (pattern, excess[pattern.number] * model.toward[pattern.number, output])
        for pattern in heaviest(model, output, _LISTED, excess)
    ]
    rival = int(np.where(np.arange(len(probabilities)) == output, -1, probabilities).argmax())
    missing = heaviest(model, rival, _LISTED, _typical(rows, model)[rival].clip(min=0) * (own_gains == 0))
    return RowHeat(
        output,
        values[0],
        found,
        float(total - found.sum()),
        float(total),
        probabilities,
        fired,
        rival,
        missing,
    )


def _region(name: str, by_place: Floats) -> Bools:
    """(height, width), from `HOTTEST` or "TOP.LEFT.BOTTOM.RIGHT". The last two lie just outside it."""
    region = np.zeros(by_place.shape, bool)
    if name == HOTTEST:
        region.flat[np.argsort(-by_place, axis=None, kind="stable")[: max(by_place.size // 10, 1)]] = True
        return region
    edges = name.split(".")
    if len(edges) != 4 or not all(edge.isdecimal() and len(edge) < 10 for edge in edges):
        raise SettingError(f'blank: expected "{HOTTEST}" or TOP.LEFT.BOTTOM.RIGHT, found {name[:40]!r}.')
    top, left, bottom, right = map(int, edges)
    region[top:bottom, left:right] = True
    return region


def shaped(model: PatternSet, layered: Floats) -> Array:
    """(some, channels, height, width), with each in the shape that Python gives a row."""
    return model.encoder.flattened(layered).reshape(-1, *model.encoder.shape)


def pattern_json(model: PatternSet, pattern: Pattern) -> Json:
    return {
        "clause": pattern.number,
        "text": " AND ".join(conditions(model, pattern)),
        "where": where(model, pattern),
    }


def heat_json(model: PatternSet, why: RowHeat) -> Json:
    return {
        "output": model.target.classes[why.output],
        "heat": shaped(model, why.heat[None])[0].tolist(),
        "constant": why.constant,
        "clauses": [pattern_json(model, pattern) | {"weight": float(part)} for pattern, part in why.fired],
        "missing": [pattern_json(model, pattern) for pattern in why.missing],
    }
