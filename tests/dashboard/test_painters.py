"""Every registered panel of the Run page, painted without a browser for every kind of run and recipe."""

import base64
import json
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from plotly.io.json import to_json_plotly
from sklearn.metrics import roc_auc_score

from clauselens import TsetlinClassifier, TsetlinRegressor
from clauselens.errors import ClauseLensError
from clauselens.estimators.loading import from_bytes
from clauselens_dashboard.contents import RUN_PAGE
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.routing import Visit
from clauselens_server.records.rows import Role
from clauselens_server.views.samples import explained
from tests.kinds import MIXED, SIGNAL, STARTERS

RANDOM = np.random.default_rng(0)
ODD_COLUMNS = MIXED.assign(empty=np.nan, endless=RANDOM.choice([0, 1, 2, np.inf], 200))
AWKWARD = {
    "empty and endless columns": (ODD_COLUMNS, SIGNAL > 1.5),
    "fifteen classes": (MIXED, (SIGNAL.rank() // 14).astype(int).astype(str)),
    "a tiny target": (MIXED, SIGNAL * 1e-9),
    "a huge target": (MIXED, SIGNAL * 1e12),
    "twelve by twelve": (pd.DataFrame(RANDOM.random((12, 12))).add_prefix("x"), pd.Series(["a", "b"] * 6)),
    "identical rows": (pd.DataFrame({"x": [1] * 39 + [2]}), pd.Series(["a", "b"] * 20)),
}
WHAT_IF = {"aspect": "what-if", "row.when": "1990-01-01", "row.member": "True", "row.amount": "x"}
QUERIES = [
    {"row": "1", "feature": "when", "by": "when"},
    {"row": "2", "space": "2d", "feature": "town", "by": "town", "colour": "feature", **WHAT_IF},
    {"row": "3", "aspect": "similar", "measure": "strength", "feature": "endless", "by": "endless"},
    {"group": "rows:0.1.1", "measure": "weighted", "scale": "linear", "colour": "error", "tier": "high"},
    {"measure": "time", "layout": "published", "feature": "empty", "by": "empty", "threshold": "1"},
    {"layout": "shapley", "by": "member", "search": "a", "words": "nothing has this"},
]
VALIDATED = set()  # plotly takes long to validate a figure, so each set of keys is checked once


def parts_of(value):
    """Every dict within a JSON value."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from parts_of(part)


def ids_in(value):
    ids = [part["props"]["id"] for part in parts_of(value) if "id" in part.get("props", ())]
    return {id if isinstance(id, str) else json.dumps(id) for id in ids}


def painted(workspace, run, query, only=None):
    """What the run's painters give, as JSON by element. A panel may refuse only what the run lacks."""
    props = {}
    is_blank = not any(workspace.history.moments(run.id)[-1].importance.values())
    lacking = ["no clause", "the same answer"] if is_blank else []
    lacking += ["column" for key in ("feature", "by") if key in query and query[key] not in run.features]
    lacking += ["no target"] if "group" in query and not run.target else []
    for painter, _ in RUN_PAGE.painters(run):
        if only not in (None, painter.panel):
            continue
        try:
            written = to_json_plotly(painter.paint(Viewer(workspace, run, query)))
        except ClauseLensError as refusal:
            assert any(words in str(refusal) for words in lacking), (painter.panel, query)
            continue
        assert not re.search(r"\b(nan|NaN)\b", written), (painter.panel, query)
        props |= json.loads(written)
    return props


def check_every_panel(workspace, run):
    page = json.loads(to_json_plotly(RUN_PAGE.layout(Visit(workspace, {"run_id": run.id}, {}))))
    for query in QUERIES:
        props = painted(workspace, run, query)
        assert props.keys() <= ids_in(page) | ids_in(props)
        for figure in (part for part in parts_of(props) if part.keys() == {"data", "layout"}):
            if (form := frozenset(map(frozenset, parts_of(figure)))) not in VALIDATED:
                VALIDATED.add(form)
                go.Figure(figure)


@pytest.mark.parametrize("name", STARTERS)
def test_every_panel_of_every_kind_fills_its_own_elements(background, run_named, name):
    check_every_panel(background.workspace, run_named(name))


@pytest.mark.parametrize("name", AWKWARD)
def test_every_panel_takes_an_awkward_table(background, name):
    X, y = AWKWARD[name]
    model = (TsetlinRegressor if y.dtype.kind == "f" else TsetlinClassifier)(random_state=0)
    run = background.workspace.runs.adopt(model.fit(X, y.rename("y")), X, y.rename("y"))
    check_every_panel(background.workspace, run)


def traces(workspace, run, panel, graph=None, **query):
    return painted(workspace, run, query, only=panel)[graph or panel]["figure"]["data"]


def numbers(values):
    return np.frombuffer(base64.b64decode(values["bdata"]), "<f4") if "bdata" in values else np.array(values)


@pytest.fixture(params=["scorecard", "cascade", "paper"])
def two_classes(request, background, run_named):
    """A run, its model as Python loads it, and its rows."""
    run, history = run_named(request.param), background.workspace.history
    return run, from_bytes(history.model_file(run.id)), history.rows(run.id)


def test_importance_bars_are_mean_absolute_shapley_values(background, two_classes):
    run, model, rows = two_classes
    expected = np.abs(model.shapley(rows.X.iloc[explained(rows).positions]).values).mean(axis=0)
    *bars, _ = traces(background.workspace, run, "importance")
    drawn = dict(zip(bars[0]["customdata"], np.sum([bar["x"] for bar in bars], axis=0), strict=True))
    assert [drawn.get(name, 0) for name in run.features] == pytest.approx(list(expected))
    assert list(drawn.values()) == sorted(drawn.values(), reverse=True)


def test_the_curves_end_at_the_figures_of_the_held_out_rows(background, two_classes):
    run, model, rows = two_classes
    held_out = rows.table.iloc[rows.positions(Role.HELD_OUT)]
    is_yes, scores = held_out.y.to_numpy() == "yes", model.decision_function(held_out[list(run.features)])
    learning = {line["name"]: line["y"][-1] for line in traces(background.workspace, run, "curve")}
    assert learning == pytest.approx({"AUC": roc_auc_score(is_yes, scores), "baseline": 0.5})
    cost = traces(background.workspace, run, "cutoff", "cost")[1]
    chances = model.predict_proba(held_out[list(run.features)])[:, 1]
    mistakes = [np.mean((chances >= cutoff) != is_yes) for cutoff in cost["x"]]
    assert cost["y"] == pytest.approx(mistakes)


def test_every_row_is_one_point_in_the_colour_of_its_class(background, two_classes):
    run, _, rows = two_classes
    clouds = [trace for trace in traces(background.workspace, run, "clusters") if trace.get("customdata")]
    assert sorted(row for cloud in clouds for row in cloud["customdata"]) == rows.table.index.tolist()
    assert all(np.isfinite(numbers(cloud[axis])).all() for cloud in clouds for axis in "xyz")


def test_a_forecasts_plot_ends_with_the_next_steps(api, background, run_named):
    run = run_named("forecast")
    expected = [step["prediction"] for step in api.get(f"/runs/{run.id}/forecast").json()["forecast"]]
    lines = {line.get("name"): line for line in traces(background.workspace, run, "forecast")}
    assert numbers(lines["next steps"]["y"])[-7:] == pytest.approx(expected)
