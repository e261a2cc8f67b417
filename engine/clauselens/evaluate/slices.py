"""Does a model do worse for some rows? Its metrics for each level of a column."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Ints
from clauselens.encoding import level_text
from clauselens.encoding.columns import kind_of
from clauselens.evaluate.cutoff import Rates, rates
from clauselens.evaluate.metrics import Metrics, measure
from clauselens.evaluate.outcomes import Outcomes

# A table that fits on a screen.
_MOST_LEVELS = 20
_MOST_NUMBERS = 10


@dataclass(frozen=True)
class Slice:
    level: int
    name: str
    rows: int
    metrics: Metrics
    rates: Rates | None
    bias: float | None
    """For regression: the mean of predicted less true."""


def slice_by(outcomes: Outcomes, column: Any, output: int = 1) -> list[Slice]:
    """`column` has a value for each row, and need not be a feature. The rates are for class `output`."""
    return slices_of(outcomes, *levels_of(pd.Series(column)), output)


def slices_of(outcomes: Outcomes, levels: Ints, names: list[str], output: int) -> list[Slice]:
    """`levels` has each row's position in `names`."""
    found = []
    for level in np.unique(levels).tolist():
        seen = outcomes.where(levels == level).counted()
        if not len(seen.truth):
            continue
        if seen.probabilities is None:
            decision, bias = None, seen.mean(seen.predicted - seen.truth)
        else:
            decision, bias = rates(seen, output), None
        found.append(Slice(level, names[level], len(seen.truth), measure(seen), decision, bias))
    return found


def levels_of(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's level, and their names. Many numbers or dates become fifths, and rare levels one."""
    if kind_of(column) in ("number", "date") and column.nunique() > _MOST_NUMBERS:
        fifths = np.ceil(column.rank(method="min", pct=True) * 5)
        spans = column.groupby(fifths).agg(["min", "max"])
        levels = spans.index.get_indexer(pd.Index(fifths))
        names = [_span(low, high) for low, high in spans.itertuples(index=False)]
    else:
        counts = column.value_counts()
        common = counts.index[counts > 0][:_MOST_LEVELS]
        common = common[natural_order([level_text(level) for level in common])]
        found = pd.Index(common.tolist()).get_indexer(column.astype(object))
        levels = np.where((found < 0) & column.notna(), len(common), found)
        names = [*map(level_text, common), "(any other)"]
    return np.where(levels < 0, len(names), levels), [*names, "(missing)"]


def natural_order(names: list[str]) -> list[int]:
    """The positions of these names as a person sorts them: 1, 2, 10."""

    def key(position: int) -> tuple[float, list[str]]:
        name = names[position]
        value = float(name) if re.fullmatch(r"-?\d+(\.\d+)?", name) else np.inf
        parts = re.split(r"(\d+)", name.casefold())
        return value, [part.zfill(30) if part.isdigit() else part for part in parts]

    return sorted(range(len(names)), key=key)


def _span(low: object, high: object) -> str:
    def spell(end: object) -> str:
        return f"{end:.6g}" if isinstance(end, float) else str(end).removesuffix(" 00:00:00")

    return " to ".join(dict.fromkeys([spell(low), spell(high)]))
