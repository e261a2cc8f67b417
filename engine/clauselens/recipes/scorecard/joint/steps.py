"""Smooth curves as steps, each as fine as the noise lets the rows tell."""

import numpy as np

from clauselens.arrays import Floats
from clauselens.encoding import Encoder
from clauselens.model.clause_set import summable
from clauselens.recipes.scorecard.curves import add_values
from clauselens.recipes.scorecard.joint.regression import JointFit, Regression
from clauselens.recipes.scorecard.joint.splines import sum_by_code
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.scorecard.steps import StepLimits, merge_codes

_LOST_SHARE = 0.004  # of the deviance may be lost in all by making steps of the curves
_FIRST_TOLERANCE = 0.001  # of the deviance, for one merge
_FINER = 4  # the tolerance is divided by this, until little enough is lost
_MOST_TRIALS = 5
# A step is shown with its rows. It lies on a fitted slope, so it needs fewer than one that is fitted alone.
_FEWEST_SHARE, _FEWEST_ROWS = 0.004, (5, 20)


def stepped(
    fit: JointFit, scores: Scores, regression: Regression, to_read: bool = True
) -> tuple[Floats, Floats]:
    """The biases (scores,), and centred curves (scores, fields, MAX_CODES) that are level within a step."""
    fitted, sample, encoder = fit.scores(regression.codes), regression.sample, scores.encoder
    deviance = 2 * regression.losses(fitted).sum() * sample.weight.sum()
    curvature = regression.slopes(fitted)[1].sum(axis=1)[:, None, None]
    rows = sum_by_code(sample.codes, sample.weight)
    shares = rows / sample.weight.sum()
    smooth = fit.splines.values(fit.curves)
    biases = (smooth * shares).sum(axis=(1, 2))
    smooth -= (smooth * shares).sum(axis=2, keepdims=True)
    fewest = float(np.clip(_FEWEST_SHARE * rows[0].sum(), *_FEWEST_ROWS)) if to_read else 1e-9
    tolerance, lost_before = _FIRST_TOLERANCE * deviance, np.inf
    for _ in range(_MOST_TRIALS):
        limits = StepLimits(tolerance, fewest, rows.shape[1])
        steps = np.array(
            [_merged(*own, rows, encoder, limits) for own in zip(smooth, curvature, strict=True)]
        )
        lost = (curvature * shares * (steps - smooth) ** 2).sum()
        if lost <= _LOST_SHARE * deviance or lost == lost_before:
            break
        tolerance, lost_before = tolerance / _FINER, lost
    return biases, summable(steps)


def stepped_scores(alone: JointFit, scores: Scores, regression: Regression) -> Floats:
    """(scores, rows): by a fit of curves alone, as the model will have them."""
    biases, curves = stepped(alone, scores, regression)
    return np.array([add_values(own, regression.codes) for own in curves]) + biases[:, None]


def _merged(curves: Floats, curvature: Floats, rows: Floats, encoder: Encoder, limits: StepLimits) -> Floats:
    """One score's. A code off the scale that no row has gets 0, the average."""
    steps, weights = np.zeros_like(curves), curvature * rows / rows[0].sum()
    explained = (weights * curves**2).sum(axis=1)
    for place in np.flatnonzero(explained > limits.tolerance):
        field, values, own_rows = encoder.fields[place], curves[place], rows[place]
        if field.scale:
            codes = np.arange(field.scale.start, field.scale.stop)
        else:
            levels = 1 + np.flatnonzero(own_rows[1:])
            codes = levels[np.argsort(values[levels], kind="stable")]
        step = np.arange(len(values))
        merge_codes(values, weights[place], own_rows, codes, limits, step)
        step_rows = np.bincount(step, own_rows)
        if np.count_nonzero(step_rows) > 1:
            steps[place] = (np.bincount(step, own_rows * values) / np.where(step_rows > 0, step_rows, 1))[
                step
            ]
    return steps
