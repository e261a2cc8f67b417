"""One fit of a checklist: choose the settings that were left open, then search each class's rule."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np

from clauselens.arrays import Codes, Ints
from clauselens.checklist.annealing import QUICK, THOROUGH, USUAL, Validation, anneal, compile_annealer
from clauselens.checklist.cards import CardMaker
from clauselens.checklist.exact import solve_in_parts, solve_whole
from clauselens.checklist.problem import BestRules, OneVsRest
from clauselens.encoding import Encoder
from clauselens.errors import ClauseLensError
from clauselens.model.checklist import Checklist, Improvement, SearchReport
from clauselens.model.target import Target

Solver = Literal["anneal", "ilp", "incremental"]

SMALL_TABLE = 5000  # with fewer rows, cross-validation is both affordable and needed
PROGRAM_SECONDS = 30.0  # an integer program seldom ends by itself, so it always gets a limit
PROGRAM_CLAUSES = 2  # each clause more multiplies the program's variables
_CLAUSE_COUNTS = (1, 2, 3, 5, 10)  # the grid that cross-validation tries
_PENALTIES = (1.0, 2.0, 4.0)  # likewise: the rows that a literal must mend
_VALIDATED_CLASSES = 3  # the commonest ones, so that the cost does not grow with the classes
_VALIDATION_SHARE = 0.4  # of the progress bar


class NoRuleInTime(ClauseLensError):
    """The time limit came before the solver had any rule."""


@dataclass(frozen=True)
class ChecklistPlan:
    """The settings. None leaves one to the data."""

    solver: Solver
    n_clauses: int | None
    penalty: float | None
    time_limit: float | None
    seed: int


class ChecklistSearch:
    """With two classes there is one rule, for the second. With more, each has one against the rest."""

    def __init__(
        self, plan: ChecklistPlan, encoder: Encoder, target: Target, codes: Codes, classes: Ints
    ) -> None:
        self._plan, self._encoder, self._target = plan, encoder, target
        self._random = np.random.default_rng(plan.seed)
        outputs = target.task.scored_outputs
        self._problems = {output: OneVsRest(encoder, codes, classes == output) for output in outputs}
        self._card_maker = CardMaker(encoder, codes, classes, len(target.classes))
        self._small = len(classes) < SMALL_TABLE
        self._seconds = plan.time_limit or (math.inf if plan.solver == "anneal" else PROGRAM_SECONDS)
        self._n_clauses = plan.n_clauses or (3 if plan.solver == "anneal" else PROGRAM_CLAUSES)
        self._penalty = float(self._usual_penalty(classes) if plan.penalty is None else plan.penalty)
        self._found = {
            output: BestRules(problem, self._penalty) for output, problem in self._problems.items()
        }
        self._improvements: list[Improvement] = []
        self._timed_out = False

    def run(self) -> Iterator[float]:
        """Yields the share of the work that is done. Time spent outside this generator does not count."""
        plan, start, fraction = self._plan, 0.0, 0.0
        if plan.solver == "anneal":
            compile_annealer(self._problems[1])
        if plan.solver == "anneal" and self._small and None in (plan.n_clauses, plan.penalty):
            start = _VALIDATION_SHARE
            for done in self._choose_settings():
                self._note_improvement(start * done)
                yield start * done
        for n, found in enumerate(self._found.values()):
            for done in self._solve(found, self._seconds / (len(self._found) - n)):
                fraction = max(fraction, start + (1 - start) * (n + done) / len(self._found))
                self._note_improvement(fraction)
                yield fraction
            self._note_improvement(fraction)
        if all(found.best is None for found in self._found.values()):
            raise NoRuleInTime(
                f"The {plan.solver} solver found no rule in {plan.time_limit or PROGRAM_SECONDS:g} s. "
                "Raise time_limit" + ("." if plan.solver == "anneal" else ', or use solver="anneal".')
            )

    def checklist(self) -> Checklist:
        """The best so far."""
        found = self._found.values()
        bounds = [one.bound for one in found if one.bound is not None and one.best is not None]
        objective = sum(one.objective for one in found)
        gap = None
        if len(bounds) == len(found):
            gap = max(0.0, objective - sum(bounds)) / max(objective, 1e-9)
        timed_out = self._timed_out or any(one.timed_out for one in found)
        improvements = tuple(self._improvements)
        report = SearchReport(self._plan.solver, self._n_clauses, self._penalty, improvements, gap, timed_out)
        return Checklist(self._encoder, self._target, *self._card_maker.curve(self._found), report)

    def _usual_penalty(self, classes: Ints) -> float:
        """A literal has to mend 5 rows in 10,000, or 5 in 1,000 of those outside the commonest class."""
        if self._plan.solver == "incremental":  # its programs see a few dozen rows, however large the table
            return 1.0
        # A small table gets its penalty by cross-validation. Until then, the strictest one stands in.
        if self._plan.solver == "anneal" and self._small:
            return max(_PENALTIES)
        rare = len(classes) - int(np.bincount(classes).max())
        return max(1.0, round(min(0.0005 * len(classes), 0.005 * rare), 1))

    def _choose_settings(self) -> Iterator[float]:
        """A first pass with one clause gives something to show, which every later setting allows too."""
        plan, problems = self._plan, list(self._problems.values())
        first_pass = chain.from_iterable(anneal(f, 1, QUICK, self._random) for f in self._found.values())
        for _ in self._within(self._seconds / 4, (0.0 for _ in first_pass)):
            yield 0.0
        counts = _CLAUSE_COUNTS if plan.n_clauses is None else (plan.n_clauses,)
        validation = Validation(counts, _PENALTIES if plan.penalty is None else (self._penalty,))
        commonest = sorted(problems, key=lambda problem: -problem.positive.sum())[:_VALIDATED_CLASSES]
        yield from self._within(self._seconds / 2, validation.run(commonest, self._random))
        self._n_clauses, self._penalty = validation.choice or (self._n_clauses, self._penalty)
        for found in self._found.values():
            found.reprice(self._penalty)

    def _solve(self, found: BestRules, seconds: float) -> Iterator[float]:
        if self._plan.solver == "anneal":
            effort = THOROUGH if self._small else USUAL
            yield from self._within(seconds, anneal(found, self._n_clauses, effort, self._random))
            return
        if self._plan.solver == "ilp":
            yield from solve_whole(found, self._n_clauses, seconds)
        else:
            yield from solve_in_parts(found, self._n_clauses, seconds, self._random)
        self._seconds -= seconds

    def _within(self, seconds: float, work: Iterator[float]) -> Iterator[float]:
        spent, began = 0.0, time.monotonic()
        for done in work:
            spent += time.monotonic() - began
            yield max(done, min(1.0, spent / seconds))
            if spent >= seconds and done < 1:
                self._timed_out = True
                break
            began = time.monotonic()
        self._seconds = max(self._seconds - spent, 1e-9)

    def _note_improvement(self, fraction: float) -> None:
        """The classes' objectives added up; one that has not been searched counts with no rule."""
        objective = sum(min(found.objective, found.by_size[0][0]) for found in self._found.values())
        if not self._improvements or objective < self._improvements[-1].objective:
            self._improvements.append(Improvement(fraction, objective))
