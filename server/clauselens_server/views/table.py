"""The rows of a run with their predictions: searched, sorted, and a page at a time."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Floats, Ints
from clauselens.evaluate.outcomes import Outcomes, outcomes_of
from clauselens.model.snapshot import Model
from clauselens.model.target import Target
from clauselens.tables.values.typed import typed_number
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.cells import cell
from clauselens_server.views.groups import find_group
from clauselens_server.views.outcomes import in_own_units, outcomes
from clauselens_server.views.samples import everything

LEADING = ("row", "role", "prediction", "probability", "miss")
"""The columns that come before the table's own."""

_ROUNDING = 1e-6  # a cell is shown with seven digits or more


@dataclass(frozen=True)
class Listing:
    group: str | None = None
    search: str = ""
    order_by: int = 0
    """A position among LEADING and then the table's columns."""
    descending: bool = False
    output: int | None = None
    """The class whose probability is given, if not the predicted one."""

    def highest_first(self, target: Target) -> "Listing":
        """A call list: by the probability, or by the predicted number."""
        column = LEADING.index(target.task.ranked_by)
        return replace(self, order_by=column, descending=True)


def listed(rows: RunRows, model: Model, listing: Listing) -> Ints:
    """The positions of the rows that are asked for, in order."""
    positions = (find_group(rows, model, listing.group) if listing.group else everything(rows)).positions
    if search := listing.search.strip():
        positions = positions[_matches(rows, search)[positions]]
    if listing.order_by == 0:
        return positions[::-1] if listing.descending else positions
    key = _sort_key(rows, model, listing.order_by, listing.output).iloc[positions].reset_index(drop=True)
    return positions[key.sort_values(ascending=not listing.descending, kind="stable").index]


def with_predictions(rows: RunRows, model: Model, positions: Ints, output: int | None = None) -> pd.DataFrame:
    """LEADING, then these rows' own columns, whose names may repeat those."""
    table = rows.table.iloc[positions]
    seen = in_own_units(
        rows, outcomes_of(model, model.encoder.encode(table), rows.targets(model.target, table))
    )
    regression = seen.probabilities is None
    leading = (
        seen.numbers,
        np.array([role.words for role in Role])[rows.roles[positions]],
        seen.predicted if regression else model.target.labels[seen.predicted],
        _probability(seen, output),
        seen.whole_misses,
    )
    return pd.concat([pd.DataFrame(dict(zip(LEADING, leading, strict=True)), table.index), table], axis=1)


def _probability(seen: Outcomes, output: int | None) -> Floats:
    return seen.confidence if output is None or seen.probabilities is None else seen.probabilities[:, output]


def _sort_key(rows: RunRows, model: Model, column: int, output: int | None) -> pd.Series:
    if column >= len(LEADING):
        return rows.table.iloc[:, column - len(LEADING)]
    if LEADING[column] == "role":
        return pd.Series(rows.roles)
    seen = outcomes(rows, model, everything(rows))
    keys = {
        "prediction": seen.predicted,
        "probability": _probability(seen, output),
        "miss": seen.whole_misses,
    }
    return pd.Series(keys[LEADING[column]])


@cached
def _matches(rows: RunRows, search: str) -> Bools:
    """Rows that hold this number or text anywhere, as it is or as it is shown. `#12` is row 12 alone."""
    value = _as_number(search.removeprefix("#"))
    found = np.array(rows.table.index == value)
    if search.startswith("#") and not pd.isna(value):
        return found
    for _, column in rows.table.items():
        if column.dtype.kind in "iuf":
            found |= _holds_number(column, value)
        else:
            found |= _holds_text(column, search)
        if search.casefold() == cell(None):
            found |= column.isna().to_numpy()
    return found


def _as_number(search: str) -> float:
    """NaN if it is none. It is read as in every other box."""
    whole = pd.to_numeric(search, errors="coerce")  # keeps every digit of a long one
    typed = typed_number(search)
    return whole if typed is None or not pd.isna(whole) else typed


def _holds_number(column: pd.Series, value: float) -> Bools:
    equal: Bools = (column == value).to_numpy(bool, na_value=False)
    if column.dtype.kind != "f":
        return equal
    values = column.to_numpy(float, na_value=np.nan)
    near = np.unique(values[np.isclose(values, float(value), rtol=_ROUNDING, atol=0)])
    shown_alike = [number for number in near if float(cell(number)) == value]
    return equal | np.isin(values, shown_alike)


def _holds_text(column: pd.Series, search: str) -> Bools:
    members, levels = pd.factorize(column)
    if column.dtype.kind == "m":
        levels = levels.map(cell)  # pandas writes a whole column of durations otherwise than a single one
    hits = levels.astype(str).str.contains(search, case=False, regex=False)
    return np.append(hits, False)[members]
