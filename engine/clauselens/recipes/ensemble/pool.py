"""A ridge regression on all of the machine's clauses beside the curves, and such a fit as a model."""

from dataclasses import replace

import numpy as np

from clauselens.arrays import Codes, Floats
from clauselens.encoding import HAS
from clauselens.model.clause_set import ClauseSet, summable
from clauselens.recipes.scorecard.cards import in_encoder
from clauselens.recipes.scorecard.clauses import UNUSED, Clauses
from clauselens.recipes.scorecard.joint.regression import JointFit, Regression
from clauselens.recipes.scorecard.joint.steps import stepped
from clauselens.recipes.scorecard.scores import Scores

MOST_CLAUSES = 2500  # a solve's time grows with their cube
_MOST_LINES = 12000  # a clause has one for each class that it adds to; explanations take time in proportion
_FEWEST_ROWS = 2  # that a clause holds on, and fails on
FIRST_PENALTY = 100.0  # about the best on a noisy table
_PENALTY_STEP = 3.0  # the loss is flat near its best penalty, so coarse steps do
_MOST_PENALTY_STEPS = 6
_LEAST_GAIN = 0.004  # of the validation loss, for a further step


def candidates(scores: Scores, proposed: Clauses) -> Clauses:
    """The machine's clauses, and each term of a text alone, as those have no curves."""
    terms = np.flatnonzero(scores.encoder.is_term)
    words = Clauses.blank(len(terms))
    words.fields[:, 0], words.allowed[:, 0, HAS] = terms, True
    return Clauses.joined([words, in_encoder(proposed, scores)])


def pooled(regression: Regression, curves: JointFit, clauses: Clauses, penalty: float, most: int) -> JointFit:
    """The curves with up to so many of these clauses, the first of any copies, still to be solved."""
    design = clauses.fired(regression.codes)
    present = np.packbits(regression.weight > 0, bitorder="little").view(np.uint64)
    bits = design.bits & present
    counts, n_rows = np.bitwise_count(bits).sum(axis=1), np.bitwise_count(present).sum()
    hashes = bits @ np.random.RandomState(0).randint(1, 2**62, len(present), np.uint64)
    distinct = np.sort(np.unique(hashes, return_index=True)[1])
    kept = distinct[(counts[distinct] >= _FEWEST_ROWS) & (counts[distinct] + _FEWEST_ROWS <= n_rows)][:most]
    signs = np.ones((len(kept), regression.task.n_scores))
    if signs.size > _MOST_LINES:  # each clause adds to the classes that it says most about
        gradient, curvature = regression.slopes(regression.flat(curves.splines).scores(regression.codes))
        design = design.take(kept)
        z = np.column_stack(
            [design.sums(g) / np.sqrt(design.sums(h) + 1) for g, h in zip(gradient, curvature, strict=True)]
        )
        rank = np.argsort(np.argsort(-np.abs(z), axis=1, kind="stable"), axis=1)
        signs *= rank < max(_MOST_LINES // len(kept), 1)
    return curves.with_rules(clauses.take(kept)._replace(penalty=np.full(len(kept), penalty)), signs)


def tuned(training: Regression, validation: Regression, start: JointFit) -> JointFit:
    """Solved, with the penalty moved up or down for as long as the validation loss falls."""
    hessian = training.hessian(start, start.scores(training.codes))

    def trial(fit: JointFit) -> tuple[JointFit, float]:
        fit = training.solved(fit, hessian)
        return fit, validation.losses(fit.scores(validation.codes)).sum()

    best, least = trial(start)
    for factor in (1 / _PENALTY_STEP, _PENALTY_STEP):
        first = best
        for _ in range(_MOST_PENALTY_STEPS):
            fit, loss = trial(best.with_penalty_times(factor))
            gain = 1 - loss / least
            if gain > 0:
                best, least = fit, loss
            if gain < _LEAST_GAIN:
                break
        if best is not first:
            break
    return best


def blended(first: JointFit, second: JointFit, share: float) -> JointFit:
    """The mean of two fits on the same splines, with this share of the second."""
    both = first.with_rules(second.rules, second.signs)
    weights = np.vstack([(1 - share) * first.weights, share * second.weights])
    return replace(both, curves=(1 - share) * first.curves + share * second.curves, weights=weights)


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


def _steps_as_clauses(curves: Floats, scores: Scores) -> tuple[Clauses, Floats, Floats]:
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
