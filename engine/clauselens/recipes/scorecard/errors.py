"""The errors that a scorecard of a number made on rows before it learnt them. Its intervals rest on these."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Codes, Floats
from clauselens.model.clause_set import ClauseSet
from clauselens.model.intervals import ErrorSample
from clauselens.recipes.sample import Sample
from clauselens.recipes.targets import TargetCoding

MOST_ROWS = 4096  # coverage is then right to within a point, and a snapshot stays small
_FEWEST_KEPT = 200  # after a change in a stream: wide intervals serve better than none


class Errors(NamedTuple):
    codes: Codes  # (fields, rows), oldest first
    errors: Floats  # (rows,): truth less prediction, in the target's units
    weight: Floats  # (rows,)
    floor: float  # as in `ErrorSample`
    predictions: Floats | None = None  # (rows,): those that erred, unless they are the given model's own

    @classmethod
    def of(cls, rows: Sample, predictions: Floats, coding: TargetCoding) -> "Errors":
        truth = coding.decode(rows.y)
        rounding = coding.unit * 1e-5  # the coding may have moved a 0 by less than this
        floor = -np.inf if (truth < -rounding).any() else 0.0
        return cls(rows.codes, truth - predictions, rows.weight, floor, predictions).latest(MOST_ROWS)

    def latest(self, count: int) -> "Errors":
        codes = np.ascontiguousarray(self.codes[:, -count:])
        predictions = None if self.predictions is None else self.predictions[-count:]
        return Errors(codes, self.errors[-count:], self.weight[-count:], self.floor, predictions)

    def after(self, model: ClauseSet, remembered_rows: int) -> "Errors":
        """Behind those that the model had. Errors from when it knew under half as many rows are stale."""
        earlier = model.error_sample
        if earlier is None:
            return self
        said_earlier = model.predictions(earlier.codes)
        said = model.predictions(self.codes) if self.predictions is None else self.predictions
        joined = Errors(
            np.hstack([earlier.codes, self.codes]),
            np.append(earlier.truth - said_earlier, self.errors),
            np.append(earlier.weight, self.weight),
            min(earlier.floor, self.floor),
            np.append(said_earlier - earlier.pull, said),
        )
        return joined.latest(min(max(remembered_rows // 2, _FEWEST_KEPT), MOST_ROWS))

    def given_to(self, model: ClauseSet) -> ClauseSet:
        """The model, with intervals from these errors."""
        said = model.predictions(self.codes)
        pull = np.zeros(len(said)) if self.predictions is None else said - self.predictions
        sample = ErrorSample(self.codes, said + self.errors, self.weight, self.floor, pull)
        return replace(model, error_sample=sample)
