"""A clause's conditions grouped by feature, so that the parts of a date pass or fail together."""

from typing import NamedTuple

import numpy as np

from clauselens.arrays import Ints
from clauselens.model.clause_set import ClauseSet


class Players(NamedTuple):
    """A *player* is one feature's part in one clause."""

    starts: Ints  # (clauses + 1,): clause c has the players from starts[c] to starts[c + 1]
    conditions: Ints  # (players + 1,): likewise, each player's span of `ClauseSet.conditions`
    feature: Ints  # (players,)


def players_of(model: ClauseSet) -> Players:
    starts, field, _ = model.conditions
    feature = model.encoder.field_feature[field]
    opens = np.diff(feature, prepend=-1) != 0
    opens[starts[:-1][model.live]] = True
    conditions = np.append(np.flatnonzero(opens), len(field))
    return Players(conditions.searchsorted(starts), conditions, feature[opens])
