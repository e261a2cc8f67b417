"""How faithful a surrogate is to the model that it imitates, on the rows that it keeps for its intervals."""

from dataclasses import dataclass

import pandas as pd

from clauselens.evaluate.metrics import measure
from clauselens.evaluate.outcomes import outcomes_of
from clauselens.evaluate.weak_spots import WeakSpot, weak_spots
from clauselens.model.clause_set import ClauseSet


@dataclass(frozen=True)
class Fidelity:
    r2: float
    rows: int
    weak_spots: list[WeakSpot]


def fidelity(model: ClauseSet) -> Fidelity | None:
    """It follows the model through resizing and edits. None until rows have been set aside."""
    sample = model.error_sample
    if sample is None:
        return None
    seen = outcomes_of(model, sample.codes, pd.Series(sample.truth), sample.weight)
    r2 = measure(seen)["r2"]
    if r2 is None:
        return None
    return Fidelity(r2, len(sample.truth), weak_spots(seen, sample.codes, model.encoder))
