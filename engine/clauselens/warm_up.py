"""Compile every kernel, or load it from numba's cache, by using it on a tiny table."""

import numpy as np
import pandas as pd

from clauselens.estimators.checklist import ChecklistClassifier
from clauselens.estimators.tsetlin import TsetlinClassifier


def warm_up() -> None:
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((80, 3)), columns=["a", "b", "c"])
    y = X["a"] + X["b"] > 1
    model = TsetlinClassifier(n_clauses=32, epochs=2, random_state=0).fit(X, y)
    TsetlinClassifier(n_clauses=32, random_state=0).partial_fit(X[:4], y[:4])
    row = X.head(1)
    model.shapley(X)
    model.effects()
    model.clusters(X)
    model.counterfactual(row, not model.predict(row)[0])
    notes = pd.Series([f"note {i} says {outcome}" for i, outcome in enumerate(y)])
    TsetlinClassifier(random_state=0).fit(X.assign(note=notes), y)
    ChecklistClassifier(time_limit=0.001).fit(X, y)
