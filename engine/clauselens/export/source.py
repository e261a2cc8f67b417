"""What all exports are written from: a variable for each field, and a model as conditions on those."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Array, Bools
from clauselens.encoding import MISSING, Encoder, Field
from clauselens.encoding.conditions import Compared, Condition
from clauselens.encoding.words import Splitter
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet
from clauselens.model.terms.curve import CurveTerm

Exportable = ClauseSet | Checklist
Conjunction = tuple[tuple[str, Condition], ...]
"""Conditions that all hold, each with the variable that it is about."""

_NAME_LENGTH = 40  # well within the 63 bytes that PostgreSQL keeps of a name
_EDGE_ROOM = 1e-12  # predictions often lie on an edge, and another program's `exp` may round them over it
_PARTS = ("month", "weekday", "hour", "rank")  # of fields that are worked out from their column's value


class Input(NamedTuple):
    """A column, and the variable that holds its value.

    By `kind` that is a number, 0 or 1, a level, a text, a date's seconds since 1970 or a time's microseconds.
    Each of `parts` then sets a variable to a function of the value, such as a date's month or a level's rank.
    """

    variable: str
    field: Field  # the column's first
    parts: dict[str, str]

    @property
    def column(self) -> str:
        return self.field.feature

    @property
    def kind(self) -> str:
        return self.field.schema.kind

    @property
    def levels(self) -> tuple[str, ...]:
        return self.field.schema.levels

    @property
    def splitter(self) -> Splitter | None:
        return self.field.splitter


class Lookup(NamedTuple):
    """A value for each code of one field: that of the first case that holds, or else `otherwise`."""

    cases: list[tuple[Conjunction, float]]
    otherwise: float


class Addends(NamedTuple):
    """What one score adds up. The bias comes last: the weights add up exactly, so it is the only rounding."""

    curves: list[Lookup]
    rules: list[tuple[Conjunction, float]]
    bias: float


class Interval(NamedTuple):
    """An end is the prediction plus a reach times the row's size. Each field gives that size one factor."""

    factors: list[Lookup]
    edges: list[float]  # the first that the prediction does not exceed picks the reaches, or else the last do
    down: list[float]
    up: list[float]
    never_negative: bool  # unless the prediction is


class Variables:
    """An encoder's fields under names that are safe in every language, such as `x3_age`."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    @cached_property
    def names(self) -> list[str]:
        """One for each field. The terms of a text share its variable."""
        names: list[str] = []
        for first, stop in pairwise([*self.encoder.cell_fields.tolist(), len(self.encoder.fields)]):
            words = re.findall("[a-z0-9]+", self.encoder.fields[first].name.lower())
            name = "_".join([f"x{first}", *words])[:_NAME_LENGTH]
            names += [name] * (stop - first)
        return names

    @cached_property
    def inputs(self) -> list[Input]:
        inputs: dict[str, Input] = {}
        for name, field in zip(self.names, self.encoder.fields, strict=True):
            given = inputs.setdefault(field.feature, Input(name, field, {}))
            if (part := getattr(field, "part", "")) in _PARTS:
                given.parts[name] = part
        return list(inputs.values())

    def conjunction(self, field: int, allowed: Bools) -> Conjunction:
        return tuple((self.names[field], condition) for condition in self.encoder.conditions(field, allowed))

    def literal(self, literal: int) -> Conjunction:
        return self.conjunction(self.encoder.literal_field[literal], self.encoder.passes[literal])

    def lookup(self, position: int, by_code: Array) -> Lookup:
        """Codes off the scale come first. Runs of the scale follow in order, and so need only their end."""
        field, values = self.encoder.fields[position], by_code.tolist()
        runs = [list(run) for _, run in groupby(field.scale, key=values.__getitem__)]
        otherwise = values[runs.pop()[0] if runs else MISSING + 1]
        alike = defaultdict(list)
        for code in range(MISSING + 1, field.n_codes):
            if code not in field.scale and values[code] != otherwise:
                alike[values[code]].append(code)
        missing = [[MISSING]] if field.can_be_missing and values[MISSING] != otherwise else []
        cases = []
        for codes in (*missing, *alike.values(), *runs):
            allowed = np.zeros(field.n_codes, bool)
            allowed[codes] = True
            conjunction = tuple(
                pair for pair in self.conjunction(position, allowed) if not _is_start(pair[1])
            )
            cases.append((conjunction, values[codes[0]]))
        return Lookup(cases, otherwise)


def _is_start(condition: Condition) -> bool:
    return isinstance(condition, Compared) and condition.operator == ">="


def curves_and_rules(model: ClauseSet) -> tuple[dict[int, Array], list[int]]:
    """By field, the clauses on it alone, summed to (codes, scores); and the rest, heaviest first."""
    starts, fields, allowed = model.conditions
    weight, rules = model.score_weight, []
    curves: dict[int, Array] = {}
    has_curve = CurveTerm.subjects(model.encoder) >= 0
    voting = np.flatnonzero(model.live & (weight != 0))
    for clause in voting[np.argsort(-np.abs(weight[voting]), kind="stable")].tolist():
        first = starts[clause]
        field = int(fields[first])
        if starts[clause + 1] - first > 1 or not has_curve[field]:
            rules.append(clause)
            continue
        n_codes = model.encoder.fields[field].n_codes
        curve = curves.setdefault(field, np.zeros((n_codes, model.target.n_scores)))
        curve[allowed[first, :n_codes], model.score_column[clause]] += weight[clause]
    return dict(sorted(curves.items())), rules


def addends(model: ClauseSet, variables: Variables) -> list[Addends]:
    """Of each score."""
    starts, fields, allowed = model.conditions
    curves, rules = curves_and_rules(model)
    scores = []
    for score, bias in enumerate(model.score_bias.tolist()):
        own = {field: curve[:, score] for field, curve in curves.items() if curve[:, score].any()}
        scores.append(Addends([variables.lookup(field, curve) for field, curve in own.items()], [], bias))
    for clause in rules:
        span = range(starts[clause], starts[clause + 1])
        conjunction = tuple(pair for i in span for pair in variables.conjunction(fields[i], allowed[i]))
        scores[model.score_column[clause]].rules.append((conjunction, float(model.score_weight[clause])))
    return scores


def interval_of(model: Exportable, variables: Variables, coverage: float) -> Interval:
    spread = model.spread(coverage)
    edges, reaches = spread.reaches(coverage)
    factors = [variables.lookup(field, values) for field, values in spread.factors.items()]
    down, up = reaches.T.tolist()
    return Interval(factors, (edges + _EDGE_ROOM * np.abs(edges)).tolist(), down, up, spread.floor == 0)


def second_class_if(model: ClauseSet) -> Compared:
    """The condition on the one score that decides between two classes. A tie goes to the first."""
    return Compared(">", 0.0) if model.cutoff_score is None else Compared(">=", model.cutoff_score)
