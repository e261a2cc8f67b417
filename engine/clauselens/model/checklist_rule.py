"""A rule in relaxed CNF: at least so many of its clauses have at least so many true literals."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Bools

MAX_LITERALS = 10
"""The most literals that a solver puts in one clause."""


@dataclass(frozen=True, order=True)
class Clause:
    """Holds when at least `threshold` of its literals, as the encoder numbers them, are true."""

    literals: tuple[int, ...]
    threshold: int


@dataclass(frozen=True)
class Rule:
    """Holds when at least `threshold` of its clauses do."""

    clauses: tuple[Clause, ...]
    threshold: int

    @property
    def size(self) -> int:
        return sum(len(clause.literals) for clause in self.clauses)

    def holds(self, truth: Callable[[int], Bools], n_rows: int) -> Bools:
        """(rows,), given a function from a literal to the rows on which it is true."""
        passed = np.zeros(n_rows, np.int16)
        for clause in self.clauses:
            ticks = np.zeros(n_rows, np.int16)
            for literal in clause.literals:
                ticks += truth(literal)
            passed += ticks >= clause.threshold
        return passed >= self.threshold

    def with_clause(self, position: int, clause: Clause) -> "Rule":
        return Rule((*self.clauses[:position], clause, *self.clauses[position + 1 :]), self.threshold)

    def simplified(self) -> "Rule":
        """The same rule without constant clauses, and with clauses joined where one list says as much."""
        needed = self.threshold - sum(clause.threshold <= 0 for clause in self.clauses)
        clauses = [clause for clause in self.clauses if 0 < clause.threshold <= len(clause.literals)]
        if not 0 < needed <= len(clauses):
            return ALWAYS if needed <= 0 else NEVER
        singles = {clause.literals[0] for clause in clauses if len(clause.literals) == 1}
        if len(singles) == len(clauses):
            return Rule((Clause(tuple(sorted(singles)), needed),), 1)
        if needed == 1:
            clauses = _joined(clauses, lambda literals: 1)
        elif needed == len(clauses):
            clauses = _joined(clauses, len)
            needed = len(clauses)
        return Rule(tuple(sorted(Clause(tuple(sorted(c.literals)), c.threshold) for c in clauses)), needed)


ALWAYS = Rule((), 0)
NEVER = Rule((), 1)


def _joined(clauses: list[Clause], threshold_of: Callable[[tuple[int, ...]], int]) -> list[Clause]:
    """An OR of ORs is one OR, and an AND of ANDs one AND."""
    alike = [clause for clause in clauses if clause.threshold == threshold_of(clause.literals)]
    literals = tuple({literal for clause in alike for literal in clause.literals})
    others = [clause for clause in clauses if clause not in alike]
    return [*others, Clause(literals, threshold_of(literals))] if alike else others
