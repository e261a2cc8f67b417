"""From smooth curves to a few steps each, as clauses whose weights can be fitted together with rules."""

from typing import NamedTuple

import numpy as np

from clauselens.arrays import Floats, Ints
from clauselens.encoding import MISSING
from clauselens.encoding.best_condition import stable_order
from clauselens.jit import kernel
from clauselens.recipes.scorecard.clauses import Clauses
from clauselens.recipes.scorecard.curves import FittedCurves
from clauselens.recipes.scorecard.rows import Layout

AS_GIVEN = 0  # as a field's `most_steps`: its cuts are by hand, so none of its steps are merged
_MERGE_SHARE = 0.0002  # of the deviance may be lost in merging two steps
_MERGE_MOST = 2.0  # but no more than the rows could begin to tell apart
_CURVE_SHARE = 0.003  # a curve that explains much may lose this share of it instead,
_TOLD_APART = 6.0  # unless the two steps clearly differ
_MOST_STEPS = 600  # in all curves of a score, as the joint fit's time grows with their square
_MEDIAN_STEPS = 11  # the usual curve should be read at a glance
_FEWEST_ROWS = 20  # in a step, or its weight and its observed outcome would be anecdotes
_FEWEST_SHARE = 0.01  # of a small table's rows will do


class StepLimits(NamedTuple):
    tolerance: float  # the deviance that may be lost in merging two steps
    fewest_rows: float
    most_steps: int


def fewest_rows(n_rows: float) -> float:
    return min(_FEWEST_ROWS, _FEWEST_SHARE * n_rows)


def merged_steps(
    curves: FittedCurves, layout: Layout, deviance: float, rows: Floats
) -> tuple[Clauses, Floats]:
    """The bias and the curves' clauses, with first guesses at their weights. `rows` is (fields, codes).

    Along a scale a clause is a jump, `code >= c`, so that a ridge on the clauses is the random walk again.
    """
    least = min(_MERGE_SHARE * deviance, _MERGE_MOST)
    # Where the model is sure, the loss would let every step merge, but the order of those rows matters too.
    n_rows = float(rows[0].sum())
    evenly = rows / n_rows * curves.curvature.sum(axis=1, keepdims=True)
    curves = curves._replace(curvature=(curves.curvature + evenly) / 2)
    explained = (curves.curvature * curves.values**2).sum(axis=1)
    tolerances = np.clip(_CURVE_SHARE * explained, least, _TOLD_APART)
    while True:
        groups: Ints = np.full(curves.values.shape, -1)
        _merge_all(curves, layout, tolerances, rows, fewest_rows(n_rows), groups)
        counts = (groups == np.arange(groups.shape[1])).sum(axis=1)
        counts = counts[counts > 1]
        if not len(counts) or (counts.sum() <= _MOST_STEPS and np.median(counts) <= _MEDIAN_STEPS):
            break
        least = 1.5 * least + 1e-3
        tolerances = np.maximum(tolerances, least)
    for field in np.flatnonzero((layout.most_steps == AS_GIVEN) & curves.values.any(axis=1)):
        groups[field] = _unmerged(rows[field], slice(layout.first[field], layout.stop[field]))
    counts = (groups == np.arange(groups.shape[1])).sum(axis=1)
    clauses = Clauses.blank(1 + counts[counts > 1].sum())
    weights = np.zeros(clauses.size)
    weights[0] = curves.bias[0]
    walked = np.cumsum(curves.variance, axis=1)
    size = _write_clauses(curves, layout, groups, counts, walked, clauses, weights)
    return clauses.take(slice(size)), weights[:size]


def _unmerged(rows: Floats, scale: slice) -> Ints:
    """As a row of `_merge_all`: every bin is a step, and so is each other code that has rows."""
    codes = np.arange(len(rows))
    groups = np.where(rows > 0, codes, -1)
    groups[scale] = codes[scale]
    return groups


@kernel
def _merge_all(
    curves: FittedCurves, layout: Layout, tolerances: Floats, rows: Floats, fewest: float, groups: Ints
) -> None:
    """Give each code in `groups` (fields, codes) the first code of its step. One with no step stays -1."""
    for field in range(len(groups)):
        values, curvature = curves.values[field], curves.curvature[field]
        limits = StepLimits(tolerances[field], fewest, layout.most_steps[field])
        if not values.any():
            continue
        first, stop, n_codes = layout.first[field], layout.stop[field], layout.n_codes[field]
        for code in range(n_codes):
            if curvature[code] > 0 and curvature[code] * values[code] ** 2 > limits.tolerance:
                groups[field, code] = code
        if layout.has_levels[field]:
            levels = stable_order(values[1:n_codes])
            for rank in range(len(levels)):
                levels[rank] += 1
            merge_codes(values, curvature, rows[field], levels, limits, groups[field])
        elif stop > first:
            merge_codes(values, curvature, rows[field], np.arange(first, stop), limits, groups[field])


