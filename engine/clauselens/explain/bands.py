"""A field's codes pooled into a few *bands*, each with its effect and the outcome observed in it.

A scorecard cuts a number into up to 255 bins, but tells only a few runs of them apart.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Codes, Floats, Ints
from clauselens.encoding import Field
from clauselens.explain.evidence import Evidence, FieldEvidence
from clauselens.explain.observed import Observed, observed_from
from clauselens.model.target import Target

MOST_BANDS = 24  # on a scale: more are too thin to see or to point at
_WIDEST_SHARE = 0.2  # a flat run with more of the rows is divided, since the outcome may vary along it
_SAME_EFFECT = 1e-9  # beside the largest: a smaller difference is rounding


class Tally(NamedTuple):
    """Each is (codes,), over some labelled rows."""

    rows: Ints
    means: Floats  # of the outcome; 0 where there is no row
    squares: Floats  # summed about that mean
    # (3, codes), if rows count by an exposure e: the sums of e, of e², and of e² times the distance from the
    # mean. `squares` then have the factor e² too.
    exposures: Floats | None = None


class Band(NamedTuple):
    """A run of bins, or a single code off the scale."""

    codes: range
    effect: float
    """The mean over its rows, if its bins differ."""
    observed: Observed
    evidence: Evidence | None = None
    """Of a model with curves. Then `effect` is the curve's own weight."""


def tally(field: Field, codes: Codes, values: Floats, exposure: Floats | None = None) -> Tally:
    """`codes` and `values` are (rows,): the field's, and the outcomes."""
    rows = np.bincount(codes, minlength=field.n_codes)
    if exposure is not None:
        return _exposed_tally(rows, codes, values, exposure)
    means = np.bincount(codes, values, field.n_codes) / np.maximum(rows, 1)
    squares = np.bincount(codes, np.square(values - means[codes]), field.n_codes)
    return Tally(rows, means, squares.astype(np.float64))


def _exposed_tally(rows: Ints, codes: Codes, rates: Floats, exposure: Floats) -> Tally:
    def sums(values: Floats) -> Floats:
        return np.bincount(codes, values, len(rows)).astype(np.float64)

    means = sums(exposure * rates) / np.maximum(sums(exposure), np.finfo(float).tiny)
    misses = exposure * (rates - means[codes])
    return Tally(
        rows, means, sums(misses**2), np.array([sums(exposure), sums(exposure**2), sums(exposure * misses)])
    )


def bands(
    target: Target,
    field: Field,
    shown: list[int],
    effects: Floats,
    seen: Tally,
    evidence: FieldEvidence | None = None,
    whole_steps: bool = False,
) -> list[Band]:
    """The scale's bands, then each other code that is in `shown` or has rows. `effects` is by code.

    With `whole_steps`, a run of one effect is not divided, however many rows it has.
    """
    scale, codes = field.scale, dict.fromkeys([*shown, *np.flatnonzero(seen.rows).tolist()])
    runs = [range(code, code + 1) for code in codes if code not in scale]
    if scale:
        widest_share = 1.0 if whole_steps else _WIDEST_SHARE
        starts = _starts(effects[scale], seen.rows[scale], widest_share) + scale.start
        runs = [range(*ends) for ends in pairwise([*starts.tolist(), scale.stop])] + runs
    found = [_band(target, run, effects, seen) for run in runs]
    if evidence is None:
        return found
    by_band = [evidence.of(run) for run in runs]
    return [band._replace(effect=own.curve, evidence=own) for band, own in zip(found, by_band, strict=True)]


def band_name(field: Field, codes: range) -> str:
    """Such as "30 to < 45", without the column's name. One whole number goes by that number."""
    bins = field.bins
    if bins is None or codes[0] not in bins.scale:
        return field.label(codes[0])
    if (only := single_value(field, codes)) is not None:
        return only
    low, high = bins.spell(bins.bounds(codes[0])[0]), bins.spell(bins.bounds(codes[-1])[1])
    if codes == bins.scale:
        return f"{low} to {high}"
    if codes[-1] == bins.scale[-1]:
        return f">= {low}"
    if codes[0] == bins.scale[0]:
        return f"< {high}"
    return f"{low} to < {high}"


def single_value(field: Field, codes: range) -> str | None:
    """The one whole number that a run of bins holds within the training range, if it is only one."""
    bins = field.bins
    if bins is None or not bins.whole:
        return None
    first, last = math.ceil(bins.bounds(codes[0])[0]), math.ceil(bins.bounds(codes[-1])[1])
    if codes[-1] != bins.scale[-1]:
        last -= 1  # only the last bin includes its upper edge
    return bins.spell(first) if first == last else None


def _starts(effects: Floats, rows: Ints, widest_share: float) -> Ints:
    """The first bin of each band: wherever the effect changes, and within long flat runs."""
    changes = np.abs(np.diff(effects)) > _SAME_EFFECT * np.abs(effects).max()
    steps = _fewer(np.append(0, np.flatnonzero(changes) + 1), effects, rows)
    before = np.append(0, rows.cumsum())
    widest = max(widest_share * before[-1], 1)
    starts = steps.tolist()
    for first, stop in pairwise([*steps.tolist(), len(rows)]):
        n_parts = math.ceil((before[stop] - before[first]) / widest)
        for wanted in np.linspace(before[first], before[stop], n_parts + 1)[1:-1]:
            nearest = int(np.abs(before - wanted).argmin())
            smaller_part = min(before[nearest] - before[first], before[stop] - before[nearest])
            if smaller_part >= widest / 4:
                starts.append(nearest)
    return np.unique(starts)


def _fewer(starts: Ints, effects: Floats, rows: Ints) -> Ints:
    """Join the neighbours whose joining hides the least, by Ward's measure, until few enough are left."""
    weights = rows + 1.0  # so that a bin without rows still has a mean
    while len(starts) > MOST_BANDS:
        sizes = np.add.reduceat(weights, starts)
        means = np.add.reduceat(weights * effects, starts) / sizes
        hidden = np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])
        starts = np.delete(starts, hidden.argmin() + 1)
    return starts


def _band(target: Target, run: range, effects: Floats, seen: Tally) -> Band:
    inside = slice(run.start, run.stop)
    rows, means = seen.rows[inside], seen.means[inside]
    total = int(rows.sum())
    if not total:
        return Band(run, float(effects[inside].mean()), Observed(0, math.nan, math.nan, math.nan))
    exposure, squared, crossed = (
        (rows, rows, 0 * rows) if seen.exposures is None else seen.exposures[:, inside]
    )
    whole = float(exposure.sum()) or math.nan
    mean = float(exposure @ means) / whole
    squares = float(seen.squares[inside].sum() + squared @ (means - mean) ** 2 + 2 * crossed @ (means - mean))
    squares = max(squares, 0.0) * (total / whole) ** 2  # as if the mean exposure were 1
    return Band(run, float(rows @ effects[inside]) / total, observed_from(target, total, mean, squares))
