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


def fidelity_lines(model: ClauseSet, imitated: str) -> list[str]:
    """How faithful it is, and where it is not, as text."""
    found = fidelity(model)
    if found is None:
        return [f"It imitates {imitated}, but has set no rows aside to tell how faithfully."]
    lines = [
        f"It imitates {imitated} with an R² of {found.r2:.3f}, on {found.rows:,} rows it has not learnt."
    ]
    if not found.weak_spots:
        return [*lines, "It is not clearly less faithful in any segment of them."]
    lines.append(f"It is off by {found.weak_spots[0].overall:.3g} (RMSE) overall, and by clearly more where:")
    return lines + [f"{spot.loss:12.3g}   {spot.text} ({spot.rows:,} rows)" for spot in found.weak_spots]
