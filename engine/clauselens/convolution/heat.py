"""Where a score comes from. It is read from the clauses, and adds up exactly.

A clause's part of the score is shared equally among the patches that it matches, and within a patch among
the points that its literals test, by their claims. A clause that tests no point gives every row the same,
and is left out.
"""

import math
from itertools import pairwise, product

import numpy as np

from clauselens.arrays import Array, Bools, Codes, Floats, Ints
from clauselens.convolution import kernels
from clauselens.convolution.model import Pattern, PatternSet, clause_lists, pieces
from clauselens.convolution.windows import Window

_FAR = 4.0  # from the median, in mean distances. A point this far off has three times the claim of one on it


def heat(model: PatternSet, values: Array, outputs: Ints) -> Floats:
    """Shaped like `values` (rows, channels, height, width): each row's heat toward its own output."""
    found = np.zeros((len(values), math.prod(model.bits.layers)))
    tests = [_tested_points(bank.window, bank.literals) for bank in model.banks]
    for rows in pieces(len(values), model.bits.layers):
        planes, claims = model.bits.planes(values[rows]), _claims(values[rows])
        amounts = model.gains[model.matches(planes)] * model.toward.T[outputs[rows]]
        for (bank, clauses), tested in zip(model.numbered_banks, tests, strict=True):
            shifts, points = bank.window.shifts, bank.window.footprints[0]
            own = np.ascontiguousarray(amounts[:, clauses])
            kernels.spread_over_matches(shifts, bank.lists, planes, own, points, tested, claims, found[rows])
    return found.reshape(values.shape)


def gains(model: PatternSet, values: Array) -> Floats:
    """(rows, clauses): what each clause's weights are multiplied by. It is 0 for one that tests no point."""
    parts = [
        model.matches(model.bits.planes(values[rows])) for rows in pieces(len(values), model.bits.layers)
    ]
    return np.asarray(model.gains[np.concatenate(parts)] * (model.lengths > 0))


def coverage(model: PatternSet, pattern: Pattern, values: Array) -> Bools:
    """Shaped like `values`: the points that a pattern tests, in the patches that it matches."""
    points = pattern.window.footprints[0]
    tested = _tested_points(pattern.window, pattern.literals[None])[0]
    return _reached(model, pattern, values, points[tested])


def first_patch(model: PatternSet, pattern: Pattern, row: Array) -> Array | None:
    """(channels, the window's points): the first patch that a pattern matches in a row, if there is one."""
    corners = _reached(model, pattern, row[None], np.zeros(1, np.int64))[0, 0]
    if not corners.any():
        return None
    (y, x), (height, width), step = np.argwhere(corners)[0], pattern.window.extent, pattern.window.dilation
    return row[:, y : y + height : step, x : x + width : step].reshape(len(row), -1)


def _reached(model: PatternSet, pattern: Pattern, values: Array, points: Ints) -> Bools:
    """Shaped like `values`: the points at these offsets from each patch that a pattern matches."""
    lists, planes = clause_lists(pattern.literals[None], pattern.literals.sum()), model.bits.planes(values)
    found, amounts = np.zeros((len(values), math.prod(model.bits.layers))), np.ones((len(values), 1))
    tested, claims = np.ones((1, len(points)), bool), np.ones(found.shape)
    kernels.spread_over_matches(pattern.window.shifts, lists, planes, amounts, points, tested, claims, found)
    return found.reshape(values.shape) > 0


def _tested_points(window: Window, literals: Bools) -> Bools:
    """(clauses, window's points)."""
    tested = window.footprints[1]
    uses_bit = literals[:, 0 : 2 * len(tested) : 2] | literals[:, 1 : 2 * len(tested) : 2]
    return np.asarray(uses_bit.astype(np.float32) @ tested.astype(np.float32) > 0)


def _claims(values: Array) -> Floats:
    """(rows, points): more for one that is far from the median of its channel in its row.

    An edge is tested on both sides. With equal claims, the ground beside a shape would be as hot as it.
    """
    distance = np.abs(values - np.median(values.astype(float), axis=(2, 3), keepdims=True))
    usual = distance.mean(axis=(2, 3), keepdims=True)
    farness = np.divide(distance, _FAR * usual, out=np.zeros(distance.shape), where=usual > 0)
    claims = 1 + 2 * farness.clip(max=1)
    return np.ascontiguousarray(claims.reshape(len(values), -1))


def tile_totals(model: PatternSet, row_heat: Floats) -> dict[str, float]:
    """One row's heat (channels, height, width) by region: in 4 by 4 tiles, or in eighths of a signal."""
    by_place = row_heat.sum(axis=0)
    n_tiles = 4 if len(by_place) > 1 else 8
    downs, acrosses = (
        np.unique(np.arange(n_tiles + 1) * side // n_tiles).tolist() for side in by_place.shape
    )
    totals = {}
    for (top, bottom), (left, right) in product(pairwise(downs), pairwise(acrosses)):
        place = model.bits.place_text((top, left), (bottom - 1, right - 1))
        totals[place] = float(by_place[top:bottom, left:right].sum())
    return totals


def hottest_tiles(model: PatternSet, row_heat: Floats, count: int) -> dict[str, float]:
    """Those that count for the class, the most first."""
    ranked = sorted(tile_totals(model, row_heat).items(), key=lambda tile: -tile[1])
    return {place: total for place, total in ranked[:count] if total > 0}


def importance(model: PatternSet, codes: Codes) -> Floats:
    """(points,), in the order of a flat row: the mean absolute heat toward each row's predicted class."""
    values, outputs = model.encoder.values(codes), model.outputs(codes)
    mean = np.abs(heat(model, values, outputs)).mean(axis=0, keepdims=True)
    return np.asarray(model.encoder.flattened(mean)[0])
