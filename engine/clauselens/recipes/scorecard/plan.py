"""The settings of a scorecard's fit: those that were given, and the rest from the table's shape."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from clauselens.encoding import Binning
from clauselens.encoding.fields.base import MAX_TERMS
from clauselens.model.task import LinkName
from clauselens.recipes.protocol import Shape
from clauselens.recipes.scorecard.given_cuts import PlainCuts, plain
from clauselens.recipes.scorecard.order import Validation

MAX_RULES = 1000  # a refit's time grows with the square of the rules
_STREAM_BINS = 51  # a stream's cuts are fixed on its first thousand rows
_CUTS_IN_ALL = 2500  # shared among the columns; each cut takes time to place, and room in every snapshot
_FEW_ROWS = 400  # would fit noise with more than the fewest bins
_ROWS_A_BIN = 8  # fine bins let a smooth curve be followed, and a rule sit just where it should
_ROWS_A_BIN_OF_NUMBERS = 3  # a number may have so little noise that the width of a bin is most of the error
_STAGES = 8  # of 64 clauses. With many classes, each bank has fewer, as the banks share their clauses
_STREAM_STAGES = 2  # a refit polishes only a dozen clauses
_THRESHOLD = 100.0  # high enough that noisy rows do not saturate the vote
_SPECIFICITY = (3.0, 8.0)  # one stage looks for broad clauses, and the next for narrow ones
_BUDGETS = (3, 4, 2)  # literals in a clause, by stage


@dataclass(frozen=True)
class Plan:
    """`n_clauses` to `boost` are for the automata that propose rules. `epochs` caps the rounds of that."""

    recipe: Literal["scorecard", "ensemble"]
    n_clauses: int
    threshold: float
    specificity: tuple[float, ...]
    max_literals: tuple[int, ...]
    boost: bool
    n_bins: int
    binning: Binning
    epochs: int
    seed: int
    max_rules: int | None = None
    link: LinkName = "identity"
    monotonic: dict[str, int] = field(default_factory=dict)
    special: dict[str, list[float]] = field(default_factory=dict)
    validation: Validation = "random"
    max_terms: int = MAX_TERMS
    max_steps: int | None = None
    machine_cuts: int = 8  # in one field. Polishing finds the exact cut; the automata need only come near it
    cuts: PlainCuts = field(default_factory=dict)

    @classmethod
    def made(cls, given: Mapping[str, Any], shape: Shape, seed: int) -> "Plan":
        n_banks = shape.n_classes if shape.n_classes > 2 else 1
        n_stages = _STAGES if shape.n_rows else _STREAM_STAGES
        defaults = cls(
            "scorecard",
            n_clauses=64 * max(1, round(n_stages / math.sqrt(n_banks))),
            threshold=_THRESHOLD,
            specificity=_SPECIFICITY,
            max_literals=_BUDGETS,
            boost=True,
            n_bins=_n_bins(shape),
            binning="auto",
            epochs=30,
            seed=seed,
        )
        taken_in_turn = {name: (given[name],) for name in ("specificity", "max_literals") if name in given}
        return replace(defaults, **{**given, **taken_in_turn, **built_in(given)})


def _n_bins(shape: Shape) -> int:
    by_rows: float = _STREAM_BINS
    if shape.n_rows:
        by_rows = (shape.n_rows - _FEW_ROWS) / _ROWS_A_BIN
    if shape.n_rows and not shape.n_classes:
        by_rows = shape.n_rows / _ROWS_A_BIN_OF_NUMBERS
    by_columns = _CUTS_IN_ALL / max(shape.n_features, 1)
    return int(max(min(by_rows, by_columns, 255), 16))


def built_in(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that cannot change as a scorecard learns on, as a plan holds them."""
    monotonic, special = given.get("monotonic") or {}, given.get("special") or {}
    return {
        "link": given.get("link") or Plan.link,
        "monotonic": {str(name): int(sign) for name, sign in monotonic.items() if sign},
        "cuts": plain(given.get("cuts") or {}),
        "special": {str(name): list(map(float, codes)) for name, codes in special.items()},
    }
