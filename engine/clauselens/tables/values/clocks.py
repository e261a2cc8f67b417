"""Times of day and durations, such as 08:30, 8:30 PM, 36:15:00 and 2 days 04:00:00. They stay text."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clauselens.arrays import Bools, Floats
from clauselens.tables.cells import matches

DAY, HOUR, MINUTE = 86_400, 3600, 60

PATTERN = (
    r"(?:(?P<days>-?\d{1,7}) days?,? ?)?"
    r"(?:(?P<sign>[-+]?)(?P<hours>\d{1,7}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?)?"
)
"""In lower case. Days, a clock, or both; it also fits an empty text."""

_GLANCE = 20  # cells; most columns of words are ruled out by their first few


def look_like_times(texts: pa.Array) -> Bools:
    return matches(pc.utf8_lower(texts), PATTERN) & ~matches(texts, "")


def are_times(column: pd.Series) -> bool:
    """Whether a column holds text, and every cell of it is a time."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    present = column.dropna()
    if present.empty or pd.api.types.infer_dtype(present) != "string":
        return False
    for part in (present.iloc[:_GLANCE], present):
        texts = pa.array(part.unique().tolist(), pa.string())
        if not look_like_times(texts).all():
            return False
    return bool(matches(texts, ".*:.*").any())  # terms such as "30 days" and "60 days" are levels


def seconds(texts: pa.Array) -> Floats:
    """NaN where a text is no time. Two parts are hours and minutes."""
    found = pc.extract_regex(pc.utf8_lower(texts), f"^{PATTERN}$")
    days, sign, hours, minutes, rest, half = (part.fill_null("") for part in found.flatten())
    hour = _numbers(hours)
    hour = np.where(matches(half, "[ap]"), hour % 12 + 12 * matches(half, "p"), hour)
    clock = hour * HOUR + _numbers(minutes) * MINUTE + _numbers(rest)
    total = _numbers(days) * DAY + np.where(matches(sign, "-"), -clock, clock)
    return np.where(look_like_times(texts), np.round(total, 6), np.nan)


def _numbers(digits: pa.Array) -> Floats:
    """A part that was left out is 0."""
    return np.asarray(pc.if_else(pc.equal(digits, ""), "0", digits).cast(pa.float64()))
