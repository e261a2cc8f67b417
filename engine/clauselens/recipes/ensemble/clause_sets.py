"""Between a joint fit and a plain `ClauseSet`."""

import numpy as np

from clauselens.arrays import Codes, Floats, Ints
from clauselens.model.clause_set import ClauseSet, summable
from clauselens.recipes.scorecard.clauses import UNUSED, Clauses
from clauselens.recipes.scorecard.joint.regression import JointFit, Regression
from clauselens.recipes.scorecard.joint.steps import stepped
from clauselens.recipes.scorecard.scores import Scores


def heaviest_clauses(model: ClauseSet, most: int) -> Clauses:
    """Of those that are no step of a curve."""
    starts, field, allowed = model.conditions
    lengths = np.diff(starts)
    clauses = Clauses.of_conditions(len(model), np.repeat(np.arange(len(model)), lengths), field, allowed)
    heaviest = np.argsort(-np.abs(model.weight), kind="stable")
    return clauses.take(heaviest[lengths[heaviest] > 1][:most])


def as_model(fit: JointFit, scores: Scores, regression: Regression, background: Codes) -> ClauseSet:
    """Its clauses are the steps of the curves, and then the others."""
    encoder, coding, target = scores.encoder, scores.coding, scores.coding.target
    biases, curves = stepped(fit, scores, regression, to_read=False)
    steps, step_score, step_weight = _steps_as_clauses(curves, scores)
    used = np.flatnonzero(fit.weights.any(axis=1))
    clauses = Clauses.joined([steps, fit.rules.take(used)])
    clause, place = np.nonzero(clauses.fields != UNUSED)
    allowed = clauses.allowed[clause, place, : encoder.passes.shape[1]]
    include = encoder.masks_of(clause, clauses.fields[clause, place], allowed)
    rule, rule_score = np.nonzero(fit.weights[used])
    weight = summable(np.append(step_weight, fit.weights[used][rule, rule_score]) * coding.weight_unit)
    outputs = np.array(target.task.scored_outputs)
    bias = np.zeros(len(target.outputs))
    bias[outputs] = coding.in_model_units(biases) + coding.class_shifts
    lines = np.flatnonzero(weight)
    return ClauseSet(
        encoder,
        target,
        include[np.append(np.arange(steps.size), steps.size + rule)[lines]],
        outputs[np.append(step_score, rule_score)[lines]],
        weight[lines],
        bias,
        background,
        mirrored=len(outputs) < len(target.outputs),
    )


def _steps_as_clauses(curves: Floats, scores: Scores) -> tuple[Clauses, Ints, Floats]:
    """With their scores and weights. A run of bins with one value is a step, and so is any other code."""
    starts = np.ones(curves.shape, bool)
    for place, field in enumerate(scores.encoder.fields[: curves.shape[1]]):
        first, stop = field.scale.start, field.scale.stop
        if stop > first:
            starts[:, place, first + 1 : stop] = np.diff(curves[:, place, first:stop]) != 0
        starts[:, place, field.n_codes + 1 :] = False
    step_of = np.cumsum(starts, axis=2)
    n_codes = np.diff(scores.encoder.first_codes)
    exists = np.arange(curves.shape[2]) < n_codes[:, None]
    score, field_of, code = np.nonzero(starts & (curves != 0) & exists)
    steps = Clauses.blank(len(score), 1)
    steps.fields[:, 0] = field_of
    steps.allowed[:, 0] = step_of[score, field_of] == step_of[score, field_of, code][:, None]
    return steps, score, curves[score, field_of, code]
