"""Make an encoder from training rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from clauselens.arrays import Array
from clauselens.encoding import columns
from clauselens.encoding.cuts import Binning, choose_cuts
from clauselens.encoding.encoder import Bit, Encoder
from clauselens.encoding.fields import (
    DATE_PARTS,
    MAX_CODES,
    MISSING,
    OTHER,
    Bins,
    Field,
    Levels,
    Part,
    measure,
)
from clauselens.errors import DataError
from clauselens.schema import Kind
from clauselens.threads import each

__all__ = ["Binning", "fit_encoder", "most_literals"]

_FEW_LEVELS = 12
_RARE_BELOW = 3


def fit_encoder(
    frame: pd.DataFrame,
    guide: Array | None = None,
    n_bins: int = 16,
    binning: Binning = "auto",
    n_jobs: int | None = None,
) -> Encoder:
    """`guide` is the target that "auto" cuts against: class numbers or floats; -1 or NaN hides a row."""
    if frame.shape[1] == 0:
        raise DataError("Expected at least one column to learn from, found none.")
    series = [column for _, column in frame.items()]
    fields: list[Field] = []
    bits: list[Bit] = []
    for own_fields, own_bits in each(
        lambda i: _feature(series[i], guide, n_bins, binning), len(series), n_jobs
    ):
        bits += [Bit(len(fields) + bit.field, bit.code, bit.versus) for bit in own_bits]
        fields += own_fields
    return Encoder(tuple(fields), tuple(bits))


def most_literals(frame: pd.DataFrame, n_bins: int) -> int:
    """About how many literals an encoder for these rows would have, from a look at the first of them."""
    head = frame.head(10_000)
    return 2 * sum(
        min(column.nunique() + 1, n_bins if column.dtype.kind in "biufM" else MAX_CODES - 1)
        for _, column in head.items()
    )


def _feature(
    column: pd.Series, guide: Array | None, n_bins: int, binning: Binning
) -> tuple[list[Field], list[Bit]]:
    """One column's fields, and its bits with those fields counted from 0."""
    kind = columns.kind_of(column)
    missing = [Bit(0, MISSING)] if kind != "empty" and pd.isna(column.array).any() else []
    if kind == "category" or (kind == "empty" and column.dtype.kind not in "fM"):
        levels, has_rare = _levels(column)
        return [levels], _level_bits(levels, has_rare) + missing
    fields: list[Field] = list(_binned_fields(column, kind, guide, n_bins, binning))
    return fields, [
        Bit(i, code) for i, bins in enumerate(fields) for code in range(2, bins.n_codes)
    ] + missing


def _levels(column: pd.Series) -> tuple[Levels, bool]:
    """The commonest levels in order of their names, and whether any were left out as rare."""
    positions, names = columns.levels(column)
    counts = np.bincount(positions[positions >= 0], minlength=len(names))
    common = np.argsort(-counts, kind="stable")[: MAX_CODES - 2]
    if len(names) > _FEW_LEVELS:
        common = common[counts[common] >= _RARE_BELOW]
    return Levels(str(column.name), tuple(sorted(names[i] for i in common))), len(common) < len(names)


def _level_bits(field: Levels, has_rare: bool) -> list[Bit]:
    codes = range(OTHER if has_rare else OTHER + 1, field.n_codes)
    if len(codes) == 2:
        return [Bit(0, codes[1], versus=codes[0])]
    return [Bit(0, code) for code in codes] if len(codes) > 2 else []


def _binned_fields(
    column: pd.Series, kind: Kind, guide: Array | None, n_bins: int, binning: Binning
) -> Iterator[Bins]:
    feature = str(column.name)
    if kind == "boolean":
        yield Bins(feature, "boolean", (1.0,), 0.0, 1.0, whole=True)
        return
    parts: tuple[Part, ...] = DATE_PARTS if kind == "date" or column.dtype.kind == "M" else ("value",)
    for part in parts:
        values, known = measure(column, part), guide
        if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
            values, known = values[~missing], None if guide is None else guide[~missing]
        if part in DATE_PARTS[1:]:
            cuts = np.unique(values)[1:].tolist()
        else:
            cuts = (_time_cuts if part == "time" else choose_cuts)(values, known, n_bins, binning)
        if cuts or part == parts[0]:
            yield _bins(feature, part, cuts, values)


def _bins(feature: str, part: Part, cuts: list[float], values: Array) -> Bins:
    floating = values.dtype.kind == "f"
    finite = values[np.isfinite(values)] if floating else values
    ends = [float(finite.min()), float(finite.max()), *cuts] if len(finite) else [0.0]
    whole = not floating or bool((finite == np.rint(finite)).all())
    return Bins(feature, part, tuple(cuts), min(ends), max(ends), whole)


def _time_cuts(values: Array, guide: Array | None, n_bins: int, binning: Binning) -> list[float]:
    """Cuts moved to the start of a year, month, day, hour or minute, where that splits the rows alike."""
    distinct = np.unique(values)
    cuts = []
    for i in distinct.searchsorted(choose_cuts(values, guide, n_bins, binning)):
        above = np.datetime64(int(distinct[i]), "s")
        starts = (above.astype(f"M8[{unit}]").astype("M8[s]").astype(np.int64) for unit in "YMDhms")
        cuts.append(float(next(start for start in starts if start > distinct[i - 1])))
    return cuts
