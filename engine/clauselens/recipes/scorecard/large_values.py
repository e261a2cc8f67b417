"""A few huge amounts are capped and their excess shared out, as actuaries do with large losses.

The dispersion cannot hold them back alone: a rule that singles one out lowers it, and the next is cheaper.
"""

import numpy as np

from clauselens.arrays import Floats

_FEW = 10  # rows: so many large totals may be a pattern
_TOWERING = 3.0  # times the smallest of those: without such a total, nothing is capped
_CAP = 1.25  # times that smallest: about the largest that a light tail would have given
_FEWEST_OTHERS = 10  # for each of the few, among the totals above 0


def capped(rates: Floats, weights: Floats) -> Floats:
    """The same weighted sum, in which no row's total towers over the others'."""
    totals = rates * weights
    n_few = min(_FEW, int(np.count_nonzero(totals)) // _FEWEST_OTHERS)
    if n_few < 2:
        return rates
    usual_top = np.partition(totals, -n_few)[-n_few]
    if totals.max() <= _TOWERING * usual_top:
        return rates
    cap = _CAP * usual_top
    kept = cap / np.maximum(totals, cap)
    return np.asarray(rates * kept * totals.sum() / (totals @ kept))
