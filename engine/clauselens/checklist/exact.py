"""The published solvers: the integer program on all rows (IRR), and on one part after another (inc-IRR)."""

import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from typing import Any

import highspy
import numpy as np

from clauselens.arrays import Floats
from clauselens.checklist.problem import BestRules, OneVsRest
from clauselens.checklist.program import IntegerProgram
from clauselens.model.checklist_rule import Rule

_POLL_SECONDS = 0.05  # so that a stop feels immediate
_GRACE_SECONDS = 0.2  # past its limit, for HiGHS to hand over its answer
_PART_ROWS = 32, 128  # least and most: fewer teach little, and more make a program slow
_LEAST_PART_SECONDS = 1.0  # better to solve some parts than to break off all of them


class _Solve:
    """One program in a thread. HiGHS can overrun its time limit, and is then left to end by itself."""

    def __init__(self, problem: OneVsRest, costs: Floats, start: Rule | None = None) -> None:
        self._arguments = problem, costs, start
        self._abandoned = False
        self.rule: Rule | None = None
        self.bound: float | None = None
        self.proven = False
        self.seconds = 0.0

    def run(self, limit: float) -> Generator[float, None, None]:
        """Yields the share of the time limit that is gone."""
        began, pool = time.monotonic(), ThreadPoolExecutor(1)
        solving = pool.submit(self._solve, began, limit)
        deadline = began + limit + _GRACE_SECONDS
        try:
            while wait([solving], _POLL_SECONDS).not_done and time.monotonic() < deadline:
                yield min(1.0, (time.monotonic() - began) / limit)
            if solving.done():
                solving.result()
            else:
                self.seconds = limit
        finally:
            self._abandoned = True
            pool.shutdown(wait=False)
        yield 1.0

    def _solve(self, began: float, limit: float) -> None:
        problem, costs, start = self._arguments
        program = IntegerProgram(problem, costs)
        highs = program.solver(start)

        def improved(event: Any) -> None:
            self.rule = program.rule_of(np.array(event.data_out.mip_solution))

        def checked(event: Any) -> None:
            self.bound = max(0.0, event.data_out.mip_dual_bound)
            event.interrupt(self._abandoned)

        highs.cbMipImprovingSolution.subscribe(improved)
        highs.cbMipInterrupt.subscribe(checked)
        highs.setOptionValue("time_limit", max(0.0, began + limit - time.monotonic()))
        highs.run()
        if (solution := highs.getSolution()).value_valid:
            self.rule = program.rule_of(np.array(solution.col_value))
            self.bound = max(0.0, highs.getInfo().mip_dual_bound)
        self.proven = highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
        self.seconds = time.monotonic() - began


def solve_whole(found: BestRules, n_clauses: int, seconds: float) -> Iterator[float]:
    solve = _Solve(found.problem, np.full((n_clauses, found.problem.encoder.n_literals), found.penalty))
    offered = None
    with closing(solve.run(seconds)) as running:
        for done in running:
            if (rule := solve.rule) is not None and rule is not offered:
                found.offer(offered := rule)
            found.bound = found.objective if solve.proven else solve.bound
            yield done
    found.timed_out = not solve.proven
    found.note_prunings()


def solve_in_parts(
    found: BestRules, n_clauses: int, seconds: float, random: np.random.Generator
) -> Iterator[float]:
    """The literals of the rule so far are rewarded in the next part, which keeps what earlier ones taught."""
    problem, left = found.problem, seconds
    kept: Rule | None = None
    part_rows = np.clip(problem.n_rows // 8, *_PART_ROWS)
    parts = problem.partitions(max(1, problem.n_rows // part_rows), random)
    for n, part in enumerate(parts):
        costs = np.full((n_clauses, problem.encoder.n_literals), found.penalty)
        for c, clause in enumerate(kept.clauses if kept is not None else []):
            costs[c, list(clause.literals)] = -found.penalty
        solve = _Solve(problem.subset(part), costs, kept)
        limit = min(left, max(left / (len(parts) - n), _LEAST_PART_SECONDS))
        with closing(solve.run(limit)) as running:
            for done in running:
                yield max((n + done) / len(parts), (seconds - left + done * limit) / seconds)
        if (rule := solve.rule) is not None and found.offer(rule):
            kept = rule
        left -= solve.seconds
        found.timed_out |= not solve.proven
        if left < _POLL_SECONDS and n + 1 < len(parts):
            found.timed_out = True
            break
    found.note_prunings()
