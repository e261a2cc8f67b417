"""A scorecard's rules, grouped by the features that they mention and ranked by how much they move scores."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Floats
from clauselens.encoding import Field
from clauselens.model.scorecard import Scorecard
from clauselens.model.terms.rule import RuleTerm

FEW_RULES = 10  # up to here, a plain list is read as quickly as groups
_MOST_OF_THE_EFFECT = 0.8
_MOST_LEADING = 8  # groups: about two screens
_LONGEST_SIDE = 8  # of a grid


class RuleLine(NamedTuple):
    """A rule, and the one of its lines that is shown first."""

    term: RuleTerm
    line: int
    movement: float
    """How far it moves a training row's score from the average, on average."""

    @property
    def clause(self) -> int:
        return int(self.term.clauses[self.line])

    @property
    def weight(self) -> float:
        return float(self.term.weight[self.line])

    @property
    def other_lines(self) -> list[int]:
        """Those for other classes, with the heaviest first."""
        heaviest = np.argsort(-np.abs(self.term.weight), kind="stable").tolist()
        return [line for line in heaviest if line != self.line]


class RuleGrid(NamedTuple):
    """What a group's rules add together, for each band of one field and each of the other."""

    down: list[Bools]
    across: list[Bools]
    weights: Floats  # (down, across)
    is_exact: bool
    """Otherwise bands were pooled, and a cell has the mean as if its two fields were independent."""


@dataclass(frozen=True)
class RuleGroup:
    fields: tuple[int, ...]
    rules: list[RuleLine]
    """The one that moves scores most comes first."""
    share: float
    """Of the movement by all rules."""

    @property
    def names(self) -> list[str]:
        return [self.rules[0].term.encoder.fields[field].name for field in self.fields]

    def grid(self, code_rows: Floats) -> RuleGrid | None:
        """None unless several rules lie on two fields. `code_rows` are the card's."""
        if len(self.fields) != 2 or len(self.rules) < 2:
            return None
        encoder, sides, held = self.rules[0].term.encoder, [], []
        for field in self.fields:
            codes = encoder.codes_of(field)
            passing = np.array([rule.term.allowed[codes] for rule in self.rules])
            rows = code_rows[codes] + 1e-9  # so that a band without rows still has a mean
            sides.append(np.array(_bands(encoder.fields[field], passing, rows)))
            held.append((sides[-1] * rows) @ passing.T / (sides[-1] @ rows)[:, None])  # (bands, rules)
        if max(map(len, sides)) > 2 * _LONGEST_SIDE:  # levels are not pooled
            return None
        weights = held[0] * [rule.weight for rule in self.rules] @ held[1].T
        is_exact = all(np.allclose(shares, shares.round()) for shares in held)
        return RuleGrid(list(sides[0]), list(sides[1]), weights.round(12), is_exact)


def rule_lines(model: Scorecard, score: int | None = None) -> list[RuleLine]:
    """The rules of one score or, by default, each rule once with its heaviest line. In the model's order."""
    found = []
    for term in model.terms_of(RuleTerm):
        weights = np.abs(term.weight) * (True if score is None else term.score == score)
        share = term.rows / model.training_rows
        if weights.any():
            found.append(RuleLine(term, int(weights.argmax()), float(weights @ (2 * share * (1 - share)))))
    return found


def rule_groups(rules: list[RuleLine]) -> list[RuleGroup]:
    """The strongest first. A rule that is alone on its fields joins a group that has those and more."""
    by_fields: dict[frozenset[int], list[RuleLine]] = defaultdict(list)
    for rule in rules:
        by_fields[frozenset(rule.term.field.tolist())].append(rule)
    for fields in sorted(by_fields, key=len, reverse=True):
        wider = [other for other in by_fields if fields < other]
        if wider and len(by_fields[fields]) == 1:
            strongest = max(wider, key=lambda other: _movement(by_fields[other]))
            by_fields[strongest] += by_fields.pop(fields)
    total = _movement(rules) or 1.0
    groups = [
        RuleGroup(tuple(sorted(fields)), sorted(own, key=lambda rule: -rule.movement), _movement(own) / total)
        for fields, own in by_fields.items()
    ]
    return sorted(groups, key=lambda group: -group.share)


def count_leading(groups: list[RuleGroup]) -> int:
    """How many to open with: the few that carry most of the effect."""
    short_of_most = sum(share < _MOST_OF_THE_EFFECT for share in accumulate(group.share for group in groups))
    return min(short_of_most + 1, _MOST_LEADING, len(groups))


def overview(groups: list[RuleGroup]) -> str:
    """Such as "61 rules in 20 groups by their columns. The first 5, with 31 rules, carry 82% of ..."."""
    leading = groups[: count_leading(groups)]
    n_rules, n_leading = (sum(len(group.rules) for group in some) for some in (groups, leading))
    if len(groups) == 1:
        return f"All {n_rules:,} rules are on the same columns."
    words = f"{n_rules:,} rules, in {len(groups):,} groups by their columns."
    if len(leading) == len(groups):
        return words
    first, carry = ("The first", "carries") if len(leading) == 1 else (f"The first {len(leading)}", "carry")
    share = sum(group.share for group in leading)
    return f"{words} {first}, with {n_leading:,} of the rules, {carry} {share:.0%} of the rules' effect."


def _movement(rules: list[RuleLine]) -> float:
    return sum(rule.movement for rule in rules)


def _bands(field: Field, passing: Bools, rows: Floats) -> list[Bools]:
    """Sets of codes that no rule tells apart. `passing` is (rules, codes).

    The whole scale is there, but a code off it only if a rule has it. Too many cuts of the scale give way
    to those nearest to equal shares of the rows.
    """
    codes, scale = np.arange(field.n_codes), np.array(field.scale, np.int64)
    changes = np.flatnonzero(np.diff(passing[:, scale], axis=1).any(axis=0)) + 1
    if len(changes) >= _LONGEST_SIDE:
        below = rows[scale].cumsum()[changes - 1] / rows[scale].sum()
        wanted = np.arange(1, _LONGEST_SIDE) / _LONGEST_SIDE
        changes = np.unique(changes[np.abs(below - wanted[:, None]).argmin(axis=1)])
    bands = [np.isin(codes, run) for run in np.split(scale, changes) if len(run)]
    apart = ~np.isin(codes, scale) & passing.any(axis=0)
    for pattern in np.unique(passing[:, apart], axis=1).T[::-1]:
        bands.append(apart & (pattern == passing.T).all(axis=1))
    return bands
