"""`Checklist`: the immutable value that predicts, with the shorter and longer rules found beside it."""

import json
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Array, Bools, Codes, Floats, Ints
from clauselens.encoding import Encoder
from clauselens.errors import DataError, SettingError
from clauselens.model.checklist_rule import Rule
from clauselens.model.plain import PlainModel
from clauselens.model.target import Target


@dataclass(frozen=True)
class Branch:
    """A rule, and the class that it gives as a position in `target.classes`."""

    rule: Rule
    output: int


@dataclass(frozen=True)
class DecisionList:
    """The first branch whose rule holds gives the class. If none does, the class is `otherwise`.

    `counts[b][c]` is the number of training rows of class c that branch b took; the last b is `otherwise`.
    """

    branches: tuple[Branch, ...]
    otherwise: int
    counts: tuple[tuple[int, ...], ...]

    @property
    def size(self) -> int:
        return sum(branch.rule.size for branch in self.branches)

    @property
    def outputs(self) -> tuple[int, ...]:
        return (*(branch.output for branch in self.branches), self.otherwise)

    @property
    def rows(self) -> int:
        return sum(map(sum, self.counts))

    @property
    def errors(self) -> int:
        """On the training rows."""
        return self.rows - sum(taken[c] for taken, c in zip(self.counts, self.outputs, strict=True))


@dataclass(frozen=True)
class Improvement:
    """A new best rule, found when `fraction` of the search was done."""

    fraction: float
    objective: float


@dataclass(frozen=True)
class SearchReport:
    """How the search went. `gap` is how far below the objective the optimum may lie, as a share of it."""

    solver: str
    n_clauses: int
    penalty: float
    improvements: tuple[Improvement, ...] = ()
    gap: float | None = None
    timed_out: bool = False


@dataclass(frozen=True)
class _Stored:
    curve: tuple[DecisionList, ...]
    picked: int
    search: SearchReport


