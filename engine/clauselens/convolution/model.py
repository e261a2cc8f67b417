"""The model of pictures or signals: an immutable weighted sum of convolutional clauses, its patterns."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Array, Bools, Codes, Floats, Ints, Words, unpack
from clauselens.convolution import kernels
from clauselens.convolution.grid import Grid
from clauselens.convolution.kernels import GROUP, ClauseLists
from clauselens.convolution.pictures import PictureBits
from clauselens.convolution.signals import SignalBits
from clauselens.convolution.windows import Booleanisation, Layers, Window
from clauselens.model.plain import PlainModel
from clauselens.model.target import Target

BITS: dict[str, type[PictureBits | SignalBits]] = {"pictures": PictureBits, "signals": SignalBits}
_POINTS_AT_ONCE = 1 << 18  # their measures stay in the processor's cache
_MOST_ROWS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class PatternBank:
    """Clauses that look through one window."""

    window: Window
    include: Words  # (clauses, words)
    states: Array  # (some clauses, literals) uint8: the automata of its first few, to be watched

    @cached_property
    def literals(self) -> Bools:
        """(clauses, literals)."""
        return unpack(self.include, self.window.n_literals)

    @cached_property
    def lists(self) -> ClauseLists:
        return clause_lists(self.literals, self.literals.sum(axis=1).max(initial=0))


class Pattern(NamedTuple):
    """One clause."""

    number: int
    window: Window
    literals: Bools


@dataclass(frozen=True, eq=False)
class PatternSet(PlainModel):
    """A class's sum is its bias, plus each clause's weight for it times the gain of the clause's matches.

    That gain is log2(1 + matches) if the model `counts`. Otherwise it is 1 for any match, as in the paper.
    """

    kind: str
    encoder: Grid
    target: Target
    bits: Booleanisation
    banks: tuple[PatternBank, ...]
    weights: Array  # (clauses, classes) float32
    bias: Floats  # (classes,)
    counts: bool
    limit: float | None = None  # an adopted machine clips its sums to this, on either side
    temperature: float = 1.0  # the scores over this are log-odds
    sample: Array | None = None  # (rows, channels, height, width): some training rows, once a fit is over

    def sums(self, codes: Codes) -> Floats:
        """(rows, classes), before any clipping."""
        values, weights = self.encoder.values(codes), self.weights.astype(np.float64)
        sums = np.tile(self.bias, (len(values), 1))
        for rows in pieces(len(values), self.bits.layers):
            planes = self.bits.planes(values[rows])
            for bank, clauses in self.numbered_banks:
                matches = kernels.count_matches(bank.window.shifts, bank.lists, planes)
                kernels.add_scores(matches, self.gains, weights[clauses], sums[rows])
        return sums

    def scores(self, codes: Codes) -> Floats:
        sums = self.sums(codes)
        return self.scores_of(sums if self.limit is None else sums.clip(-self.limit, self.limit))

    def scores_of(self, by_class: Array) -> Floats:
        """Sums or weights (..., classes) as (..., scores). Two classes have one score."""
        if by_class.shape[-1] == self.target.n_scores:
            return np.asarray(by_class, np.float64)
        return np.diff(np.asarray(by_class, np.float64))

    def probabilities(self, codes: Codes) -> Floats:
        return self.target.task.probabilities(self.scores(codes) / self.temperature)

    def predictions(self, codes: Codes) -> Array:
        return np.asarray(self.target.labels[self.outputs(codes)])

    def answers(self, codes: Codes) -> tuple[Array, Floats | None]:
        scores, task = self.scores(codes), self.target.task
        return task.predicted_outputs(scores), task.probabilities(scores / self.temperature)

    def outputs(self, codes: Codes) -> Ints:
        """(rows,): the numbers of the predicted classes."""
        return self.target.task.predicted_outputs(self.scores(codes))

    @property
    def background(self) -> Codes:
        """What a monitor compares later rows with. An adopted or unfinished model has none."""
        return self.encoder.codes(np.zeros((0, *self.bits.layers)) if self.sample is None else self.sample)

    def matches(self, planes: Words) -> Array:
        """(rows, clauses): how many patches each clause matches."""
        return np.hstack(
            [kernels.count_matches(bank.window.shifts, bank.lists, planes) for bank in self.banks]
        )

    @cached_property
    def gains(self) -> Floats:
        """For each number of matches."""
        matches = np.arange(math.prod(self.bits.layers[1:]) + 1.0)
        return np.asarray(np.log2(1 + matches) if self.counts else np.sign(matches))

    @cached_property
    def toward(self) -> Floats:
        """(clauses, classes): each weight in the score of each class."""
        by_score = self.scores_of(self.weights)
        sides = map(self.target.task.toward, range(len(self.target.classes)))
        return np.column_stack([sign * by_score[:, score] for score, sign in sides])

    @cached_property
    def numbered_banks(self) -> list[tuple[PatternBank, slice]]:
        """Each with the numbers of its clauses."""
        ends = np.cumsum([len(bank.include) for bank in self.banks]).tolist()
        return [
            (bank, slice(end - len(bank.include), end)) for bank, end in zip(self.banks, ends, strict=True)
        ]

    @cached_property
    def lengths(self) -> Ints:
        """(clauses,): how many literals test the patch, not its position. With none it is a constant."""
        return np.concatenate(
            [bank.literals[:, : 2 * len(bank.window.bits)].sum(axis=1) for bank in self.banks]
        )

    def pattern(self, number: int) -> Pattern:
        bank, clauses = next(pair for pair in self.numbered_banks if number < pair[1].stop)
        return Pattern(number, bank.window, bank.literals[number - clauses.start])

    def store(self, archive: Archive) -> None:
        grid = self.encoder
        rows = _StoredRows(grid.shape, grid.columns, grid.channels_last)
        archive.put("rows", rows)
        archive.put("sums", _StoredSums(len(self.banks), self.counts, self.limit, self.temperature))
        archive.put("target", self.target)
        archive.put("bits", self.bits)
        archive.arrays |= {"weights": self.weights, "bias": self.bias}
        if self.sample is not None:
            archive.arrays["sample"] = self.sample
        for number, bank in enumerate(self.banks):
            archive.arrays |= {f"include{number}": bank.include, f"states{number}": bank.states}

    @classmethod
    def restore(cls, archive: Archive) -> Self:
        kind, target = archive.take("kind", str), archive.take("target", Target)
        bits, stored = archive.take("bits", BITS[kind]), archive.take("sums", _StoredSums)
        grid = Grid((), (), layers=bits.layers, **vars(archive.take("rows", _StoredRows)))
        banks = []
        for number in range(stored.n_banks):
            window = bits.windows[number % len(bits.windows)]
            include = archive.array(f"include{number}", np.uint64, None, -(-window.n_literals // 64))
            banks.append(
                PatternBank(
                    window, include, archive.array(f"states{number}", np.uint8, None, window.n_literals)
                )
            )
        n_clauses, n_classes = sum(len(bank.include) for bank in banks), len(target.classes)
        weights = archive.array("weights", np.float32, n_clauses, n_classes)
        bias = archive.array("bias", np.float64, n_classes)
        sample = (
            archive.array("sample", np.float32, None, *bits.layers) if "sample" in archive.arrays else None
        )
        sums = stored.counts, stored.limit, stored.temperature
        return cls(kind, grid, target, bits, tuple(banks), weights, bias, *sums, sample)


@dataclass(frozen=True)
class _StoredRows:
    shape: tuple[int, ...]
    columns: tuple[str, ...]
    channels_last: bool


@dataclass(frozen=True)
class _StoredSums:
    n_banks: int
    counts: bool
    limit: float | None
    temperature: float


def clause_lists(literals: Bools, room: int) -> ClauseLists:
    """For clauses (clauses, literals) that may come to have `room` literals."""
    lengths = literals.sum(axis=1, dtype=np.int32)
    listed = np.full((len(literals), room + GROUP), literals.shape[1], np.uint16)
    listed[np.arange(room + GROUP) < lengths[:, None]] = np.nonzero(literals)[1]
    return ClauseLists(listed, lengths)


def pieces(n_rows: int, layers: Layers) -> Iterator[slice]:
    """Few enough rows at a time to turn into bits."""
    size = min(max(_POINTS_AT_ONCE // math.prod(layers), 1), _MOST_ROWS_AT_ONCE)
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))
