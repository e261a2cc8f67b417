"""Small seeded tables, and what a run on them should have learnt."""

import numpy as np
import pandas as pd

import clauselens
from clauselens.estimators.loading import from_bytes

QUICK = {"n_clauses": 64, "epochs": 3}
EVERY_ROW = {"share": 0}
FEATURES = ["a", "b", "colour"]


def table(rows=600, seed=0):
    """`y` is "yes" where a > 0.5 or the colour is red, with one label in twenty flipped."""
    random = np.random.default_rng(seed)
    a, b = random.random((2, rows)).round(3)
    colour = random.choice(["red", "green", "blue"], rows)
    yes = ((a > 0.5) | (colour == "red")) ^ (random.random(rows) < 0.05)
    return pd.DataFrame({"a": a, "b": b, "colour": colour, "y": np.where(yes, "yes", "no")})


def as_json(frame):
    return {"rows": frame.astype(object).where(frame.notna(), None).to_dict("records")}


def unbroken(first, fed=None, **settings):
    """The model that plain Python makes of the same rows."""
    model = clauselens.TsetlinClassifier(random_state=0, **settings).fit(first[FEATURES], first["y"])
    return model if fed is None else model.partial_fit(fed[FEATURES], fed["y"])


def downloaded(server, run_id, **params):
    response = server.http.get(f"/api/runs/{run_id}/model", params=params)
    assert response.status_code == 200, response.text
    return from_bytes(response.content)


def assert_same_model(found, expected):
    """The same clauses and count of rows, and the same scores but for the order of a sum."""
    assert found.snapshot().progress.rows_seen == expected.snapshot().progress.rows_seen
    np.testing.assert_array_equal(found.model_.include, expected.model_.include)
    rows = table(300, seed=99)[FEATURES]
    np.testing.assert_allclose(found.decision_function(rows), expected.decision_function(rows), atol=1e-9)
