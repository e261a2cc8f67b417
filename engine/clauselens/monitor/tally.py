"""Counts and sums that stand in for some rows. They add up, so a log of any length takes little memory."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace

import numpy as np
import pandas as pd

from clauselens.archive import Archive, opened
from clauselens.arrays import Codes, Floats
from clauselens.explain.shapley import base_values, pieces_of_rows, shapley_values
from clauselens.model.clause_set import ClauseSet
from clauselens.model.snapshot import Model
from clauselens.schema import Schema

N_BINS = 10  # deciles, as is usual for the population stability index
_LEVELS_KEPT = 100  # of each column: one that is new in every row must not fill the memory
_LETTERS_KEPT = 100  # of a level


@dataclass(frozen=True)
class ScoredTally:
    rows: int
    codes: Floats  # (codes of all fields,): the rows that have each
    score_bins: Floats  # (scores, N_BINS): the rows in each
    score_sums: Floats  # (scores,)
    contributions: Floats  # (features, scores): sums of Shapley values, or 0 for a model without them
    out_of_range: Floats  # (features,): rows beyond the training rows' extremes
    unseen: Floats  # (features,): rows with a level that no training row had
    new_levels: Mapping[str, Counter[str]] = field(default_factory=dict)  # by feature: the commonest of those

    @classmethod
    def total(cls, tallies: Iterable["ScoredTally"]) -> "ScoredTally":
        """Of one or more."""
        tallies = list(tallies)
        sums = [sum(getattr(tally, name) for tally in tallies) for name in ("rows", *_ARRAYS)]
        new_levels: dict[str, Counter[str]] = {}
        for tally in tallies:
            for feature, counts in tally.new_levels.items():
                new_levels.setdefault(feature, Counter()).update(counts)
        return cls(*sums, new_levels)  # type: ignore[call-arg,arg-type]


_ARRAYS = [part.name for part in fields(ScoredTally) if part.type == Floats]


@dataclass(frozen=True)
class Reference:
    """What later rows are compared with: a tally of those that the model has learnt."""

    model: Model
    schema: Schema
    score_edges: Floats  # (scores, N_BINS - 1)
    tally: ScoredTally

    @property
    def has_contributions(self) -> bool:
        return isinstance(self.model, ClauseSet)

    @classmethod
    def of_rows(cls, model: Model, schema: Schema, rows: pd.DataFrame) -> "Reference":
        """Some of these may be out of range themselves: a stream keeps the range of its first rows."""
        reference = cls._of_codes(model, schema, model.encoder.encode(rows))
        tally = replace(reference.tally, out_of_range=_out_of_range(model, rows))
        return replace(reference, tally=tally)

    @classmethod
    def _of_codes(cls, model: Model, schema: Schema, codes: Codes) -> "Reference":
        deciles = np.arange(1, N_BINS) / N_BINS
        edges = np.quantile(model.scores(codes), deciles, axis=0, method="lower").T
        return cls(model, schema, edges, _tally_of_codes(model, edges, codes))

    @classmethod
    def of_model(cls, model: Model) -> "Reference | None":
        """From a model file alone, if it holds a sample of its training rows, as a checklist's does not.

        Shapley values are measured from the training rows' mean, so theirs add up to 0. A scorecard also
        knows how many of those rows had each code.
        """
        background = getattr(model, "background", None)
        if background is None or not background.size:
            return None
        sampled = cls._of_codes(model, model.encoder.schema, background)
        tally = sampled.tally
        if isinstance(model, ClauseSet):
            centred = np.zeros_like(tally.contributions)
            tally = replace(tally, contributions=centred, score_sums=tally.rows * base_values(model))
            if (totals := model.code_totals()) is not None:
                tally = replace(tally, codes=totals)
        return replace(sampled, tally=tally)

    def tally_of(self, rows: pd.DataFrame) -> ScoredTally:
        encoder = self.model.encoder
        tally = _tally_of_codes(self.model, self.score_edges, encoder.encode(rows))
        new_levels = {}
        for position, (feature, (first, *_)) in enumerate(encoder.fields_of.items()):
            if first.other is not None and self.schema[feature].levels:
                without_code = rows[feature][first.outside(rows[feature])]
                unseen = without_code[~without_code.isin(self.schema[feature].levels)]
                tally.unseen[position] = len(unseen)
                counts = Counter(str(level)[:_LETTERS_KEPT] for level in unseen)
                new_levels[feature] = Counter(dict(counts.most_common(_LEVELS_KEPT)))
        return replace(tally, out_of_range=_out_of_range(self.model, rows), new_levels=new_levels)

    def to_bytes(self) -> bytes:
        arrays = {name: getattr(self.tally, name) for name in _ARRAYS} | {"score_edges": self.score_edges}
        return Archive({"rows": self.tally.rows}, arrays).to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes, model: Model, schema: Schema) -> "Reference":
        with opened(data) as archive:
            arrays = archive.arrays
            tally = ScoredTally(archive.take("rows", int), *(arrays[name] for name in _ARRAYS))  # type: ignore[arg-type]
            return cls(model, schema, arrays["score_edges"], tally)


def _out_of_range(model: Model, rows: pd.DataFrame) -> Floats:
    counts = np.zeros(len(model.encoder.features))
    for position, (feature, (first, *_)) in enumerate(model.encoder.fields_of.items()):
        if first.bins is not None:
            counts[position] = first.outside(rows[feature]).sum()
    return counts


def _tally_of_codes(model: Model, score_edges: Floats, codes: Codes) -> ScoredTally:
    encoder, scores, n_rows = model.encoder, model.scores(codes), codes.shape[1]
    n_features = len(encoder.features)
    by_code = [np.bincount(codes[at], minlength=of.n_codes) for at, of in enumerate(encoder.fields)]
    bins = [edges.searchsorted(own) for edges, own in zip(score_edges, scores.T, strict=True)]
    contributions = np.zeros((n_features, scores.shape[1]))
    if isinstance(model, ClauseSet):
        for piece in pieces_of_rows(model, n_rows):
            contributions += shapley_values(model, codes[:, piece]).sum(axis=0)
    return ScoredTally(
        rows=n_rows,
        codes=np.concatenate([np.zeros(0), *by_code]),  # pictures and signals have no fields
        score_bins=np.array([np.bincount(own, minlength=N_BINS) for own in bins], np.float64),
        score_sums=scores.sum(axis=0),
        contributions=contributions,
        out_of_range=np.zeros(n_features),
        unseen=np.zeros(n_features),
    )
