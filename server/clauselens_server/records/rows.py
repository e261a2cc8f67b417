"""The rows of a run, as the views see them."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clauselens.arrays import Codes, Floats, Ints
from clauselens.forecast.answers import with_intervals
from clauselens.forecast.tails import Tails
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens.model.task.answers import Observations
from clauselens.tables.weights import weights_in
from clauselens_server.errors import Conflict, NotFound


class Role(IntEnum):
    TRAINED = 0
    HELD_OUT = 1
    UNLABELLED = 2
    FED = 3

    @property
    def words(self) -> str:
        return ("trained on", "held out", "no label", "fed")[self]


@dataclass(frozen=True, eq=False)
class RunRows:
    """The whole first table, then the newest of the fed rows.

    The same object comes back until fed rows change it, and it hashes by identity, so it can key a cache.
    """

    table: pd.DataFrame
    """Every column, left out or not. The index holds the row numbers: ascending, with a gap where older
    fed rows have been let go."""

    roles: NDArray[np.uint8]
    """A `Role` for each row of `table`. A fed row without a label is UNLABELLED."""

    target: str
    features: tuple[str, ...]
    run_id: str = ""

    first_guesses: "pd.Series[Any]" = field(default_factory=lambda: pd.Series(dtype=object))
    """By row number: what the model said of each fed row before it learnt from it."""

    weight: str | None = None
    """The column that says how much each row counts."""

    @property
    def X(self) -> pd.DataFrame:
        return self.table[list(self.features)]

    @property
    def y(self) -> pd.Series:
        if not self.target:
            raise Conflict("This run finds unusual rows, so it has no target.")
        return self.table[self.target]

    @property
    def trained(self) -> pd.DataFrame:
        """The first table's training rows, with every column."""
        return self.table.iloc[self.positions(Role.TRAINED)]

    def targets(self, target: Target, table: pd.DataFrame | None = None) -> pd.DataFrame:
        """The target's columns, under the model's names for them: of all rows, or of these."""
        table = self.table if table is None else table
        return table[[str(self.y.name), *target.task.beside]].set_axis(target.columns, axis=1)

    def observed(self, target: Target, positions: Ints) -> Observations:
        return target.observe(self.targets(target).iloc[positions])

    def weights(self, positions: Ints) -> Floats | None:
        return None if self.weight is None else weights_in(self.table[self.weight].iloc[positions])

    @property
    def own_target(self) -> str:
        """The user's column, where `target` is one that the run has made of it."""
        return self.target

    def in_own_units(self, table: pd.DataFrame, predicted: Floats) -> Floats:
        """From what the model predicts of these rows to the units of `own_target`."""
        return predicted

    def intervals(self, model: ClauseSet, positions: Ints, codes: Codes) -> Floats:
        """(rows, 2): low and high for the rows at these positions, in the units of `own_target`."""
        return model.intervals(codes)

    def first_guess(self, number: int) -> object:
        """Of the fed row with this number, as a value of `own_target`. None if it is not yet scored."""
        guess = self.first_guesses.get(number)
        if not isinstance(guess, float):
            return guess
        return float(self.in_own_units(self.table.loc[[number]], np.array([guess]))[0])

    def positions(self, *roles: Role) -> Ints:
        """Where the rows with any of these roles stand in `table`."""
        return np.flatnonzero(np.isin(self.roles, roles))

    def position(self, number: int) -> int:
        """Where the row with this number stands in `table`."""
        numbers = self.table.index
        if not 0 <= number <= numbers[-1] or number not in numbers:
            raise NotFound(f"There is no row {number}: rows are numbered from 0 to {numbers[-1]}.")
        return int(numbers.searchsorted(number))


@dataclass(frozen=True, eq=False)
class ForecastRows(RunRows):
    """Its `target` is the distance of the user's column from a recent level."""

    tails: Tails = field(kw_only=True)
    """Its lags, and where its series end."""

    @property
    def own_target(self) -> str:
        return self.tails.lags.layout.target

    def in_own_units(self, table: pd.DataFrame, predicted: Floats) -> Floats:
        return self.tails.lags.in_units(table, predicted)

    def intervals(self, model: ClauseSet, positions: Ints, codes: Codes) -> Floats:
        found = with_intervals(self.tails.lags, model, self.table.iloc[positions])
        return found[["low", "high"]].to_numpy()
