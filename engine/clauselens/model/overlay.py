"""Edits laid over a card. The recipe learns on without them, and they are laid over each card it makes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clauselens.arrays import Bools, Floats
from clauselens.encoding import Encoder
from clauselens.model.card import Card
from clauselens.model.clause_set import ClauseSet
from clauselens.model.edit import Edit, Evidence
from clauselens.model.scorecard import card_of, conditions_of

_NEAR = 0.5  # rules that share this much of their rows say much the same
_FEWEST_SHARED = 5  # of the background rows: fewer may be shared by chance


def overlaid(learnt: ClauseSet, edits: Sequence[Edit]) -> Card:
    """The model's card with each edit made, in order, at every size."""
    card = card_of(learnt)
    if sets_a_rule(edits):
        card = _with_spare_size(card)
    for edit in edits:
        place = place_of(learnt, edit)
        if place is None:
            continue
        if edit.evidence is None:
            card = _with_step(card, learnt.encoder, edit, *place)
        else:
            card = _with_rule(card, learnt, edit, edit.evidence, *place)
    return card


def sets_a_rule(edits: Sequence[Edit]) -> bool:
    return any(edit.is_rule and edit.weight != 0 for edit in edits)


def place_of(model: ClauseSet, edit: Edit) -> tuple[int, Bools] | None:
    """The edit's score and the (codes,) that it allows. None if the model has no such class or values."""
    encoder, target = model.encoder, model.target
    scored = [target.outputs[output] for output in target.task.scored_outputs]
    positions = {field.name: position for position, field in enumerate(encoder.fields)}
    if edit.output not in scored or any(values.field not in positions for values in edit.conditions):
        return None
    allowed = np.ones(encoder.first_codes[-1], bool)
    for values in edit.conditions:
        position = positions[values.field]
        passing = values.allowed(encoder.fields[position])
        if not passing.any():
            return None
        allowed[_codes(encoder, position)] = passing
    return scored.index(edit.output), allowed


def broken_direction(card: Card, encoder: Encoder, added: Floats, tolerance: float = 0.0) -> int | None:
    """A field along whose scale these (codes,) values go against its direction."""
    for field in np.flatnonzero(card.directions).tolist():
        if (card.directions[field] * np.diff(added[_scale(encoder, field)]) < -tolerance).any():
            return int(field)
    return None


def near_copies(card: Card, model: ClauseSet, score: int, allowed: Bools) -> Bools:
    """(rules,): those that hold on much the same rows as this one, or mostly within it on its own fields."""
    starts = model.encoder.first_codes[:-1]
    code_rows = card.code_rows + 1e-9  # so that a rule on no training row is still like itself

    def share(rules: Bools) -> Floats:
        """Of all rows, were the fields independent. It is finer than the background rows can tell."""
        by_field = np.add.reduceat(rules * code_rows, starts, axis=-1) / np.add.reduceat(code_rows, starts)
        return np.asarray(by_field.prod(axis=-1))

    theirs, both = share(card.rule_allowed), share(card.rule_allowed & allowed)
    alike = both >= _NEAR * (theirs + share(allowed) - both)
    own_fields = ~np.logical_and.reduceat(allowed, starts)
    their_fields = ~np.logical_and.reduceat(card.rule_allowed, starts, axis=1)
    same_subject = their_fields[:, own_fields].all(axis=1)
    nested = same_subject & (both >= _NEAR * np.minimum(theirs, share(allowed)))

    # Real rows also show a copy that is written in other, correlated fields.
    background = starts[:, None] + model.background
    own_rows, their_rows = allowed[background].all(axis=0), card.rule_allowed[:, background].all(axis=1)
    shared, either = (their_rows & own_rows).sum(axis=1), (their_rows | own_rows).sum(axis=1)
    by_proxy = (shared >= _FEWEST_SHARED) & (shared >= _NEAR * either)
    return np.asarray((card.rule_score == score) & (alike | nested | by_proxy))


