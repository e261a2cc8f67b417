"""How a text falls into *terms*: words, pairs of words, signs such as emoji, and runs of characters.

The steps are so plain that SQLite, DuckDB and PostgreSQL can all take them: see `export/sql/words.py`.
"""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from clauselens.encoding.columns import level_text
from clauselens.tables.checks.prose import UNSPACED

_SIGNS = "!?%$£¥₠-⃀←-⯿\U0001f000-\U0001faff"  # tone, money, arrows, dingbats and emoji
_RUN = re.compile(f"[{UNSPACED}]+|[{_SIGNS}]")
_LONGEST_RUN = 3  # characters: most Chinese and Japanese words, and a Thai syllable
_ACCENTED = (0xC0, 0x2000)  # the characters of alphabets that have accents
_APOSTROPHES = "'’"
_EMOJI_STYLES = "\ufe0e\ufe0f\u20e3"  # Unicode files these with the accents


class Occurrence(NamedTuple):
    """`text[start:stop]` is the term."""

    term: str
    start: int
    stop: int


class _Spaces(dict[int, str]):
    """For `str.translate`: whatever is not listed becomes a space."""

    def __missing__(self, character: int) -> str:
        self[character] = " "  # so that Python is not called for it again
        return " "


@dataclass(frozen=True)
class Splitter:
    """A word is a stretch of these letters, in lower case. Any other character ends it."""

    letters: str

    @classmethod
    def fitted(cls, texts: Iterable[str]) -> "Splitter":
        """With the English letters, the digits, and both cases of each letter in these texts."""
        seen = set(string.ascii_lowercase + string.digits)
        for text in texts:
            if not text.isascii():
                seen.update(text)
        letters = set(filter(_is_letter, seen))
        lower = set(map(_folded, letters))
        upper = {letter.upper() for letter in lower if len(letter.upper()) == 1}
        letters |= lower | {letter for letter in upper if _folded(letter) in lower}
        return cls("".join(sorted(letters)))

    @cached_property
    def spelling(self) -> dict[str, str]:
        """What each character of a word is written as."""
        return {letter: _folded(letter) for letter in self.letters} | dict.fromkeys(_APOSTROPHES, "'")

    def terms(self, text: str) -> list[str]:
        words = self._spaced(text).split()
        terms = words + list(map(" ".join, pairwise(words)))
        for run in _RUN.findall(text):
            terms += [run[start:stop] for start, stop in _stretches(len(run))]
        return terms

    def occurrences(self, text: str) -> Iterator[Occurrence]:
        """The same terms, with their places."""
        found = re.finditer("[^ ]+", self._spaced(text))
        words = [Occurrence(word[0], word.start() - 1, word.end() - 1) for word in found]
        yield from words
        for first, second in pairwise(words):
            yield Occurrence(f"{first.term} {second.term}", first.start, second.stop)
        for run in _RUN.finditer(text):
            for start, stop in _stretches(len(run[0])):
                yield Occurrence(run[0][start:stop], run.start() + start, run.start() + stop)

    def _spaced(self, text: str) -> str:
        """A space, and then each character in its place. An apostrophe stays only within a word."""
        padded = f" {text.translate(self._table)} "
        return padded.replace(" '", "  ").replace("' ", "  ")

    @cached_property
    def _table(self) -> _Spaces:
        return _Spaces({ord(character): written for character, written in self.spelling.items()})


def with_composed(letters: str) -> str:
    """Also what these letters and accents join into. Older models kept accents as they were given."""
    if not any(map(unicodedata.combining, letters)):
        return letters
    known = set(letters)
    accented = (chr(code) for code in range(*_ACCENTED))
    return "".join(sorted(known.union(c for c in accented if known >= set(unicodedata.normalize("NFD", c)))))


def is_run(term: str) -> bool:
    """Whether the term counts wherever it stands in a text, and not just between spaces."""
    return _RUN.match(term) is not None


def texts_of(column: pd.Series) -> list[str]:
    """A missing text is an empty one."""
    cells = column.to_numpy(dtype=object, na_value="")
    return [cell if type(cell) is str and cell.isascii() else level_text(cell) for cell in cells]


def _stretches(length: int) -> Iterator[tuple[int, int]]:
    for start in range(length):
        for stop in range(start + 1, min(start + _LONGEST_RUN, length) + 1):
            yield start, stop


def _is_letter(character: str) -> bool:
    """Accents and vowel marks are letters too, or Hindi words would fall apart."""
    if character in _EMOJI_STYLES or is_run(character):
        return False
    return unicodedata.category(character)[0] in "LMN"


def _folded(letter: str) -> str:
    """Always one character, so that every word keeps its place in the text."""
    folded = letter.casefold()
    return folded if len(folded) == 1 else letter.lower()[0]
