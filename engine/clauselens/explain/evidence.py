"""Why the rows with some values of a field score as they do: their own step, rules, and other columns.

A step's weight holds all else equal, but the rows in it are not alike in all else. So what they are seen to
do may disagree with that weight, and the other two parts say why. Every part is counted on real rows.
"""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from clauselens import simd
from clauselens.arrays import Bools, Codes, Floats, Ints, Words
from clauselens.errors import SettingError
from clauselens.explain.players import players_of
from clauselens.explain.top_reasons import TopReasons
from clauselens.jit import kernel
from clauselens.model.clause_set import ClauseSet

_FEWEST_ROWS = 20  # fewer show no outcome to disagree with
_WORTH_SAYING = 0.25  # standard deviations of the score: a smaller `others` would not be noticed
_ROUNDING = 1e-9  # in the same unit


class Evidence(NamedTuple):
    """`curve`, `rules` and `others` add up to the mean score of these rows less that of all rows."""

    rows: int
    curve: float
    """The weight of their step, or the mean weight if they lie in several."""
    rules: float
    """What the rules that mention the field add on these rows, beyond what they add on average."""
    others: float
    mainly: str | None
    """The feature with the largest part of `others`."""
    disagrees: bool
    """Whether that feature makes the rows look clearly unlike what the field itself adds."""


@dataclass(frozen=True, eq=False)
class FieldEvidence:
    """Each array ends in the field's codes. All but `weight` are sums over the rows with each."""

    features: tuple[str, ...]
    own_feature: int
    deviation: float  # of the score, over all rows
    weight: Floats
    rows: Ints
    rules: Floats
    total: Floats
    by_feature: Floats  # (features, codes): the parts of `others`

    def of(self, codes: Ints | range) -> Evidence:
        rows = int(self.rows[codes].sum())
        if not rows:
            return Evidence(0, float(self.weight[codes].mean()), np.nan, np.nan, None, False)
        curve = float(self.weight[codes] @ self.rows[codes]) / rows
        rules = float(self.rules[codes].sum()) / rows
        others = float(self.total[codes].sum()) / rows - curve - rules
        parts = self.by_feature[:, codes].sum(axis=1) / rows
        largest = int(np.abs(parts).argmax())
        if abs(parts[largest]) <= _ROUNDING * self.deviation:
            return Evidence(rows, curve, rules, others, None, False)
        is_clear = (
            largest != self.own_feature
            and rows >= _FEWEST_ROWS
            and abs(others) >= _WORTH_SAYING * self.deviation
        )
        disagrees = is_clear and _outweighs(others, curve + rules) and parts[largest] * others > 0
        return Evidence(rows, curve, rules, others, self.features[largest], bool(disagrees))


@dataclass(frozen=True, eq=False)
class SeenRows:
    """A model's clauses on some rows, toward one output."""

    model: ClauseSet
    codes: Codes
    output: int
    _found: dict[int, FieldEvidence] = dataclasses.field(default_factory=dict)

    def evidence(self, field: int) -> FieldEvidence:
        if field not in self._found:
            self._found[field] = self._counted(field)
        return self._found[field]

    def _counted(self, field: int) -> FieldEvidence:
        model, column = self.model, np.ascontiguousarray(self.codes[field])
        n_codes = model.encoder.fields[field].n_codes
        rows = np.bincount(column, minlength=n_codes)
        counts = _count_by_code(self._firing, column, n_codes)
        on_average = counts.sum(axis=1, keepdims=True) * rows / max(len(column), 1)
        added = self._weights[self._own, None] * (counts - on_average)  # (own clauses, codes)

        starts, fields, allowed = model.conditions
        lengths = np.diff(starts)
        mentions = np.isin(np.arange(len(model)), np.repeat(np.arange(len(model)), lengths)[fields == field])
        is_step, is_rule = mentions & (lengths == 1), mentions & (lengths > 1)
        weight = self._weights[is_step] @ allowed[starts[:-1][is_step], :n_codes]
        by_feature = self._feature_shares @ (added * ~mentions[self._own, None])
        rules = added[is_rule[self._own]].sum(axis=0)
        return FieldEvidence(
            model.encoder.features,
            int(model.encoder.field_feature[field]),
            self._deviation,
            weight,
            rows,
            rules,
            added.sum(axis=0),
            by_feature,
        )

    @cached_property
    def _weights(self) -> Floats:
        """(clauses,): 0 for those of another score."""
        score, sign = self.model.target.task.toward(self.output)
        return np.asarray(sign * self.model.score_weight * (self.model.score_column == score))

    @cached_property
    def _own(self) -> Ints:
        return np.flatnonzero(self._weights)

    @cached_property
    def _firing(self) -> Words:
        return np.ascontiguousarray(self.model.firing(self.codes)[self._own])

    @cached_property
    def _feature_shares(self) -> Floats:
        """(features, own clauses): a clause counts evenly for the features that it mentions."""
        players = players_of(self.model)
        n_players = np.diff(players.starts)
        clause = np.repeat(np.arange(len(self.model)), n_players)
        shares = np.zeros((len(self.model.encoder.features), len(self.model)))
        shares[players.feature, clause] = 1 / n_players[clause]
        return shares[:, self._own]

    @cached_property
    def _deviation(self) -> float:
        score, _ = self.model.target.task.toward(self.output)
        return float(self.model.scores(self.codes)[:, score].std()) if self.codes.shape[1] else 0.0


