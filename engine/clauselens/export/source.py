"""What the SQL and Python exports share: a variable for each field, and conditions on its values."""

import re

import numpy as np

from clauselens.arrays import Bools
from clauselens.encoding import Encoder, Field
from clauselens.encoding.conditions import Condition
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet

Exportable = ClauseSet | Checklist
Conjunction = list[tuple[str, Condition]]
"""Conditions that all hold, each with the variable that it is about."""

_NAME_LENGTH = 40  # well within the 63 bytes that PostgreSQL keeps of a name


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


def checklist_items(encoder: Encoder, literals: tuple[int, ...]) -> list[Conjunction]:
    names = variables(encoder)
    return [_conjunction(encoder, names, encoder.literal_field[i], encoder.passes[i]) for i in literals]


def _conjunction(encoder: Encoder, names: list[str], field: int, allowed: Bools) -> Conjunction:
    return [(names[field], condition) for condition in encoder.conditions(field, allowed)]
