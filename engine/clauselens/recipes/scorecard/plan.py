"""The settings of a scorecard's fit: those that were given, and the rest from the table's shape."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from clauselens.encoding import Binning
from clauselens.encoding.fields.base import MAX_TERMS
from clauselens.model.task import LinkName
from clauselens.recipes.protocol import Shape
from clauselens.recipes.scorecard.order import Validation

MAX_RULES = 1000  # a refit's time grows with the square of the rules
_STREAM_ROWS = 4096  # a stream is planned as a table of this size
_CUTS_IN_ALL = 2000  # shared among the columns; each cut takes time to place, and room in every snapshot
_MANY_CLASSES = 10  # from here on, each class has too few rows to keep more automata busy
_BINS_A_ROOT = 0.6  # times the root of the rows: few rows fit noise with many bins
_ROWS_A_BIN = 80  # on many rows, fine bins let a rule sit just where it should
_CLAUSES = 128  # polishing can follow up only some dozens in a round
_THRESHOLD = 100.0  # high enough that noisy rows do not saturate the vote
_SPECIFICITY = (3.0, 8.0)  # one stage looks for broad clauses, and the next for narrow ones
_BUDGETS = (3, 4, 2)  # literals in a clause, by stage


@dataclass(frozen=True)
class Plan:
    """`n_clauses` to `boost` are for the automata that propose rules. `epochs` caps the rounds of that."""

    recipe: Literal["scorecard"]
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

    @classmethod
    def made(cls, given: Mapping[str, Any], shape: Shape, seed: int) -> "Plan":
        n_rows = shape.n_rows or _STREAM_ROWS
        n_bins = min(
            max(_BINS_A_ROOT * math.sqrt(n_rows), n_rows / _ROWS_A_BIN),
            _CUTS_IN_ALL / max(shape.n_features, 1),
        )
        defaults = cls(
            "scorecard",
            n_clauses=64 if shape.n_classes >= _MANY_CLASSES else _CLAUSES,
            threshold=_THRESHOLD,
            specificity=_SPECIFICITY,
            max_literals=_BUDGETS,
            boost=True,
            n_bins=int(min(max(n_bins, 16), 255)),
            binning="auto",
            epochs=30,
            seed=seed,
        )
        taken_in_turn = {name: (given[name],) for name in ("specificity", "max_literals") if name in given}
        return replace(defaults, **{**given, **taken_in_turn, **built_in(given)})


def built_in(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that cannot change as a scorecard learns on, as a plan holds them."""
    monotonic, special = given.get("monotonic") or {}, given.get("special") or {}
    return {
        "link": given.get("link") or Plan.link,
        "monotonic": {str(name): int(sign) for name, sign in monotonic.items() if sign},
        "special": {str(name): list(map(float, codes)) for name, codes in special.items()},
    }
