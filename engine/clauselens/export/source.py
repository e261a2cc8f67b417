"""What the SQL and Python exports share: a variable for each field, and conditions on its values."""

import re
from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Bools
from clauselens.encoding import MISSING, OTHER, Encoder, Field, Levels
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet

Exportable = ClauseSet | Checklist


@dataclass(frozen=True)
class Absent:
    """The value is missing or, if `negated`, it is not."""

    negated: bool


@dataclass(frozen=True)
class Between:
    """low <= value < high, where None is no bound. A time is the number YYYYMMDDhhmmss."""

    low: float | None
    high: float | None


@dataclass(frozen=True)
class Among:
    """The value is one of these levels or, if `negated`, present and none of them."""

    levels: tuple[str, ...]
    negated: bool


Condition = Absent | Between | Among


def condition_for(field: Field, allowed: Bools) -> Condition:
    """The condition that passes the codes which a literal, or an AND of literals, allows."""
    allowed = allowed[: field.n_codes]
    if allowed[MISSING] or allowed[1:].all():
        return Absent(negated=not allowed[MISSING])
    if isinstance(field, Levels):
        named = zip(field.levels, allowed[OTHER + 1 :], strict=True)
        return Among(tuple(level for level, ok in named if ok != allowed[OTHER]), bool(allowed[OTHER]))
    first, last = np.flatnonzero(allowed)[[0, -1]]
    bounds = (None, *map(_time_as_number if field.part == "time" else float, field.cuts), None)
    return Between(bounds[first - 1], bounds[last])


def variables(encoder: Encoder) -> list[str]:
    """For each field, a name that is safe in both languages and recalls its column, such as `x3_age`."""
    words = (re.findall("[a-z0-9]+", field.name.lower()) for field in encoder.fields)
    return ["_".join([f"x{i}", *parts])[:40] for i, parts in enumerate(words)]


def voting_clauses(model: ClauseSet, score: int) -> list[tuple[float, list[tuple[int, Condition]]]]:
    """Each clause that can move a score, heaviest first: its weight, and its fields' conditions."""
    (starts, field, allowed), fields, weight = model.conditions, model.encoder.fields, model.score_weight
    chosen = np.flatnonzero(model.live & (weight != 0) & (model.score_column == score))
    return [
        (
            weight[c],
            [
                (field[i], condition_for(fields[field[i]], allowed[i]))
                for i in range(starts[c], starts[c + 1])
            ],
        )
        for c in chosen[np.argsort(-np.abs(weight[chosen]), kind="stable")]
    ]


def literal_condition(encoder: Encoder, literal: int) -> tuple[int, Condition]:
    field = int(encoder.literal_field[literal])
    return field, condition_for(encoder.fields[field], encoder.passes[literal])


def _time_as_number(seconds: float) -> float:
    return int(re.sub("[-T:]", "", str(np.datetime64(int(seconds), "s"))))
