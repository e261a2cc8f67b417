"""What the SQL and Python exports share: a variable for each field, and conditions on its values."""

import re

import numpy as np

from clauselens.arrays import Bools
from clauselens.encoding import Encoder
from clauselens.encoding.conditions import Condition
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet

Exportable = ClauseSet | Checklist
Conjunction = list[tuple[str, Condition]]
"""Conditions that all hold, each with the variable that it is about."""

_NAME_LENGTH = 40  # well within the 63 bytes that PostgreSQL keeps of a name


def variables(encoder: Encoder) -> list[str]:
    """For each field, a name that is safe in both languages and recalls its column, such as `x3_age`."""
    words = (re.findall("[a-z0-9]+", field.name.lower()) for field in encoder.fields)
    return ["_".join([f"x{i}", *parts])[:_NAME_LENGTH] for i, parts in enumerate(words)]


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
