"""How well a stream's rows were predicted before they were learnt."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from clauselens.arrays import Floats, Ints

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

    @classmethod
    def of_rows(cls, losses: Any) -> Self:
        """From each row's loss, in the order of arrival: whether it was wrong, or its squared error."""
        losses = np.asarray(losses, np.float64)
        block, labelled = np.arange(len(losses)) // BLOCK_ROWS, ~np.isnan(losses)
        return cls(
            ends=np.cumsum(np.bincount(block)),
            labelled=np.bincount(block, labelled).astype(np.int64),
            losses=np.bincount(block, np.where(labelled, losses, 0)).astype(np.float64),
        )

    @property
    def mean_loss(self) -> float:
        return float(self.losses.sum() / max(self.labelled.sum(), 1))

    def rolling_loss(self) -> tuple[Ints, Floats]:
        """The end of each block, and there the mean loss of the fewest blocks with 1,000 labelled rows."""
        labelled_before = np.cumsum([0, *self.labelled])
        stops = np.flatnonzero(self.labelled) + 1
        starts = labelled_before.searchsorted(labelled_before[stops] - ROLLING_ROWS, side="right") - 1
        starts = np.maximum(starts, 0)
        # Not by cumulative sums, in which one huge error would swamp every later window.
        sums = np.array([self.losses[start:stop].sum() for start, stop in zip(starts, stops, strict=True)])
        return self.ends[stops - 1], sums / (labelled_before[stops] - labelled_before[starts])
