"""A column of prose. Its first field says whether there is any text, and each further one is a term."""

import json
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Codes, Floats
from clauselens.encoding.columns import composed
from clauselens.encoding.conditions import Condition, HasRun, HasWords
from clauselens.encoding.fields.base import MISSING, Bit, Field, FitSettings
from clauselens.encoding.vocabulary import choose_terms
from clauselens.encoding.words import Splitter, is_run, texts_of, with_composed
from clauselens.errors import DataError
from clauselens.schema import ColumnSchema, Kind
from clauselens.tables.checks.kinds import is_prose

PRESENT = LACKS = 1
HAS = 2
_TERMS_IN_AN_EXAMPLE = 4


@dataclass(frozen=True)
class Text(Field):
    """An empty text is missing. `letters` are the characters that make up words."""

    letters: str

    is_long = True

    @classmethod
    def accepts(cls, column: pd.Series, kind: Kind) -> bool:
        return kind == "category" and is_prose(column)

    @classmethod
    def fit(cls, column: pd.Series, settings: FitSettings) -> tuple[list[Self], list[Bit]]:
        name, texts = str(column.name), texts_of(column)
        splitter = Splitter.fitted(texts)
        chosen = choose_terms(texts, splitter, settings.word_guide, settings.max_terms)
        fields = [cls(name, splitter.letters), *(Term(name, term) for term in chosen)]
        bits = [Bit(position, HAS) for position in range(1, len(fields))]
        if "" in texts and not column.hasnans:  # with missing cells, every kind of column gets this bit
            bits.append(Bit(0, MISSING))
        return cast(list[Self], fields), bits

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter(with_composed(self.letters))

    @property
    def schema(self) -> ColumnSchema:
        return ColumnSchema("text")

    @property
    def n_codes(self) -> int:
        return PRESENT + 1

    def encode(self, column: pd.Series) -> Codes:
        return np.array([PRESENT if text else MISSING for text in texts_of(column)], np.uint8)

    def encode_feature(self, column: pd.Series, others: Sequence[Field]) -> list[Codes]:
        terms = cast(Sequence[Term], others)
        position = {composed(field.term): i for i, field in enumerate(terms)}
        found, counts = array("i"), []
        for text in texts_of(column):
            own = position.keys() & self.splitter.terms(text)
            found.extend(map(position.__getitem__, own))
            counts.append(len(own))
        codes = np.full((len(terms), len(column)), LACKS, np.uint8)
        codes[np.asarray(found), np.repeat(np.arange(len(column)), np.array(counts, np.int64))] = HAS
        return [self.encode(column), *codes]

    def label(self, code: int) -> str:
        return ("missing", "not missing")[code]

    def describe(self, allowed: Bools, as_set: bool) -> str:
        return f"{self.feature} is {self.label(int(allowed.argmax()))}"

    def conditions(self, allowed: Bools) -> list[Condition]:
        """None beyond being missing or not, which is the same for every kind of field."""
        return []

    def examples(self, others: Sequence[Field], random: np.random.Generator, count: int) -> list[Any]:
        terms = [field.term for field in cast(Sequence[Term], others)]
        if not terms:
            return [None]
        return [" ".join(some) for some in random.choice(terms, (count, _TERMS_IN_AN_EXAMPLE)).tolist()]

    def alternatives(self, cell: pd.Series, others: Sequence[Field]) -> tuple[Array, Floats]:
        """A counterfactual does not rewrite text."""
        return np.empty(0, object), np.empty(0)

    def parse(self, typed: str) -> str:
        return typed


@dataclass(frozen=True)
class Term(Field):
    """Whether a text has a word, a pair, a sign or a run of characters. A missing text lacks them all.

    Only the column's `Text` knows how to split it, so that one fits and reads for its terms.
    """

    term: str

    can_be_missing = False

    @classmethod
    def accepts(cls, column: pd.Series, kind: Kind) -> bool:
        return False

    @classmethod
    def fit(cls, column: pd.Series, settings: FitSettings) -> tuple[list[Self], list[Bit]]:
        raise _only_through_text()

    @property
    def schema(self) -> ColumnSchema:
        return ColumnSchema("text")

    @property
    def n_codes(self) -> int:
        return HAS + 1

    @property
    def scale(self) -> range:
        return range(LACKS, HAS + 1)

    def encode(self, column: pd.Series) -> Codes:
        """For a picture of one term. Unlike in `Text`, a letter that training never saw ends no word."""
        texts = texts_of(column)
        splitter = Splitter.fitted(texts)
        return np.array(
            [HAS if composed(self.term) in splitter.terms(text) else LACKS for text in texts], np.uint8
        )

    @property
    def part_name(self) -> str:
        return json.dumps(self.term, ensure_ascii=False)

    @property
    def name(self) -> str:
        return f"{self.part_name} in {self.feature}"

    def label(self, code: int) -> str:
        return ("missing", "absent", "present")[code]

    def describe(self, allowed: Bools, as_set: bool) -> str:
        return f"{self.feature} {'has' if allowed[HAS] else 'lacks'} {self.part_name}"

    def conditions(self, allowed: Bools) -> list[Condition]:
        kind = HasRun if is_run(self.term) else HasWords
        return [kind(composed(self.term), negated=not allowed[HAS])]

    def alternatives(self, cell: pd.Series, others: Sequence[Field]) -> tuple[Array, Floats]:
        raise _only_through_text()

    def parse(self, typed: str) -> str:
        return typed

    def outside(self, column: pd.Series) -> Bools:
        return np.zeros(len(column), bool)


def _only_through_text() -> DataError:
    return DataError("A term is read through the first field of its column, and not by itself.")
