"""Compile every kernel, or load it from the cache, by using it on a tiny table.

tests/engine/test_warm_up.py names any kernel, or any signature of one, that this misses.
"""

import numpy as np
import pandas as pd

from clauselens.estimators.checklist import ChecklistClassifier
from clauselens.estimators.tsetlin import TsetlinClassifier, TsetlinRegressor
from clauselens.evaluate.change import last_change
from clauselens.jit import compiled_so_far


def progress() -> tuple[int, int]:
    """How many kernels are compiled, of how many. Those for pictures and signals wait for their first use."""
    return compiled_so_far(without="clauselens.convolution")


def is_first_start() -> bool:
    done, total = progress()
    return done < total


def warm_up() -> None:
    """Beside a process in `warm_up_default`, this begins with what that one needs last."""
    warm_up_views()
    X, y = _table()
    scorecard = TsetlinClassifier(random_state=0).fit(X, y)
    cascade = TsetlinClassifier(n_clauses=32, epochs=2, random_state=0).fit(X, y)
    for model in (scorecard, cascade):
        _explain(model, X, y)
    TsetlinClassifier(n_clauses=32, random_state=0).partial_fit(X[:4], y[:4])
    TsetlinClassifier(random_state=0).partial_fit(X.iloc[:4, :3], y[:4])  # numbers alone
    TsetlinRegressor(monotonic={"a": 1}, random_state=0).fit(X, X["a"] + y).predict_interval(X)
    notes = pd.Series([f"note {i} says {outcome}" for i, outcome in enumerate(y)])
    TsetlinClassifier(random_state=0).fit(X.assign(note=notes), y)
    ChecklistClassifier(time_limit=0.001).fit(X, y)
    last_change(np.zeros(1))


def warm_up_default() -> None:
    """What every scorecard needs, even one without rules."""
    X, _ = _table()
    TsetlinClassifier(random_state=0).fit(X, X["a"] > 0.5)


def warm_up_views() -> None:
    """The automata, which every recipe has, and all that the page shows of a model."""
    X, y = _table()
    machine = TsetlinClassifier(recipe="paper", n_clauses=8, epochs=1, random_state=0).fit(X, y)
    _explain(machine, X, y)


def _table() -> tuple[pd.DataFrame, pd.Series]:
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((200, 3)), columns=["a", "b", "c"])
    X["level"] = random.choice(["x", "y", "z"], len(X))
    return X, (X["a"] > 0.5) != (X["b"] > 0.5)  # it takes a rule


def _explain(model: TsetlinClassifier, X: pd.DataFrame, y: pd.Series) -> None:
    row = X.head(1)
    model.weak_spots(X, ~y | (X["a"] > 0.5))
    model.shapley(X)
    model.effects()
    model.evidence(X, "a")
    model.clusters(X)
    model.counterfactual(row, not model.predict(row)[0])
