"""Levels that are bands of a number, such as "25-34". A raw number would score as an unknown level."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from clauselens.errors import DataError

_NUMBER = r"(-?(?:\d+\.?\d*(?:e[+-]?\d+)?|inf))"
_BETWEEN = re.compile(rf"[(\[]?{_NUMBER} ?(?:[-–,]|to) ?<? ?{_NUMBER}[)\]]?")
_BELOW = re.compile(rf"(?:<=?|≤|under|below|up to|less than) ?{_NUMBER}")
_ABOVE = re.compile(rf"(?:>=?|≥|over|above|more than) ?{_NUMBER}|{_NUMBER} ?(?:\+|or more|and over)")


def refuse_raw_numbers(feature: str, levels: tuple[str, ...], unknown: Iterable[str]) -> None:
    """`unknown` are values that are none of the levels."""
    for name in filter(re.compile(_NUMBER).fullmatch, unknown):
        for level, low, high in _bands(levels):
            if low <= float(name) <= high:
                raise DataError(
                    f"Column {feature!r} was learnt as bands, such as {level!r}, but holds {name}. "
                    "Put its values in those bands, or train on the numbers and give the bands as `cuts`."
                )


@lru_cache(maxsize=256)
def _bands(levels: tuple[str, ...]) -> Sequence[tuple[str, float, float]]:
    """Each with its ends. None unless most levels are bands, since a code may look like one."""
    bands = []
    for level in levels:
        words = level.strip().lower()
        if found := _BETWEEN.fullmatch(words):
            bands.append((level, float(found[1]), float(found[2])))
        elif found := _BELOW.fullmatch(words):
            bands.append((level, -math.inf, float(found[1])))
        elif found := _ABOVE.fullmatch(words):
            bands.append((level, float(found[1] or found[2]), math.inf))
    return bands if len(bands) > max(len(levels) / 2, 1) else []
