"""Made-up rows with the model's answers, by which a user can check an export where it runs.

Their values are the model's own cuts, levels and words, so they hold nothing of the training rows.
"""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from clauselens.encoding import Bins, Field, Number, Term
from clauselens.export.source import Exportable

N_ROWS = 5
_MISSING_SHARE = 0.15
_TERMS_IN_A_TEXT = 4


class CheckRow(TypedDict):
    row: dict[str, Any]
    scores: list[float]
    prediction: Any


def check_rows(model: Exportable) -> list[CheckRow]:
    random, encoder = np.random.default_rng(0), model.encoder
    by_column: dict[str, list[Field]] = {}
    for field in encoder.fields:
        by_column.setdefault(field.feature, []).append(field)
    cells = {column: _cells(fields, random) for column, fields in by_column.items()}
    table = pd.DataFrame(cells, dtype=object)
    codes = encoder.encode(table)
    answers = zip(model.scores(codes).tolist(), model.predictions(codes).tolist(), strict=True)
    return [
        CheckRow(row={column: cells[column][i] for column in cells}, scores=scores, prediction=prediction)
        for i, (scores, prediction) in enumerate(answers)
    ]


def _cells(fields: Sequence[Field], random: np.random.Generator) -> list[Any]:
    """The first row has no missing value."""
    values = _values(fields, random)
    cells = [values[i] for i in random.integers(len(values), size=N_ROWS)]
    return [None if i and random.random() < _MISSING_SHARE else cell for i, cell in enumerate(cells)]


def _values(fields: Sequence[Field], random: np.random.Generator) -> list[Any]:
    first, kind = fields[0], fields[0].schema.kind
    if terms := [field.term for field in fields if isinstance(field, Term)]:
        return [" ".join(some) for some in random.choice(terms, (N_ROWS, _TERMS_IN_A_TEXT)).tolist()]
    if kind == "boolean":
        return [False, True]
    if not isinstance(first, Bins) or kind == "category":
        return [*first.schema.levels] or [None]
    places = [min(first.cuts, default=1.0) - 1, *first.cuts]  # a value on a cut is the likeliest to go astray
    if isinstance(first, Number):
        return [float(place) for place in (*places, *first.special)]
    return [first.spell(place) for place in places]
