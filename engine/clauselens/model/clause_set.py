"""`ClauseSet`: a model as a weighted sum of clauses. Every prediction and explanation is a function of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Array, Bools, Codes, Floats, Ints, Words, unpack
from clauselens.encoding import Encoder
from clauselens.errors import DataError, SettingError
from clauselens.model.card import Card
from clauselens.model.cutoff import Cutoff
from clauselens.model.edit import Edit
from clauselens.model.firing import (
    Groups,
    Program,
    add_votes,
    compile_clauses,
    fire,
    group_clauses,
    sum_tables,
)
from clauselens.model.intervals import DEFAULT_COVERAGE, ErrorSample, Spread, refuse_too_few, rows_needed
from clauselens.model.point_scale import PointScale
from clauselens.model.target import Target

_HEAVIEST = 3  # clauses in an outline: hundreds of light ones come and go all the time
_COUNTED_AT_ONCE = 8192  # rows: each takes a byte for every clause


class Conditions(NamedTuple):
    """The clauses, simplified to one condition for each field that they mention, in field order.

    Clause c is the conditions starts[c] to starts[c + 1]. A clause that can never fire has none.
    """

    starts: Ints  # (clauses + 1,)
    field: Ints  # (conditions,)
    allowed: Bools  # (conditions, most codes of any field)


class Outline(NamedTuple):
    """What a reader is told of when it comes or goes."""

    curves: list[str]  # their features, the strongest first
    rules: Ints  # clauses, the most telling first
    noun: str = "rule"
    n_noted: int | None = None  # only so many of the first rules are news


@dataclass(frozen=True, eq=False)
class ClauseSet:
    """An output's vote is its bias plus the weights of its clauses that fire. Empty clauses never do.

    The sign of a weight is the clause's polarity. If `mirrored`, there are two classes, all clauses vote
    for the second, and its negative clauses count as the first's positive ones.

    `card`, `edits` and `learnt` mean something only in a `Scorecard`.
    """

    encoder: Encoder
    target: Target
    include: Words  # (clauses, words): the literals of each clause
    output: Ints  # (clauses,): a position in target.outputs
    weight: Floats  # (clauses,)
    bias: Floats  # (outputs,)
    background: Codes  # (fields, rows): some training rows, as bin numbers only
    temperature: float = 1.0
    mirrored: bool = False
    card: Card | None = None
    error_sample: ErrorSample | None = None  # for the intervals of a model of a number
    cutoff: Cutoff | None = None  # None: the likelier class
    edits: tuple[Edit, ...] = ()
    learnt: "ClauseSet | None" = None
    firing_shares: Floats | None = None  # (clauses,): of all training rows, if they were counted
    points: PointScale | None = None  # of a scorecard of two classes

    def __post_init__(self) -> None:
        n, n_outputs, encoder = len(self.weight), len(self.target.outputs), self.encoder
        n_words = -(-encoder.n_literals // 64)
        sound = (
            (self.include.shape, self.output.shape, self.bias.shape) == ((n, n_words), (n,), (n_outputs,))
            and ((self.output >= 0) & (self.output < n_outputs)).all()
            and encoder.covers(self.include)
            and np.isfinite([self.weight.sum(), self.bias.sum(), self.temperature]).all()
            and self.temperature > 0
            and (n_outputs == 2 or not self.mirrored)
            and encoder.holds(self.background)
            and (n_outputs == 2 or self.cutoff is None)
            and (self.points is None or (n_outputs == 2 and self.points.good in self.target.classes))
        )
        if not sound:
            raise DataError("The clauses do not fit their encoder and target.")

    @property
    def kind(self) -> str:
        return "tsetlin"

    @property
    def unedited(self) -> "ClauseSet":
        return self

    @property
    def counts_votes(self) -> bool:
        """Whether a score is read as votes, which only the temperature turns into log-odds."""
        return self.temperature != 1

    @property
    def staged_recipe(self) -> str:
        """The recipe that makes such a model from a machine that learns in stages."""
        return "cascade"

    def parts(self) -> dict[str, int]:
        """What it adds up, as a reader counts it: how many there are of each noun."""
        return {"weighted clause": len(self)}

    def leading_clauses(self) -> Ints:
        """The live clauses, with those most worth watching first."""
        heaviest = np.argsort(-np.abs(self.weight), kind="stable")
        return heaviest[self.live[heaviest]]

    def outline(self) -> Outline:
        return Outline([], self.leading_clauses(), "heavy clause", _HEAVIEST)

    @property
    def lines(self) -> Ints:
        """The clauses whose weights can be read one by one. Those of a machine mean something only in sum."""
        return np.empty(0, np.int64)

    def class_counts(self) -> dict[str, Floats]:
        """By field, (2, bins): the training rows of each of two classes, if they were kept."""
        return {}

    def word_weights(self, score: int) -> dict[str, float]:
        """The words of a text that have a weight of their own in this score."""
        return {}

    def outcome_totals(self) -> tuple[list[float], float] | None:
        """The sum of the training rows' outcomes for each score, and their number, if they were kept."""
        return None

    def code_totals(self) -> Floats | None:
        """How many training rows had each code of each field, if that was kept."""
        return None

    def has_rows(self, field: int, code: int) -> bool:
        """Whether a training row is known to have had this code."""
        return bool((self.background[field] == code).any())

    def counted_on(self, codes: Callable[[], Codes], weight: Floats) -> Self:
        """With the `firing_shares` of its training rows, which are encoded only if they are needed."""
        rows, firing = codes(), np.zeros(len(self))
        for first in range(0, len(weight), _COUNTED_AT_ONCE):
            part = slice(first, first + _COUNTED_AT_ONCE)
            firing += _weight_of_rows(self.firing(rows[:, part]), weight[part])
        return replace(self, firing_shares=firing / weight.sum())

    @cached_property
    def sampling_errors(self) -> Floats:
        """(clauses,): what each adds to the background's mean score, less what it adds to the true mean."""
        shares = self._training_shares()
        if shares is None or len(shares) != len(self):  # `replace` may have brought other clauses
            return np.zeros(len(self))
        in_background = np.bitwise_count(self.firing(self.background)).sum(axis=1) / self.background.shape[1]
        return np.asarray(self.score_weight * (in_background - shares))

    def with_encoder(self, encoder: Encoder) -> Self:
        """The same model, for an encoder that has gained bits, levels or words."""
        return replace(
            self, encoder=encoder, include=encoder.widened(self.include), **self._rows_for(encoder)
        )

    def __len__(self) -> int:
        return len(self.weight)

    @cached_property
    def score_column(self) -> Ints:
        """(clauses,): the score that each clause adds to."""
        return np.asarray(self._toward[self.output, 0], np.int64)

    @cached_property
    def score_weight(self) -> Floats:
        """(clauses,): what a firing clause adds to its score."""
        return np.asarray(self.weight * self._toward[self.output, 1])

    @cached_property
    def score_bias(self) -> Floats:
        """(scores,)."""
        column, sign = self._toward.T
        return np.bincount(column.astype(np.int64), sign * self.bias).astype(np.float64)

    @cached_property
    def cutoff_score(self) -> float | None:
        """The cut-off as a score: the lowest that gives the second class."""
        if self.cutoff is None:
            return None
        return self.cutoff.lowest_score(lambda score: self.probabilities_of(np.array([[score]]))[0, 1])

    def firing(self, codes: Codes) -> Words:
        """(clauses, words): the rows on which each clause fires."""
        return fire(self._program, self._checked(codes))

    def scores(self, codes: Codes) -> Floats:
        """(rows, scores)."""
        scores = np.zeros((self.target.n_scores, codes.shape[1]))
        add_votes(self._program, self._groups, self._tables, self._checked(codes), scores)
        return scores.T + self.score_bias

    @property
    def score_limits(self) -> tuple[float, float] | None:
        """What each score of `by_output` is clipped to before it decides. Our own models clip nothing."""
        return None

    @property
    def by_output(self) -> "ClauseSet":
        """The same model, with a score of its own for each vote that is clipped."""
        return self

    def deciding_scores(self, codes: Codes) -> Floats:
        """(rows, scores): those that probabilities and predictions are made from."""
        return self.scores(codes)

    def probabilities(self, codes: Codes) -> Floats:
        """(rows, classes)."""
        return self.probabilities_of(self.deciding_scores(codes))

    def predictions(self, codes: Codes) -> Array:
        """(rows,): labels, or values for regression."""
        return self.predictions_of(self.deciding_scores(codes))

    def answers(self, codes: Codes) -> tuple[Array, Floats | None]:
        scores = self.deciding_scores(codes)
        return self.target.task.answers(scores / self.temperature, self.outputs_of(scores))

    def probabilities_of(self, scores: Floats) -> Floats:
        return self.target.task.probabilities(scores / self.temperature)

    def outputs_of(self, scores: Floats) -> Ints:
        """(rows,): the position of the predicted output. Without a cut-off, a tie goes to the first class."""
        if self.cutoff_score is not None:
            return (scores[:, 0] >= self.cutoff_score).astype(np.int64)
        return self.target.task.predicted_outputs(scores)

    def predictions_of(self, scores: Floats) -> Array:
        return self.target.predictions(scores, self.outputs_of(scores))

    def intervals(self, codes: Codes, coverage: float = DEFAULT_COVERAGE) -> Floats:
        """(rows, 2): low and high, between which this share of true values falls."""
        return self.spread(coverage).around(codes, self.predictions(codes), coverage)

    def spread(self, coverage: float) -> Spread:
        """What intervals are made from. Raises if the model has none of this coverage."""
        if not self.target.task.has_intervals:
            holds = "is a total over an exposure" if self.target.exposure else self.target.wording().holds
            raise SettingError(f"Intervals are for a number, but {self.target.name!r} {holds}.")
        self._check_error_sample(coverage)
        return self._spread

    def has_intervals(self, coverage: float = DEFAULT_COVERAGE) -> bool:
        return self.error_sample is not None and len(self.error_sample.truth) >= rows_needed(coverage)

    def literals(self) -> Bools:
        """(clauses, literals): the include masks, unpacked."""
        return unpack(self.include, self.encoder.n_literals)

    @cached_property
    def conditions(self) -> Conditions:
        program = self._program
        clause = np.repeat(np.arange(len(self)), np.diff(program.starts))
        literal = program.literals[program.members]
        field = self.encoder.literal_field[literal]
        order = np.lexsort((field, clause))
        clause, field, literal = clause[order], field[order], literal[order]
        first = np.flatnonzero(np.diff(clause * len(self.encoder.fields) + field, prepend=-1))
        allowed = np.logical_and.reduceat(self.encoder.passes[literal], first, axis=0)
        clause, field = clause[first], field[first]
        possible = ~np.isin(clause, clause[~allowed.any(axis=1)])
        starts = clause[possible].searchsorted(np.arange(len(self) + 1))
        return Conditions(starts, field[possible], allowed[possible])

    @property
    def live(self) -> Bools:
        """(clauses,): those that some row could fire."""
        return np.diff(self.conditions.starts) > 0

    def text(self, clause: int) -> str:
        """A live clause in words, such as `30 <= age < 45 AND job is not "student"`."""
        starts, field, allowed = self.conditions
        span = range(starts[clause], starts[clause + 1])
        return " AND ".join(self.encoder.describe(field[i], allowed[i]) for i in span)

    def store(self, archive: Archive, prefix: str = "") -> None:
        archive.put("encoder", self.encoder)
        archive.put("target", self.target)
        archive.header |= {f"{prefix}temperature": self.temperature, f"{prefix}mirrored": self.mirrored}
        for name in ("include", "output", "weight", "bias", "background"):
            archive.arrays[prefix + name] = getattr(self, name)
        if self.firing_shares is not None and len(self.firing_shares) == len(self):
            archive.arrays[f"{prefix}firing_shares"] = self.firing_shares
        if self.error_sample is not None:
            self.error_sample.store(archive, prefix)
        if self.cutoff is not None:
            archive.put(f"{prefix}cutoff", self.cutoff)
        if self.points is not None:
            archive.put(f"{prefix}points", self.points)

    @classmethod
    def restore(cls, archive: Archive, prefix: str = "") -> "ClauseSet":
        """A `Scorecard`, if that is what was stored."""
        from clauselens.model.scorecard import Scorecard

        if Card.is_in(archive, prefix):
            return Scorecard.restore(archive, prefix)
        return cls(**cls._stored_fields(archive, prefix))

    @staticmethod
    def _stored_fields(archive: Archive, prefix: str) -> dict[str, Any]:
        encoder = archive.take("encoder", Encoder)
        has_cutoff = f"{prefix}cutoff" in archive.header
        weight, shares = archive.array(f"{prefix}weight", np.float64, None), None
        if f"{prefix}firing_shares" in archive.arrays:
            shares = archive.array(f"{prefix}firing_shares", np.float64, len(weight))
        return {
            "encoder": encoder,
            "firing_shares": shares,
            "target": archive.take("target", Target),
            "include": archive.array(f"{prefix}include", np.uint64, None, None),
            "output": archive.array(f"{prefix}output", np.int64, None),
            "weight": weight,
            "bias": archive.array(f"{prefix}bias", np.float64, None),
            "background": archive.array(f"{prefix}background", np.uint8, None, None),
            "temperature": archive.take(f"{prefix}temperature", float),
            "mirrored": archive.take(f"{prefix}mirrored", bool),
            "error_sample": ErrorSample.restore(archive, prefix, encoder),
            "cutoff": archive.take(f"{prefix}cutoff", Cutoff) if has_cutoff else None,
            "points": archive.take(f"{prefix}points", PointScale)
            if f"{prefix}points" in archive.header
            else None,
        }

    def _rows_for(self, encoder: Encoder) -> dict[str, Any]:
        """The fields that hold encoded rows, for an encoder that has grown."""
        errors = self.error_sample
        if errors is not None:
            errors = errors._replace(codes=encoder.widened_rows(errors.codes, self.encoder))
        return {"background": encoder.widened_rows(self.background, self.encoder), "error_sample": errors}

    def _training_shares(self) -> Floats | None:
        return self.firing_shares

    def _check_error_sample(self, coverage: float) -> None:
        if self.error_sample is None:
            raise SettingError('Only a scorecard has intervals. Train the model with recipe="scorecard".')
        refuse_too_few(self.error_sample, coverage)

    def _checked(self, codes: Codes) -> Codes:
        if len(codes) != len(self.encoder.fields):
            raise DataError(f"Expected codes of {len(self.encoder.fields)} fields, found {len(codes)}.")
        return np.require(codes, np.uint8, ["C", "W"])

    @cached_property
    def _spread(self) -> Spread:
        assert self.error_sample is not None
        return Spread.of(self.error_sample, self.predictions(self.error_sample.codes), self.encoder)

    @cached_property
    def _toward(self) -> Floats:
        """(outputs, 2): the score that each output's votes go to, and their sign there."""
        task = self.target.task
        return np.array([task.toward(output) for output in range(len(self.target.outputs))])

    @cached_property
    def _program(self) -> Program:
        return compile_clauses(self.encoder, self.include)

    @cached_property
    def _groups(self) -> Groups:
        return group_clauses(self.score_column, np.diff(self._program.starts) > 0)

    @cached_property
    def _tables(self) -> Floats:
        return sum_tables(self._groups, self.score_weight)


def _weight_of_rows(firing: Words, weight: Floats) -> Floats:
    """(clauses,). Counting bits is far quicker, and rows seldom differ in weight."""
    if (weight == weight[0]).all():
        return np.asarray(np.bitwise_count(firing).sum(axis=1) * weight[0])
    return np.asarray(np.einsum("cr,r->c", unpack(firing, len(weight)), weight))


def summable(weights: Floats, bits: int = 32) -> Floats:
    """Rounded to a common binary grid, so that their sums are exact, in any order and in any export."""
    exponent = np.frexp(np.abs(weights).max(initial=0))[1]
    step = 2.0 ** (exponent - bits)
    return np.asarray(np.rint(weights / step) * step)
