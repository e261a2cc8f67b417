"""A column of levels that have an order, such as none, low, fair, good."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Floats
from clauselens.encoding import columns
from clauselens.encoding.banded import refuse_raw_numbers
from clauselens.encoding.cuts import choose_cuts
from clauselens.encoding.fields.base import Bit, Field, FitSettings
from clauselens.encoding.fields.bins import Bins, extent, without_rows
from clauselens.errors import DataError
from clauselens.schema import ColumnSchema, Kind


@dataclass(frozen=True)
class Ordinal(Bins):
    """The scale is the position in `levels`. Any other value has no place on it, and counts as missing."""

    part: Literal["rank"]
    levels: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(0 <= edge < len(self.levels) for edge in self.edges):
            raise DataError(f"Column {self.feature!r} has a cut beyond its levels.")

    @classmethod
    def accepts(cls, column: pd.Series, kind: Kind) -> bool:
        return kind == "category" and bool(columns.levels_in_order(column))

    @classmethod
    def fit(cls, column: pd.Series, settings: FitSettings) -> tuple[list[Self], list[Bit]]:
        levels = columns.levels_in_order(column)
        ranks = _ranks(column, levels)
        ranks, guide = without_rows(np.isnan(ranks), ranks, settings.guide)
        cuts = list(settings.cuts or ())
        if settings.cuts is None:
            cuts = np.ceil(choose_cuts(ranks, guide, settings.n_bins, settings.binning)).tolist()
        field = cls(str(column.name), "rank", tuple(cuts), *extent(ranks, cuts), levels)
        return [field], field.bits(0)

    @property
    def schema(self) -> ColumnSchema:
        return ColumnSchema("category", tuple(map(columns.composed, self.levels)))

    def measure(self, column: pd.Series) -> Array:
        ranks = _ranks(column, self.levels)
        if (is_unknown := np.isnan(ranks) & column.notna().to_numpy()).any():
            refuse_raw_numbers(self.feature, self.levels, columns.levels(column[is_unknown])[1])
        return ranks

    def outside(self, column: pd.Series) -> Bools:
        is_unknown = np.isnan(self.measure(column)) & column.notna().to_numpy()
        return np.asarray(super().outside(column) | is_unknown)

    def spell(self, value: float) -> str:
        return self.levels[min(max(round(value), 0), len(self.levels) - 1)]

    def _in_a_clause(self, cut: float) -> str:
        return json.dumps(self.spell(cut), ensure_ascii=False)

    def label(self, code: int) -> str:
        if code in self.scale:
            first, end = self.bounds(code)
            last = end if code == self.scale[-1] else end - 1
            if first == last:
                return self.spell(first)
        return super().label(code)

    def alternatives(self, cell: pd.Series, others: Sequence[Field]) -> tuple[Array, Floats]:
        ranks = np.arange(int(self.low), int(self.high) + 1)
        values = columns.like_cell([self.levels[rank] for rank in ranks], cell)
        return values, self._costs(float(self.measure(cell)[0]), ranks)

    def examples(self, others: Sequence[Field], random: np.random.Generator, count: int) -> list[Any]:
        return [*self.schema.levels]

    @property
    def choices(self) -> tuple[str, ...]:
        return self.levels

    def parse(self, typed: str) -> str:
        return typed


def _ranks(column: pd.Series, levels: tuple[str, ...]) -> Floats:
    positions, names = columns.levels(column)
    rank_of = {columns.composed(level): rank for rank, level in enumerate(levels)}
    ranks = [rank_of.get(name, np.nan) for name in names]
    return np.array([*ranks, np.nan])[positions]  # a missing value's position is -1
