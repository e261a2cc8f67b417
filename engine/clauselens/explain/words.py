"""A text column opened into its words: for one row, and over many."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from clauselens.arrays import Bools, Codes, Floats, Ints
from clauselens.encoding import HAS, LACKS, Encoder, Term, Text
from clauselens.encoding.words import Occurrence, texts_of
from clauselens.errors import SettingError
from clauselens.explain.players import players_of
from clauselens.explain.shapley import checked_background, share_table
from clauselens.model.clause_set import ClauseSet

_CLUSTERED_WORDS = 4  # of a text: its many words must leave room for the other features


class TextSpan(NamedTuple):
    """A stretch of a text. A pair's contribution is shared by its two words."""

    text: str
    contribution: float
    terms: tuple[str, ...]


@dataclass(frozen=True)
class ShadedText:
    """The pieces spell the text. Their contributions and `lacking` add up to the column's Shapley value."""

    feature: str
    pieces: list[TextSpan]
    lacking: float
    """What it counts for that the text lacks other words, or is missing."""

    @property
    def total(self) -> float:
        return sum(piece.contribution for piece in self.pieces) + self.lacking


class LeadingWords(NamedTuple):
    """A text has one Shapley value, which would put its rows on a line. Its leading words get their own."""

    fields: Ints  # (words,)
    effects: Floats  # (words, columns): the part of the text's value that goes with having the word

    @classmethod
    def fitted(
        cls, encoder: Encoder, codes: Codes, contributions: Floats, column_features: Ints
    ) -> "LeadingWords":
        fields = np.flatnonzero(encoder.is_term & (encoder.place_in_feature <= _CLUSTERED_WORDS))
        has = codes[fields].T == HAS
        effects = np.linalg.lstsq(has - has.mean(axis=0), contributions)[0]
        is_own_column = encoder.field_feature[fields, None] == column_features
        return cls(fields, effects * is_own_column)

    def set_apart(self, contributions: Floats, codes: Codes) -> Floats:
        """(rows, columns + words)."""
        has = codes[self.fields].T == HAS
        return np.hstack([contributions - has @ self.effects, has * np.linalg.norm(self.effects, axis=1)])


def shaded_text(model: ClauseSet, row: pd.DataFrame, feature: str, output: int) -> ShadedText:
    """For a table of one row, toward one output."""
    own = _fields_of_text(model.encoder, feature)
    codes = model.encoder.encode(row)
    shares = field_shares(model, codes, output)
    terms = {_term(model.encoder, field): shares[field] for field in own[1:] if codes[field, 0] == HAS}
    text = texts_of(model.encoder.select(row)[feature])[0]
    splitter = cast(Text, model.encoder.fields[own[0]]).splitter
    pieces = _pieces(text, list(splitter.occurrences(text)), terms)
    return ShadedText(feature, pieces, float(shares[own].sum() - sum(terms.values())))


def field_shares(model: ClauseSet, row: Codes, output: int) -> Floats:
    """(fields,): one row's Shapley values toward an output, with each feature's shared among its fields.

    What a feature gets from a clause goes evenly to its conditions that the row fails, or else to all.
    """
    score, sign = model.target.task.toward(output)
    _, field, allowed = model.conditions
    players, background = players_of(model), checked_background(model, None)
    if not len(field):
        return np.zeros(len(model.encoder.fields))
    conditions = np.arange(len(field))
    fails = ~allowed[conditions[:, None], np.hstack([row, background])[field]]  # the row comes first
    player_fails = np.logical_or.reduceat(fails, players.conditions[:-1])
    clause = np.repeat(np.arange(len(model)), np.diff(players.starts))
    weight = sign * model.score_weight[clause] * (model.score_column[clause] == score)
    values = weight * _unit_values(player_fails[:, :1], player_fails[:, 1:], clause)

    player = np.repeat(np.arange(len(clause)), np.diff(players.conditions))
    takes_part = fails[:, 0] | ~player_fails[player, 0]
    shares = takes_part * (values / np.bincount(player, takes_part))[player]
    to_true_mean = sign * model.sampling_errors[clause] * (model.score_column[clause] == score)
    shares += (to_true_mean / np.diff(players.starts)[clause] / np.diff(players.conditions))[player]
    return np.asarray(np.bincount(field, shares, len(model.encoder.fields)), np.float64)


