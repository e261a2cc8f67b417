import numpy as np
import pytest

from clauselens.model.task import task_for


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_gradient_and_curvature_are_the_derivatives_of_the_loss(n_classes):
    task, random = task_for(n_classes), np.random.default_rng(0)
    scores = random.normal(0, 2, (task.n_scores, 20))
    y = random.integers(0, n_classes or 9, 20).astype(float)
    loss, gradient = task.loss_and_gradient(scores, y)
    for score, step in enumerate(1e-4 * np.eye(task.n_scores)[:, :, None]):
        above, below = (task.loss_and_gradient(scores + sign * step, y)[0] for sign in (1, -1))
        assert gradient[score] == pytest.approx((above - below) / 2e-4, abs=1e-6)
        assert task.curvature(scores)[score] == pytest.approx((above + below - 2 * loss) / 1e-8, abs=1e-4)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_score_moved_toward_a_class_predicts_it(n_classes):
    task = task_for(n_classes)
    for output in range(n_classes):
        column, sign = task.toward(output)
        scores = np.zeros((1, task.n_scores))
        scores[0, column] = sign * np.log(3)
        assert task.predicted_outputs(scores).tolist() == [output]
        assert task.probabilities(scores)[0, output] == pytest.approx(3 / (n_classes + 2))


def test_effects_in_words():
    assert task_for(2).say_effect(np.log(2.5)) == "odds × 2.5"
    assert task_for(3).say_effect(-np.log(4)) == "odds ÷ 4"
    assert task_for(0).say_effect(12345.6) == "+12300"
