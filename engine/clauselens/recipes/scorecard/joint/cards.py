"""Between joint fits and the model's `Card`, which has a line for each rule and score that it adds to."""

import numpy as np

from clauselens.arrays import Floats
from clauselens.model.card import Card
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.cards import allowed_codes, count_outcomes, rules_of
from clauselens.recipes.scorecard.joint.growth import SIZES, rule_penalty
from clauselens.recipes.scorecard.joint.regression import JointFit
from clauselens.recipes.scorecard.joint.search import refitted, regression_on, splines_for
from clauselens.recipes.scorecard.joint.steps import stepped, stepped_scores
from clauselens.recipes.scorecard.scores import Scores


def joint_card(path: list[JointFit], size: int, losses: Floats, scores: Scores, sample: Sample) -> Card:
    """Each fit of the path has the rules of the one before, and more. `sample` are its rows."""
    # Dropping lines can leave a size with no more of them than the one before.
    n_lines = np.array([np.count_nonzero(fit.weights) for fit in path])
    rises = n_lines > np.maximum.accumulate(np.append(-1, n_lines[:-1]))
    is_kept = np.where(np.arange(len(path)) < size, n_lines < n_lines[size], n_lines > n_lines[size]) & rises
    is_kept[size] = True
    path, size = [path[i] for i in np.flatnonzero(is_kept)], int(is_kept[:size].sum())

    coding, regression, rules = scores.coding, regression_on(scores, sample), path[-1].rules
    weights = np.array([np.pad(fit.weights, ((0, rules.size - fit.rules.size), (0, 0))) for fit in path])
    rule, score = np.nonzero(weights.any(axis=0))
    by_variant = weights[:, None, rule, score] * (score == np.arange(scores.count)[:, None])
    biases, curves = map(np.array, zip(*(stepped(fit, scores, regression) for fit in path), strict=True))
    exists = scores.encoder.code_places[1]
    curves = curves[..., : exists.shape[1]][..., exists]
    n_variants = len(path) * scores.count
    rows, observed, expected = _evidence(path[0], path[-1], scores, sample)[:, rule, score]
    return Card(
        *count_outcomes(scores, sample),
        allowed_codes(rules, scores.encoder)[rule],
        score,
        rows,
        coding.decode(observed),
        coding.decode(expected),
        (coding.in_model_units(biases) + coding.class_shifts).ravel(),
        curves.reshape(n_variants, -1) * coding.weight_unit,
        by_variant.reshape(n_variants, -1) * coding.weight_unit,
        np.arange(n_variants).reshape(len(path), -1),
        losses[is_kept],
        size,
        np.zeros(len(scores.encoder.fields), np.int64),
    )


def path_from(card: Card, scores: Scores, sample: Sample) -> list[JointFit]:
    """For a stream: the card's rules that are in force, with new curves and weights, at each size."""
    regression = regression_on(scores, sample)
    alone = regression.curves_alone(splines_for(scores, regression))
    lines = np.flatnonzero(card.weights)
    _, first, rule = np.unique(card.rule_allowed[lines], axis=0, return_index=True, return_inverse=True)
    signs = np.zeros((len(first), scores.count))
    signs[rule, card.rule_score[lines]] = np.sign(card.weights[lines])
    order = np.argsort(first)
    rules = rules_of(card.rule_allowed[lines[first[order]]], scores.encoder)
    rules, signs = rules._replace(penalty=np.full(rules.size, rule_penalty(scores.loss))), signs[order]
    path = [alone]
    for size in SIZES:
        more = slice(path[-1].rules.size, size)
        if more.start < rules.size:
            path.append(
                refitted(scores, regression, alone, path[-1].with_rules(rules.take(more), signs[more]))
            )
    return path


def _evidence(alone: JointFit, largest: JointFit, scores: Scores, sample: Sample) -> Floats:
    """(3, rules, scores): each rule's rows, their mean outcome, and the mean that the curves alone expect."""
    regression, task = regression_on(scores, sample), scores.coding.target.task
    weight, design = regression.weight / scores.worth, largest.rules.fired(regression.codes)
    expected = task.expected(stepped_scores(alone, scores, regression).T)
    rows = design.sums(weight)
    evidence = np.empty((3, largest.rules.size, scores.count))
    for score, output in enumerate(task.scored_outputs):
        sums = [
            design.sums(weight * own) for own in (task.outcomes(regression.y, output), expected[:, output])
        ]
        evidence[:, :, score] = rows, *(sums / np.maximum(rows, 1e-12))
    return evidence
