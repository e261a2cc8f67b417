"""Encoded rows with their targets: what a recipe learns from."""

from typing import NamedTuple

import numpy as np

from clauselens.arrays import Codes, Floats, Ints
from clauselens.model.task import Task


class Sample(NamedTuple):
    codes: Codes  # (fields, rows)
    y: Floats  # (rows,): as `TargetCoding.encode` gives them; or (scores, rows) to imitate
    weight: Floats  # (rows,): how many rows each stands for

    @property
    def size(self) -> int:
        return int(self.codes.shape[1])

    def take(self, rows: Ints | slice) -> "Sample":
        codes = self.codes[:, rows] if isinstance(rows, slice) else self.codes.take(rows, axis=1)
        return Sample(np.ascontiguousarray(codes), self.y[rows], self.weight[rows])

    def joined(self, *later: "Sample") -> "Sample":
        codes, y, weight = zip(self, *later, strict=True)
        return Sample(np.hstack(codes), np.concatenate(y), np.concatenate(weight))

    def thinned(self, rows: Ints, most: int, task: Task) -> "Sample":
        """About `most` of these shuffled rows. Large classes give way first, and weigh more for it."""
        strata = task.outputs(self.y[rows])
        counts = np.bincount(strata)
        ascending = np.sort(counts)
        # For each class, what it could keep if the smaller ones stayed whole and the rest shared evenly.
        room = (most - np.cumsum(ascending) + ascending) // np.arange(len(counts), 0, -1)
        share = np.minimum(1, max(1, room.max(initial=0)) / np.maximum(counts, 1))
        kept = np.zeros(len(rows), bool)
        for stratum in np.flatnonzero(counts):
            members = np.flatnonzero(strata == stratum)
            count = round(len(members) * share[stratum])
            kept[members[np.linspace(0, len(members) - 1, count, dtype=int)]] = True
        sample = self.take(rows[kept])
        return sample._replace(weight=sample.weight / share[strata[kept]])
