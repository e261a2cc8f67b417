"""Which of a text column's many terms, or of a sparse matrix's many columns, a model gets."""

import numpy as np
import pandas as pd
from scipy.sparse import csc_array
from scipy.stats import rankdata
from sklearn.feature_extraction.text import CountVectorizer

from clauselens.arrays import Array, Floats, Ints
from clauselens.encoding.words import Splitter

MOST_TERMS = 20_000  # that a setting may ask for: each takes a byte for every row
FEWEST_ROWS = 5  # so that no single row's words end up in a model
_MOST_ROWS = 60_000  # counting every pair of more would take much memory, and find the same terms
_COMMON_SHARE = 8  # one term in so many is there for being common, whatever the target
_PICKED_IN_TURN = 300  # each such pick takes longer than the last, and later ones matter little
_FEW_PICKS = 32  # if half of the terms get in anyway, picks only say which come first, to stand in rules
_CANDIDATES = 4000  # for those picks
_DOUBT = 10.0  # rows' worth of no effect, added to each term, so that a rare one must be the clearer
_PAIR_CREDIT = 0.5  # of a pair's gain: it marks a class more purely than a word, but serves fewer rows


def choose_terms(texts: list[str], splitter: Splitter, guide: Array | None, most: int) -> list[str]:
    """The most telling first. `guide` is the target: class numbers or floats; -1 or NaN hides a row's."""
    if len(texts) > _MOST_ROWS:
        by_content = np.argsort(pd.util.hash_array(np.array(texts, object)), kind="stable")
        rows = by_content[np.linspace(0, len(texts) - 1, _MOST_ROWS, dtype=int)]
        texts, guide = [texts[row] for row in rows], None if guide is None else guide[rows]
    vectoriser = CountVectorizer(analyzer=splitter.terms, binary=True, min_df=FEWEST_ROWS, dtype=np.int8)
    try:
        presence = csc_array(vectoriser.fit_transform(texts))
    except ValueError:  # no term is in enough rows
        return []
    varies = np.flatnonzero(np.diff(presence.indptr) < len(texts))
    terms = vectoriser.get_feature_names_out()[varies]
    credit = np.where([" " in term for term in terms], _PAIR_CREDIT, 1.0)
    return list(terms[choose_columns(presence[:, varies], guide, most, credit)])


def choose_columns(presence: csc_array, guide: Array | None, most: int, credit: Floats | None = None) -> Ints:
    """Of a (rows, columns) matrix of ones: the most telling columns first, and among them the commonest.

    `credit` is, for each column, the share of its gain that counts in the picks.
    """
    by_rows = np.argsort(-np.diff(presence.indptr), kind="stable")
    if guide is None or not len(by_rows):
        return by_rows[:most]
    known = np.flatnonzero(~np.isnan(guide) if guide.dtype.kind == "f" else guide >= 0)
    if not len(known):
        return by_rows[:most]
    if credit is None:
        credit = np.ones(len(by_rows))
    telling = _most_telling(presence[known].astype(np.float64), guide[known], most, credit)
    is_common = np.isin(telling, by_rows[: n_common(most)])
    has_room = np.cumsum(~is_common) <= most - is_common.sum()
    return np.asarray(telling[is_common | has_room])


def n_common(most: int) -> int:
    """So many of the commonest terms are sure of a place. That they have one says nothing of the target."""
    return most // _COMMON_SHARE


def _most_telling(presence: csc_array, guide: Array, most: int, credit: Floats) -> Ints:
    """All columns. The first are picked in turn, each for what it adds; the rest follow by chi-squared."""
    rows = np.diff(presence.indptr)
    variances = rows * (1 - rows / len(guide)) + _DOUBT
    covariances = _covariances(presence, guide)
    alone = np.argsort(-(covariances**2).sum(axis=1) / variances, kind="stable")
    best = alone[:_CANDIDATES]
    is_scarce = 2 * most < len(alone)
    count = min(most, _PICKED_IN_TURN if is_scarce else _FEW_PICKS, len(best))
    picked = best[_picked_in_turn(presence[:, best], covariances[best], variances[best], credit[best], count)]
    return np.asarray(pd.unique(np.append(picked, alone)))


def _covariances(presence: csc_array, guide: Array) -> Floats:
    """(columns, classes or 1): summed over the rows. Values count by rank, so that outliers pick no words."""
    n_rows = len(guide)
    if guide.dtype.kind == "f":
        return np.asarray(presence.T @ (rankdata(guide) - (n_rows + 1) / 2))[:, None]
    classes = np.unique(guide, return_inverse=True)[1]
    shares = np.bincount(classes) / n_rows
    observed = (presence.T @ csc_array((np.ones(n_rows), (np.arange(n_rows), classes)))).toarray()
    return np.asarray((observed - np.outer(np.diff(presence.indptr), shares)) / np.sqrt(shares))


def _picked_in_turn(
    presence: csc_array, covariances: Floats, variances: Floats, credit: Floats, count: int
) -> Ints:
    """Forward selection for least squares: each pick is taken out of the others, as in Gram-Schmidt."""
    by_row, rows = presence.tocsr(), np.diff(presence.indptr)
    directions = np.zeros((count, len(rows)))
    picked = np.zeros(count, np.int64)
    for turn in range(count):
        gains = credit * np.einsum("ij,ij->i", covariances, covariances) / variances
        gains[picked[:turn]] = -1
        # Terms that always stand together tie, and rounding must not be what decides between them.
        pick = picked[turn] = (gains >= gains.max() * (1 - 1e-9)).argmax()
        own_rows = presence.indices[presence.indptr[pick] : presence.indptr[pick + 1]]
        together = np.bincount(by_row[own_rows].indices, minlength=len(rows))
        shared = together - rows * (rows[pick] / presence.shape[0])
        length = np.sqrt(variances[pick])
        directions[turn] = (shared - directions[:turn, pick] @ directions[:turn]) / length
        covariances = covariances - np.outer(directions[turn], covariances[pick] / length)
        variances = np.maximum(variances - directions[turn] ** 2, _DOUBT)
    return picked
