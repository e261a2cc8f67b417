import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from clauselens import TsetlinClassifier, TsetlinOutlierDetector
from clauselens.recipes.scorecard import ridge

X = np.random.default_rng(0).normal(size=(400, 3))
Y = X[:, 0] > X[:, 1]


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.mark.parametrize(
    "learn",
    [
        lambda: TsetlinClassifier().fit(X, Y),
        lambda: TsetlinClassifier().partial_fit(X, Y).curves(),
        lambda: TsetlinOutlierDetector().fit(X),
    ],
    ids=["fit", "stream", "odd rows"],
)
def test_a_scorecard_solves_on_one_thread_and_gives_the_others_back(monkeypatch, learn):
    real, seen = ridge.solve, []

    def noting(*system):
        if len(seen) < 20:
            seen.append(blas_threads())
        return real(*system)

    monkeypatch.setattr(ridge, "solve", noting)
    with threadpool_limits(2, "blas"):
        learn()
        assert blas_threads() == {2}
    assert set().union(*seen) == {1}


def test_between_steps_the_caller_has_its_threads():
    with threadpool_limits(2, "blas"):
        steps = TsetlinClassifier().steps(X, Y)
        next(steps)
        assert blas_threads() == {2}
