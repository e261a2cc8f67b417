"""Make an encoder from training rows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, issparse

from clauselens.arrays import Array, Codes, Ints
from clauselens.encoding import columns
from clauselens.encoding.columns import Rows
from clauselens.encoding.cuts import Binning
from clauselens.encoding.encoder import Encoder
from clauselens.encoding.fields import FIELD_KINDS, AnyField
from clauselens.encoding.fields.base import MAX_CODES, MAX_TERMS, MISSING, Bit, FitSettings
from clauselens.encoding.fields.number import Number
from clauselens.encoding.fields.text import HAS, Text
from clauselens.encoding.sparse import WIDTH, by_column, sparse_frame
from clauselens.encoding.vocabulary import choose_columns, n_common
from clauselens.errors import DataError, SettingError
from clauselens.schema import Kind
from clauselens.threads import each

MAX_SPECIAL = 64  # in one column; it leaves most of the 256 codes to the bins
_GLANCE_ROWS = 10_000  # enough to tell a column with few values from one with many


def fit_encoder(
    frame: pd.DataFrame,
    guide: Array | None = None,
    n_bins: int = 16,
    binning: Binning = "auto",
    n_jobs: int | None = None,
    special: Mapping[str, Iterable[float]] | None = None,
    max_terms: int = MAX_TERMS,
    word_guide: Array | None = None,
    cuts: Mapping[str, tuple[float, ...]] | None = None,
) -> Encoder:
    """`guide` is the target that "auto" cuts against: class numbers or floats; -1 or NaN hides a row.

    `special` gives, for columns of numbers, the values that are codes and no part of the scale.
    Text columns share `max_terms` evenly. Their terms are chosen against `word_guide`, or else `guide`.
    A column in `cuts` gets exactly those.
    """
    if frame.shape[1] == 0:
        raise DataError("Expected at least one column to learn from, found none.")
    special_of = {str(name): _checked_special(frame, str(name), own) for name, own in (special or {}).items()}
    series = [column for _, column in frame.items()]
    kinds = [columns.kind_of(column) for column in series]
    field_kinds = [_field_kind(column, kind) for column, kind in zip(series, kinds, strict=True)]
    own_terms = max(1, max_terms // max(1, field_kinds.count(Text)))
    word_guide = guide if word_guide is None else word_guide

    def fit_column(i: int) -> tuple[Sequence[AnyField], list[Bit]]:
        own_special = special_of.get(str(series[i].name), ())
        settings = FitSettings(
            guide, n_bins, binning, own_special, own_terms, word_guide, (cuts or {}).get(str(series[i].name))
        )
        own_fields, own_bits = field_kinds[i].fit(series[i], settings)
        if kinds[i] != "empty" and pd.isna(series[i].array).any():
            own_bits.append(Bit(0, MISSING))  # a feature's first field speaks for all
        return own_fields, own_bits

    fields: list[AnyField] = []
    bits: list[Bit] = []
    for own_fields, own_bits in each(fit_column, len(series), n_jobs):
        bits += [Bit(len(fields) + bit.field, bit.code, bit.versus) for bit in own_bits]
        fields += own_fields
    return Encoder(tuple(fields), tuple(bits), width=frame.attrs.get(WIDTH))


def training_frame(X: Rows, y: Any, are_values: bool, max_terms: int | None) -> pd.DataFrame:
    """The rows to fit. Of a sparse matrix with more columns than `max_terms`, the most telling ones."""
    most = max_terms or MAX_TERMS
    if not issparse(X) or X.ndim != 2 or X.shape[1] <= most:
        return columns.as_frame(X)
    matrix, targets = by_column(X), pd.Series(np.ravel(y))
    guide = None
    if len(targets) == matrix.shape[0]:  # if not, the estimator will say so
        guide = (
            pd.to_numeric(targets, errors="coerce").to_numpy(float)
            if are_values
            else pd.factorize(targets)[0]
        )
    presence = csc_array(matrix != 0)
    used = np.flatnonzero(np.diff(presence.indptr))
    chosen = used[choose_columns(presence[:, used], guide, most)]
    return sparse_frame(matrix, sorted(chosen.tolist()))


def text_columns(frame: pd.DataFrame) -> list[str]:
    """Those that would be learnt from word by word."""
    names = [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biufM"]
    return [str(name) for name in names if Text.accepts(frame[name], columns.kind_of(frame[name]))]


def most_terms(frame: pd.DataFrame, max_terms: int) -> int:
    """How many fields the text columns may come to. Each takes a byte for every row."""
    return max_terms if text_columns(frame.head(_GLANCE_ROWS)) else 0


def common_terms(encoder: Encoder, codes: Codes, max_terms: int) -> Ints:
    """The fields of those terms that have their place for being common, whatever the target."""
    terms = np.flatnonzero(encoder.is_term)
    rows = np.array([np.count_nonzero(codes[field] == HAS) for field in terms], np.int64)
    by_rows = pd.Series(terms[np.argsort(-rows, kind="stable")])
    features = encoder.field_feature[by_rows]
    own_terms = max_terms // max(1, len(np.unique(features)))
    return np.sort(by_rows.groupby(features).head(n_common(own_terms)).to_numpy())


def most_literals(frame: pd.DataFrame, n_bins: int) -> int:
    """About how many literals an encoder for these rows would have, from a look at the first of them."""
    n_bits = 0
    for _, column in frame.head(_GLANCE_ROWS).items():
        limit = n_bins if column.dtype.kind in "biufM" else MAX_CODES - 1
        n_bits += min(column.nunique() + 1, limit)
    return 2 * n_bits


def _field_kind(column: pd.Series, kind: Kind) -> type[AnyField]:
    return next(candidate for candidate in FIELD_KINDS if candidate.accepts(column, kind))


def _checked_special(frame: pd.DataFrame, name: str, given: Iterable[float]) -> tuple[float, ...]:
    if name not in frame.columns:
        raise SettingError(f"special: expected the name of a column to learn from, found {name!r}.")
    kind = columns.kind_of(frame[name])
    if not Number.accepts(frame[name], kind):
        raise SettingError(f"special: expected a column of numbers, but {name!r} is of the kind {kind}.")
    values = list(given) if isinstance(given, Iterable) else None
    if values is None or not all(isinstance(value, Real) and math.isfinite(value) for value in values):
        raise SettingError(f"special: expected a list of finite numbers for {name!r}, found {given!r}.")
    distinct = sorted({float(value) for value in values})
    if len(distinct) > MAX_SPECIAL:
        raise SettingError(f"special: expected up to {MAX_SPECIAL} for {name!r}, found {len(distinct)}.")
    return tuple(distinct)
