"""Every panel of the Run page, painted for awkward tables and choices without a browser."""

import json
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from plotly.io.json import to_json_plotly

from clauselens import TsetlinClassifier, TsetlinRegressor
from clauselens.errors import ClauseLensError
from clauselens_dashboard.app import create_app
from clauselens_dashboard.run import group, header, tsetlin
from clauselens_dashboard.run.tabs import clauses, errors, feature, moments, rows
from clauselens_dashboard.run.viewer import Viewer
from clauselens_server.serve import serve_in_background
from clauselens_server.settings import Settings

RANDOM = np.random.default_rng(0)
MIXED = pd.DataFrame(
    {
        "amount": np.where(RANDOM.random(200) < 0.1, np.nan, RANDOM.exponential(size=200)),
        "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(RANDOM.integers(9000, size=200), "h"),
        "member": RANDOM.random(200) < 0.5,
        "town": RANDOM.choice([*"abcdefghi", None], 200),
        "empty": np.nan,
        "endless": np.where(RANDOM.random(200) < 0.05, np.inf, RANDOM.integers(3, size=200)),
    }
)
SIGNAL = MIXED.amount.fillna(2) + MIXED.member
TABLES = {
    "every kind of column": (MIXED, SIGNAL > 1.5),
    "fifteen classes": (MIXED, (SIGNAL.rank() // 14).astype(int).astype(str)),
    "a tiny target": (MIXED, SIGNAL * 1e-9),
    "a huge target": (MIXED, SIGNAL * 1e12),
    "twelve by twelve": (pd.DataFrame(RANDOM.random((12, 12))).add_prefix("x"), pd.Series(["a", "b"] * 6)),
    "identical rows": (pd.DataFrame({"x": [1] * 39 + [2]}), pd.Series(["a", "b"] * 20)),
}
QUERIES = [
    {"row": "1", "feature": "when", "by": "when"},
    {
        "row": "2",
        "aspect": "what-if",
        "row.when": "1990-01-01",
        "row.member": "True",
        "row.amount": "x",
        "space": "2d",
    },
    {
        "row": "3",
        "aspect": "similar",
        "feature": "town",
        "by": "town",
        "measure": "strength",
        "colour": "feature",
    },
    {
        "group": "rows:0.1.1",
        "measure": "weighted",
        "scale": "linear",
        "colour": "error",
        "tier": "high",
        "by": "empty",
    },
    {
        "measure": "time",
        "layout": "published",
        "feature": "empty",
        "threshold": "1",
        "search": "a",
        "by": "member",
    },
    {"layout": "shapley", "feature": "endless", "by": "endless", "words": "nothing has this"},
]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    server = serve_in_background(
        Settings(home=tmp_path_factory.mktemp("home"), port=0, warm_up=False), create_app
    )
    yield server.workspace
    server.stop()


def figures_in(value):
    if isinstance(value, dict) and value.keys() == {"data", "layout"}:
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from figures_in(part)


@pytest.mark.parametrize("name", TABLES)
def test_every_panel_gives_valid_figures_or_a_plain_message(workspace, name):
    X, y = TABLES[name]
    regression = y.dtype.kind == "f"
    model = (TsetlinRegressor if regression else TsetlinClassifier)(n_clauses=40, epochs=3, random_state=0)
    run = workspace.runs.adopt(model.fit(X, y.rename("y")), X, y.rename("y"))
    tabs = [
        rows.SECTION,
        clauses.SECTION,
        errors.VALUES_SECTION if regression else errors.CLASSES_SECTION,
        feature.SECTION,
        moments.SECTION,
    ]
    painters = [header.PAINTER, group.PAINTER, *tsetlin.PAINTERS, *(p for tab in tabs for p in tab.painters)]
    refusals = set()
    for query in QUERIES:
        for painter in painters:
            try:
                painted = to_json_plotly(painter.paint(Viewer(workspace, run, query)))
            except ClauseLensError:
                refusals.add(painter.panel)
                continue
            assert not re.search(r"\b(nan|NaN)\b", painted), (painter.panel, query)
            for figure in figures_in(json.loads(painted)):
                go.Figure(figure)
    assert refusals <= (
        set() if X is MIXED else {"feature", "slices"}
    )  # those tables lack the chosen columns
