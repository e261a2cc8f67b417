"""The in-process interface that the dashboard and the notebook use."""

from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import clauselens
from clauselens.estimators.loading import from_bytes
from clauselens_server.records.rows import Role
from clauselens_server.settings import Settings
from clauselens_server.workspace import Workspace
from tests.server.process import eventually
from tests.server.samples import FEATURES, QUICK, assert_same_model, table, unbroken


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("home"), workers=1, max_shown_fed_rows=150)
    with closing(Workspace(settings)) as workspace:
        yield workspace


def caught_up(workspace, run_id):
    eventually(lambda: not workspace.runs.get(run_id).state.wants_worker)
    assert workspace.runs.get(run_id).state == "finished", workspace.runs.get(run_id).error


def test_a_model_from_python_becomes_a_finished_run_that_learns_on(workspace):
    model, rows, fed = unbroken(table(), **QUICK), table(100, seed=1), table(250, seed=2)
    X = (
        rows[FEATURES]
        .astype({"colour": "category"})
        .assign(mixed=[1, "a"] * 50, when=pd.Timestamp("2020-01-31"))
    )
    run = workspace.runs.adopt(model, X.set_axis(range(500, 600)), rows["y"].to_numpy())
    assert (run.state, run.drop) == ("finished", ("mixed", "when"))
    assert run.metrics["accuracy"] == model.score(rows[FEATURES], rows["y"])

    workspace.runs.feed(run.id, fed[:50].assign(when=pd.Timestamp("2021-02-03 04:05")))
    caught_up(workspace, run.id)
    earlier = workspace.runs.get(run.id).moment
    workspace.runs.feed(run.id, fed[50:])
    caught_up(workspace, run.id)
    guesses = model.score_then_learn(fed[FEATURES], fed["y"])
    assert_same_model(from_bytes(workspace.history.model_file(run.id)), model)

    now = workspace.history.scene(run.id).rows
    assert now is workspace.history.rows(run.id)
    assert now.table.index.tolist() == [*range(100), *range(200, 350)]
    assert now.roles.tolist() == [Role.HELD_OUT] * 100 + [Role.FED] * 150
    assert now.first_guesses.to_dict() == dict(zip(range(200, 350), guesses[100:], strict=True))
    then = workspace.history.scene(run.id, at=earlier, row=349).rows
    assert then.table.index.tolist() == [*range(150), 349]
    assert then.table["when"][100] == pd.Timestamp("2021-02-03 04:05")

    record, wrong = workspace.history.stream_record(run.id), (guesses != fed["y"]).to_numpy()
    assert record.ends.tolist() == [200, 300, 350]
    assert record.losses.tolist() == np.add.reduceat(wrong.astype(int), [0, 100, 200]).tolist()


def test_a_regressor_fitted_on_arrays_is_adopted_too(workspace):
    X = np.random.default_rng(0).random((200, 2))
    model = clauselens.TsetlinRegressor(random_state=0, **QUICK).fit(X, X[:, 0])
    run = workspace.runs.adopt(model, X, X[:, 0], trained=True)
    assert (run.task, run.features, run.metrics) == ("regression", ("x0", "x1"), {})
    with pytest.raises(clauselens.DataError, match="200 rows and 3 targets"):
        workspace.runs.adopt(model, X, [1, 2, 3])

    workspace.runs.feed(run.id, pd.DataFrame({"x0": X[:20, 0], "x1": X[:20, 1], run.target: X[:20, 1]}))
    caught_up(workspace, run.id)
    misses = model.score_then_learn(X[:20], X[:20, 1]) - X[:20, 1]
    assert workspace.runs.get(run.id).metrics["rolling_rmse"] == pytest.approx(np.sqrt(np.mean(misses**2)))


def test_the_kernels_warm_up_by_themselves(workspace):
    assert eventually(lambda: workspace.warm)


def test_settings_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("CLAUSELENS_ALLOWED_HOST", "one.example, two.example")
    monkeypatch.setenv("CLAUSELENS_ROOT_PATH", "a/b/")
    monkeypatch.setenv("CLAUSELENS_TOKEN", "")
    monkeypatch.setenv("CLAUSELENS_PORT", "1")
    settings = Settings(port=2)
    assert settings.allowed_hosts == ("one.example", "two.example")
    assert (settings.root_path, settings.token, settings.port) == ("/a/b", None, 2)
