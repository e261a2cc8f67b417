"""A column at a glance: a small histogram, and its values in a few words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens_dashboard import text

BARS = 16
_MOST_ROWS = 50_000


@dataclass(frozen=True)
class Profile:
    counts: tuple[int, ...]
    """Rows in each bin of a number or date, or of the commonest levels."""
    words: str


def profile(column: pd.Series) -> Profile:
    present = column.dropna()
    if column.dtype.kind == "f":
        present = present[np.isfinite(present)]
    if present.empty:
        return Profile((), "")
    sample = present.iloc[:: -(-len(present) // _MOST_ROWS)]
    if column.dtype.kind not in "iufM":
        counts = sample.value_counts()
        names = " · ".join(text.shorten(level, 18) for level in counts.index[:3])
        return Profile(tuple(counts.iloc[:BARS]), names + " · …" * (len(counts) > 3))
    low, high = present.min(), present.max()
    words = _value(low) if low == high else f"{_value(low)} to {_value(high)}"
    if sample.nunique() <= BARS:
        return Profile(tuple(sample.value_counts().sort_index()), words)
    places = ((sample - low) / (high - low)).to_numpy(float)
    return Profile(tuple(np.histogram(np.nan_to_num(places), BARS, (0, 1))[0].tolist()), words)


def _value(value: object) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    return text.number(value, 4) if isinstance(value, float) and not value.is_integer() else text.cell(value)


def outline(counts: tuple[int, ...]) -> str:
    """The bars as a CSS clip path, so that a histogram is one element. A bar with any rows stays visible."""
    step = 100 / max(len(counts), 5)
    corners = []
    for at, count in enumerate(counts):
        left, right = at * step, (at + 1) * step - 1.2
        top = 100 - (max(6, 100 * count / max(counts)) if count else 0)
        corners += [(left, 100), (left, top), (right, top), (right, 100)]
    return f"polygon({', '.join(f'{x:.1f}% {y:.0f}%' for x, y in corners) or '0 0'})"
