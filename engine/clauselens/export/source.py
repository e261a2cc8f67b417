"""What the SQL and Python exports share: a variable for each field, and conditions on its values."""

import re
from itertools import groupby
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools
from clauselens.encoding import MISSING, Encoder, Field
from clauselens.encoding.conditions import Condition
from clauselens.errors import SettingError
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet

Exportable = ClauseSet | Checklist
Conjunction = list[tuple[str, Condition]]
"""Conditions that all hold, each with the variable that it is about."""

_NAME_LENGTH = 40  # well within the 63 bytes that PostgreSQL keeps of a name
_EDGE_ROOM = 1e-12  # predictions often lie on an edge, and another program's `exp` may round them over it


class Interval(NamedTuple):
    """An end is the prediction plus a reach times the row's size. Each field gives that size one factor."""

    factors: list[list[tuple[float, Conjunction]]]  # of each field: the one whose conditions hold, or else 1
    edges: list[float]  # the first that the prediction does not exceed picks the reaches, or else the last do
    down: list[float]
    up: list[float]
    never_negative: bool  # unless the prediction is


def variables(encoder: Encoder) -> list[str]:
    """For each field, a name that is safe in both languages and recalls its column, such as `x3_age`.

    The terms of a text share its variable.
    """
    names: list[str] = []
    for position, field in enumerate(encoder.fields):
        if encoder.is_term[position]:
            names.append(names[-1])
        else:
            words = re.findall("[a-z0-9]+", field.name.lower())
            names.append("_".join([f"x{position}", *words])[:_NAME_LENGTH])
    return names


def inputs(encoder: Encoder) -> dict[str, Field]:
    """The variables, each with the field that reads it from a row."""
    named = zip(variables(encoder), encoder.fields, encoder.is_term, strict=True)
    return {name: field for name, field, is_term in named if not is_term}


def voting_clauses(model: ClauseSet, score: int) -> list[tuple[float, Conjunction]]:
    """Each clause that can move a score, with its weight, heaviest first."""
    starts, field, allowed = model.conditions
    names, weight = variables(model.encoder), model.score_weight
    voting = np.flatnonzero(model.live & (weight != 0) & (model.score_column == score))
    clauses = []
    for clause in voting[np.argsort(-np.abs(weight[voting]), kind="stable")]:
        conjunction: Conjunction = []
        for i in range(starts[clause], starts[clause + 1]):
            conjunction += _conjunction(model.encoder, names, field[i], allowed[i])
        clauses.append((float(weight[clause]), conjunction))
    return clauses


def interval_of(model: Exportable, coverage: float) -> Interval:
    if not isinstance(model, ClauseSet):
        raise SettingError("Intervals are for a number, but a checklist predicts classes.")
    spread = model.spread(coverage)
    edges, reaches = spread.reaches(coverage)
    factors = [_cases(model.encoder, field, values.tolist()) for field, values in spread.factors.items()]
    down, up = reaches.T.tolist()
    return Interval(factors, (edges + _EDGE_ROOM * np.abs(edges)).tolist(), down, up, spread.floor == 0)


def _cases(encoder: Encoder, position: int, values: list[float]) -> list[tuple[float, Conjunction]]:
    """A value for each code of a field, as one for each run of its scale and each code off it."""
    field, names = encoder.fields[position], variables(encoder)
    runs = [list(run) for _, run in groupby(field.scale, key=values.__getitem__)]
    first = MISSING if field.can_be_missing else MISSING + 1
    runs += [[code] for code in range(first, field.n_codes) if code not in field.scale]
    masks = [np.isin(range(field.n_codes), run) for run in runs]
    return [(values[mask.argmax()], _conjunction(encoder, names, position, mask)) for mask in masks]


def checklist_items(encoder: Encoder, literals: tuple[int, ...]) -> list[Conjunction]:
    names = variables(encoder)
    return [_conjunction(encoder, names, encoder.literal_field[i], encoder.passes[i]) for i in literals]


def _conjunction(encoder: Encoder, names: list[str], field: int, allowed: Bools) -> Conjunction:
    return [(names[field], condition) for condition in encoder.conditions(field, allowed)]