def telling_fields(encoder: Encoder, feature: str, moves: Floats, codes: Codes, most: int) -> list[int]:
    """All of a feature's fields, but of a text's words only those that move these rows' scores most."""
    own = encoder.field_feature == encoder.features.index(feature)
    terms = np.flatnonzero(own & encoder.is_term)
    if not len(terms):
        return list(np.flatnonzero(own).tolist())
    sizes = np.abs(moves[terms, HAS] - moves[terms, LACKS]) * np.count_nonzero(codes[terms] == HAS, axis=1)
    return list(terms[np.argsort(-sizes, kind="stable")[:most]].tolist())


def word_importance(model: ClauseSet, moves: Floats, codes: Codes, feature: str) -> pd.DataFrame:
    """A text's terms, the most important first. `moves` are the `effects` toward one output.

    `effect` is how far having it moves the mean score, against lacking it. `share` is of these rows, and
    `importance` how far it moves a row's score from the mean, on average. The index is its field.
    """
    fields = _fields_of_text(model.encoder, feature)[1:]
    effect = moves[fields, HAS] - moves[fields, LACKS] if len(fields) else np.zeros(0)
    share = (codes[fields] == HAS).sum(axis=1) / max(codes.shape[1], 1)
    terms = pd.array([_term(model.encoder, field) for field in fields], dtype="str")
    importance = 2 * share * (1 - share) * np.abs(effect)
    table = pd.DataFrame({"term": terms, "effect": effect, "share": share, "importance": importance}, fields)
    return table.iloc[np.flatnonzero(effect)].sort_values("importance", ascending=False, kind="stable")


def _unit_values(ours: Bools, theirs: Bools, clause: Ints) -> Floats:
    """(players,): each one's value if its clause weighs 1, by the formula in `shapley.py`."""
    firsts = np.flatnonzero(np.diff(clause, prepend=-1))
    own_clause = np.cumsum(np.diff(clause, prepend=-1) != 0) - 1
    a = np.add.reduceat(theirs, firsts, dtype=np.int32)[own_clause]
    b = np.add.reduceat(ours, firsts, dtype=np.int32)[own_clause]
    both_fail = np.logical_or.reduceat(ours & theirs, firsts)[own_clause]
    share = share_table(max(a.max(), b.max()))
    values = theirs * share[a, b] - ours * share[b, a]
    return np.asarray((values * ~both_fail).mean(axis=1))


def _pieces(text: str, occurrences: list[Occurrence], terms: dict[str, float]) -> list[TextSpan]:
    """A term's contribution goes evenly to the places where it stands, and there to its words."""
    places: dict[str, list[tuple[int, int]]] = {term: [] for term in terms}
    word_from = {found.start: found.stop for found in occurrences if " " not in found.term}
    word_to = {found.stop: found.start for found in occurrences if " " not in found.term}
    for term, start, stop in occurrences:
        if term in terms and " " in term:
            places[term] += [(start, word_from[start]), (word_to[stop], stop)]
        elif term in terms:
            places[term].append((start, stop))
    by_character = np.zeros(len(text))
    terms_at: list[tuple[str, ...]] = [()] * len(text)
    for term, own in places.items():
        if not terms[term]:
            continue
        for start, stop in own:
            by_character[start:stop] += terms[term] / len(own) / (stop - start)
            for at in range(start, stop):
                if term not in terms_at[at]:
                    terms_at[at] += (term,)
    pieces, start = [], 0
    for own_terms, characters in groupby(terms_at):
        stop = start + len(list(characters))
        pieces.append(TextSpan(text[start:stop], float(by_character[start:stop].sum()), own_terms))
        start = stop
    return pieces


def _fields_of_text(encoder: Encoder, feature: str) -> Ints:
    texts = list(encoder.text_features)
    if feature not in texts:
        raise SettingError(f"Expected one of the text columns {texts}, found {feature!r}.")
    return np.flatnonzero(encoder.field_feature == encoder.features.index(feature))


def _term(encoder: Encoder, field: int) -> str:
    return cast(Term, encoder.fields[field]).term
