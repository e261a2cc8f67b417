"""A rule: conditions on several fields, with a line for each score that it adds to."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from clauselens.arrays import Bools, Floats, Ints
from clauselens.encoding import Encoder
from clauselens.model.card import Card
from clauselens.model.clause_set import ClauseSet
from clauselens.model.edit import Edit, RuleEvidence
from clauselens.model.terms.base import PlacedEdit, ScoreTerm, against_direction
from clauselens.model.terms.steps import CurveSteps

_NEAR = 0.5  # rules that share this much of their rows say much the same
_FEWEST_SHARED = 5  # of the background rows: fewer may be shared by chance


@dataclass(frozen=True, eq=False)
class RuleTerm(ScoreTerm):
    noun: ClassVar[str] = "rule"

    expected: Floats  # (lines,): the mean outcome that the curves alone expect of its rows
    allowed: Bools  # (codes,): all true in a field that it does not mention
    field: Ints  # (conditions,)
    passing: Bools  # (conditions, most codes of any field)

    @classmethod
    def all_in(cls, card: Card, encoder: Encoder, steps: CurveSteps) -> Iterator[Self]:
        """In the order in which they help most."""
        weights = card.weights
        in_force = np.flatnonzero(weights)
        condition_of, field, passing = conditions_of(card.rule_allowed[in_force], encoder)
        starts = condition_of.searchsorted(np.arange(len(in_force) + 1))
        places_of = defaultdict(list)
        for place, rule in enumerate(in_force):
            places_of[card.rule_allowed[rule].tobytes()].append(place)
        for places in places_of.values():
            rules = in_force[places]
            own = slice(starts[places[0]], starts[places[0] + 1])
            yield cls(
                encoder,
                len(steps.field) + np.array(places),
                card.rule_score[rules],
                weights[rules],
                card.rule_rows[rules],
                card.rule_observed[rules],
                card.rule_expected[rules],
                card.rule_allowed[rules[0]],
                field[own],
                passing[own],
            )

    def conditions(self) -> tuple[Ints, Ints, Bools]:
        n_lines = len(self.clauses)
        clause = np.repeat(self.clauses, len(self.field))
        return clause, np.tile(self.field, n_lines), np.tile(self.passing, (n_lines, 1))

    def labels(self) -> list[str]:
        return [self.title] * len(self.clauses)

    @property
    def title(self) -> str:
        return rule_text(self.encoder, self.allowed)

    @property
    def key(self) -> Hashable:
        return self.allowed.tobytes()

    @classmethod
    def takes(cls, edit: Edit, encoder: Encoder) -> bool:
        return edit.is_rule

    @classmethod
    def key_named_by(cls, placed: PlacedEdit, encoder: Encoder) -> Hashable:
        return placed.allowed.tobytes()

    def lines_set_by(self, placed: PlacedEdit) -> Bools:
        return np.asarray(self.score == placed.score)

    def completed(self, edit: Edit, line: int, card: Card, model: ClauseSet) -> Edit:
        share = self.rows[line] / card.training_rows(self.encoder)
        evidence = RuleEvidence(float(share), float(self.observed[line]), float(self.expected[line]))
        score = int(self.score[line])
        beside_it = _near_copies(card, model, score, self.allowed, is_strict=True) & (card.weights != 0)
        beside_it &= ~_is_rule(card, score, self.allowed)
        spared = tuple(rule_text(self.encoder, allowed) for allowed in card.rule_allowed[beside_it])
        return replace(edit, evidence=evidence, spared=spared, is_strict=True)

    @classmethod
    def check_directions(cls, placed: PlacedEdit, card: Card, model: ClauseSet) -> None:
        field = _broken_direction(placed, card, model.encoder)
        if field is not None:
            raise against_direction(placed.edit, card, model.encoder, field, "Give it the other sign")

    @classmethod
    def edited(cls, placed: PlacedEdit, card: Card, model: ClauseSet) -> Card:
        """The rule takes the place of its near copies, at every size but the one without rules."""
        edit, score, _, allowed = placed
        weights = card.rule_weights.copy()
        for rule in np.flatnonzero(_near_copies(card, model, score, allowed, edit.is_strict)):
            if rule_text(model.encoder, card.rule_allowed[rule]) not in edit.spared:
                weights[:, rule] = 0
        card = replace(card, rule_weights=weights)
        if edit.weight == 0 or _broken_direction(placed, card, model.encoder) is not None:
            return card
        if not _is_rule(card, score, allowed).any():
            card = _with_new_rule(placed, card, model.encoder)
        weights = card.rule_weights.copy()
        weights[card.size_variants[1:, score], _is_rule(card, score, allowed).argmax()] = edit.weight
        return replace(card, rule_weights=weights)


def conditions_of(rule_allowed: Bools, encoder: Encoder) -> tuple[Ints, Ints, Bools]:
    """For each condition of these rules: its rule, its field, and the field's codes that pass."""
    mentioned = ~np.logical_and.reduceat(rule_allowed, encoder.first_codes[:-1], axis=1)
    rule, field = np.nonzero(mentioned)
    places, exists = encoder.code_places
    return rule, field, rule_allowed[rule[:, None], places[field]] & exists[field]


