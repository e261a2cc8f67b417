"""A column of another model's scores, as the target of a surrogate."""

import numpy as np
import pandas as pd
from scipy.special import logit

from clauselens.arrays import Floats
from clauselens.errors import DataError
from clauselens.tables.notes import no_such_column, quoted

_NEAREST_TO_CERTAIN = 1e-7  # float32, in which most models answer, resolves no more beside 1


def log_odds(probabilities: Floats, among: Floats | None = None) -> Floats:
    """A probability of 0 or 1 was rounded, so it stands half as far from there as the next one does.

    That next one is found `among` these, if they are given, so that a row's value is the same in any batch.
    """
    among = probabilities if among is None else among
    distances = np.minimum(among, 1 - among)
    margin = max(distances[distances > 0].min(initial=0.01) / 2, _NEAREST_TO_CERTAIN)
    margins = np.where(np.isin(probabilities, (0, 1)), margin, _NEAREST_TO_CERTAIN)
    return np.asarray(logit(probabilities.clip(margins, 1 - margins)))


def with_scores_as_target(table: pd.DataFrame, column: str) -> tuple[pd.DataFrame, str]:
    """The table, and its column to learn. Probabilities get a new column of their log-odds."""
    if column not in table.columns:
        raise DataError(no_such_column(column, table.columns, "of scores"))
    scores = table[column]
    if scores.dtype.kind not in "iuf" or scores.nunique() <= 2:
        raise DataError(
            f"Expected a model's scores or probabilities in {quoted(column)}, found classes. "
            "To imitate its decisions, predict that column as any other."
        )
    if not scores.dropna().between(0, 1).all():
        return table, column
    target = f"log-odds of {column}"
    while target in table.columns:
        target += "_"
    return with_log_odds(table, column, target), target


def with_log_odds(
    table: pd.DataFrame, column: str, target: str, first: pd.DataFrame | None = None
) -> pd.DataFrame:
    """`first` is the table that these rows carry on from."""
    probabilities = table[column].to_numpy(np.float64, na_value=np.nan)
    for row in np.flatnonzero((probabilities < 0) | (probabilities > 1)):
        raise DataError(
            f"Row {row:,}, column {quoted(column)}: expected a probability, found {probabilities[row]}."
        )
    table = table.copy(deep=False)
    among = None if first is None else first[column].to_numpy(np.float64, na_value=np.nan)
    table[target] = log_odds(probabilities, among)
    return table
