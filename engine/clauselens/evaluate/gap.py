"""How much more loss one model has than another on the same rows, and how sure that is."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from clauselens.arrays import Bools, Floats
from clauselens.errors import DataError
from clauselens.evaluate.outcomes import Outcomes

_BLOCKS = 50  # of the jackknife: with so many, the interval's own width is known to a tenth
FEWEST_ROWS = 10
_LEAST_LOSS = 1e-12  # so that a perfect model has a logarithm


@dataclass(frozen=True)
class Gap:
    """`excess` is `loss / their_loss - 1`. With 95% confidence, it lies between `low` and `high`."""

    loss: float
    their_loss: float
    excess: float
    low: float
    high: float


def gap(own: Outcomes, theirs: Outcomes) -> Gap:
    """The interval is a jackknife's over blocks of rows, which both models lose together."""
    own, theirs = own.counted(), theirs.counted()
    n_rows, task = len(own.truth), own.target.task
    if n_rows < FEWEST_ROWS:
        raise DataError(f"Expected at least {FEWEST_ROWS} labelled rows to compare on, found {n_rows}.")

    def log_ratio(kept: Bools) -> float:
        first, second = (task.group_loss(seen.where(kept)) + _LEAST_LOSS for seen in (own, theirs))
        return math.log(first / second)

    n_blocks = min(_BLOCKS, n_rows)
    block = np.arange(n_rows) % n_blocks
    without_each = [log_ratio(block != left_out) for left_out in range(n_blocks)]
    reach = float(stdtrit(n_blocks - 1, 0.975) * np.std(without_each)) * math.sqrt(n_blocks - 1)
    centre = log_ratio(block >= 0)
    excess, low, high = np.expm1([centre, centre - reach, centre + reach]).tolist()
    return Gap(task.group_loss(own), task.group_loss(theirs), excess, low, high)


def with_scores(seen: Outcomes, scores: Floats) -> Outcomes:
    """The same rows, as a model with these scores (rows, scores) would answer them."""
    task = seen.target.task
    predicted, probabilities = task.answers(scores, task.predicted_outputs(scores))
    return replace(seen, predicted=predicted, probabilities=probabilities)
