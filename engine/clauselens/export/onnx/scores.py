"""From the fields' codes to scores and predictions."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper

from clauselens.arrays import Bools, Ints
from clauselens.export.checks import check_rows
from clauselens.export.onnx.cells import field_codes
from clauselens.export.onnx.graph import OnnxGraph, Tensor
from clauselens.export.source import Exportable, Variables, curves_and_rules, second_class_if
from clauselens.model.checklist import Checklist
from clauselens.model.clause_set import ClauseSet

_RULES_AT_ONCE = 128  # each takes a double for every row
_ABOUT = "A ClauseLens model. The metadata `checks` has made-up rows with their right scores, as JSON."


def to_onnx(model: Exportable) -> bytes:
    graph = OnnxGraph()
    codes = field_codes(graph, Variables(model.encoder))
    if isinstance(model, Checklist):
        branch = _deciding_branch(model, codes)
        scores = branch.pick(model.branch_scores)
        prediction = _labels(model, branch.pick(np.array(model.card.outputs)[:, None]))
    else:
        scores = _scores(model, codes)
        limits = model.score_limits
        clipped = scores if limits is None else scores.apply("Max", limits[0]).apply("Min", limits[1])
        prediction = model.target.task.decision(_OnnxDecision(model, clipped))
    graph.output("score", scores, TensorProto.DOUBLE, model.target.n_scores)
    name = "clauselens_prediction" if "prediction" in model.encoder.features else "prediction"
    graph.output(name, *prediction, 1)
    built = graph.model(_ABOUT)
    helper.set_model_props(built, {"checks": json.dumps(check_rows(model))})
    return bytes(built.SerializeToString())


def _scores(model: ClauseSet, codes: list[Tensor]) -> Tensor:
    """(rows, scores). The bias comes last, as in the engine."""
    curves, rules = curves_and_rules(model)
    curves = curves or {0: np.zeros((model.encoder.fields[0].n_codes, model.target.n_scores))}
    parts = [codes[field].pick(curve) for field, curve in curves.items()]
    return reduce(Tensor.__add__, [*parts, *_votes(model, rules, codes)]).apply("Add", model.score_bias)


def _votes(model: ClauseSet, rules: list[int], codes: list[Tensor]) -> Iterator[Tensor]:
    """(rows, scores) for each batch of rules. A batch's rules have equally many conditions."""
    if not rules:
        return
    starts, fields, allowed = model.conditions
    by_length = defaultdict(list)
    for rule in rules:
        by_length[starts[rule + 1] - starts[rule]].append(rule)
    used = np.concatenate([np.arange(starts[rule], starts[rule + 1]) for rule in rules])
    place = np.zeros(len(fields), np.int64)
    holds, place[used] = _holding(model, codes, fields[used], allowed[used])
    for length, alike in by_length.items():
        for first in range(0, len(alike), _RULES_AT_ONCE):
            batch = alike[first : first + _RULES_AT_ONCE]
            conditions = [holds.apply("Gather", place[starts[batch] + i]) for i in range(length)]
            fired = reduce(lambda a, b: a.apply("And", b), conditions)
            weights = np.zeros((model.target.n_scores, len(batch)))
            weights[model.score_column[batch], range(len(batch))] = model.score_weight[batch]
            yield holds.graph.node("MatMul", weights, fired.as_double()).apply("Transpose")


def _holding(model: Exportable, codes: list[Tensor], fields: Ints, allowed: Bools) -> tuple[Tensor, Ints]:
    """(distinct conditions, rows): where each holds; and the place of each given condition in that."""
    parts, place, n_placed = [], np.zeros(len(fields), np.int64), 0
    for field in np.unique(fields):
        own = fields == field
        masks, which = np.unique(
            allowed[own, : model.encoder.fields[field].n_codes], axis=0, return_inverse=True
        )
        parts.append(codes[field].pick(masks.T))
        place[own] = n_placed + which
        n_placed += len(masks)
    return codes[0].graph.node("Concat", *parts, axis=1).apply("Transpose"), place


class _OnnxDecision(NamedTuple):
    """Each gives a tensor of (rows, 1), and the type of its elements."""

    model: ClauseSet
    scores: Tensor

    def score(self) -> tuple[Tensor, int]:
        return self.scores, TensorProto.DOUBLE

    def exponential(self) -> tuple[Tensor, int]:
        return self.scores.apply("Exp"), TensorProto.DOUBLE

    def either_class(self) -> tuple[Tensor, int]:
        test = second_class_if(self.model)
        is_second = self.scores.apply("Greater" if test.operator == ">" else "GreaterOrEqual", test.cut)
        return _labels(self.model, is_second.apply("Cast", to=TensorProto.INT64))

    def likeliest_class(self) -> tuple[Tensor, int]:
        return _labels(self.model, self.scores.apply("ArgMax", axis=1))


def _labels(model: Exportable, outputs: Tensor) -> tuple[Tensor, int]:
    labels = model.target.labels
    return outputs.pick(labels), helper.np_dtype_to_tensor_dtype(labels.dtype)


def _deciding_branch(model: Checklist, codes: list[Tensor]) -> Tensor:
    """(rows,): the first branch that holds, or the number of branches if none does."""
    encoder, branches = model.encoder, model.card.branches
    deciding = codes[0].apply("Mul", 0).apply("Add", len(branches))
    for position, branch in reversed(list(enumerate(branches))):
        groups = []
        for clause in branch.rule.clauses:
            ticks = [codes[encoder.literal_field[i]].pick(encoder.passes[i]) for i in clause.literals]
            groups.append(_at_least(clause.threshold, ticks))
        deciding = _at_least(branch.rule.threshold, groups).apply("Where", position, deciding)
    return deciding


def _at_least(threshold: int, truths: Sequence[Tensor]) -> Tensor:
    total = reduce(Tensor.__add__, map(Tensor.as_double, truths))
    return total.apply("GreaterOrEqual", float(threshold))
