"""A readable model beside the ensemble and a linear model."""

import time

import httpx
import numpy as np
import pandas as pd
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from clauselens import TsetlinClassifier
from clauselens.evaluate.gap import gap
from clauselens.evaluate.outcomes import beside_truth
from clauselens.model.target import Target
from clauselens_dashboard.app import create_app
from clauselens_server.runs.rivals import most_accurate_request
from clauselens_server.serve import serve_in_background
from clauselens_server.settings import Settings
from tests.browser.run_page import finished_run

X = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)).round(3), columns=list("abc"))
Y = pd.Series(((X.a > 0) ^ (X.b > 0)) | (X.c > 1), name="y")


def test_the_interval_holds_the_true_gap_about_19_times_in_20():
    random, held = np.random.default_rng(0), 0
    for _ in range(100):
        y, errors = pd.Series(random.normal(size=200)), random.normal(size=(2, 200))
        guesses = y.to_numpy() + errors[0], y.to_numpy() + 0.6 * errors[0] + 0.5 * errors[1]
        found = gap(*(beside_truth(Target("y"), y, guess, None, None) for guess in guesses))
        held += found.low <= 1 / np.hypot(0.6, 0.5) - 1 <= found.high
    assert 90 <= held < 100


def test_the_linear_rival_is_scikit_learns_and_curves_alone_cost_much():
    model = TsetlinClassifier(max_rules=0, random_state=0).fit(X[:300], Y[:300])
    found = model.reading_cost(X[:300], Y[:300], X[300:], Y[300:]).set_index("rival")
    linear = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[:300], Y[:300])
    assert found.their_loss["linear"] == approx(log_loss(Y[300:], linear.predict_proba(X[300:])), abs=1e-4)
    assert found.loss["ensemble"] == approx(log_loss(Y[300:], model.predict_proba(X[300:])))
    assert found.low["ensemble"] > 0.3


def test_a_runs_gap_follows_its_size_and_is_in_its_report(tmp_path):
    settings = Settings(home=tmp_path, port=0, warm_up=False, measure_reading_cost=True)
    server = serve_in_background(settings, create_app)
    try:
        table = X.assign(y=Y, counts=1.5 + (X.c > 0))
        run_id = finished_run(server.workspace, table, "y", weight="counts")
        with httpx.Client(base_url=f"{server.url}api/runs/{run_id}", timeout=300, trust_env=False) as api:
            deadline = time.monotonic() + 300
            while (cost := api.get("/reading-cost").json())["state"] == "running":
                assert time.monotonic() < deadline
                time.sleep(0.1)
            assert (cost["state"], cost["rows"]) == ("finished", 100) and cost["gaps"]["linear"]["high"] < 0
            assert cost["gaps"]["ensemble"]["loss"] == approx(
                server.workspace.runs.get(run_id).metrics["log_loss"]
            )
            api.put("/size", json={"rules": 0})
            excess = api.get("/reading-cost").json()["gaps"]["ensemble"]["excess"]
            assert f"Reading costs {excess:,.0%} more loss." in api.get("/report").text
        again = server.workspace.runs.create(most_accurate_request(server.workspace.runs.get(run_id)))
        assert (again.recipe, again.weight) == ("ensemble", "counts")
    finally:
        server.stop()
