"""The values that a counterfactual may give a feature: the nearest one in each of its other bins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Codes, Floats
from clauselens.encoding import Field
from clauselens.model.clause_set import ClauseSet


class Options(NamedTuple):
    """Option 0 is to stay. No other is missing, special, an unnamed level, or beyond the training rows."""

    values: Array  # (options - 1,): the value of each option but the first
    codes: Codes  # (the feature's fields, options)
    cost: Floats  # (options,): the move as a share of the feature's range; 1 for a level or from missing


def options_for(fields: Sequence[Field], cell: pd.Series, locked: bool) -> Options:
    """`fields` are one feature's, and `cell` is its column in a one-row table."""
    first, *others = fields
    now = np.array(first.encode_feature(cell, others))
    if locked:
        return Options(np.empty(0), now, np.zeros(1))
    values, cost = first.alternatives(cell, others)
    codes = np.hstack([now, first.encode_feature(pd.Series(values), others)])
    cost = np.append(0.0, cost)
    cheapest_first = np.argsort(cost, kind="stable")
    repeated = pd.DataFrame(codes[:, cheapest_first].T).duplicated().to_numpy()
    nearest = cheapest_first[~repeated]
    return Options(values[nearest[1:] - 1], codes[:, nearest], cost[nearest])


def without_values(model: ClauseSet) -> set[str]:
    """The features whose training rows were all missing or special. Their scale is a stand-in, at zero."""
    encoder, empty = model.encoder, set()
    for position, field in enumerate(encoder.fields):
        bins = field.bins
        if bins is None or bins.cuts or (bins.low, bins.high) != (0, 0):
            continue
        # An empty column and a column of zeros get the same single bin. Only the second has rows in it.
        only_bin = bins.scale[0]
        if not model.has_rows(position, only_bin):
            empty.add(field.feature)
    return empty
