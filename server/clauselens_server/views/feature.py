"""One feature's effects beside the spread of its values."""

from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Floats, Ints
from clauselens.encoding import Field
from clauselens.errors import DataError
from clauselens.model.clause_set import ClauseSet
from clauselens_server.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.ranges import RangeBar, range_bars

HISTOGRAM_BARS = 40  # about 20 pixels each
TAIL = 0.005  # the share of rows at each end that may be left off the histogram


@dataclass(frozen=True)
class Spread:
    by_code: Ints
    """Rows for each of the field's codes."""
    histogram: tuple[Ints, Floats] | None
    """Counts and edges, if the field is a scale. Far tails are left off, lest they squash the rest."""


def feature_effects(
    rows: RunRows, model: ClauseSet, feature: str, output: int
) -> list[tuple[RangeBar, Spread]]:
    """One pair for each field: a date has several."""
    if feature not in model.encoder.features:
        raise DataError(f"The model does not use a column {feature!r}. Choose another.")
    return [(bar, _spread(rows, bar.field)) for bar in range_bars(rows, model, [feature], output)]


@cached
def _spread(rows: RunRows, field: Field) -> Spread:
    column = rows.table[field.feature]
    by_code = np.bincount(field.encode(column), minlength=field.n_codes)
    bins = field.bins
    if bins is None or not (bins.is_quantity or bins.is_time):
        return Spread(by_code, None)
    values = bins.measure(column).astype(np.float64)
    values = values[np.isfinite(values)]
    if len(np.unique(values)) <= 2:
        return Spread(by_code, None)
    low, high = np.quantile(values, [TAIL, 1 - TAIL], method="nearest")
    for cut in bins.cuts[:1] + bins.cuts[-1:]:  # the outer steps of the curve stay in sight
        for side in (values[values < cut], values[values >= cut]):
            middle = np.quantile(side, 0.5, method="nearest") if len(side) else low
            low, high = min(low, middle), max(high, middle)
    if high - low > (values.max() - values.min()) / 2 or high == low:
        low, high = values.min(), values.max()
    by_unit = bins.whole and bins.is_quantity and high - low < 3 * HISTOGRAM_BARS
    edges = np.arange(low - 0.5, high + 1) if by_unit else np.linspace(low, high, HISTOGRAM_BARS + 1)
    return Spread(by_code, np.histogram(values, edges))
