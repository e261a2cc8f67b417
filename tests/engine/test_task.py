"""One set of checks, over every registered task."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from clauselens.errors import DataError
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.evaluate import baseline, disagreement, measure
from clauselens.evaluate.outcomes import beside_truth
from clauselens.model.loss import row_gain, row_moved
from clauselens.model.target import Target, number_target
from clauselens.model.task import TASKS, task_for

TARGETS = [Target("y", ("a", "b")), Target("y", ("a", "b", "c")), Target("y"), Target("y", link="log")]
TARGETS += [number_target("y", loss=loss) for loss in ("poisson", "gamma", "tweedie")]
TARGETS += [number_target("y", event="died")]
N_ROWS = 4000


@pytest.fixture(params=TASKS)
def target(request):
    (found,) = [target for target in TARGETS if target.task.name == request.param]
    return found


@pytest.fixture
def scores_and_y(target):
    """Scores as (scores, rows), and a target that is drawn from what they expect."""
    random = np.random.default_rng(0)
    scores = random.normal(0, 1, (target.n_scores, N_ROWS))
    expected = target.task.expected(scores.T)
    if target.classes:
        return scores, (expected.cumsum(axis=1) < random.random((N_ROWS, 1))).sum(axis=1).astype(float)
    if target.event:  # watched for a time of 1, over which the default baseline hazard adds up to 1
        return scores - 3, 1.0 * (random.random(N_ROWS) < np.exp(scores[0] - 3))
    return scores, expected[:, 0] * random.gamma(8, 1 / 8, N_ROWS)


def judged(target, scores, y):
    task, given = target.task, pd.Series(target.labels[y.astype(int)] if target.classes else y)
    if target.event:
        given = pd.DataFrame({"y": 1.0, target.event: y})
    said = task.answers(scores.T, task.predicted_outputs(scores.T))
    return given, beside_truth(target, given, *said, None)


def test_the_gradient_and_the_expected_curvature_are_the_derivatives_of_the_loss(target, scores_and_y):
    task, (scores, y) = target.task, scores_and_y
    _, gradient = task.loss_and_gradient(scores, y)
    usual = y if target.classes else task.expected(scores[0])
    for score, step in enumerate(1e-4 * np.eye(task.n_scores)[:, :, None]):
        above, below = (task.loss_and_gradient(scores + sign * step, y)[0] for sign in (1, -1))
        assert gradient[score] == pytest.approx((above - below) / 2e-4, abs=1e-5)
        above, below = (task.loss_and_gradient(scores + sign * step, usual)[1] for sign in (1, -1))
        assert task.curvature(scores)[score] == pytest.approx((above - below)[score] / 2e-4, abs=1e-5)


def test_the_kernels_have_the_same_loss(target, scores_and_y):
    loss, scores = target.task.loss, scores_and_y[0][0, :20]
    y = target.task.outcomes(scores_and_y[1][:20], target.task.scored_outputs[0])
    losses, expected = loss.losses_and_expected(scores, y)
    moved_losses, moved = loss.losses_and_expected(scores + 0.3, y)
    gains = [row_gain.py_func(loss, *row, 0.3, np.exp(0.3)) for row in zip(expected, y, strict=True)]
    assert gains == pytest.approx(losses - moved_losses)
    assert [row_moved.py_func(loss, mean, 0.3, np.exp(0.3)) for mean in expected] == pytest.approx(moved)
    pull, _ = loss.slopes(expected, y, np.ones(20))
    assert pull == pytest.approx((losses - loss.losses_and_expected(scores + 1e-7, y)[0]) / 1e-7, abs=1e-4)


def test_the_true_scores_are_calibrated_and_beat_the_baseline(target, scores_and_y):
    task, (scores, y) = target.task, scores_and_y
    given, seen = judged(target, scores, y)
    flat = baseline(target, given, given)
    assert task.group_loss(seen) == pytest.approx(task.reported_loss(scores, y, np.ones(N_ROWS)))
    assert task.group_loss(seen) < 0.95 * task.group_loss(flat)
    assert task.headline in measure(seen).keys() & measure(flat).keys()
    for outcomes in (seen, flat):
        stated, observed = task.stated_and_observed(outcomes)
        assert stated.mean() == pytest.approx(observed.mean(), abs=0.03)


def test_confidence_bounds_hold_the_mean_19_times_in_20(target, scores_and_y):
    outcomes = target.task.outcomes(scores_and_y[1], target.task.scored_outputs[0])
    samples = np.random.default_rng(1).choice(outcomes, (400, 300))
    low, high = np.transpose([target.task.confidence_bounds(300, s.mean(), 300 * s.var()) for s in samples])
    assert np.mean((low <= outcomes.mean()) & (outcomes.mean() <= high)) == pytest.approx(0.95, abs=0.035)


def test_a_score_moved_toward_an_output_favours_it(target):
    task, flat = target.task, np.zeros((1, target.n_scores))
    for output in range(len(target.outputs)):
        column, sign = task.toward(output)
        scores = flat + sign * (np.arange(target.n_scores) == column)
        assert task.predicted_outputs(scores).tolist() == [output]
        assert task.expected(scores)[0, output] > task.expected(flat)[0, output]


class InNumpy(NamedTuple):
    """An export that works the prediction out at once."""

    target: Target
    scores: np.ndarray

    def score(self):
        return self.scores[0]

    def exponential(self):
        return np.exp(self.scores[0])

    def either_class(self):
        return self.target.labels[1 * (self.scores[0] > 0)]

    def likeliest_class(self):
        return self.target.labels[self.scores.argmax(axis=0)]


def test_exports_decide_as_the_task_does(target, scores_and_y):
    scores = scores_and_y[0]
    predictions = target.predictions(scores.T, target.task.predicted_outputs(scores.T))
    assert target.task.decision(InNumpy(target, scores)).tolist() == pytest.approx(predictions.tolist())
    if target.is_regression:
        assert target.task.score_of(predictions[0]) == pytest.approx(scores[0, 0])


def test_the_true_scores_win_most_rows_on_which_their_opposite_disagrees(target, scores_and_y):
    scores, y = scores_and_y
    truth, opposite = judged(target, scores, y)[1], judged(target, -scores, y)[1]
    found = disagreement(truth, opposite)
    assert found.first_better > found.second_better
    assert found.table.gap.is_monotonic_decreasing
    assert disagreement(truth, truth).table.empty


def test_a_row_asks_a_machine_for_more_votes_where_its_outcome_is_higher(target, scores_and_y):
    task, y = target.task, scores_and_y[1]
    for output, goals in zip(task.scored_outputs, task.vote_goals(y, task.scored_outputs, 4.0), strict=True):
        assert np.corrcoef(goals, task.outcomes(y, output))[0, 1] == pytest.approx(1)


def test_its_own_labels_are_taken_and_one_beyond_any_model_is_refused(target, scores_and_y):
    table = pd.DataFrame(judged(target, *scores_and_y)[0]).set_axis(target.columns, axis=1)
    assert list(target.schema) == list(target.columns)
    assert target.checked(table).to_numpy().tolist() == table.to_numpy().tolist()
    with pytest.raises(DataError, match="0"):
        target.checked(table.assign(y=np.inf))


def test_a_tsetlin_machine_has_an_estimator_for_it(target):
    assert target.task.estimator_type in MODEL_KINDS["tsetlin"].estimators


def test_every_phrase_is_filled_in_and_names_stay_as_they_are(target):
    assert "{" not in str(target.wording())
    assert "{0}" in target.wording(spell=lambda name: "{0}").score


def test_effects_in_words():
    assert task_for(2).say_effect(np.log(2.5)) == "odds × 2.5"
    assert task_for(3).say_effect(-np.log(4)) == "odds ÷ 4"
    assert task_for(0).say_effect(12345.6) == "+12300"
