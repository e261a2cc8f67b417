"""Telling prose, whose words can be learnt from, from names, web addresses and codes."""

import re
from typing import Literal

import pandas as pd

UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Burmese, Khmer
    "\u3041-\u30ff\uff66-\uff9f\u3400-\u9fff\U00020000-\U0003134f"  # Japanese and Chinese
    "\uac00-\ud7a3"  # Korean has spaces, but joins its particles to its words
)
"""The scripts that do not set their words apart, as the inside of a regular expression's brackets."""

Label = Literal["names", "web or mail addresses", "codes"]

_GLANCE = 1000  # values
_CHARACTERS_A_WORD = 2  # in a script without spaces
_LONGEST_NAME = 5  # words, on average; longer values in capitals are headlines
_MOSTLY = 0.8  # leaves room for "van" and "de" in names, and for a few stray cells
_NAME = re.compile(r"(?i:(^|[\W_])(full|first|last|sur|user)?_?names?$)|[a-z]Name$")
_ADDRESS = re.compile(r"\s*(\w+://|www\.|\S+@\S+\.)\S+\s*")
_UNSPACED = re.compile(f"[{UNSPACED}]")


def mean_words(distinct: pd.Series) -> float:
    """Of a column's different values."""
    texts = _glance(distinct)
    spaced, n_unspaced = _UNSPACED.subn(" ", " ".join(texts))
    return (len(spaced.split()) + n_unspaced / _CHARACTERS_A_WORD) / len(texts)


def label_kind(name: str, distinct: pd.Series) -> Label | None:
    """What a column's different values are, if they are addresses, or several words that only label a row."""
    texts = _glance(distinct)
    if not texts:
        return None
    if sum(_ADDRESS.fullmatch(text) is not None for text in texts) >= _MOSTLY * len(texts):
        return "web or mail addresses"
    if not 2 <= mean_words(distinct) <= _LONGEST_NAME:
        return None
    words = [word for text in texts for word in text.split()]
    plain = [word for word in words if not any(map(str.isdigit, word))]
    is_shouted = all(word == word.upper() and not _UNSPACED.search(word) for word in plain)
    if len(plain) <= len(words) * (2 / 3 if is_shouted else 1 / 2):
        return "codes"
    capitalised = [word for word in plain if word.strip("(\"'")[:1].isupper()]
    if _NAME.search(name) or (not is_shouted and len(capitalised) >= _MOSTLY * len(plain)):
        return "names"
    return None


def _glance(distinct: pd.Series) -> list[str]:
    return list(map(str, distinct.head(_GLANCE)))
