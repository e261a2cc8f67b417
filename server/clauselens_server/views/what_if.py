"""A row with some values changed by hand, and the smallest change that alters its prediction."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from clauselens.encoding import Field
from clauselens.errors import DataError
from clauselens.evaluate import Outcomes
from clauselens.evaluate.outcomes import outcomes_of
from clauselens.explain.counterfactual import Counterfactual, counterfactual
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Model
from clauselens.model.target import Label
from clauselens_server.records.rows import RunRows
from clauselens_server.views.cache import cached

SEARCH_SECONDS = 2.0  # a person is waiting at the page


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
    for feature, typed in edits.items():
        if feature not in model.encoder.fields_of:
            continue
        field = model.encoder.fields_of[feature][0]
        try:
            table[feature] = field.parse(typed.strip()) if typed.strip() else None
        except DataError as error:
            remarks[feature] = str(error)
        else:
            if remark := _strangeness(field, table[feature]):
                remarks[feature] = remark
    codes = model.encoder.encode(table)
    return WhatIf(
        table,
        outcomes_of(model, codes, rows.targets(model.target, table)),
        model.scores(codes)[0].tolist(),
        remarks,
    )


@cached
def smallest_change(
    rows: RunRows,
    model: ClauseSet,
    number: int,
    target: Label,
    locked: tuple[str, ...],
    edits: tuple[tuple[str, str], ...] = (),
) -> Counterfactual | None:
    """From the row as it is after `edits`, which are pairs of a feature and the value typed."""
    row = what_if(rows, model, number, dict(edits)).table[list(rows.features)]
    known = [feature for feature in locked if feature in model.encoder.features]
    return counterfactual(model, row, target, known, time_limit=SEARCH_SECONDS)


def _strangeness(field: Field, column: pd.Series) -> str | None:
    if not field.outside(column)[0]:
        return None
    if bins := field.bins:
        return f"Outside the data, which runs from {bins.spell(bins.low)} to {bins.spell(bins.high)}."
    return "Outside the data: a rare or unseen level."
