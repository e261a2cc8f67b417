"""How a stream gains words: between two refits it counts the terms that it does not know."""

import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from typing import cast

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from clauselens.archive import Archive
from clauselens.arrays import Array, Codes, Ints, unpack
from clauselens.encoding import HAS, LACKS, Encoder, Term, Text
from clauselens.encoding.vocabulary import FEWEST_ROWS, choose_columns
from clauselens.encoding.words import texts_of
from clauselens.model.clause_set import ClauseSet

_MOST_AT_ONCE = 100  # new terms of a column at one refit: the most telling, so that room is left for later


@dataclass
class NewWords:
    """A term is known by a checksum until it is in enough rows, so that no single row's words are saved."""

    n_rows: int = 0
    rows_of: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    spelt: dict[int, tuple[str, str]] = field(default_factory=dict)  # the feature and the term

    def note(self, encoder: Encoder, frame: pd.DataFrame) -> None:
        for feature, (text, *terms) in encoder.fields_of.items():
            if not isinstance(text, Text):
                continue
            known = {cast(Term, own).term for own in terms}
            seed = zlib.crc32(feature.encode(errors="replace"))
            for row, cell in enumerate(texts_of(frame[feature]), start=self.n_rows):
                for term in set(text.splitter.terms(cell)) - known:
                    key = zlib.crc32(term.encode(), seed)
                    self.rows_of[key].append(row)
                    if len(self.rows_of[key]) == FEWEST_ROWS:
                        self.spelt[key] = feature, term
        self.n_rows += len(frame)

    def admitted(
        self, model: ClauseSet, guide: Array, max_terms: int, kept: set[str]
    ) -> tuple[Encoder, dict[Term, Ints]]:
        """The encoder with the most telling of them, and the rows of each. `guide` is those rows' target.

        Once a column has its share of `max_terms`, a new term takes the place of one that no clause uses,
        and whose name is not among those `kept`.
        """
        encoder = model.encoder
        found: dict[Term, Ints] = {}
        texts = [own for own in encoder.fields if isinstance(own, Text)]
        for text in texts:
            first, *terms = encoder.fields_of[text.feature]
            room = max(max_terms // len(texts) - len(terms), 0)
            idle = [
                own for own in _idle_terms(model) if own.feature == first.feature and own.name not in kept
            ]
            chosen = self._most_telling(text.feature, guide, min(room + len(idle), _MOST_AT_ONCE))
            replacing = dict(zip(idle, list(chosen)[room:], strict=False))
            encoder = encoder.with_terms(list(chosen)[:room], replacing)
            found |= chosen
        return encoder, found

    def mark(self, codes: Codes, encoder: Encoder, found: dict[Term, Ints]) -> None:
        """`codes` end with the rows that were counted. The admitted words are filled in, in place."""
        for term, rows in found.items():
            position = encoder.field_named[term.name]
            codes[position] = LACKS
            codes[position, rows - self.n_rows] = HAS

    def store(self, archive: Archive) -> None:
        pairs = [(key, row) for key in sorted(self.rows_of) for row in self.rows_of[key]]
        archive.arrays["new_words"] = np.array(pairs, np.uint32).reshape(-1, 2)
        archive.header["new_words"] = self.n_rows, [[key, *self.spelt[key]] for key in sorted(self.spelt)]

    @classmethod
    def restore(cls, archive: Archive) -> "NewWords":
        if "new_words" not in archive.header:
            return cls()
        n_rows, spelt = archive.take("new_words", tuple[int, list[tuple[int, str, str]]])
        words = cls(n_rows, spelt={key: (feature, term) for key, feature, term in spelt})
        for key, row in archive.array("new_words", np.uint32, None, 2).tolist():
            words.rows_of[key].append(row)
        return words

    def _most_telling(self, feature: str, guide: Array, most: int) -> dict[Term, Ints]:
        keys = sorted(key for key, (own, _) in self.spelt.items() if own == feature)
        if not (keys and most):
            return {}
        rows = [np.array(self.rows_of[key]) for key in keys]
        starts = np.cumsum([0, *map(len, rows)])
        presence = csc_array((np.ones(starts[-1]), np.concatenate(rows), starts), (self.n_rows, len(keys)))
        return {Term(*self.spelt[keys[i]]): rows[i] for i in choose_columns(presence, guide, most)}


def with_words_of(encoder: Encoder, old: Encoder, names: set[str]) -> Encoder:
    """With those of an older encoder's words that have these names."""
    for feature, (first, *_) in encoder.fields_of.items():
        named = [own for own in old.fields_of.get(feature, []) if own.name in names]
        lost = [own for own in named if isinstance(own, Term) and own.name not in encoder.field_named]
        if lost and isinstance(first, Text):
            encoder = encoder.with_terms(lost, {})
    return encoder


def _idle_terms(model: ClauseSet) -> list[Term]:
    """The least telling first. Those that a scorecard's rules may use at another size are never idle."""
    encoder = model.encoder
    literals = unpack(np.bitwise_or.reduce(model.include, axis=0), encoder.n_literals)
    is_idle = encoder.is_term.copy()
    is_idle[encoder.leading_fields] = False
    is_idle[encoder.literal_field[literals]] = False
    return [cast(Term, encoder.fields[position]) for position in np.flatnonzero(is_idle)[::-1]]
