"""Room in a model, and in encoded rows, for the terms that a stream's text has gained."""

from dataclasses import replace

import numpy as np

from clauselens.arrays import Codes, Ints
from clauselens.encoding import LACKS, Encoder
from clauselens.model.card import Card
from clauselens.model.clause_set import ClauseSet

_CODES_OF_A_TERM = 3


def with_new_terms(model: ClauseSet, encoder: Encoder) -> ClauseSet:
    """It scores as before. The rows that it keeps are taken to lack the new terms."""
    old, errors = model.encoder, model.error_sample
    if errors is not None:
        errors = errors._replace(codes=lacking_new_terms(errors.codes, old, encoder))
    return replace(
        model,
        encoder=encoder,
        include=encoder.widened(model.include),
        background=lacking_new_terms(model.background, old, encoder),
        error_sample=errors,
        card=None if model.card is None else _widened(model.card, old, encoder),
        learnt=None if model.learnt is None else with_new_terms(model.learnt, encoder),
    )


def lacking_new_terms(codes: Codes, old: Encoder, new: Encoder) -> Codes:
    return np.insert(codes, _places(old, new), LACKS, axis=0)


def _places(old: Encoder, new: Encoder) -> Ints:
    """For each new field, the old field that it stands before. A feature's new fields come last in it."""
    before, after = np.bincount(old.field_feature), np.bincount(new.field_feature)
    return np.repeat(np.cumsum(before), after - before)


def _widened(card: Card, old: Encoder, new: Encoder) -> Card:
    fields = _places(old, new)
    codes = np.repeat(old.first_codes[fields], _CODES_OF_A_TERM)
    return replace(
        card,
        code_rows=np.insert(card.code_rows, codes, 0),
        code_outcomes=np.insert(card.code_outcomes, codes, 0, axis=1),
        rule_allowed=np.insert(card.rule_allowed, codes, True, axis=1),
        curves=np.insert(card.curves, codes, 0, axis=1),
        directions=np.insert(card.directions, fields, 0),
    )
