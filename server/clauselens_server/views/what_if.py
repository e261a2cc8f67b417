"""A row with some values changed by hand, and the smallest change that alters its prediction."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.encoding import OTHER, Bins, Field
from clauselens.encoding.fields import measure
from clauselens.errors import DataError
from clauselens.explain.counterfactual import Counterfactual, counterfactual
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Model
from clauselens.model.target import Label
from clauselens_server.rows import RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.outcomes import Outcomes, outcomes_of

SEARCH_SECONDS = 2.0


@dataclass(frozen=True)
class WhatIf:
    table: pd.DataFrame
    outcome: Outcomes
    scores: list[float]
    remarks: dict[str, str]
    """By feature: that its value lies outside the data, or could not be read and was left as it was."""


def what_if(rows: RunRows, model: Model, number: int, edits: Mapping[str, str]) -> WhatIf:
    """`edits` are values as typed, by feature. An empty one is missing."""
    table, remarks = rows.table.iloc[[rows.position(number)]].copy(), {}
    fields = {field.feature: field for field in reversed(model.encoder.fields)}
    for feature, typed in edits.items():
        if feature not in fields:
            continue
        try:
            table[feature] = _read(fields[feature], typed.strip())
        except DataError as error:
            remarks[feature] = str(error)
        else:
            if remark := _strangeness(fields[feature], table[feature]):
                remarks[feature] = remark
    codes = model.encoder.encode(table)
    return WhatIf(
        table, outcomes_of(model, codes, table[rows.target]), model.scores(codes)[0].tolist(), remarks
    )


@cached
def smallest_change(
    rows: RunRows, model: ClauseSet, number: int, target: Label, locked: tuple[str, ...]
) -> Counterfactual | None:
    row = rows.X.iloc[[rows.position(number)]]
    known = [feature for feature in locked if feature in model.encoder.features]
    return counterfactual(model, row, target, known, time_limit=SEARCH_SECONDS)


def _read(field: Field, typed: str) -> float | str | pd.Timestamp | None:
    if not typed or not isinstance(field, Bins):
        return typed or None
    try:
        match field.part:
            case "boolean":
                return ["false", "true"].index(typed.lower()) == 1
            case "value":
                return float(typed)
            case _:
                return pd.Timestamp(typed)
    except ValueError:
        expected = {"boolean": "true or false", "value": "a number"}.get(
            field.part, "a date such as 2024-01-31"
        )
        raise DataError(f"Expected {expected}, found {typed!r}.") from None


def _strangeness(field: Field, column: pd.Series) -> str | None:
    if not isinstance(field, Bins):
        return "Outside the data: a rare or unseen level." if field.encode(column)[0] == OTHER else None
    value = float(measure(column, field.part)[0])
    if np.isnan(value) or field.low <= value <= field.high:
        return None
    return f"Outside the data, which runs from {field.spell(field.low)} to {field.spell(field.high)}."
