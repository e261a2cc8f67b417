"""Columns that say what another one says. They are not searched, or each seed would pick its own."""

import numpy as np

from clauselens.arrays import Bools, Codes, Ints
from clauselens.encoding.fields.base import MAX_CODES
from clauselens.recipes.scorecard.rows import Layout

# Of two columns' bin numbers. A number can have so little noise that the gap between near copies tells.
CORRELATION_FOR_CLASSES, CORRELATION_FOR_NUMBERS = 0.995, 0.9995
_FEWEST_BINS = 8  # with fewer, a high correlation may hide a difference in a few telling rows
_FEWEST_ROWS = 100
_MOST_ROWS = 20_000  # they pin a correlation down, so that every seed finds the same copies
_FEWEST_FLAGGED = 50  # rows on a flag's rarer side: fewer may lie beyond some cut by chance
_STRAY_SHARE = 0.002  # of those may differ from the cut
_MOST_PAIRS = 400  # of a flag and a scale, as each takes a pass over the rows


def copied_fields(codes: Codes, layout: Layout, is_spared: Bools, least_correlation: float) -> Ints:
    """`is_spared` is (fields,): those that the user has asked something of."""
    if codes.shape[1] < _FEWEST_ROWS:
        return np.empty(0, np.int64)
    codes = codes[:, :: -(-codes.shape[1] // _MOST_ROWS)]
    scales = np.flatnonzero(layout.stop - layout.first > _FEWEST_BINS)
    later = _later_twins(codes, scales, is_spared, least_correlation)
    small = np.flatnonzero((layout.n_codes <= 4) & ~is_spared)  # two values, "missing" and "other"
    flags = _flags_of_a_cut(codes, small, np.setdiff1d(scales, later))
    return np.array(sorted(later + flags), np.int64)


def _later_twins(codes: Codes, scales: Ints, is_spared: Bools, least_correlation: float) -> list[int]:
    """Scales that rise and fall with an earlier one, as a charge does with the minutes."""
    ranks = codes[scales].astype(np.float32)
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-9
    is_alike = np.tril(np.abs(ranks @ ranks.T) > least_correlation, -1)
    is_copy = np.zeros(len(scales), bool)
    for later in np.flatnonzero(is_alike.any(axis=1) & ~is_spared[scales]):
        is_copy[later] = (is_alike[later] & ~is_copy).any()
    return [int(field) for field in scales[is_copy]]


def _flags_of_a_cut(codes: Codes, small: Ints, scales: Ints) -> list[int]:
    """Fields of two values that tell whether a scale is past a cut, as "has a plan" tells of any messages."""
    if len(small) * len(scales) > _MOST_PAIRS:
        return []
    found = []
    for field in small.tolist():
        counts = np.bincount(codes[field])
        rarer = counts[counts > 0].min()
        if np.count_nonzero(counts) == 2 and rarer >= _FEWEST_FLAGGED:
            is_set = codes[field] == counts.argmax()
            if any(_fewest_strays(is_set, codes[scale]) <= _STRAY_SHARE * rarer for scale in scales):
                found.append(field)
    return found


def _fewest_strays(is_set: Bools, scale: Codes) -> int:
    """The rows on which the best cut of the scale, either way round, differs from the flag."""
    set_below = np.cumsum(np.bincount(scale[is_set], minlength=MAX_CODES))
    unset_below = np.cumsum(np.bincount(scale[~is_set], minlength=MAX_CODES))
    strays = set_below + unset_below[-1] - unset_below
    return int(min(strays.min(), len(scale) - strays.max()))
