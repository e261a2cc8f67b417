"""How else a level may be spelt, once it has passed through another program."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

import pyarrow as pa

from clauselens.tables.values import missing

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_MARKS = ("", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?", "-", ".")


def plain_number(level: str) -> str | None:
    """Without an exponent, and with no zero to spare: 7 for 007, 7.00 and 0.7e1. None if it is no number."""
    if not _NUMBER.fullmatch(level.strip()):
        return None
    return without_zeros(f"{Decimal(level):f}")


def without_zeros(number: str) -> str:
    return number.rstrip("0").rstrip(".") if "." in number else number


def decomposed(levels: Sequence[str]) -> dict[str, str]:
    """Each level that has accents, under its spelling with the accents apart from their letters."""
    apart = {unicodedata.normalize("NFD", level): level for level in levels}
    return {spelling: level for spelling, level in apart.items() if spelling not in levels}


def missing_marks(levels: Sequence[str]) -> list[str]:
    """The usual texts that the reader of files takes as missing, in a column that has these levels."""
    is_mark = missing.among_words(pa.array([*_MARKS, *levels], pa.string()))
    return [
        mark for mark, yes in zip(_MARKS, is_mark, strict=False) if (yes or not mark) and mark not in levels
    ]
