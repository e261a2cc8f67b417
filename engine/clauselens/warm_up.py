"""Compile every kernel, or load it from the cache, by using it on a tiny table.

tests/engine/test_warm_up.py names any kernel, or any signature of one, that this misses.
"""

import numpy as np
import pandas as pd

from clauselens.estimators.checklist import ChecklistClassifier
from clauselens.estimators.tsetlin import TsetlinClassifier, TsetlinRegressor
from clauselens.evaluate.change import last_change


def warm_up() -> None:
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((200, 3)), columns=["a", "b", "c"])
    X["level"] = random.choice(["x", "y", "z"], len(X))
    y = (X["a"] > 0.5) != (X["b"] > 0.5)  # it takes a rule
    scorecard = TsetlinClassifier(random_state=0).fit(X, y)
    cascade = TsetlinClassifier(n_clauses=32, epochs=2, random_state=0).fit(X, y)
    for model in (scorecard, cascade):
        _explain(model, X)
    TsetlinClassifier(n_clauses=32, random_state=0).partial_fit(X[:4], y[:4])
    TsetlinClassifier(random_state=0).partial_fit(X.iloc[:4, :3], y[:4])  # numbers alone
    TsetlinRegressor(monotonic={"a": 1}, random_state=0).fit(X, X["a"] + y).predict_interval(X)
    notes = pd.Series([f"note {i} says {outcome}" for i, outcome in enumerate(y)])
    TsetlinClassifier(random_state=0).fit(X.assign(note=notes), y)
    ChecklistClassifier(time_limit=0.001).fit(X, y)
    last_change(np.zeros(1))


def _explain(model: TsetlinClassifier, X: pd.DataFrame) -> None:
    row = X.head(1)
    model.shapley(X)
    model.effects()
    model.clusters(X)
    model.counterfactual(row, not model.predict(row)[0])
