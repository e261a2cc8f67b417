"""The marks for a missing value. Fewer count among words than among numbers: `None` can be a real level."""

import pyarrow as pa

from clauselens.arrays import Bools
from clauselens.tables.cells import matches

_ANYWHERE = (
    r"\?+|\*{3,}|-{2,}|[–—]|\.{1,3}|…|NaN|nan|NAN|NaT|NULL|null|\\N"
    r"|(?i:n/a|n\.a\.?|<na>|<null>|\(null\)|\(blank\)|#n/a(?: n/a)?|#na|#nv"
    r"|#(?:div/0|value|ref|num|null|wert)!|#name\?)"
)
AMONG_VALUES = (
    _ANYWHERE + r"|[-*/:_]|\*\*|##+|(?i:na|-?nan|null|none|nil|missing|unknown|undefined|blank|empty|tb[acd]"
    r"|n\.?d\.?|n/d|k\. ?a\.?|no data|not (?:available|applicable|known|recorded))"
)
"""What means missing in a column of numbers, dates or truth values."""


def among_values(texts: pa.Array) -> Bools:
    return matches(texts, AMONG_VALUES)


def among_words(levels: pa.Array) -> Bools:
    """Which of a column's distinct texts mean missing."""
    marks = matches(levels, _ANYWHERE)
    if not matches(levels, r"\++").any():
        marks = marks | matches(levels, "-")
    else:
        marks = marks & ~matches(levels, "-+")
    na = matches(levels, "NA|na")
    return marks if na.any() and _are_codes(levels.filter(~(marks | na))) else marks | na


def _are_codes(levels: pa.Array) -> bool:
    """Whether NA would be at home among these, as Namibia or North America."""
    pairs = matches(levels, "[A-Z]{2}|[a-z]{2}") & ~matches(levels, "(?i:no|ok|ja|si)")
    short = pairs | matches(levels, "[A-Z]{2,5}")
    return bool(pairs.any() and short.mean() >= 0.8) or bool(matches(levels, "EMEA|APAC|LATAM").any())
