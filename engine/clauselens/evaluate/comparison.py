"""The rows on which two models disagree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.errors import DataError
from clauselens.evaluate.outcomes import Outcomes


@dataclass(frozen=True)
class Disagreement:
    """`table` has the rows by number, the widest gap first: `first`, `second` and `gap`.

    Classes go by name, and `first_confidence` and `second_confidence` are their probabilities.
    """

    table: pd.DataFrame
    compared: int
    first_better: int
    second_better: int
    tolerance: float | None


def disagreement(first: Outcomes, second: Outcomes) -> Disagreement:
    """The rows on which two models' outcomes differ."""
    same_task = first.target.kind == second.target.kind
    if not same_task or not np.array_equal(first.numbers, second.numbers):
        raise DataError("Expected the outcomes of the same rows and the same task from both models.")
    gaps, lead, tolerance = first.target.task.differences(first, second)
    said = {
        "first": first.target.as_shown(first.predicted),
        "second": second.target.as_shown(second.predicted),
    }
    table = pd.DataFrame(said | gaps, index=first.numbers)
    differ = said["first"] != said["second"] if tolerance is None else gaps["gap"] > tolerance
    return Disagreement(
        table=table[differ].sort_values("gap", ascending=False, kind="stable"),
        compared=len(table),
        first_better=int((lead[differ] > 0).sum()),
        second_better=int((lead[differ] < 0).sum()),
        tolerance=tolerance,
    )
