"""A scorecard whose effects multiply, as a rating table: a base rate, and a multiplier for each line."""

import numpy as np
import pandas as pd

from clauselens.errors import SettingError
from clauselens.model.clause_set import ClauseSet
from clauselens.model.scorecard import as_scorecard, has_rating
from clauselens.model.terms.curve import CurveTerm

NO_CLAUSE = -1
NO_RATING = (
    "A rating table is of a scorecard whose effects multiply: a count, an amount or a time to an event."
)


def rating_table(model: ClauseSet) -> pd.DataFrame:
    """`feature`, `text` and `multiplier`, indexed by clause. The first line is the base, and has no feature.

    Each curve's base level, with the multiplier 1, is its step with the most exposure. A row's rate is the
    product of the lines that hold for it.
    """
    card = as_scorecard(model)
    if not has_rating(card):
        raise SettingError(NO_RATING)
    base, lines = float(card.score_bias[0]), []
    for term in sorted(card.terms, key=lambda term: (type(term) is not CurveTerm, -term.importance)):
        feature, weights = ", ".join(term.features), card.weight[term.clauses]
        level = float(weights[term.rows.argmax()]) if type(term) is CurveTerm else 0.0
        base += level
        for clause, weight in zip(term.clauses.tolist(), weights, strict=True):
            lines.append((clause, feature, card.text(clause), weight - level))
        if type(term) is CurveTerm and not _lists_every_value(term):
            lines.append((NO_CLAUSE, feature, f"{term.title} is missing or unknown, if not listed", -level))
    clauses, features, texts, effects = zip((NO_CLAUSE, "", "base", base), *lines, strict=True)
    return pd.DataFrame({"feature": features, "text": texts, "multiplier": np.exp(effects)}, list(clauses))


def _lists_every_value(curve: CurveTerm) -> bool:
    return bool(curve.allowed.sum() == curve.encoder.fields[curve.field[0]].n_codes)
