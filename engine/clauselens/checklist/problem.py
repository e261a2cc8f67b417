"""What a solver works on: one class against the rest, and the best rule of each size found for it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Codes, Ints, Words, pack, unpack
from clauselens.encoding import Encoder
from clauselens.model.checklist_rule import ALWAYS, NEVER, Clause, Rule
from clauselens.model.firing import Program, fire


class Packed(NamedTuple):
    """Rows 64 to a word. The positive ones come first, in words of their own, so no kernel reads a label."""

    truths: Words  # (literals, words)
    counted: Words  # (words,): the bits that are rows
    split: int  # the first word of negative rows
    neighbours: Ints  # (literals, 4): the same test at the two nearest cuts on each side, or -1


@dataclass(frozen=True, eq=False)
class OneVsRest:
    encoder: Encoder
    codes: Codes
    positive: Bools  # (rows,)

    @cached_property
    def packed(self) -> Packed:
        sides = [np.flatnonzero(side) for side in (self.positive, ~self.positive)]
        padded = [np.pad(side, (0, -len(side) % 64), constant_values=-1) for side in sides]
        order = np.concatenate(padded)
        literals = np.arange(self.encoder.n_literals)
        each_alone = Program(self.encoder.literal_tests, literals, np.arange(len(literals) + 1), literals)
        truths = fire(each_alone, np.ascontiguousarray(self.codes.take(order, axis=1)))
        return Packed(truths, pack(order >= 0), len(padded[0]) // 64, _neighbours(self.encoder))

    @property
    def n_rows(self) -> int:
        return len(self.positive)

    def subset(self, rows: Ints) -> "OneVsRest":
        return replace(self, codes=self.codes[:, rows], positive=self.positive[rows])

    def errors(self, rule: Rule) -> int:
        truths, counted, split, _ = self.packed
        n = 64 * len(counted)
        wrong = pack(rule.holds(lambda literal: unpack(truths[literal], n), n))
        wrong[:split] = ~wrong[:split]
        return int(np.bitwise_count(wrong & counted).sum())

    def simplified(self, rule: Rule) -> Rule:
        """Also without pairs of items that say no more than one does, or than none."""
        rule = rule.simplified()
        for c, clause in enumerate(rule.clauses):
            for pair in combinations(clause.literals, 2):
                if shorter := self._without_pair(clause, *pair):
                    return self.simplified(rule.with_clause(c, shorter))
        return rule

    def _without_pair(self, clause: Clause, first: int, second: int) -> Clause | None:
        """Both "is true" and "is false" give every row one tick, or every row that "is not missing"."""
        field, (truths, counted, _, _) = self.encoder.literal_field, self.packed
        if field[first] != field[second] or (truths[first] & truths[second] & counted).any():
            return None
        either = truths[first] | truths[second]
        rest = tuple(literal for literal in clause.literals if literal not in (first, second))
        if not (~either & counted).any():
            return Clause(rest, clause.threshold - 1)
        for literal in np.flatnonzero(field == field[first]).tolist():
            if literal not in rest and not ((truths[literal] ^ either) & counted).any():
                return Clause((*rest, literal), clause.threshold)
        return None

    def partitions(self, count: int, random: np.random.Generator) -> list[Ints]:
        """The rows dealt into parts with equal shares of positives."""
        shuffled = random.permutation(self.n_rows)
        ordered = shuffled[np.argsort(self.positive[shuffled], kind="stable")]
        return [ordered[start::count] for start in range(count)]


class BestRules:
    """The rule with the fewest errors at each size. `best` is the solver's answer, once it has one."""

    def __init__(self, problem: OneVsRest, penalty: float) -> None:
        self.problem, self.penalty = problem, penalty
        self.by_size: dict[int, tuple[int, Rule]] = {}
        self.best: Rule | None = None
        self.objective = np.inf
        self.bound: float | None = None  # no rule's objective is lower
        self.timed_out = False
        self.note(ALWAYS)
        self.note(NEVER)

    def note(self, rule: Rule, errors: int | None = None) -> int:
        """Remember a simplified rule for the curve, and return its errors."""
        errors = self.problem.errors(rule) if errors is None else errors
        if rule.size not in self.by_size or errors < self.by_size[rule.size][0]:
            self.by_size[rule.size] = errors, rule
        return errors

    def offer(self, rule: Rule, errors: int | None = None) -> bool:
        """Make it the answer if it is no worse."""
        rule = self.problem.simplified(rule)
        objective = self.note(rule, errors) + self.penalty * rule.size
        if objective > self.objective:
            return False
        self.best, self.objective = rule, objective
        return True

    def reprice(self, penalty: float) -> None:
        self.penalty, self.objective = penalty, np.inf
        self.offer(self.best_at(penalty))

    def best_at(self, penalty: float) -> Rule:
        return min(self.front(), key=lambda entry: entry[0] + penalty * entry[1].size)[1]

    def front(self) -> list[tuple[int, Rule]]:
        """Errors and rule, smallest first, of those that beat every smaller one."""
        front: list[tuple[int, Rule]] = []
        for size in sorted(self.by_size):
            if not front or self.by_size[size][0] < front[-1][0]:
                front.append(self.by_size[size])
        return front

    def prefer_plain(self) -> None:
        """Turn "is not" into "is" in the answer wherever that costs nothing: it is easier to read."""
        encoder = self.problem.encoder
        while self.best and any(self.offer(rule) for rule in _plainer(self.best, encoder)):
            pass

    def note_prunings(self) -> None:
        """Fill in the curve below the answer, by dropping the least missed literal again and again."""
        rule = self.best or NEVER
        while rule.size:
            rule = min(map(self.problem.simplified, _shortened(rule)), key=self.note)


def _shortened(rule: Rule) -> Iterator[Rule]:
    for c, clause in enumerate(rule.clauses):
        for dropped in clause.literals:
            rest = tuple(literal for literal in clause.literals if literal != dropped)
            for threshold in (clause.threshold, clause.threshold - 1):
                yield rule.with_clause(c, Clause(rest, threshold))


def _plainer(rule: Rule, encoder: Encoder) -> Iterator[Rule]:
    for c, clause in enumerate(rule.clauses):
        for negated in clause.literals:
            field = encoder.literal_field[negated]
            if negated % 2 and not encoder.fields[field].scale:
                for plain in np.flatnonzero(encoder.literal_field == field)[::2].tolist():
                    if plain not in clause.literals:
                        swapped = tuple(plain if j == negated else j for j in clause.literals)
                        yield rule.with_clause(c, Clause(swapped, clause.threshold))


def _neighbours(encoder: Encoder) -> Ints:
    cut_of = [bit.code in encoder.fields[bit.field].scale for bit in encoder.bits]
    field = np.where(np.repeat(cut_of, 2), encoder.literal_field, -1)
    near = (np.arange(len(field))[:, None] + np.array([-4, -2, 2, 4])).astype(np.int64)
    alike = np.pad(field, 4, constant_values=-1)[near + 4] == field[:, None]
    return np.where(alike & (field[:, None] >= 0), near, -1)
