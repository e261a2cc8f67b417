"""How well a stream's rows were predicted before they were learnt."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from clauselens.arrays import Floats, Ints
from clauselens.evaluate.outcomes import row_weights

BLOCK_ROWS = 100  # enough for an error rate to mean something
ROLLING_ROWS = 1000  # an accuracy is then steady to a point or two


@dataclass(frozen=True)
class StreamRecord:
    """In blocks of equal length: 100 rows, or a multiple of that in a very long stream."""

    ends: Ints
    """(blocks,): the number of the row after each block."""

    labelled: Ints
    """(blocks,): rows with a label."""

    losses: Floats
    """(blocks,): the sum of their losses: wrong classes, or squared errors."""

    weights: Floats | None = None
    weighted_losses: Floats | None = None
    """The same two by the rows' weights. Changes are found without: one heavy row would look like one."""

    @classmethod
    def of_rows(cls, losses: Any, sample_weight: Any = None) -> Self:
        """From each row's loss, in the order of arrival: whether it was wrong, or its squared error."""
        losses = np.asarray(losses, np.float64)
        weights = row_weights(sample_weight, len(losses)) * ~np.isnan(losses)
        block, losses = np.arange(len(losses)) // BLOCK_ROWS, np.where(weights > 0, losses, 0)
        sums = (np.bincount(block, each).astype(np.float64) for each in (losses, weights, weights * losses))
        return cls(np.cumsum(np.bincount(block)), np.bincount(block, weights > 0).astype(np.int64), *sums)

    @property
    def mean_loss(self) -> float:
        return float(self.losses.sum() / max(self.labelled.sum(), 1))

    def rolling_loss(self) -> tuple[Ints, Floats]:
        """The end of each block, and there the mean loss of the fewest blocks with 1,000 labelled rows."""
        labelled_before = np.cumsum([0, *self.labelled])
        stops = np.flatnonzero(self.labelled) + 1
        starts = labelled_before.searchsorted(labelled_before[stops] - ROLLING_ROWS, side="right") - 1
        starts = np.maximum(starts, 0)
        weights = self.labelled if self.weights is None else self.weights
        losses = self.losses if self.weighted_losses is None else self.weighted_losses
        # Not by cumulative sums, in which one huge error would swamp every later window.
        windows = map(slice, starts, stops)
        return self.ends[stops - 1], np.array([losses[each].sum() / weights[each].sum() for each in windows])
