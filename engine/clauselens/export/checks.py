"""Made-up rows with the model's answers, by which a user can check an export where it runs.

Their values are the model's own cuts, levels and words, so they hold nothing of the training rows.
"""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from clauselens.encoding import Field
from clauselens.export.source import Exportable

N_ROWS = 5
_MISSING_SHARE = 0.15


class CheckRow(TypedDict):
    row: dict[str, Any]
    scores: list[float]
    prediction: Any


def check_rows(model: Exportable) -> list[CheckRow]:
    random, encoder = np.random.default_rng(0), model.encoder
    cells = {column: _cells(fields, random) for column, fields in encoder.fields_of.items()}
    table = pd.DataFrame(cells, dtype=object)
    codes = encoder.encode(table)
    answers = zip(model.scores(codes).tolist(), model.predictions(codes).tolist(), strict=True)
    return [
        CheckRow(row={column: cells[column][i] for column in cells}, scores=scores, prediction=prediction)
        for i, (scores, prediction) in enumerate(answers)
    ]


def _cells(fields: Sequence[Field], random: np.random.Generator) -> list[Any]:
    """The first row has no missing value."""
    first, *others = fields
    values = first.examples(others, random, N_ROWS)
    cells = [values[i] for i in random.integers(len(values), size=N_ROWS)]
    return [None if i and random.random() < _MISSING_SHARE else cell for i, cell in enumerate(cells)]