def rule_text(encoder: Encoder, allowed: Bools) -> str:
    _, fields, passing = conditions_of(allowed[None], encoder)
    return " AND ".join(encoder.describe(*condition) for condition in zip(fields, passing, strict=True))


def _with_spare_size(card: Card) -> Card:
    """With a copy of the curves alone as the second size, which the rules that were set will have alone."""
    alone = card.size_variants[0]
    copies = len(card.biases) + np.arange(len(alone))
    return replace(
        card,
        biases=np.append(card.biases, card.biases[alone]),
        curves=np.vstack([card.curves, card.curves[alone]]),
        rule_weights=np.vstack([card.rule_weights, card.rule_weights[alone]]),
        size_variants=np.vstack([copies, card.size_variants]),
        size_losses=np.append(card.size_losses[0], card.size_losses),
        size=card.size + 1,
    )


def _with_step(card: Card, encoder: Encoder, edit: Edit, score: int, allowed: Bools) -> Card:
    """Under a direction, the rest of the curve goes no further than the step on either side of it."""
    field = [field.name for field in encoder.fields].index(edit.conditions[0].field)
    codes, scale = _codes(encoder, field), _scale(encoder, field)
    variants = np.unique(card.size_variants[:, score])
    own = card.curves[variants]
    own[:, codes] = np.where(allowed[codes], edit.weight, own[:, codes])
    direction = card.directions[field]
    if direction and allowed[scale].any():
        side = np.sign(np.arange(scale.stop - scale.start) - allowed[scale].argmax())
        beyond = direction * side * (own[:, scale] - edit.weight) < 0
        own[:, scale] = np.where(beyond, edit.weight, own[:, scale])
    curves = card.curves.copy()
    curves[variants] = own
    return replace(card, curves=curves)


def _with_rule(
    card: Card, model: ClauseSet, edit: Edit, evidence: Evidence, score: int, allowed: Bools
) -> Card:
    """The rule takes the place of its near copies, at every size but the one without rules."""
    weights = card.rule_weights.copy()
    for rule in np.flatnonzero(near_copies(card, model, score, allowed)):
        if rule_text(model.encoder, card.rule_allowed[rule]) not in edit.spared:
            weights[:, rule] = 0
    card = replace(card, rule_weights=weights)
    breaks = broken_direction(card, model.encoder, np.where(allowed, edit.weight, 0.0)) is not None
    if edit.weight == 0 or breaks:
        return card
    if not _is_rule(card, score, allowed).any():
        card = _with_new_rule(card, model.encoder, score, allowed, evidence)
    weights = card.rule_weights.copy()
    weights[card.size_variants[1:, score], _is_rule(card, score, allowed).argmax()] = edit.weight
    return replace(card, rule_weights=weights)


def _is_rule(card: Card, score: int, allowed: Bools) -> Bools:
    return np.asarray((card.rule_score == score) & (card.rule_allowed == allowed).all(axis=1))


def _with_new_rule(card: Card, encoder: Encoder, score: int, allowed: Bools, evidence: Evidence) -> Card:
    n_rows = card.code_rows[_codes(encoder, 0)].sum()
    return replace(
        card,
        rule_allowed=np.vstack([card.rule_allowed, allowed]),
        rule_score=np.append(card.rule_score, score),
        rule_rows=np.append(card.rule_rows, evidence.share * n_rows),
        rule_observed=np.append(card.rule_observed, evidence.observed),
        rule_expected=np.append(card.rule_expected, evidence.expected),
        rule_weights=np.pad(card.rule_weights, ((0, 0), (0, 1))),
    )


def _codes(encoder: Encoder, field: int) -> slice:
    return slice(encoder.first_codes[field], encoder.first_codes[field + 1])


def _scale(encoder: Encoder, field: int) -> slice:
    first, scale = encoder.first_codes[field], encoder.fields[field].scale
    return slice(first + scale.start, first + scale.stop)
