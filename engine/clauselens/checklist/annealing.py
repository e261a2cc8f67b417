"""Simulated annealing on errors + penalty x size, and the cross-validation that chooses its settings."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from clauselens.arrays import Floats, Ints
from clauselens.checklist.moves import SIZE, THRESHOLD, WIDTH, Walk, take_steps
from clauselens.checklist.problem import BestRules, OneVsRest
from clauselens.model.checklist_rule import MAX_LITERALS, Clause, Rule

_SLICE_STEPS = 1000  # at most between two reports, so that a small table shows progress too
_SLICE_WORDS = 250_000  # steps x words of rows between two reports: some 10 ms
_FOLDS = 5  # the usual trade of noise against time


class AnnealingBudget(NamedTuple):
    restarts: int
    steps: int


QUICK, USUAL, THOROUGH = AnnealingBudget(3, 2000), AnnealingBudget(6, 8000), AnnealingBudget(12, 20_000)


def anneal(found: BestRules, n_clauses: int, effort: AnnealingBudget, random: Generator) -> Iterator[float]:
    """Offer rules to `found`, and yield the share of the work that is done.

    After the restarts, two sweeps from the best rule raise and lower the penalty to fill in the curve.
    """
    rows, n_rows = found.problem.packed, found.problem.n_rows
    penalty = found.penalty
    restarts, steps = effort
    unit = max(penalty, 0.5)
    cooling = np.geomspace(max(0.05 * math.sqrt(n_rows), 0.4 * unit), 0.2 * unit, steps)
    sweeps = [np.geomspace(unit, end, steps // 4) for end in (n_rows / 10, unit / 4)]
    # Cheap literals at first let a clause grow that only pays once it is complete.
    rising = penalty * np.minimum(np.geomspace(0.25, 2, steps), 1)
    plans = [(cooling, rising)] * restarts + [(0.1 * sweep, sweep) for sweep in sweeps]
    stride = max(1, min(_SLICE_STEPS, _SLICE_WORDS // len(rows.counted)))
    done, total = 0, sum(len(temperatures) for temperatures, _ in plans)
    walks: list[Walk] = []
    for temperatures, penalties in plans:
        if len(walks) < restarts:
            walk = _new_walk(n_clauses, (1, n_clauses, math.ceil(n_clauses / 2))[len(walks) % 3])
            walks.append(walk)
        else:
            walk = min(walks, key=lambda walk: _objectives(walk, penalty).min())
            walk.clauses[:] = walk.kept[_objectives(walk, penalty).argmin()]
        for start in range(0, len(temperatures), stride):
            before, span = walk.fewest_errors.copy(), slice(start, start + stride)
            take_steps(rows, walk, temperatures[span], penalties[span], random)
            _offer_improved(found, walk, before)
            done += len(temperatures[span])
            yield done / total
    found.prefer_plain()


def compile_annealer(problem: OneVsRest) -> None:
    """Take no steps, so that compiling does not count against a time limit."""
    take_steps(problem.packed, _new_walk(1, 1), np.empty(0), np.empty(0), np.random.default_rng(0))


class Validation:
    """Held-out errors of each number of clauses and penalty, summed over folds and problems."""

    def __init__(self, clause_counts: tuple[int, ...], penalties: tuple[float, ...]) -> None:
        self.clause_counts, self.penalties = clause_counts, penalties
        self.costs = np.zeros((len(clause_counts), len(penalties)))

    def run(self, problems: list[OneVsRest], random: Generator) -> Iterator[float]:
        """One short search for each number of clauses serves all penalties, through its curve."""
        folds = [(p, part) for p in problems for part in p.partitions(min(_FOLDS, p.n_rows), random)]
        for n, (problem, part) in enumerate(folds):
            train, test = problem.subset(np.setdiff1d(np.arange(problem.n_rows), part)), problem.subset(part)
            costs = np.zeros_like(self.costs)
            for i, n_clauses in enumerate(self.clause_counts):
                found = BestRules(train, min(self.penalties))
                for done in anneal(found, n_clauses, QUICK, random):
                    yield (n + (i + done) / len(costs)) / len(folds)
                rules = [found.best_at(penalty) for penalty in self.penalties]
                # Held-out errors are noisy, so a longer rule has to win by one for each literal that it adds.
                costs[i] = [test.errors(rule) + rule.size / _FOLDS for rule in rules]
            self.costs += costs

    @property
    def choice(self) -> tuple[int, float] | None:
        """None until a fold is complete. Ties go to fewer clauses and the higher penalty."""
        if not self.costs.any():
            return None
        settings = dict(zip(product(self.clause_counts, self.penalties), self.costs.flat, strict=True))
        return min(settings, key=lambda setting: (settings[setting], setting[0], -setting[1]))


def _new_walk(n_clauses: int, needed: int) -> Walk:
    """Empty clauses, one fewer of them true than are needed, so that the first move decides every row."""
    clauses = np.zeros((n_clauses, WIDTH), np.int64)
    clauses[needed - 1 :, THRESHOLD] = 1
    n_sizes = n_clauses * MAX_LITERALS + 1
    return Walk(clauses, needed, np.full(n_sizes, 2**62), np.zeros((n_sizes, *clauses.shape), np.int64))


def _objectives(walk: Walk, penalty: float) -> Floats:
    return np.asarray(walk.fewest_errors + penalty * np.arange(len(walk.fewest_errors)), np.float64)


def _offer_improved(found: BestRules, walk: Walk, before: Ints) -> None:
    """Of the rules that the walk has kept since `before`, offer those that beat every smaller one."""
    errors = walk.fewest_errors
    for size in np.flatnonzero((errors < before) & (errors == np.minimum.accumulate(errors))).tolist():
        if size and errors[size] >= found.by_size.get(size, (np.inf,))[0]:
            continue
        clauses = tuple(Clause(tuple(c[: c[SIZE]]), c[THRESHOLD]) for c in walk.kept[size].tolist())
        found.offer(Rule(clauses, walk.needed), int(errors[size]))
