"""Categories and truth values, whose spellings differ in case and spacing."""

import re
import unicodedata
from collections.abc import Sequence

from clauselens.arrays import Ints

_PAIRS = (
    ("false", "true"),
    ("falsch", "wahr"),
    ("faux", "vrai"),
    ("falso", "verdadero"),
    ("no", "yes"),
    ("n", "y"),
    ("f", "t"),
    ("nein", "ja"),
    ("non", "oui"),
)
TRUTHS = {word: bool(value) for pair in _PAIRS for value, word in enumerate(pair)}
PROGRAM_TRUTHS = frozenset(word for pair in _PAIRS[:4] for word in pair)
"""What programs write for a boolean. A person's yes and no stay words, so that classes show as typed."""

_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_DIGIT_TRUTHS = {"0": False, "1": True, "0.0": False, "1.0": True}


def key(text: str) -> str:
    """What all spellings of one level share: case, spacing and a full stop after a word do not count."""
    words = " ".join(narrowed(text).casefold().split())
    return words[:-1] if words.endswith(".") and words[-2:-1].isalpha() else words


def name_key(name: str) -> str:
    """What all spellings of a column's name share, such as `petal_width` and `Petal Width`."""
    return re.sub(r"(?<=\w)[-_ ](?=\w)", "", key(name))


def narrowed(text: str) -> str:
    """With accents joined to their letters, and East Asian wide letters and digits as plain ones."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_NARROW)


def truth(text: str) -> bool | None:
    return TRUTHS.get(key(text), _DIGIT_TRUTHS.get(text))


def are_truths(texts: Sequence[str]) -> bool:
    """Whether these are the two words of one pair, or all words that programs write."""
    keys = {key(text) for text in texts}
    return bool(keys) and (keys <= PROGRAM_TRUTHS or any(keys == set(pair) for pair in _PAIRS))


def folded(texts: Sequence[str], counts: Ints) -> list[str]:
    """Each text as the commonest spelling of its level."""
    keys = [key(text) for text in texts]
    commonest: dict[str, str] = {}
    for at in (-counts).argsort(kind="stable"):
        commonest.setdefault(keys[at], texts[at])
    return [commonest[level] for level in keys]


def onto_known(texts: Sequence[str], levels: Sequence[str]) -> list[str | None]:
    """The known level that each text means, or None. A spreadsheet's 7 or 7.0 means the code 007."""
    exact = set(levels)
    if exact.issuperset(texts):
        return list(texts)
    by_key = {key(level): level for level in reversed(levels)}
    by_truth = {truth(level): level for level in levels} if are_truths(levels) else {}
    numbers = [(_number(level), level) for level in levels]
    by_number = {number: level for number, level in numbers if number is not None}
    if len(by_number) < sum(number is not None for number, _ in numbers):
        by_number = {}
    return [
        text
        if text in exact
        else by_key.get(key(text)) or by_truth.get(truth(text)) or by_number.get(_number(text))  # type: ignore[arg-type]
        for text in texts
    ]


def onto_truths(texts: Sequence[str], levels: Sequence[str]) -> list[str | None]:
    """For True and False, the one level that says so, whatever other levels there are. Or else None."""
    saying = [[level for level in levels if truth(level) == truth(text)] for text in texts]
    return [found[0] if len(found) == 1 else None for found in saying]


def _number(text: str) -> float | None:
    is_short_decimal = len(text) <= 15 and text.removeprefix("-").replace(".", "", 1).isdecimal()
    return float(text) if is_short_decimal else None
