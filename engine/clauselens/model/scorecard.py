"""A `Card` as a `ClauseSet`: each step of a curve is a clause on one field, and each rule a longer one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Codes, Floats, Ints
from clauselens.encoding import HAS, MISSING, Encoder
from clauselens.errors import SettingError
from clauselens.jit import kernel
from clauselens.model.card import Card
from clauselens.model.clause_set import ClauseSet, summable
from clauselens.model.new_terms import with_new_terms
from clauselens.model.target import Target
from clauselens.settings import check_range

_EDITED_BITS = 44  # of a float's 53, which leaves room to add up 512 of the largest weight exactly


class Steps(NamedTuple):
    """The steps of all curves, by score and field, then along the scale. Missing values come last."""

    score: Ints  # (steps,)
    field: Ints  # (steps,)
    allowed: Bools  # (steps, most codes of any field): the field's codes in each
    weight: Floats  # (steps,)
    rows: Floats  # (steps,)
    observed: Floats  # (steps,): the mean outcome of those rows, or NaN if there are none


def card_of(model: object) -> Card:
    """The model's card, or a `SettingError` that says which recipe has one."""
    card = getattr(model, "card", None)
    if not isinstance(card, Card):
        raise SettingError('Only a scorecard has curves and rules. Train the model with recipe="scorecard".')
    return card


def scorecard(
    card: Card, encoder: Encoder, target: Target, background: Codes, temperature: float = 1.0
) -> ClauseSet:
    """Its clauses are the card's `steps_of`, and then the rules whose weight is not 0, in that order."""
    steps = steps_of(card, encoder)
    rules = np.flatnonzero(card.weights)
    rule, field, allowed = conditions_of(card.rule_allowed[rules], encoder)
    include = encoder.masks_of(
        np.append(np.arange(len(steps.field)), len(steps.field) + rule),
        np.append(steps.field, field),
        np.vstack([steps.allowed, allowed]),
    )
    outputs = np.array(target.task.scored_outputs)
    bias = np.zeros(len(target.outputs))
    bias[outputs] = card.biases[card.variants]
    return ClauseSet(
        encoder,
        target,
        include,
        outputs[np.append(steps.score, card.rule_score[rules])],
        summable(np.append(steps.weight, card.weights[rules])),
        bias,
        background,
        temperature,
        mirrored=len(outputs) < len(target.outputs),
        card=card,
    )


def rebuilt(model: ClauseSet, card: Card, encoder: Encoder | None = None) -> ClauseSet:
    """The model with the clauses of another card, and all else as it was."""
    built = scorecard(card, encoder or model.encoder, model.target, model.background)
    clauses = {name: getattr(built, name) for name in ("encoder", "include", "output", "weight", "bias")}
    if model.learnt is not None:
        clauses["weight"] = _edited_weights(card, built.encoder, model)
    return replace(model, card=card, **clauses)


def _edited_weights(card: Card, encoder: Encoder, model: ClauseSet) -> Floats:
    """Still summable, but the learnt weights keep their own rounding, and those that were set get less."""
    assert model.learnt is not None
    weights = np.append(steps_of(card, encoder).weight, card.weights[card.weights != 0])
    is_set = np.isin(weights, [edit.weight for edit in model.edits])
    largest_learnt = np.abs(model.learnt.weight).max(initial=0)
    as_learnt = summable(np.append(weights * ~is_set, largest_learnt))[:-1]
    return summable(np.where(is_set, weights, as_learnt), _EDITED_BITS)


def resized(model: ClauseSet, most_rules: int) -> ClauseSet:
    """The largest of the model's sizes with at most this many rules."""
    card = card_of(model)
    check_range("rules", "nothing" if most_rules is None else most_rules, 0, 1_000_000, whole=True)
    card = card.resized(most_rules)
    if model.learnt is not None:
        learnt = card_of(model.learnt)
        spare_sizes = len(card.size_losses) - len(learnt.size_losses)  # for rules that were set by hand
        learnt = replace(learnt, size=max(card.size - spare_sizes, 0))
        model = replace(model, learnt=rebuilt(model.learnt, learnt))
    return rebuilt(model, card)


def with_encoder(model: ClauseSet, encoder: Encoder) -> ClauseSet:
    """The model for an encoder that has gained bits. A new level scores as it did while it was "other"."""
    if len(encoder.fields) > len(model.encoder.fields):
        return with_new_terms(model, encoder)
    if model.card is None:
        return replace(model, encoder=encoder, include=encoder.widened(model.include))
    if model.learnt is not None:
        model = replace(model, learnt=with_encoder(model.learnt, encoder))
    card = card_of(model)
    for first, old, new in zip(encoder.first_codes, model.encoder.fields, encoder.fields, strict=False):
        for code in range(old.n_codes, new.n_codes):
            card = card.with_code(first + code, like=first + (old.other or MISSING))
    return rebuilt(model, card, encoder)


def conditions_of(rule_allowed: Bools, encoder: Encoder) -> tuple[Ints, Ints, Bools]:
    """For each condition of these rules: its rule, its field, and the field's codes that pass."""
    mentioned = ~np.logical_and.reduceat(rule_allowed, encoder.first_codes[:-1], axis=1)
    rule, field = np.nonzero(mentioned)
    places, exists = encoder.code_places
    return rule, field, rule_allowed[rule[:, None], places[field]] & exists[field]


def steps_of(card: Card, encoder: Encoder) -> Steps:
    """Neighbouring bins with one value make a step, and so do all levels with one value."""
    places, exists = encoder.code_places
    curves = card.curves[card.variants]
    score, field = np.nonzero(np.logical_or.reduceat(curves != 0, encoder.first_codes[:-1], axis=1))
    values = curves[score[:, None], places[field]] * exists[field]
    rows = card.code_rows[places[field]] * exists[field]
    scale_stops = np.array([encoder.fields[position].scale.stop for position in field], np.int64)
    numbers = _number_steps(values, rows, scale_stops)
    is_word = encoder.is_term[field]  # lacking a word adds nothing, and gets no line
    numbers[is_word] = np.where(np.arange(numbers.shape[1]) == HAS, 0, -1)
    curve, number = np.nonzero(np.arange(numbers.shape[1]) <= numbers.max(axis=1, initial=-1)[:, None])
    allowed = numbers[curve] == number[:, None]
    score, field = score[curve], field[curve]
    n_rows = (rows[curve] * allowed).sum(axis=1)
    outcomes = (card.code_outcomes[score[:, None], places[field]] * allowed).sum(axis=1)
    observed = outcomes / np.where(n_rows > 0, n_rows, np.nan)
    return Steps(score, field, allowed, values[curve, allowed.argmax(axis=1)], n_rows, observed)


@kernel
def _number_steps(values: Floats, rows: Floats, scale_stops: Ints) -> Ints:
    """(curves, codes): the number of each code's step, or -1 for a code with neither rows nor a value."""
    numbers = np.full(values.shape, -1)
    for curve in range(len(values)):
        value, stop, count = values[curve], scale_stops[curve], 0
        for turn in range(1, len(value) + 1):
            code = turn % len(value)  # the missing one is last
            if 0 < code < stop:
                same = code - 1 if code > 1 and value[code - 1] == value[code] else code
            elif value[code] == 0 and rows[curve, code] == 0:
                continue
            else:
                same = code
                for level in range(1, code if stop == 0 else 0):
                    if value[level] == value[code] and numbers[curve, level] >= 0:
                        same = level
            numbers[curve, code] = count if same == code else numbers[curve, same]
            count += same == code
    return numbers