def curves_seen(model: ClauseSet, codes: Codes, output: int) -> SeenRows | None:
    """None if the model has no curves for a step to have a weight of its own in."""
    return SeenRows(model, codes, output) if len(model.lines) else None


def turned_by_rules(model: ClauseSet, row: Codes, why: TopReasons) -> set[str]:
    """The reasons of one row whose sign is not that of their own step, since rules outweigh it there."""
    seen = curves_seen(model, row, why.output)
    if seen is None:
        return set()
    encoder, turned = model.encoder, set()
    for feature, effect in why.reasons:
        own = [encoder.field_named[field.name] for field in encoder.fields_of[feature]]
        is_text = not np.isin(own, encoder.cell_fields).all()  # its words are shaded one by one
        if not is_text and effect * sum(seen.evidence(field).weight[row[field, 0]] for field in own) < 0:
            turned.add(feature)
    return turned


def evidence_table(model: ClauseSet, codes: Codes, feature: str, output: int) -> pd.DataFrame:
    """One row for each step of the feature. A step without rows has only its `curve`."""
    encoder, seen, lines = model.encoder, SeenRows(model, codes, output), []
    if feature not in encoder.features:
        raise SettingError(f"feature: expected a column that the model uses, found {feature!r}.")
    for field, steps in _steps(model, encoder.features.index(feature), output).items():
        found = seen.evidence(field)
        for allowed in steps:
            lines.append((encoder.describe(field, allowed), *found.of(np.flatnonzero(allowed))))
    return pd.DataFrame(lines, columns=["text", *Evidence._fields]).drop(columns="disagrees")


def _steps(model: ClauseSet, feature: int, output: int) -> dict[int, list[Bools]]:
    """By field, the codes of each step. Without a curve, the values that the rules tell apart stand in."""
    encoder, (starts, fields, allowed) = model.encoder, model.conditions
    score, _ = model.target.task.toward(output)
    clause = np.repeat(np.arange(len(model)), np.diff(starts))
    is_own = (model.score_column[clause] == score) & (encoder.field_feature[fields] == feature)
    is_step = is_own & (np.diff(starts)[clause] == 1) & np.isin(clause, model.lines)
    if is_step.any():
        return {field: list(allowed[is_step & (fields == field)]) for field in np.unique(fields[is_step])}
    own_fields = np.unique(fields[is_own]) if is_own.any() else [encoder.field_feature.searchsorted(feature)]
    return {field: _runs(model, field, allowed[is_own & (fields == field)]) for field in map(int, own_fields)}


def _runs(model: ClauseSet, field: int, conditions: Bools) -> list[Bools]:
    """Each code off the scale, and the scale's runs within which none of these conditions changes."""
    encoder = model.encoder
    scale, codes = np.array(encoder.fields[field].scale, np.int64), np.arange(conditions.shape[1])
    changes = np.diff(conditions[:, scale], axis=1).any(axis=0)
    runs = np.split(scale, np.flatnonzero(changes) + 1) if len(scale) else []
    runs += [np.array([code]) for code in encoder.seen_codes(field) if code not in scale]
    return [np.isin(codes, run) for run in runs]


def _outweighs(others: float, own: float) -> bool:
    """It takes back half of what the field adds, or the field adds next to nothing beside it."""
    return abs(others) >= abs(own) * (0.5 if others * own < 0 else 10.0)


@kernel
def _count_by_code(firing: Words, column: Codes, n_codes: int) -> Floats:
    """(clauses, codes): the rows with each code on which each clause fires."""
    counts = np.zeros((len(firing), n_codes))
    for clause in range(len(firing)):
        for at in range(firing.shape[1]):
            word = firing[clause, at]
            while word:
                counts[clause, column[64 * at + simd.lowest_bit(word)]] += 1
                word = simd.without_lowest_bit(word)
    return counts
