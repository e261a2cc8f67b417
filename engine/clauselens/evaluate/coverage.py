"""Do new rows still fall inside the bins and levels that the model was made with?"""

from dataclasses import dataclass

import pandas as pd

from clauselens.encoding import Encoder

_MANY_OUTSIDE = 0.05  # a few rows beyond the old extremes are to be expected


@dataclass(frozen=True)
class Coverage:
    """Of so many `rows`, the share with a value that no bin or level was made for."""

    rows: int
    outside: float
    features: dict[str, float]
    """The share for each feature that has many such values, largest first."""


def bin_coverage(encoder: Encoder, table: pd.DataFrame) -> Coverage:
    """The share of these rows that lies outside a model's bins and levels."""
    if table.empty:
        return Coverage(0, 0.0, {})
    table = encoder.select(table)
    outside = pd.DataFrame(False, index=range(len(table)), columns=list(encoder.features))
    for position, field in enumerate(encoder.fields):
        outside[field.feature] |= encoder.outside(position, table[field.feature])
    shares = outside.mean().sort_values(ascending=False, kind="stable")
    many = {str(name): share for name, share in shares.items() if share >= _MANY_OUTSIDE}
    return Coverage(len(table), float(outside.any(axis=1).mean()), many)