def rule_text(encoder: Encoder, allowed: Bools) -> str:
    _, fields, passing = conditions_of(allowed[None], encoder)
    return " AND ".join(encoder.describe(*condition) for condition in zip(fields, passing, strict=True))


def _broken_direction(placed: PlacedEdit, card: Card, encoder: Encoder) -> int | None:
    return card.broken_direction(encoder, np.where(placed.allowed, placed.edit.weight, 0.0))


def _is_rule(card: Card, score: int, allowed: Bools) -> Bools:
    return np.asarray((card.rule_score == score) & (card.rule_allowed == allowed).all(axis=1))


def _with_new_rule(placed: PlacedEdit, card: Card, encoder: Encoder) -> Card:
    evidence = placed.edit.evidence
    assert evidence is not None
    return replace(
        card,
        rule_allowed=np.vstack([card.rule_allowed, placed.allowed]),
        rule_score=np.append(card.rule_score, placed.score),
        rule_rows=np.append(card.rule_rows, evidence.share * card.training_rows(encoder)),
        rule_observed=np.append(card.rule_observed, evidence.observed),
        rule_expected=np.append(card.rule_expected, evidence.expected),
        rule_weights=np.pad(card.rule_weights, ((0, 0), (0, 1))),
    )


def _near_copies(card: Card, model: ClauseSet, score: int, allowed: Bools, is_strict: bool) -> Bools:
    """(rules,): those on much the same rows as this one, or nested with it and on the same fields."""
    starts = model.encoder.first_codes[:-1]
    # The tiny count keeps a rule that covers no training row from an overlap of 0 / 0 with itself.
    code_rows = card.code_rows + 1e-9

    def share(rules: Bools) -> Floats:
        """Of all rows, were the fields independent. It is finer than the background rows can tell."""
        by_field = np.add.reduceat(rules * code_rows, starts, axis=-1) / np.add.reduceat(code_rows, starts)
        return np.asarray(by_field.prod(axis=-1))

    theirs, both = share(card.rule_allowed), share(card.rule_allowed & allowed)
    alike = both >= _NEAR * (theirs + share(allowed) - both)
    own_fields = ~np.logical_and.reduceat(allowed, starts)
    their_fields = ~np.logical_and.reduceat(card.rule_allowed, starts, axis=1)
    same_subject = their_fields[:, own_fields].all(axis=1)
    if is_strict:  # a new direction often drops one condition, and so brings the rule back wider
        is_wider = ~their_fields[:, ~own_fields].any(axis=1)
        same_subject |= is_wider & (their_fields.sum(axis=1) == own_fields.sum() - 1)
    nested = same_subject & (both >= _NEAR * np.minimum(theirs, share(allowed)))

    # Real rows also show a copy that is written in other, correlated fields.
    background = starts[:, None] + model.background
    own_rows, their_rows = allowed[background].all(axis=0), card.rule_allowed[:, background].all(axis=1)
    shared, either = (their_rows & own_rows).sum(axis=1), (their_rows | own_rows).sum(axis=1)
    by_proxy = (shared >= _FEWEST_SHARED) & (shared >= _NEAR * either)
    return np.asarray((card.rule_score == score) & (alike | nested | by_proxy))
