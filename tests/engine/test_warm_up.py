"""After `warm_up()` nothing compiles. Other tests load kernels too, so this runs itself in a new process."""

import importlib
import json
import pkgutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numba.core.dispatcher import Dispatcher

import clauselens
from clauselens.estimators.loading import from_bytes
from clauselens.evaluate.change import block_changes
from clauselens.explain.events import events
from clauselens.warm_up import is_first_start, warm_up
from tests.engine.tsetlin.samples import people


def kernels():
    """Every one in the engine, by name, but those that wait for the first pictures or signals."""
    found = {}
    for module in pkgutil.walk_packages(clauselens.__path__, "clauselens."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, Dispatcher) and ".convolution." not in value.py_func.__module__:
                found[f"{value.py_func.__module__}.{value.py_func.__name__}"] = value
    return found


def signatures():
    return {f"{name}{signature}" for name, kernel in kernels().items() for signature in kernel.signatures}


def unreached():
    """A kernel that only other kernels call is part of their machine code, and is never loaded by itself."""
    called = {name for kernel in kernels().values() for name in kernel.py_func.__code__.co_names}
    idle = [name for name, kernel in kernels().items() if not kernel.signatures]
    return [name for name in idle if name.rpartition(".")[2] not in called]


def ask(model, X, y):
    row = X.head(1)
    for rows in (X, row):
        model.predict(rows)
        model.shapley(rows)
        model.local_strength(rows)
    for method in (model.clauses, model.strength, model.ranges, model.effects, model.to_python):
        method()
    model.clusters(X)
    model.weak_spots(X, y)
    events(None, model.model_)
    if hasattr(model, "classes_"):
        other = next(c for c in model.classes_ if c != model.predict(row)[0])
        assert model.predict(model.counterfactual(row, other).row)[0] == other


def use_every_path():
    X, value, answer = people(700)
    X = X.assign(
        whole=np.arange(len(X)) % 300,
        narrow=X.noise.astype(np.float32),
        small=(np.arange(len(X)) % 7).astype(np.int8),
        note=[
            f"the {job} said {word if n % 8 == 1 else 'little'} on day {n}"  # a hint, which row 0 lacks
            for n, (job, word) in enumerate(zip(X.job, answer, strict=True))
        ],
    )
    tier = pd.qcut(value, 3, labels=list("abc")).astype(str)
    tasks = [(clauselens.TsetlinClassifier, answer), (clauselens.TsetlinClassifier, tier)]
    for kind, y in [*tasks, (clauselens.TsetlinRegressor, value)]:
        for settings in (
            {},
            {"n_clauses": 64, "epochs": 1},
            {"recipe": "paper", "n_clauses": 20, "epochs": 1},
        ):
            model = kind(random_state=0, **settings).fit(X, y, callback=lambda snapshot: None)
            ask(from_bytes(model.to_bytes()).partial_fit(X[:150], y[:150]), X, y)
            kind(random_state=0, **settings).partial_fit(X[:20], y[:20])
    steered = clauselens.TsetlinRegressor(link="log", monotonic={"age": 1}, special={"whole": [0]})
    steered.fit(X, np.exp(value), sample_weight=np.linspace(0.5, 2, len(X))).predict_interval(X)
    steered.resized(0).summary()
    for dtype in (np.float32, np.float64, np.int64):
        matrix = X[["whole", "noise"]].to_numpy(dtype)
        clauselens.TsetlinClassifier().fit(matrix, answer).predict(np.ascontiguousarray(matrix))
    clauselens.ChecklistClassifier(time_limit=0.05).fit(X.drop(columns="note"), answer).predict(X)
    series = pd.DataFrame({"at": pd.date_range("2020", periods=len(X)), "value": value})
    clauselens.Forecaster(time="at", target="value", horizon=3).fit(series).predict(series)
    block_changes(np.linspace(0, 9, 20), 2)


@pytest.fixture(scope="module")
def found():
    command = [sys.executable, "-m", "tests.engine.test_warm_up"]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))


def test_warm_up_reaches_every_kernel(found):
    assert found["kernels"] > 30
    assert found["unreached"] == []
    assert not found["first"]


def test_no_kernel_compiles_after_warm_up(found):
    assert found["late"] == []


if __name__ == "__main__":
    warm_up()
    report = {"kernels": len(kernels()), "unreached": unreached(), "first": is_first_start()}
    warm = signatures()
    use_every_path()
    print(json.dumps(report | {"late": sorted(signatures() - warm)}))
