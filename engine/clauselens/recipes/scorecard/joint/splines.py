"""The columns from which smooth curves are made: for each field a line, some ramps, and its other codes.

Each of those three is a *group* with one prior. A curve whose ramps have no evidence is a straight line.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clauselens.arrays import Array, Codes, Floats, Ints
from clauselens.encoding.fields.base import MAX_CODES, Field
from clauselens.jit import kernel
from clauselens.recipes.scorecard.curves import add_values

_MOST_RAMPS = 12  # in a curve: it is said as so many sloped pieces at most
_FEWEST_RAMPS = 3  # enough for a hump
_ROWS_A_RAMP = 40  # fewer could not show a bend
_RAMPS_IN_ALL = 400  # a solve's time grows with the square of the columns
_LONGEST_END = 2  # an outermost bin's centre is at most so many inner bins out, whatever its outliers


@dataclass(frozen=True)
class Splines:
    """Column 0 is the bias. The others are centred, and each group's variances add up to 1."""

    field: Ints  # (columns,): the bias stands with field 0, and is 1 for all of its codes
    group: Ints  # (columns,)
    table: Floats  # (columns, MAX_CODES): the column's value at each code of its field
    shares: Floats  # (fields, MAX_CODES): the share of the rows that has each code

    @classmethod
    def of(cls, fields: dict[int, Field], codes: Codes, weight: Floats) -> "Splines":
        """`fields` are those that get a curve, by their place in `codes`."""
        shares = sum_by_code(codes, weight / weight.sum())
        n_ramps = min(_MOST_RAMPS, len(weight) / _ROWS_A_RAMP, _RAMPS_IN_ALL / max(len(fields), 1))
        places, groups = [0], [np.ones((1, MAX_CODES))]
        for place, field in fields.items():
            for columns in _groups_of(field, shares[place], max(int(n_ramps), _FEWEST_RAMPS)):
                centred = columns - (columns @ shares[place])[:, None]
                variance = (centred**2 @ shares[place]).sum()
                if variance > 1e-12:
                    places.append(place)
                    groups.append(centred / np.sqrt(variance))
        sizes = [len(columns) for columns in groups]
        return cls(
            np.repeat(places, sizes), np.repeat(np.arange(len(sizes)), sizes), np.vstack(groups), shares
        )

    @property
    def size(self) -> int:
        return len(self.field)

    def values(self, weights: Floats) -> Floats:
        """(scores, fields, MAX_CODES): the curves, from weights (columns, scores). Field 0 has the bias."""
        values = np.zeros((weights.shape[1], *self.shares.shape))
        for field, own in self._columns_of.items():
            values[:, field] = weights[own].T @ self.table[own]
        return values

    def scores(self, weights: Floats, codes: Codes) -> Floats:
        """(scores, rows)."""
        return np.array([add_values(own, codes) for own in self.values(weights)])

    def sums(self, values: Floats, codes: Codes) -> Floats:
        """(columns, scores): the inner products with values (scores, rows)."""
        by_code = np.array([sum_by_code(codes, own) for own in values])
        return np.vstack([self.table[own] @ by_code[:, field].T for field, own in self._columns_of.items()])

    def at(self, codes: Codes) -> Array:
        """(columns, rows), in single precision."""
        table = self.table.astype(np.float32)
        return np.vstack([table[own].take(codes[field], axis=1) for field, own in self._columns_of.items()])

    @cached_property
    def _columns_of(self) -> dict[int, slice]:
        fields, starts, counts = np.unique(self.field, return_index=True, return_counts=True)
        return {int(field): slice(at, at + n) for field, at, n in zip(fields, starts, counts, strict=True)}


def _groups_of(field: Field, shares: Floats, n_ramps: int) -> Iterator[Floats]:
    """Each is (columns, MAX_CODES)."""
    scale = field.scale
    if len(scale) > 1:
        centres = _centres(field)
        yield _on_scale(centres[None], scale, shares)
    if len(scale) > 2:
        # A column with few values, such as the hour of the day, may bend at each.
        n_knots = len(scale) if len(scale) <= 2 * n_ramps + 1 else n_ramps + 1
        knots = np.unique(centres[np.linspace(0, len(scale) - 1, n_knots).round().astype(int)])
        ramps = np.clip((centres - knots[:-1, None]) / np.diff(knots)[:, None], 0, 1)
        yield _on_scale(ramps, scale, shares)
    others = [code for code in range(field.n_codes) if code not in scale and shares[code] > 0]
    yield np.eye(MAX_CODES)[others]


def _centres(field: Field) -> Floats:
    """(bins,): where each lies on the scale, from 0 to 1."""
    ranks = np.linspace(0, 1, len(field.scale))
    if field.bins is None or len(ranks) < 4:
        return ranks
    edges = np.array(field.bins.edges)
    edges = edges / np.abs(edges).max()  # so that no difference overflows
    widths = np.diff(edges)
    centres = edges[:-1] + widths / 2
    centres[0] = edges[1] - min(widths[0] / 2, _LONGEST_END * widths[1])
    centres[-1] = edges[-2] + min(widths[-1] / 2, _LONGEST_END * widths[-2])
    return np.asarray((centres - centres[0]) / (centres[-1] - centres[0]))


def _on_scale(columns: Floats, scale: range, shares: Floats) -> Floats:
    """From (columns, bins) to (columns, MAX_CODES). A code off the scale gets the scale's mean."""
    means = np.average(columns, axis=1, weights=shares[scale.start : scale.stop] + 1e-12)
    placed = np.zeros((len(columns), MAX_CODES))
    placed[:, scale.start : scale.stop] = columns - means[:, None]
    return placed


@kernel
def sum_by_code(codes: Codes, values: Floats) -> Floats:
    """(fields, MAX_CODES). The codes may be padded beyond the values."""
    sums = np.zeros((len(codes), MAX_CODES))
    for field in range(len(codes)):
        own, column = sums[field], codes[field]
        for row in range(len(values)):
            own[column[row]] += values[row]
    return sums
