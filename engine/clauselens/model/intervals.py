"""Intervals for a predicted number, by conformal calibration on rows that the model had not learnt.

A few factors, one for each field that matters, say how large a row's error usually is. The errors are divided
by that size, and quantiles of these ratios give the interval's ends.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Array, Codes, Floats, Ints
from clauselens.encoding import Encoder
from clauselens.errors import DataError, SettingError

DEFAULT_COVERAGE = 0.9
_ROWS_A_GROUP = 100  # their mean error is then known to about a tenth
_MOST_GROUPS = 12
_MOST_FACTORS = 10
_GROUP_PRICE = 3.0  # deviance that each group must gain: three times what noise gives
_PRIOR_ROWS = 10  # of usual errors in each group, so that a few lucky rows do not narrow it
_ROWS_A_BAND = 400  # a band's coverage is then right to about two points
_MOST_BANDS = 6
_ROUNDING = 1e-4  # of an end: counts often lie exactly on it, and the errors were rounded


class ErrorSample(NamedTuple):
    """Rows that were predicted before they were learnt, oldest first.

    `truth` is the model's prediction plus the error made then. So a model that is resized or edited later
    measures its own errors against it, and they grow as far as it has moved away.
    """

    codes: Codes  # (fields, rows)
    truth: Floats  # (rows,)
    weight: Floats  # (rows,)
    floor: float  # 0 if no target was negative, or else minus infinity
    pull: Floats  # (rows,): how far the prediction has moved since, partly toward the row's own value

    def store(self, archive: Archive, prefix: str) -> None:
        archive.put(f"{prefix}errors.signed", bool(self.floor < 0))
        for name in ("codes", "truth", "weight", "pull"):
            archive.arrays[f"{prefix}errors.{name}"] = getattr(self, name)

    @classmethod
    def restore(cls, archive: Archive, prefix: str, encoder: Encoder) -> "ErrorSample | None":
        if f"{prefix}errors.signed" not in archive.header:
            return None
        truth = archive.array(f"{prefix}errors.truth", np.float64, None)
        codes = archive.array(f"{prefix}errors.codes", np.uint8, None, len(truth))
        weight = archive.array(f"{prefix}errors.weight", np.float64, len(truth))
        pull = archive.array(f"{prefix}errors.pull", np.float64, len(truth))
        if not (encoder.holds(codes) and np.isfinite(truth + pull).all() and (weight > 0).all()):
            raise ValueError("the rows for intervals do not fit the model")
        is_signed = archive.take(f"{prefix}errors.signed", bool)
        return cls(codes, truth, weight, -math.inf if is_signed else 0.0, pull)


@dataclass(frozen=True, eq=False)
class Spread:
    """How far the truth lies from a prediction. The prediction's own bin counts as one more field."""

    prediction_edges: Floats
    prediction_factors: Floats  # for each bin of the prediction
    factors: dict[int, Floats]  # by field, for each code: their product is a row's size
    predictions: Floats  # (rows,): of the error sample
    ratios: Floats  # (rows,): its errors over their sizes, ascending
    weight: Floats  # (rows,)
    floor: float

    @classmethod
    def of(cls, sample: ErrorSample, predictions: Floats, encoder: Encoder) -> "Spread":
        errors = sample.truth - predictions
        predictions = predictions - sample.pull  # or a row's band would depend on its own error
        weight = sample.weight / sample.weight.mean()
        n_groups = min(max(len(errors) // _ROWS_A_GROUP, 2), _MOST_GROUPS)
        edges = _even_edges(predictions, n_groups)
        columns = [*sample.codes, edges.searchsorted(predictions)]
        groups = [
            _groups(column, field.scale, field.n_codes, n_groups)
            for column, field in zip(sample.codes, encoder.fields, strict=True)
        ]
        factors = _fit_factors(np.abs(errors), weight, columns, [*groups, np.arange(len(edges) + 1)])
        by_prediction = factors.pop(len(sample.codes), np.ones(len(edges) + 1))
        ratios = errors / (_sizes(factors, sample.codes) * by_prediction[columns[-1]])
        order = np.argsort(ratios, kind="stable")
        return cls(
            edges, by_prediction, factors, predictions[order], ratios[order], weight[order], sample.floor
        )

    def around(self, codes: Codes, predictions: Floats, coverage: float) -> Floats:
        """(rows, 2): low and high."""
        edges, reaches = self.reaches(coverage)
        sizes = _sizes(self.factors, codes)
        bounds = predictions[:, None] + sizes[:, None] * reaches[edges.searchsorted(predictions)]
        lowest = np.minimum(predictions, self.floor)
        return np.asarray(np.maximum(bounds, lowest[:, None]))

    def reaches(self, coverage: float) -> tuple[Floats, Floats]:
        """Edges that cut the predictions into steps, and (steps, 2): how far down and up a size of 1 reaches.

        Each band of predictions has its own quantiles, since skew differs.
        """
        band_edges = self._band_edges(max(_ROWS_A_BAND, rows_needed(coverage)))
        own_bands = band_edges.searchsorted(self.predictions)
        ends = np.empty((len(band_edges) + 1, 2))
        for band in range(len(ends)):
            inside = own_bands == band
            ends[band] = _window(self.ratios[inside], self.weight[inside], coverage)
        edges = np.union1d(band_edges, self.prediction_edges)
        tops = np.append(edges, np.inf)
        factors = self.prediction_factors[self.prediction_edges.searchsorted(tops)]
        return edges, factors[:, None] * ends[band_edges.searchsorted(tops)]

    def _band_edges(self, least_rows: int) -> Floats:
        """Tied predictions can leave a band with too few rows. It then joins its neighbour."""
        n_rows = len(self.predictions)
        kept, rows_before = [], 0
        for edge in _even_edges(self.predictions, min(n_rows // least_rows, _MOST_BANDS)):
            rows_up_to = int((self.predictions <= edge).sum())
            if min(rows_up_to - rows_before, n_rows - rows_up_to) >= least_rows:
                kept.append(edge)
                rows_before = rows_up_to
        return np.array(kept, np.float64)


def rows_needed(coverage: float) -> int:
    """The smallest and the largest of n errors enclose the next one with probability (n - 1) / (n + 1)."""
    is_number = isinstance(coverage, float | np.floating)
    if not (is_number and 0 < coverage < 1):
        raise SettingError(f"coverage: expected a share between 0 and 1, such as 0.9, found {coverage!r}.")
    return math.ceil(round((1 + coverage) / (1 - coverage), 6))


def refuse_too_few(sample: ErrorSample | None, coverage: float) -> None:
    needed = rows_needed(coverage)
    found = 0 if sample is None else len(sample.truth)
    if found < needed:
        raise DataError(
            f"An interval that covers {100 * coverage:g}% needs the errors of {needed:,} rows that the model "
            f"had not learnt, and it has {found:,}. A fit sets a fifth of its rows aside for this, at its "
            "end: let it finish, train on more rows, or ask for less coverage."
        )


def _even_edges(values: Floats, n_parts: int) -> Floats:
    """The inner edges of parts with about as many values each. A value on an edge belongs below it."""
    shares = np.arange(1, n_parts) / max(n_parts, 1)
    return np.unique(np.quantile(values, shares, method="lower"))


def _groups(column: Codes, scale: range, n_codes: int, n_groups: int) -> Ints:
    """(codes,): each code's group. Neighbouring bins share one, and any other code has its own."""
    groups = n_groups + np.arange(n_codes)
    on_scale = column[(column >= scale.start) & (column < scale.stop)]
    if len(on_scale):
        edges = _even_edges(on_scale.astype(np.float64), n_groups)
        groups[scale.start : scale.stop] = edges.searchsorted(scale)
    return groups


def _fit_factors(
    misses: Floats, weight: Floats, columns: list[Array], groups: list[Ints]
) -> dict[int, Floats]:
    """Again and again, take the field whose groups differ most in what is left of the misses.

    The gain is the deviance of a gamma model. The best of many fields gains about 2 log(fields) by chance.
    """
    factors: dict[int, Floats] = {}
    if not misses.any():
        return factors
    left = misses
    for _ in range(_MOST_FACTORS):
        left = left / np.average(left, weights=weight)
        noise = max(float(np.average((left - 1) ** 2, weights=weight**2) * np.mean(weight**2)), 0.1)
        best_gain, best = 2 * math.log(len(columns)), None
        for field, (column, group) in enumerate(zip(columns, groups, strict=True)):
            rows = np.bincount(group[column], weight, group.max() + 1)
            totals = np.bincount(group[column], weight * left, group.max() + 1)
            means = (totals + _PRIOR_ROWS) / (rows + _PRIOR_ROWS)
            deviance = 2 * (totals - totals / means - rows * np.log(means)).sum()
            gain = deviance / noise - _GROUP_PRICE * (np.count_nonzero(rows) - 1)
            if gain > best_gain:
                best_gain, best = gain, (field, means[group])
        if best is None:
            break
        field, factor = best
        factors[field] = factors.get(field, 1.0) * factor
        left = left / factor[columns[field]]
    return factors


def _sizes(factors: dict[int, Floats], codes: Codes) -> Floats:
    sizes = np.ones(codes.shape[1])
    for field, factor in factors.items():
        sizes *= factor[codes[field]]
    return sizes


def _window(ratios: Floats, weight: Floats, coverage: float) -> Floats:
    """Two quantiles of ascending ratios, `coverage` apart. They are central, unless that leaves out 0."""
    # With equal weights the k-th of n stands at k / (n + 1): the chance that the next ratio falls below it.
    weight = weight / weight.mean()
    shares = (np.cumsum(weight) - weight / 2 + 0.5) / (len(ratios) + 1)
    share_at_zero = float(np.interp(0, ratios, shares))
    start = min(max((1 - coverage) / 2, share_at_zero - coverage), share_at_zero)
    low, high = np.interp([start, start + coverage], shares, ratios)
    return np.asarray(np.array([min(low, 0), max(high, 0)]) * (1 + _ROUNDING))
