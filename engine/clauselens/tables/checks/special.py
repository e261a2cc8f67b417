"""Numbers that stand for something else, such as -9 for "not asked": a spike far outside the other values.

Zero is never such a code, and neither is a cap, since other values come right up to it.
"""

import re

import numpy as np

from clauselens.arrays import Floats, Ints

_MOST_CODES = 5  # at one end of a column
_LOOKS_LIKE_A_CODE = re.compile(r"-[1-9]|-?9+[5-9]|-?(66+|77+|88+)|-[1-9]00+")
_FEWEST_ROWS = 2  # for a number that looks like a code
_FEWEST_OTHER_ROWS, _LEAST_OTHER_SHARE = 5, 0.005  # for any other number
_MANY_VALUES = 10  # fewer are a list of choices, in which any may stand far from the others
_FAR = 3  # times the others' range, or their usual step
_SPIKE = 5  # times the rows of the nearest other value


def special_codes(values: Floats) -> tuple[float, ...]:
    """Ascending. `values` are a column's finite numbers."""
    distinct, counts = np.unique(values, return_counts=True)
    start, stop = 0, len(distinct)
    for _ in range(2):  # codes at one end hide those at the other, by stretching the range
        stop -= _codes_at_end(distinct[start:stop][::-1], counts[start:stop][::-1])
        start += _codes_at_end(distinct[start:stop], counts[start:stop])
    return (*distinct[:start].tolist(), *distinct[stop:].tolist())


def _codes_at_end(inward: Floats, counts: Ints) -> int:
    """How many of these distinct values, which are sorted from one end inward, are codes."""
    for n_codes in range(min(_MOST_CODES, len(inward) - 2), 0, -1):
        codes, others = inward[:n_codes], inward[n_codes:]
        if (codes != np.rint(codes)).any() or not codes.all() or counts[:n_codes].sum() < _FEWEST_ROWS:
            continue
        looks_like = np.array([bool(_LOOKS_LIKE_A_CODE.fullmatch(f"{code:.0f}")) for code in codes])
        is_common = counts[:n_codes] >= max(_FEWEST_OTHER_ROWS, _LEAST_OTHER_SHARE * counts.sum())
        gap, spread = abs(others[0] - codes[-1]), np.ptp(others)
        if looks_like.all():
            steps_away = gap / np.median(np.abs(np.diff(others)))
            is_spike = len(others) >= _MANY_VALUES and counts[n_codes - 1] >= _SPIKE * counts[n_codes]
            stands_out_by_sign = codes.max() < 0 <= others.min() and (steps_away >= _FAR or is_spike)
            if stands_out_by_sign or (gap > spread and steps_away >= _MANY_VALUES):
                return n_codes
        elif (looks_like | is_common).all() and len(others) >= _MANY_VALUES and gap > _FAR * spread:
            return n_codes
    return 0
