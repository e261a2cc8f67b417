"""A ridge regression on all of the machine's clauses beside the curves, and such a fit as a model."""

from dataclasses import replace

import numpy as np

from clauselens.arrays import Floats
from clauselens.encoding import HAS
from clauselens.recipes.scorecard.cards import in_encoder
from clauselens.recipes.scorecard.clauses import Clauses
from clauselens.recipes.scorecard.joint.regression import Hessian, JointFit, Regression
from clauselens.recipes.scorecard.joint.search import JointSearch
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.scorecard.sizes import is_clearly_better
from clauselens.threads import together

MOST_CLAUSES = 2200  # a solve's time grows with their cube
_MOST_LINES = 40_000  # a clause has one for each class it adds to, and explanations take time by the line
_CLAUSES_A_ROW = 4  # more would say nothing new of a small table
_SHARES = (0.1, 0.3, 0.5, 0.7)  # of the scorecard. Validation rows choose, but are too few to rule one out
_FEWEST_ROWS = 2  # that a clause holds on, and fails on
FIRST_PENALTY = 100.0  # about the best on a noisy table
_PENALTY_STEP = 3.0  # the loss is flat near its best penalty, so coarse steps do
_MOST_PENALTY_STEPS = 6
_STANDARD_ERRORS = 0.75  # a few validation rows would otherwise choose a weak penalty by luck
_LEAST_GAIN = 0.001  # of the validation loss, for a further step


def candidates(scores: Scores, proposed: Clauses) -> Clauses:
    """The machine's clauses, and each term of a text alone, as those have no curves."""
    terms = np.flatnonzero(scores.encoder.is_term)
    words = Clauses.blank(len(terms))
    words.fields[:, 0], words.allowed[:, 0, HAS] = terms, True
    return Clauses.joined([words, in_encoder(proposed, scores)])


def pooled(
    scores: Scores, regression: Regression, curves: JointFit, clauses: Clauses, penalty: float
) -> JointFit:
    """The curves with these clauses, the first of any copies, still to be solved."""
    design = clauses.fired(regression.codes)
    present = np.packbits(regression.weight > 0, bitorder="little").view(np.uint64)
    bits = design.bits & present
    holds = np.bitwise_count(bits).sum(axis=1)
    varies = (holds >= _FEWEST_ROWS) & (holds + _FEWEST_ROWS <= np.bitwise_count(present).sum())
    hashes = bits @ np.random.RandomState(0).randint(1, 2**62, len(present), np.uint64)
    distinct = np.sort(np.unique(hashes, return_index=True)[1])
    most = min(MOST_CLAUSES, _CLAUSES_A_ROW * regression.sample.size) + int(scores.encoder.is_term.sum())
    kept = distinct[varies[distinct]][:most]
    is_line = np.ones((len(kept), scores.count))
    if is_line.size > _MOST_LINES:  # each clause adds to the classes that it says most about
        design, flat = design.take(kept), regression.flat(curves.splines)
        slopes = zip(*regression.slopes(flat.scores(regression.codes)), strict=True)
        gains = [design.sums(gradient) ** 2 / (design.sums(curvature) + 1) for gradient, curvature in slopes]
        rank = np.argsort(np.argsort(-np.transpose(gains), axis=1, kind="stable"), axis=1)
        is_line *= rank < max(_MOST_LINES // len(kept), 1)
    return curves.with_rules(clauses.take(kept)._replace(penalty=np.full(len(kept), penalty)), is_line)


def final_fit(
    scores: Scores, joint: JointSearch, clauses: Clauses, everything: Regression, n_jobs: int | None
) -> tuple[JointFit, Floats, float]:
    """The blend on all rows, the validation rows' scores from before it learnt them, and the penalty."""
    start = pooled(scores, joint.training, joint.path[0], clauses, FIRST_PENALTY)

    def fit_ridge() -> tuple[JointFit, JointFit]:
        hessian = joint.training.hessian(start, start.scores(joint.training.codes))
        ridge = _tuned(joint.training, joint.validation, start, hessian)
        return ridge, everything.solved(ridge, hessian)

    def fit_card() -> tuple[JointFit, JointFit]:
        joint.weaken()
        return joint.path[joint.size], everything.solved(joint.path[joint.size])

    (ridge, whole_ridge), (card, whole_card) = together([fit_ridge, fit_card], n_jobs)
    by_ridge, by_card = (fit.scores(joint.validation.codes) for fit in (ridge, card))
    shares = (0.0,) if scores.encoder.is_term.any() else _SHARES  # the scorecard has no words
    mixes = {share: (1 - share) * by_ridge + share * by_card for share in shares}
    share = min(mixes, key=lambda share: joint.validation.losses(mixes[share]).sum())
    return blended(whole_ridge, whole_card, share), mixes[share], float(ridge.rules.penalty.max(initial=0))


def _tuned(training: Regression, validation: Regression, start: JointFit, hessian: Hessian) -> JointFit:
    """Solved, with the penalty moved up or down for as long as the validation loss falls."""

    def trial(fit: JointFit) -> tuple[JointFit, Floats]:
        fit = training.solved(fit, hessian)
        return fit, validation.losses(fit.scores(validation.codes))

    best, least = trial(start)
    # A weaker penalty must win by some standard errors; a stronger one need only win.
    for factor, standard_errors in ((1 / _PENALTY_STEP, _STANDARD_ERRORS), (_PENALTY_STEP, 0.0)):
        first = best
        for _ in range(_MOST_PENALTY_STEPS):
            fit, losses = trial(best.with_penalty_times(factor))
            if not is_clearly_better(losses, least, standard_errors, _LEAST_GAIN):
                break
            best, least = fit, losses
        if best is not first:
            break
    return best


def blended(first: JointFit, second: JointFit, share: float) -> JointFit:
    """The mean of two fits on the same splines, with this share of the second."""
    both = first.with_rules(second.rules, second.signs)
    weights = np.vstack([(1 - share) * first.weights, share * second.weights])
    return replace(both, curves=(1 - share) * first.curves + share * second.curves, weights=weights)
