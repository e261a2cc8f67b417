"""The published integer program (IRR), laid out for HiGHS."""

from typing import Any

import highspy
import numpy as np
from scipy import sparse

from clauselens.arrays import Array, Floats, Ints
from clauselens.checklist.problem import OneVsRest
from clauselens.model.checklist_rule import MAX_LITERALS, Clause, Rule

_BIG = MAX_LITERALS + 1


class IntegerProgram:
    """Minimise the errors plus each chosen literal's cost. The variables, in order:

    b[c, j]  literal j is in clause c          t[c]  the clause's threshold       r  the rule's threshold
    s[c, v]  the clause's true literals among those of one field, for a row with code v there
    z[c, i]  the clause may be on the wrong side for row i                        e[i]  row i is wrong

    A row's count of true literals is a sum of s, one a field. That makes the matrix many times sparser than
    summing b. Equal rows are merged, and their e costs as much as all of them.
    """

    def __init__(self, problem: OneVsRest, costs: Floats) -> None:
        """`costs` is (clauses, literals)."""
        encoder, self.k = problem.encoder, len(costs)
        table = np.ascontiguousarray(np.vstack([problem.codes, problem.positive]).T)
        as_bytes = table.view(f"V{table.shape[1]}").ravel()
        _, first, self.copies = np.unique(as_bytes, return_index=True, return_counts=True)
        self.positive, self.costs = problem.positive[first], costs
        offsets = np.cumsum([0, *(field.n_codes for field in encoder.fields)])
        literal, code = encoder.passes.nonzero()
        self.passes = _ones(
            offsets[encoder.literal_field[literal]] + code, literal, offsets[-1], costs.shape[1]
        )
        values = table[first, :-1] + offsets[:-1]
        self.values = _ones(np.arange(len(first)).repeat(values.shape[1]), values, len(first), offsets[-1])

    def solver(self, start: Rule | None = None) -> highspy.Highs:
        """`start`, as `rule_of` gave it, is tried first."""
        k, (n, n_values) = self.k, self.values.shape
        matrix, lowest, highest = self._constraints()
        lengths = [self.costs.size, k, 1, k * n_values, k * n, n]
        costs = np.concatenate([self.costs.ravel(), np.zeros(sum(lengths[1:-1])), self.copies])
        low = np.repeat([0.0, 0, 1, 0, 0, 0], lengths)
        high = np.repeat([1.0, MAX_LITERALS, k, MAX_LITERALS, 1, 1], lengths)
        whole = np.repeat(np.array([1, 1, 1, 0, 1, 1], np.int32), lengths)
        highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("mip_rel_gap", 0.0)
        sizes = len(costs), len(lowest), matrix.nnz
        form = int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMinimize), 0.0
        entries = matrix.indptr, matrix.indices, matrix.data
        highs.passModel(*sizes, *form, costs, low, high, lowest, highest, *entries, whole)
        if start is not None:
            solution = highspy.HighsSolution()
            solution.col_value = self._solution_of(start).tolist()
            highs.setSolution(solution)
        return highs

    def rule_of(self, solution: Array) -> Rule:
        """With all k clauses, constant or not."""
        whole, end = np.rint(solution).astype(np.int64), self.costs.size
        chosen, thresholds = whole[:end].reshape(self.k, -1), whole[end : end + self.k].tolist()
        clauses = (Clause(tuple(b.nonzero()[0].tolist()), t) for b, t in zip(chosen, thresholds, strict=True))
        return Rule(tuple(clauses), int(whole[end + self.k]))

    def _solution_of(self, rule: Rule) -> Array:
        b, t = np.zeros(self.costs.shape), np.array([clause.threshold for clause in rule.clauses])
        for chosen, clause in zip(b, rule.clauses, strict=True):
            chosen[list(clause.literals)] = 1
        s = self.passes @ b.T
        holds = (self.values @ s >= t).T
        wrong = (holds.sum(axis=0) >= rule.threshold) != self.positive
        return np.concatenate(
            [b.ravel(), t, [rule.threshold], s.T.ravel(), (holds != self.positive).ravel(), wrong]
        )

    def _constraints(self) -> tuple[Any, Floats, Floats]:
        """With sign 1 for a positive row and -1 for a negative one, both kinds share two inequalities."""
        k, (n, n_values) = self.k, self.values.shape
        sign = np.where(self.positive, 1.0, -1.0)

        def each_clause(block: Any) -> Any:
            return sparse.block_diag([sparse.csr_array(block)] * k, format="csr")

        counts = each_clause(sparse.diags_array(sign) @ self.values)
        rows = sparse.eye_array(n)
        blocks = [
            # s = passes b;  sum of b <= 10
            [each_clause(self.passes), None, None, -sparse.eye_array(k * n_values), None, None],
            [each_clause(np.ones((1, self.costs.shape[1]))), None, None, None, None, None],
            # positive: count + M z >= t;  negative: count - M z <= t - 1
            [None, each_clause(-sign[:, None]), None, counts, _BIG * sparse.eye_array(k * n), None],
            # positive: sum of z <= k - r + k e;  negative: sum of z <= r - 1 + k e
            [None, None, sparse.csr_array(sign[:, None]), None, sparse.hstack([rows] * k), -k * rows],
        ]
        lowest = [np.zeros(k * n_values + k), np.tile(~self.positive, k), np.full(n, -np.inf)]
        highest = [np.zeros(k * n_values), np.full(k, MAX_LITERALS), np.full(k * n, np.inf)]
        highest.append(np.where(self.positive, k, -1))
        return sparse.block_array(blocks, format="csr"), np.concatenate(lowest), np.concatenate(highest)


def _ones(rows: Ints, columns: Ints, *shape: int) -> Any:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns.ravel())), shape=shape)
