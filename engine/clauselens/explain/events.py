"""What is new in a model since an earlier one, in words: curves and rules that came or went."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from clauselens.arrays import Bools, Ints
from clauselens.encoding import Field
from clauselens.model.clause_set import ClauseSet
from clauselens.tables.notes import first_few

EventKind = Literal["new_rule", "dropped_rule", "new_curves", "dropped_curves"]

_MOST_RULES = 6  # told one by one, of each kind. The rest are counted
_MOST_NAMES = 5  # of features, in one line


@dataclass(frozen=True)
class Event:
    kind: EventKind
    text: str
    features: tuple[str, ...]
    clause: int | None = None
    """The number of a new rule among the later model's clauses."""


@dataclass(frozen=True)
class _Rule:
    clause: int
    subject: tuple[object, bool, tuple[str, ...]]  # its class, whether it speaks for it, its fields' names
    conditions: tuple[tuple[Field, Bools], ...]

    def overlaps(self, other: "_Rule") -> bool:
        """Of a rule on the same subject. Codes cannot be compared once a field has been cut anew."""
        for (field, allowed), (their_field, theirs) in zip(self.conditions, other.conditions, strict=True):
            if field == their_field and not (allowed & theirs).any():
                return False
        return True


@dataclass(frozen=True)
class _Outline:
    """What is compared of two models."""

    curves: list[str]
    model: ClauseSet | None
    clauses: Ints  # its rules
    noun: str = "rule"
    n_noted: int | None = None  # only so many of the first rules are news

    @classmethod
    def of(cls, model: ClauseSet | None) -> "_Outline":
        if model is None:
            return cls([], None, np.empty(0, np.int64))
        curves, rules, noun, n_noted = model.outline()
        return cls(curves, model, rules, noun, n_noted)

    @cached_property
    def field_keys(self) -> Ints:
        """(clauses,): the sum of its fields' checksums, which is the same in any model."""
        if self.model is None:
            return self.clauses
        starts, positions, _ = self.model.conditions
        checksums = np.array([zlib.crc32(field.name.encode()) for field in self.model.encoder.fields])
        sums = np.append(0, np.cumsum(checksums[positions]))
        return np.asarray(sums[starts[self.clauses + 1]] - sums[starts[self.clauses]])

    def lacking_in(self, other: "_Outline") -> list[_Rule]:
        noted = _rules(self.model, self.clauses[: self.n_noted])
        # A large machine has millions of conditions, so only clauses on the same fields are spelt out.
        on_same_fields = np.isin(other.field_keys, self.field_keys[: self.n_noted])
        by_subject = defaultdict(list)
        for rule in _rules(other.model, other.clauses[on_same_fields]):
            by_subject[rule.subject].append(rule)
        return [rule for rule in noted if not any(map(rule.overlaps, by_subject[rule.subject]))]


def events(before: ClauseSet | None, after: ClauseSet) -> list[Event]:
    """`before` is None for a first model.

    A rule is the same one while it has the same class, sign and fields, and its conditions overlap the old
    ones: cuts that merely shift are no news. Of a model that is no scorecard, the heaviest clauses count.
    """
    old, new = _Outline.of(before), _Outline.of(after)
    came = [feature for feature in new.curves if feature not in old.curves]
    went = [feature for feature in old.curves if feature not in new.curves]

    found = _rule_events("new_rule", after, new.noun, new.lacking_in(old))
    if before is not None:
        found += _rule_events("dropped_rule", before, old.noun, old.lacking_in(new))
    if came:
        words = "a curve appears" if len(came) == 1 else "curves appear"
        found.append(Event("new_curves", f"{words} for {first_few(came, _MOST_NAMES)}", tuple(came)))
    if went:
        words = "the curve goes" if len(went) == 1 else "the curves go"
        found.append(Event("dropped_curves", f"{words} flat for {first_few(went, _MOST_NAMES)}", tuple(went)))
    return found


def _rules(model: ClauseSet | None, clauses: Ints) -> list[_Rule]:
    if model is None or not len(clauses):
        return []
    starts, positions, allowed = model.conditions
    rules = []
    for clause in clauses.tolist():
        span = slice(starts[clause], starts[clause + 1])
        fields = [model.encoder.fields[position] for position in positions[span]]
        label = model.target.outputs[model.output[clause]]
        subject = label, bool(model.weight[clause] > 0), tuple(field.name for field in fields)
        codes = [own[: field.n_codes] for field, own in zip(fields, allowed[span], strict=True)]
        rules.append(_Rule(clause, subject, tuple(zip(fields, codes, strict=True))))
    return rules


def _rule_events(kind: EventKind, model: ClauseSet, noun: str, rules: list[_Rule]) -> list[Event]:
    is_new = kind == "new_rule"
    found = []
    for rule in rules[:_MOST_RULES]:
        opening = f"new {noun}" if is_new else "dropped"
        text = f"{opening}: {model.text(rule.clause)} ({_direction(model, rule.clause)})"
        found.append(Event(kind, text, _features([rule]), rule.clause if is_new else None))
    if rest := rules[_MOST_RULES:]:
        counted = f"{len(rest)} more {noun}{'s' * (len(rest) > 1)}"
        found.append(Event(kind, f"{counted} {'added' if is_new else 'dropped'}", _features(rest)))
    return found


def _direction(model: ClauseSet, clause: int) -> str:
    wording = model.target.wording(int(model.output[clause]))
    return wording.raises if model.weight[clause] > 0 else wording.lowers


def _features(rules: list[_Rule]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(field.feature for rule in rules for field, _ in rule.conditions))
