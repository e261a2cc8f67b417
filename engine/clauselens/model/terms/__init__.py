"""What a scorecard adds up. A new kind of term is a `ScoreTerm`, and a line in this table."""

from clauselens.encoding import Encoder
from clauselens.model.card import Card
from clauselens.model.edit import Edit
from clauselens.model.terms.base import ScoreTerm
from clauselens.model.terms.curve import CurveTerm
from clauselens.model.terms.rule import RuleTerm
from clauselens.model.terms.steps import steps_of
from clauselens.model.terms.words import WordsTerm

TERMS: tuple[type[ScoreTerm], ...] = (CurveTerm, WordsTerm, RuleTerm)


def terms_of(card: Card, encoder: Encoder) -> tuple[ScoreTerm, ...]:
    """Those of the size in force."""
    steps = steps_of(card, encoder)
    return tuple(term for kind in TERMS for term in kind.all_in(card, encoder, steps))


def kind_named_by(edit: Edit, encoder: Encoder) -> type[ScoreTerm]:
    return next(kind for kind in TERMS if kind.takes(edit, encoder))
