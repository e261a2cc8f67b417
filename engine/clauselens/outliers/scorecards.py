"""The scorecards that predict one column. Each row is predicted by one that has not learnt from it.

A row's fold is a hash of its codes. So a training row gets its out-of-fold prediction whenever it is scored,
and there is no difference between scoring the training rows and scoring new ones.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clauselens.archive import Archive
from clauselens.arrays import Codes, Floats, Ints, Words
from clauselens.encoding.fields.base import MAX_CODES
from clauselens.recipes.scorecard.clauses import MOST_CONDITIONS, UNUSED, Clauses, Design
from clauselens.recipes.scorecard.ridge import Fit

FOLDS = 3  # more would take longer, and a scorecard gains little from the last third of the rows
_PRIME = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, which spreads small numbers well


def hashes_of(codes: Codes) -> Words:
    """(rows,): equal for rows with equal codes."""
    hashes = np.ones(codes.shape[1], np.uint64)
    for field in codes:
        hashes = (hashes + field) * _PRIME
        hashes ^= hashes >> np.uint64(32)
    return hashes


def folds_of(codes: Codes) -> Ints:
    return (hashes_of(codes) % np.uint64(FOLDS)).astype(np.int64)


@dataclass(frozen=True)
class Folded:
    """Encoded rows, divided by fold and padded to whole words, as clauses need them."""

    size: int
    members: tuple[Ints, ...]
    codes: tuple[Codes, ...]

    @classmethod
    def of(cls, codes: Codes, folds: Ints) -> "Folded":
        members = tuple(np.flatnonzero(folds == fold) for fold in range(FOLDS))
        padded = tuple(np.pad(codes.take(own, axis=1), ((0, 0), (0, -len(own) % 64))) for own in members)
        return cls(len(folds), members, padded)


@dataclass(frozen=True, eq=False)
class Scorecards:
    """The clauses of one scorecard for each fold and score: its bias, its steps and its rules."""

    fold: Ints  # (clauses,)
    score: Ints  # (clauses,)
    fields: Ints  # (clauses, MOST_CONDITIONS)
    allowed: NDArray[np.uint8]  # (clauses, MOST_CONDITIONS, MAX_CODES / 8): the codes that pass, as bits
    weight: Floats  # (clauses,)

    @classmethod
    def of(cls, fits: list[list[Fit]], inputs: Ints) -> "Scorecards":
        """`fits` are by fold and score. `inputs` are the model's fields that they were given."""
        flat = [(fold, score, fit) for fold, own in enumerate(fits) for score, fit in enumerate(own)]
        folds, scores, fitted = zip(*flat, strict=True)
        sizes = [fit.clauses.size for fit in fitted]
        clauses = Clauses.joined(fit.clauses for fit in fitted)
        return cls(
            np.repeat(folds, sizes),
            np.repeat(scores, sizes),
            np.where(clauses.fields == UNUSED, UNUSED, inputs[clauses.fields]),
            np.packbits(clauses.allowed, axis=2),
            np.concatenate([fit.weights for fit in fitted]),
        )

    @property
    def n_scores(self) -> int:
        return int(self.score.max()) + 1

    def scores(self, rows: Folded) -> Floats:
        """(rows, scores)."""
        scores = np.empty((rows.size, self.n_scores))
        for fold, members in enumerate(rows.members):
            if not len(members):
                continue
            for score in range(self.n_scores):
                own, design = self._fired(rows, fold, score)
                scores[members, score] = design.scores(self.weight[own])[: len(members)]
        return scores

    def effects(self, rows: Folded, score: int) -> Floats:
        """(rows, fields): what each field adds to a score. A rule's weight is shared among its fields."""
        effects = np.zeros((rows.size, len(rows.codes[0])))
        for fold, members in enumerate(rows.members):
            if not len(members):
                continue
            own, design = self._fired(rows, fold, score)
            fields = self.fields[own]
            shares = self.weight[own] / np.maximum((fields != UNUSED).sum(axis=1), 1)
            for field in np.unique(fields[fields != UNUSED]):
                mentions = (fields == field).any(axis=1)
                effects[members, field] = design.take(mentions).scores(shares[mentions])[: len(members)]
        return effects

    def store(self, archive: Archive, prefix: str) -> None:
        archive.arrays[f"{prefix}.places"] = np.column_stack([self.fold, self.score, self.fields])
        archive.arrays[f"{prefix}.allowed"] = self.allowed
        archive.arrays[f"{prefix}.weight"] = self.weight

    @classmethod
    def restore(cls, archive: Archive, prefix: str, n_fields: int, n_scores: int) -> "Scorecards":
        weight = archive.array(f"{prefix}.weight", np.float64, None)
        places = archive.array(f"{prefix}.places", np.int64, len(weight), 2 + MOST_CONDITIONS)
        allowed = archive.array(f"{prefix}.allowed", np.uint8, len(weight), MOST_CONDITIONS, MAX_CODES // 8)
        fold, score, fields = places[:, 0], places[:, 1], places[:, 2:]
        has_every_card = set(zip(fold, score, strict=True)) == set(np.ndindex(FOLDS, n_scores))
        if not (has_every_card and np.isin(fields, range(UNUSED, n_fields)).all()):
            raise ValueError("a column's scorecards do not fit the model")
        return cls(fold, score, fields, allowed, weight)

    def _fired(self, rows: Folded, fold: int, score: int) -> tuple[Ints, Design]:
        own = np.flatnonzero((self.fold == fold) & (self.score == score))
        allowed = np.unpackbits(self.allowed[own], axis=2).view(bool)
        unused = np.zeros(len(own))
        return own, Clauses(self.fields[own], allowed, unused, unused).fired(rows.codes[fold])
