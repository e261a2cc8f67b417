"""Values of a numeric target that would ruin a fit."""

import numpy as np

from clauselens.arrays import Floats, Ints
from clauselens.errors import DataError

LARGEST_TARGET = 1e75  # errors are squared, and the spread of those squared again
_FEWEST_ROWS = 20  # among fewer, a value stands apart by chance
_MOST_WILD = 0.02  # of the rows; more are a group of their own
_GAP = 5  # times as far from the median as any other value; a long tail seldom has such a gap


def refuse_huge(name: str, values: Floats) -> None:
    """Missing values pass."""
    huge = np.flatnonzero(np.abs(values) > LARGEST_TARGET)
    if len(huge):
        value = values[huge[0]]
        found = "infinity" if np.isinf(value) else f"{value:g}"
        raise DataError(
            f"Row {huge[0]}, target {name!r}: expected a finite number no larger than {LARGEST_TARGET:g}, "
            f"found {found}. Correct it, or mark it as missing."
        )


def wild_rows(values: Floats) -> Ints:
    """The few rows, furthest first, that stand far apart and outweigh all others in a sum of squares."""
    none = np.empty(0, np.int64)
    if len(values) < _FEWEST_ROWS:
        return none
    distances = np.abs(values - np.median(values))
    most = max(1, int(_MOST_WILD * len(values)))
    furthest = np.argpartition(-distances, most)[: most + 1]
    furthest = furthest[np.argsort(-distances[furthest], kind="stable")]
    far, next_far = distances[furthest[:-1]], distances[furthest[1:]]
    outweigh = 2 * np.cumsum(far**2) > np.sum(distances**2)
    gaps = np.flatnonzero((far > _GAP * next_far) & (next_far > 0) & outweigh)
    return furthest[: gaps[-1] + 1] if len(gaps) else none


def spelt(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def wild_in_words(name: str, values: Floats, wild: Ints) -> str:
    others = np.delete(values, wild)
    more = f" and {len(wild) - 1:,} more as far out" if len(wild) > 1 else ""
    return (
        f"The target {name!r} has the value {spelt(values[wild[0]])}{more}, while all others lie between "
        f"{others.min():g} and {others.max():g}. That can ruin the fit: correct it, or leave it out."
    )
