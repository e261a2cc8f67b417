"""A text column opened into its words."""

from typing import NamedTuple

from clauselens.arrays import Bools
from clauselens.encoding import HAS
from clauselens.explain.observed import Observed, observe, outcome_values, part_of
from clauselens.explain.words import word_importance
from clauselens.model.clause_set import ClauseSet
from clauselens_server.records.rows import RunRows
from clauselens_server.views.evidence import evidence
from clauselens_server.views.ranges import effects_and_ranges


class Word(NamedTuple):
    term: str
    effect: float
    importance: float
    observed: Observed
    """In the rows that have it."""


class WordsView(NamedTuple):
    leading: list[Word]
    n_used: int
    counted: str
    """Which rows were counted."""


def leading_words(rows: RunRows, model: ClauseSet, feature: str, output: int, most: int) -> WordsView:
    moves, _ = effects_and_ranges(rows, model, None, None)
    seen = evidence(rows, model.encoder, model.target, None)
    values = outcome_values(model.target, seen.truth, output)

    def observed(has: Bools) -> Observed:
        return observe(model.target, values[has], part_of(seen.exposure, has))

    ranked = word_importance(model, moves[output], seen.codes, feature)
    leading = [
        Word(term, effect, importance, observed(seen.codes[field] == HAS))
        for field, term, effect, _, importance in ranked.head(most).itertuples()
    ]
    return WordsView(leading, len(ranked), seen.words)
