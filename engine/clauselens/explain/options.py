"""The values that a counterfactual may give a feature: the nearest one in each of its other bins."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Codes, Floats
from clauselens.encoding import Bins, Field, Levels
from clauselens.encoding.fields import measure

_HOUR, _DAY = 3600, 86400
_CALENDAR = 400 * _DAY  # long enough to hold every month with every weekday


class Options(NamedTuple):
    """Option 0 is to stay. No option is missing, an unnamed level, or outside the training rows' range."""

    values: Array  # (options - 1,): the value of each option but the first
    codes: Codes  # (the feature's fields, options)
    cost: Floats  # (options,): the move as a share of the feature's range; 1 for a level or from missing


def options_for(fields: Sequence[Field], cell: pd.Series, locked: bool) -> Options:
    """`fields` are one feature's, and `cell` is its column in a one-row table."""
    now = np.array([field.encode(cell) for field in fields])
    if locked:
        return Options(np.empty(0), now, np.zeros(1))
    values, cost = _candidates(fields, cell)
    codes = np.hstack([now, [field.encode(pd.Series(values)) for field in fields]])
    cost = np.append(0.0, cost)
    order = np.argsort(cost, kind="stable")
    cells = np.ravel_multi_index(tuple(codes[:, order]), [field.n_codes for field in fields])
    nearest = order[np.sort(np.unique(cells, return_index=True)[1])]
    return Options(values[nearest[1:] - 1], codes[:, nearest], cost[nearest])


def _candidates(fields: Sequence[Field], cell: pd.Series) -> tuple[Array, Floats]:
    first = fields[0]
    if isinstance(first, Levels):
        return np.array(first.levels, object), np.ones(len(first.levels))
    if first.part == "boolean":
        return np.array([False, True]), np.ones(2)
    now = float(measure(cell, first.part)[0])
    if first.part == "time":
        numbers = _times(first, [part for part in fields[1:] if isinstance(part, Bins)], now)
        values = numbers.astype("datetime64[s]")
    else:
        numbers = _edges(first)
        values = numbers.astype(np.int64) if first.whole and np.abs(numbers).max() < 2**53 else numbers
    if np.isnan(now):
        return values, np.ones(len(values))
    return values, np.abs(numbers - np.clip(now, first.low, first.high)) / (first.high - first.low or 1.0)


def _edges(field: Bins) -> Floats:
    """The first and last value of each bin, written with as many decimals as the cuts have."""
    edges = [Decimal(repr(float(edge))).normalize() for edge in (field.low, *field.cuts, field.high)]
    step = Decimal(1).scaleb(min(int(edge.as_tuple().exponent) for edge in edges[1:-1] or edges) - 1)
    cuts = np.array(field.cuts)
    if field.whole:
        near = np.concatenate([np.ceil(cuts), np.ceil(cuts) - 1])
    else:
        near = np.concatenate([cuts, [float(cut - step) for cut in edges[1:-1]]])
    return np.append(near, field.low).clip(field.low, field.high).astype(np.float64)


def _times(time: Bins, parts: list[Bins], now: float) -> Array:
    """Seconds since 1970 that reach every mix of a bin of time with a month, a weekday and an hour."""
    step = _HOUR if any(part.part == "hour" for part in parts) else _DAY
    edges = np.array([time.low, *time.cuts, time.high], np.int64)
    origin = edges[0] if step == _DAY else 0  # without an hour to choose, keep the usual time of day
    anchors = edges if np.isnan(now) else np.append(edges, int(now))
    around = (anchors[:, None] - origin) // step + np.arange(-_CALENDAR // step, _CALENDAR // step)
    seconds = np.union1d(edges, origin + step * pd.unique(around.ravel()))
    seconds = seconds[(time.low <= seconds) & (seconds <= time.high)]
    for part in parts:
        measured = measure(pd.Series(seconds.astype("datetime64[s]")), part.part)
        seconds = seconds[(part.low <= measured) & (measured <= part.high)]
    return seconds
