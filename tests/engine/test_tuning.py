"""The search and the seed study, in this process, on local cores and on a real Dask cluster."""

import socket

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from sklearn.model_selection import StratifiedKFold, cross_val_score

from clauselens import ChecklistClassifier, ClauseLensError, TsetlinClassifier, TsetlinRegressor, cluster
from clauselens.recipes import recipe_of
from clauselens.tuning import _candidates, search, stability, tune

X = pd.DataFrame(np.random.default_rng(0).random((240, 3)), columns=["strong", "weak", "idle"])
AMOUNT = 3 * X.strong + X.weak + np.random.default_rng(1).normal(0, 0.3, 240)
Y = (AMOUNT > 2).map({True: "yes", False: "no"})
QUICK = TsetlinClassifier(n_clauses=32, epochs=2, random_state=0)


def scores(ranking):
    return [(trial.settings, round(trial.score, 6)) for trial in ranking.trials]


@pytest.fixture(scope="module")
def alone():
    return tune(QUICK, X, Y, trials=4, n_jobs=1)


def test_scores_are_those_of_plain_cross_validation(alone):
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    for trial in alone.trials:
        model = TsetlinClassifier(**QUICK.get_params() | trial.settings)
        assert trial.score == pytest.approx(cross_val_score(model, X, Y, cv=folds, scoring="roc_auc").mean())
    assert alone.metric == "auc"
    assert alone.score == max(trial.score for trial in alone.trials) >= alone.default_score
    assert len({str(trial.settings) for trial in alone.trials}) == 4


def test_given_settings_stay_and_the_best_are_refitted(alone):
    assert all("n_clauses" not in trial.settings for trial in alone.trials)
    expected = TsetlinClassifier(**QUICK.get_params() | alone.settings).fit(X, Y)
    assert (alone.model.decision_function(X) == expected.decision_function(X)).all()


def test_regression_ranks_the_lowest_error_first():
    ranking = search(TsetlinRegressor(n_clauses=32, epochs=2, random_state=0), X, AMOUNT, trials=3, n_jobs=1)
    errors = [trial.score for trial in ranking.trials]
    assert ranking.metric == "rmse" and errors == sorted(errors) and 0 < errors[0] < AMOUNT.std()


def test_a_checklist_is_tuned_on_accuracy_even_with_a_class_of_one_row():
    y = Y.where(Y.index > 0, "rare")
    ranking = search(ChecklistClassifier(n_clauses=1, time_limit=0.05), X, y, trials=2, n_jobs=1)
    assert ranking.metric == "accuracy" and ranking.score > 0.6


@pytest.mark.parametrize("estimator", [QUICK, ChecklistClassifier(n_clauses=1, penalty=4)])
def test_every_seed_finds_the_strong_feature(estimator):
    seen = []
    found = stability(estimator, X, Y, seeds=2, n_jobs=1, progress=lambda *step: seen.append(step))
    assert found.loc[found.groupby("seed").importance.idxmax(), "feature"].tolist() == ["strong"] * 2
    assert seen == [(0, 2), (1, 2), (2, 2)]


def test_two_local_processes_give_the_same_ranking(alone):
    seen = []
    ranking = search(QUICK, X, Y, trials=4, n_jobs=2, progress=lambda done, total: seen.append(done))
    assert scores(ranking) == scores(alone)
    assert seen == list(range(13))
    assert len(stability(QUICK, X, Y, seeds=7, n_jobs=2)) == 21  # more than joblib hands out at first


def test_two_dask_workers_share_the_work_and_give_the_same_results(alone, monkeypatch):
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as dask:
        seen, address = [], dask.scheduler_address
        ranking = search(QUICK, X, Y, trials=4, scheduler=address, progress=lambda n, _: seen.append(n))
        assert scores(ranking) == scores(alone)
        assert seen == list(range(13))
        on_cluster = stability(QUICK, X, Y, seeds=2, scheduler=address)
        pd.testing.assert_frame_equal(on_cluster, stability(QUICK, X, Y, seeds=2, n_jobs=1), rtol=1e-4)
        with cluster.connect(address) as client:
            executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
            assert len(executed) == 2 and min(executed.values()) > 0
            client.retire_workers(list(executed), close_workers=True)
        monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 2)
        with pytest.raises(ClauseLensError, match="has no workers"):
            search(QUICK, X, Y, scheduler=address)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ClauseLensError, match=f"scheduler at {address}"):
            search(QUICK, X, Y, scheduler=address)


@pytest.mark.parametrize(
    ("estimator", "y", "options", "message"),
    [
        (QUICK, Y, {"trials": 0}, "trials"),
        (QUICK, Y, {"folds": 1}, "folds"),
        (QUICK, ["a"] * 239 + ["b"], {}, "two classes with at least 3 rows"),
        (QUICK, ["a"] * 240, {}, "only one class"),
        (ChecklistClassifier(n_clauses=1, penalty=1, n_bins=4), Y, {}, "nothing to search"),
    ],
)
def test_a_search_that_cannot_work_says_why(estimator, y, options, message):
    with pytest.raises(ClauseLensError, match=message):
        search(estimator, X, y, n_jobs=1, **options)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_weights_reach_both_the_fits_and_the_scores(n_jobs):
    """Half of the rows are the other half with 100 added, and weigh nothing."""
    rows = pd.DataFrame({"a": np.arange(240) // 2 % 3})
    counts = np.arange(240) % 2 == 0
    values = rows.a + 100.0 * ~counts
    estimator = TsetlinRegressor(max_rules=0, random_state=0)
    found = tune(estimator, rows, values, trials=2, folds=2, n_jobs=n_jobs, sample_weight=0.5 * counts)
    assert found.score < 0.3
    assert found.model.predict(rows) == pytest.approx(rows.a, abs=0.3)


def test_every_trial_of_a_scorecard_that_named_no_recipe_is_a_scorecard():
    trials = _candidates(TsetlinClassifier(), 1000, 60, seed=0)
    assert any("n_clauses" in settings for settings in trials)
    assert {recipe_of(settings) for settings in trials} == {"scorecard"}