@kernel
def merge_codes(
    values: Floats, curvature: Floats, rows: Floats, codes: Ints, limits: StepLimits, groups: Ints
) -> None:
    """Join the neighbours in `codes` that cost least, while that is tolerated or the limits ask for it."""
    n = len(codes)
    # Running sums, so that any run has its own at hand.
    sums, weights, counts = np.zeros(n + 1), np.zeros(n + 1), np.zeros(n + 1)
    for i in range(n):
        weight = curvature[codes[i]] + 1e-9
        sums[i + 1], weights[i + 1] = sums[i] + weight * values[codes[i]], weights[i] + weight
        counts[i + 1] = counts[i] + rows[codes[i]]
    edges, count = np.arange(n + 1), n  # step k is codes[edges[k] : edges[k + 1]]
    costs = np.empty(n + 1)  # of removing each edge
    costs[0] = costs[n] = np.inf
    for k in range(1, n):
        costs[k] = _gap(sums, weights, k - 1, k, k + 1)
    while count > 1:
        k = 1
        for edge in range(2, count):
            if costs[edge] < costs[k]:
                k = edge
        if costs[k] > limits.tolerance:
            thin = _edge_of_a_thin_step(counts, edges, costs, count, limits.fewest_rows)
            if thin:
                k = thin
            elif count <= limits.most_steps:
                break
        for later in range(k, count):
            edges[later], costs[later] = edges[later + 1], costs[later + 1]
        count -= 1
        for near in range(max(k - 1, 1), min(k + 1, count)):
            costs[near] = _gap(sums, weights, edges[near - 1], edges[near], edges[near + 1])
    for k in range(1, count):  # early joins may have left an edge a little off its best place
        for at in range(edges[k - 1] + 1, edges[k + 1]):
            here = _gap(sums, weights, edges[k - 1], edges[k], edges[k + 1])
            thinner = min(counts[at] - counts[edges[k - 1]], counts[edges[k + 1]] - counts[at])
            is_better = _gap(sums, weights, edges[k - 1], at, edges[k + 1]) > here * (1 + 1e-6)
            if is_better and thinner >= limits.fewest_rows:
                edges[k] = at
    for k in range(count):
        members = codes[edges[k] : edges[k + 1]]
        head = members[0]
        for code in members:
            head = min(head, code)
        for code in members:
            groups[code] = head


@kernel
def _edge_of_a_thin_step(counts: Floats, edges: Ints, costs: Floats, count: int, fewest: float) -> int:
    """The cheapest edge to remove beside a step with too few rows, or 0 if there is no such step."""
    cheapest = 0
    for k in range(1, count):
        thinner = min(counts[edges[k]] - counts[edges[k - 1]], counts[edges[k + 1]] - counts[edges[k]])
        if thinner < fewest and costs[k] < costs[cheapest]:
            cheapest = k
    return cheapest


@kernel
def _gap(sums: Floats, weights: Floats, start: int, edge: int, stop: int) -> float:
    """The deviance that is lost if the runs on both sides of an edge share one value."""
    left, right = weights[edge] - weights[start], weights[stop] - weights[edge]
    jump = (sums[stop] - sums[edge]) / right - (sums[edge] - sums[start]) / left
    return float(jump * jump * left * right / (left + right))


@kernel
def _write_clauses(
    curves: FittedCurves,
    layout: Layout,
    groups: Ints,
    counts: Ints,
    walked: Floats,
    clauses: Clauses,
    weights: Floats,
) -> int:
    """Fill in the clauses after the bias, and return how many there are with it.

    `counts` are each field's steps, and `walked` is the variance of its walk up to each code.
    """
    size = 1
    for field in range(len(groups)):
        group, first, stop = groups[field], layout.first[field], layout.stop[field]
        values, variance = curves.values[field], curves.variance[field]
        value_before, place_before = 0.0, 0.0
        for head in range(len(group) if counts[field] > 1 else 0):
            if group[head] != head:
                continue
            total, value, place = 0.0, 0.0, 0.0
            for code in range(len(group)):
                if group[code] == head:
                    curvature = curves.curvature[field, code] + 1e-9
                    total += curvature
                    value += curvature * values[code]
                    place += curvature * walked[field, code]
            value, place = value / total, place / total
            clauses.fields[size, 0] = field
            if first < head < stop:
                clauses.allowed[size, 0, head:stop] = True
                clauses.penalty[size] = 1 / max(place - place_before, 1e-9)
                clauses.sign[size] = layout.direction[field]
                weights[size] = value - value_before
                if weights[size] * clauses.sign[size] < 0:
                    weights[size] = 0
            else:
                for code in range(len(group)):
                    clauses.allowed[size, 0, code] = group[code] == head
                clauses.penalty[size] = 1 / variance[MISSING]
                weights[size] = value
                if head == first and stop > first:  # the level of the whole scale
                    clauses.allowed[size, 0, first:stop] = True
                    clauses.penalty[size] = 1e-3
            value_before, place_before = value, place
            size += 1
    return size
