"""Do rows turn out as the model says? Predicted beside observed, for bands of its predictions."""

from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Floats
from clauselens.evaluate.outcomes import Outcomes

_ROWS_A_BAND = 30  # a share of fewer is mostly chance
_MOST_BANDS = 10


@dataclass(frozen=True)
class BandMeans:
    """Mean values, or shares: of the second of two classes, or of being right among more.

    `covered` is the share of true values inside their intervals, if those were given.
    """

    rows: int
    predicted: float
    observed: float
    covered: float | None


def prediction_bands(outcomes: Outcomes, intervals: Floats | None = None) -> list[BandMeans]:
    """From the lowest predictions up, with about as many rows in each. `intervals` is (rows, 2)."""
    counts = outcomes.labelled & (outcomes.weights > 0)
    seen = outcomes.where(counts)
    if not counts.any():
        return []
    predicted, observed = seen.target.task.stated_and_observed(seen)
    n_bands = min(max(len(predicted) // _ROWS_A_BAND, 1), _MOST_BANDS)
    edges = np.quantile(predicted, np.arange(1, n_bands) / n_bands, method="lower")
    _, band = np.unique(edges.searchsorted(predicted), return_inverse=True)

    def means(values: Floats) -> list[float]:
        return list(map(float, np.bincount(band, seen.weights * values) / np.bincount(band, seen.weights)))

    rows = np.bincount(band).tolist()
    covered: list[float | None] = [None] * len(rows)
    if intervals is not None:
        low, high = intervals[counts].T
        covered = [*means((low <= observed) & (observed <= high))]
    return list(map(BandMeans, rows, means(predicted), means(observed), covered))
