"""Searches and seed studies, in a process apart from the server's."""

import time
from contextlib import closing

import psutil
import pytest

from clauselens import TsetlinClassifier
from clauselens.tuning import stability
from clauselens_server.errors import Conflict
from clauselens_server.records.runs import RunRequest
from clauselens_server.runs.studies import StudyRequest
from clauselens_server.settings import Settings
from clauselens_server.workspace import Workspace
from tests.server.samples import FEATURES, table

SETTINGS = {"n_clauses": 32, "epochs": 2}


def eventually(look):
    deadline = time.monotonic() + 240
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.fixture
def workspace(tmp_path):
    with closing(Workspace(Settings(home=tmp_path, warm_up=False))) as workspace:
        yield workspace


def start(workspace, rows, **request):
    dataset = workspace.datasets.add("t.csv", rows.to_csv(index=False).encode())
    run = workspace.runs.create(RunRequest(dataset_id=dataset.id, target="y", settings=SETTINGS, **request))
    return workspace.runs.stop(run.id).id


def outcome(workspace, run_id, kind):
    eventually(lambda: workspace.studies.get(run_id, kind).state != "running")
    return workspace.studies.get(run_id, kind)


def test_seeds_are_fitted_to_the_training_rows_and_the_result_outlasts_the_server(workspace, tmp_path):
    run_id = start(workspace, table(200))
    workspace.studies.start(run_id, StudyRequest(kind="seeds", count=2))
    with pytest.raises(Conflict, match="Another search"):
        workspace.studies.start(run_id, StudyRequest(kind="search", count=2))
    rows = workspace.history.training_table(run_id)
    expected = stability(TsetlinClassifier(**SETTINGS), rows[FEATURES], rows.y, 2, n_jobs=1)
    study = outcome(workspace, run_id, "seeds")
    assert len(rows) == 160
    for name in FEATURES:
        assert study.importance[name] == pytest.approx(
            expected.importance[expected.feature == name].tolist(), abs=1e-3
        )
    workspace.close()
    with closing(Workspace(Settings(home=tmp_path, warm_up=False))) as again:
        assert again.studies.get(run_id, "seeds") == study


def test_a_search_that_cannot_work_fails_with_its_cause(workspace):
    run_id = start(workspace, table(60).assign(y=["rare"] * 2 + ["common"] * 58))
    workspace.studies.start(run_id, StudyRequest(kind="search", count=2))
    assert "at least 3 rows" in outcome(workspace, run_id, "search").error


def test_cancelling_leaves_no_process(workspace):
    run_id = start(workspace, table(200))
    workspace.studies.start(run_id, StudyRequest(kind="search", count=400))
    eventually(lambda: workspace.studies.get(run_id, "search").done)
    study = psutil.Process(workspace.studies._process.pid)
    family = [study, *study.children(recursive=True)]
    workspace.studies.cancel(run_id)
    assert workspace.studies.get(run_id, "search") is None
    _, alive = psutil.wait_procs(family, timeout=1)
    eventually(lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in alive))


@pytest.mark.parametrize("kind", ["group", "time"])
def test_folds_follow_the_runs_split(workspace, kind):
    rows = table(200).assign(week=[n * 7 % 20 for n in range(200)])
    run_id = start(workspace, rows, split={"kind": kind, "column": "week"})
    week = rows.week[workspace.history.training_table(run_id).index].to_numpy()
    folds = workspace.studies._folds(workspace.runs.get(run_id))
    assert len(folds) == 3
    for train, test in folds:
        assert week[train].max() <= week[test].min() if kind == "time" else not {*week[train]} & {*week[test]}


def test_a_search_that_the_server_did_not_outlast_says_so(workspace, tmp_path):
    run_id = start(workspace, table(200))
    workspace.studies.start(run_id, StudyRequest(kind="search", count=50))
    workspace.close()
    with closing(Workspace(Settings(home=tmp_path, warm_up=False))) as again:
        assert "interrupted" in again.studies.get(run_id, "search").error