@dataclass(frozen=True, eq=False)
class Checklist(PlainModel):
    """`card` predicts. `curve` has the best card found for each size, smallest first, and includes it."""

    encoder: Encoder
    target: Target
    card: DecisionList
    curve: tuple[DecisionList, ...]
    search: SearchReport

    def __post_init__(self) -> None:
        sound = len(self.target.classes) >= 2 and self.card in self.curve and all(map(self._fits, self.curve))
        numbers = [self.search.penalty, self.search.gap or 0.0]
        numbers += [step.fraction + step.objective for step in self.search.improvements]
        if not sound or not all(map(math.isfinite, numbers)):
            raise DataError("The checklist does not fit its encoder and target.")

    @property
    def kind(self) -> Literal["checklist"]:
        return "checklist"

    @property
    def size(self) -> int:
        return self.card.size

    @property
    def objective(self) -> float:
        """Training errors + penalty x size."""
        return self.card.errors + self.search.penalty * self.size

    def picked(self, size: int) -> "Checklist":
        """With the card of this size from `curve` as the one that predicts."""
        for card in self.curve:
            if card.size == size:
                return replace(self, card=card)
        sizes = ", ".join(str(card.size) for card in self.curve)
        raise SettingError(f"Expected the size of a rule that the search found ({sizes}), found {size!r}.")

    def accuracies(self, codes: Codes, classes: Ints, weights: Floats | None = None) -> list[float]:
        """Of each card of `curve`, on rows with these class numbers."""
        right = (self.picked(card.size).outputs(codes) == classes for card in self.curve)
        return [float(np.average(each, weights=weights)) for each in right]

    def reliance(self, codes: Codes) -> Floats:
        """(features,): the share of rows whose class changes when the feature is shuffled among them."""
        encoder, before = self.encoder, self.outputs(codes)
        literals = [j for b in self.card.branches for clause in b.rule.clauses for j in clause.literals]
        order, shares = np.random.default_rng(0).permutation(len(before)), np.zeros(len(encoder.features))
        for feature in set(encoder.field_feature[encoder.literal_field[literals]]):
            shuffled = np.where((encoder.field_feature == feature)[:, None], codes[:, order], codes)
            shares[feature] = np.mean(self.outputs(shuffled) != before)
        return shares

    def truth(self, literal: int, codes: Codes) -> Bools:
        """(rows,): where a literal is true."""
        return np.asarray(self.encoder.passes[literal][codes[self.encoder.literal_field[literal]]])

    def deciding(self, codes: Codes) -> Ints:
        """(rows,): the first branch that holds, or the number of branches if none does."""
        if len(codes) != len(self.encoder.fields):
            raise DataError(f"Expected codes of {len(self.encoder.fields)} fields, found {len(codes)}.")
        n_rows = codes.shape[1]
        holds = [b.rule.holds(lambda literal: self.truth(literal, codes), n_rows) for b in self.card.branches]
        return np.asarray(np.argmax([*holds, np.ones(n_rows, bool)], axis=0), np.int64)

    def outputs(self, codes: Codes) -> Ints:
        """(rows,): the position of the predicted class."""
        return np.array(self.card.outputs, np.int64)[self.deciding(codes)]

    def predictions(self, codes: Codes) -> Array:
        return self.target.labels[self.outputs(codes)]

    def probabilities(self, codes: Codes) -> Floats:
        """(rows, classes): the classes' shares among the training rows that the same branch took."""
        return self.shares[self.deciding(codes)]

    def scores(self, codes: Codes) -> Floats:
        """(rows, scores)."""
        return self.branch_scores[self.deciding(codes)]

    @property
    def branch_scores(self) -> Floats:
        """(branches + 1, scores): the log odds of the second of two classes, or each class's log share."""
        by_branch = np.log(self.shares)
        if self.target.n_scores == 1:
            by_branch = np.diff(by_branch)
        return np.asarray(by_branch)

    @cached_property
    def shares(self) -> Floats:
        """(branches + 1, classes): smoothed, and with the class that is given always ahead."""
        counts = np.array(self.card.counts, np.float64) + 1 / len(self.target.classes)
        for taken, output in zip(counts, self.card.outputs, strict=True):
            taken[output] = max(taken[output], np.delete(taken, output).max() + 0.5)
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    @property
    def excuse(self) -> str:
        """Why a card has no rule."""
        when = " within the time limit" if self.search.timed_out else ""
        return f"No rule that is worth its size was found{when}."

    def store(self, archive: Archive) -> None:
        archive.put("encoder", self.encoder)
        archive.put("target", self.target)
        archive.put("checklist", _Stored(self.curve, self.curve.index(self.card), self.search))

    @classmethod
    def restore(cls, archive: Archive) -> "Checklist":
        stored = archive.take("checklist", _Stored)
        encoder, target = archive.take("encoder", Encoder), archive.take("target", Target)
        return cls(encoder, target, dict(enumerate(stored.curve))[stored.picked], stored.curve, stored.search)

    def __str__(self) -> str:
        lines = []
        for position, branch in enumerate(self.card.branches):
            opening = "Otherwise predict" if position else "Predict"
            lines += self._rule_lines(f"{opening} {self._quoted(branch.output)} if", branch.rule)
        closing = "Otherwise" if lines else f"{self.excuse} Always"
        return "\n".join([*lines, f"{closing} predict {self._quoted(self.card.otherwise)}."])

    __repr__ = __str__

    def _rule_lines(self, opening: str, rule: Rule) -> list[str]:
        if len(rule.clauses) == 1:
            lines, headings, indent = [], [opening], "  "
        else:
            lines = [f"{opening} {quota(rule.threshold, len(rule.clauses), 'groups')}:"]
            headings, indent = [f"  Group {n + 1}, if" for n in range(len(rule.clauses))], "    "
        for heading, clause in zip(headings, rule.clauses, strict=True):
            lines.append(f"{heading} {quota(clause.threshold, len(clause.literals))}:")
            lines += [f"{indent}[ ] {self.encoder.literal_text(literal)}" for literal in clause.literals]
        return lines

    def _quoted(self, output: int) -> str:
        return json.dumps(self.target.classes[output], ensure_ascii=False)

    def _fits(self, card: DecisionList) -> bool:
        n_classes, rules = len(self.target.classes), [branch.rule for branch in card.branches]
        clauses = [clause for rule in rules for clause in rule.clauses]
        return (
            all(0 <= output < n_classes for output in card.outputs)
            and len(card.counts) == len(card.outputs)
            and all(len(taken) == n_classes and min(taken) >= 0 for taken in card.counts)
            and 0 < card.rows < 2**53
            and all(0 < rule.threshold <= len(rule.clauses) < 2**15 for rule in rules)
            and all(0 < clause.threshold <= len(clause.literals) < 2**15 for clause in clauses)
            and all(0 <= literal < self.encoder.n_literals for c in clauses for literal in c.literals)
        )


def quota(threshold: int, count: int, things: str = "") -> str:
    """Such as "at least 2 of these 4 hold"."""
    these = f"of these {count} {things}".rstrip()
    if count == 1:
        return "this holds"
    if count == 2:
        these = f"of these {things}".rstrip()
        return f"either {these} holds" if threshold == 1 else f"both {these} hold"
    if threshold == 1:
        return f"any {these} holds"
    return f"all {these} hold" if threshold == count else f"at least {threshold} {these} hold"
