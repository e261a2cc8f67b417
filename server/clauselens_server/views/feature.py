"""One feature's effects beside the spread of its values."""

from typing import NamedTuple

import numpy as np

from clauselens.arrays import Floats, Ints
from clauselens.encoding import Field
from clauselens.errors import DataError
from clauselens.model.clause_set import ClauseSet
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.evidence import evidence_rows
from clauselens_server.views.ranges import RangeBar, range_bars

HISTOGRAM_BARS = 40  # about 20 pixels each
TAIL = 0.01  # the share of rows at each end that may be left off the histogram


class Histogram(NamedTuple):
    """Of the rows that the bands count. Far tails are left off, lest they squash the rest."""

    counts: Ints
    edges: Floats


def feature_effects(
    rows: RunRows, model: ClauseSet, feature: str, output: int
) -> list[tuple[RangeBar, Histogram | None]]:
    """One pair for each field: a date has several. Only a number or a time has a histogram."""
    if feature not in model.encoder.features:
        raise DataError(f"The model does not use a column {feature!r}. Choose another.")
    return [(bar, _histogram(rows, bar.field)) for bar in range_bars(rows, model, [feature], output)]


@cached
def _histogram(rows: RunRows, field: Field) -> Histogram | None:
    bins = field.bins
    if bins is None or not (bins.is_quantity or bins.is_time):
        return None
    column = rows.table[field.feature].iloc[evidence_rows(rows, None).positions]
    values = bins.measure(column).astype(np.float64)
    values = values[np.isfinite(values)]
    if len(np.unique(values)) <= 2:
        return None
    low, high = np.quantile(values, [TAIL, 1 - TAIL], method="nearest")
    if high - low > (values.max() - values.min()) / 2 or high == low:
        low, high = values.min(), values.max()
    by_unit = bins.whole and bins.is_quantity and high - low < 3 * HISTOGRAM_BARS
    edges = np.arange(low - 0.5, high + 1) if by_unit else np.linspace(low, high, HISTOGRAM_BARS + 1)
    return Histogram(*np.histogram(values, edges))
