"""The rows that are most like a given one."""

import numpy as np

from clauselens.arrays import Codes, Floats, Ints
from clauselens.encoding import Encoder


def similar_rows(
    encoder: Encoder, row: Codes, codes: Codes, count: int = 5, importance: Floats | None = None
) -> tuple[Ints, Floats]:
    """The nearest rows' positions in `codes`, nearest first, and their similarity from 0 to 1.

    The distance is Gower's, on bin numbers, with each feature weighted by its `importance`.
    """
    if importance is None or not importance.sum() > 0:
        importance = np.ones(len(encoder.features))
    weights = (importance / importance.sum() / np.bincount(encoder.field_feature))[encoder.field_feature]
    distance = np.zeros(codes.shape[1], np.float32)
    for field in np.flatnonzero(weights).tolist():
        gaps = weights[field] * code_distances(encoder, field, int(row[field, 0]))
        distance += gaps.astype(np.float32).take(codes[field])
    nearest = np.argsort(distance, kind="stable")[:count]
    return nearest, np.clip(1.0 - distance[nearest].astype(np.float64), 0, 1)


def code_distances(encoder: Encoder, field: int, code: int) -> Floats:
    """(codes,): 0 for the same code, the share of the bins crossed for a number, and otherwise 1."""
    codes = np.arange(encoder.fields[field].n_codes)
    scale = encoder.fields[field].scale
    if code not in scale:
        return np.where(codes == code, 0.0, 1.0)
    crossed = np.abs(codes - code) / max(len(scale) - 1, 1)
    return np.where(np.isin(codes, scale), crossed, 1.0)
