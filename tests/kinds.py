"""One small run of every kind and recipe. The tests of kinds, panels and pages go through all of them."""

import time

import numpy as np
import pandas as pd

from clauselens import from_clauses
from clauselens.recipes import RECIPES
from clauselens_server.models.kinds import RUN_KINDS
from clauselens_server.records.runs import RunRequest
from tests.engine.convolution import samples

RANDOM = np.random.default_rng(0)
MIXED = pd.DataFrame(
    {
        "amount": np.where(RANDOM.random(200) < 0.1, np.nan, RANDOM.exponential(size=200).round(3)),
        "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(RANDOM.integers(9000, size=200), "h"),
        "member": RANDOM.random(200) < 0.5,
        "town": RANDOM.choice([*"abcdefghi", None], 200),
    }
)
SIGNAL = MIXED.amount.fillna(2) + MIXED.member + RANDOM.normal(0, 0.3, 200).round(3)
TWO_CLASSES = MIXED.assign(y=np.where(SIGNAL > 1.5, "yes", "no"))
DAYS = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=140)})
WEEKLY = DAYS.assign(y=50 + 20 * (DAYS.day.dt.day_of_week == 5) + RANDOM.normal(0, 2, 140).round(1))
YEARS = RANDOM.uniform(0.5, 3, 200).round(2)
WAITS = RANDOM.exponential(np.exp(1 - SIGNAL)).round(3)

_PIXELS, _SHAPES, _ = samples.pictures(90)
PICTURES = pd.DataFrame(_PIXELS.reshape(90, -1), columns=[f"{y}x{x}" for y, x in np.ndindex(12, 15)])
PICTURES = PICTURES.assign(**{"0x0": 0, "y": np.array(["cross", "frame", "saltire"])[_SHAPES]})
_STEPS, _WAVES, _ = samples.signals(60)
SIGNALS = pd.DataFrame(
    _STEPS.reshape(60, -1), columns=[f"{name}_{i}" for name in ("left", "right") for i in range(70)]
)
SIGNALS = SIGNALS.assign(y=_WAVES == 1)
FEW_PATTERNS = {"n_clauses": 256, "epochs": 3}


def requested(table, **request):
    """A function that starts this run in a workspace."""

    def start(workspace):
        dataset = workspace.datasets.add("table.csv", table.to_csv(index=False).encode())
        return workspace.runs.create(RunRequest(dataset_id=dataset.id, **{"target": "y"} | request))

    return start


def adopted(workspace):
    """A low amount votes for no, and a high one or a member's for yes."""
    include = [[0, 0, 0, 1, 0, 0], [0, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0]]
    bits = [("amount", 0.5), ("amount", 1.5), "member"]
    model = from_clauses(include, [[2, 0, 0], [0, 3, 1]], bits, classes=["no", "yes"], clip=3)
    return workspace.runs.adopt(model, MIXED, TWO_CLASSES.y)


def by_recipe(name):
    sized = {} if name == "scorecard" else {"n_clauses": 40, "epochs": 3}
    return requested(TWO_CLASSES, settings={"recipe": name, **sized})


# A registered kind or recipe is trained on the table of two classes, unless it has a line of its own below.
STARTERS = {name: requested(TWO_CLASSES, model=name) for name in RUN_KINDS if name != "tsetlin"}
STARTERS |= {name: by_recipe(name) for name in RECIPES}
STARTERS |= {
    "three classes": requested(MIXED.assign(y=pd.qcut(SIGNAL, 3, ["low", "middle", "high"]))),
    "adopted": adopted,
    "a number": requested(MIXED.assign(y=SIGNAL)),
    "counts": requested(
        MIXED.assign(y=RANDOM.poisson(SIGNAL.clip(0) * YEARS), years=YEARS), exposure="years"
    ),
    "survival": requested(MIXED.assign(y=WAITS.clip(0, 1), ended=WAITS < 1), event="ended"),
    "checklist": requested(TWO_CLASSES, model="checklist", settings={"n_clauses": 1, "penalty": 0.01}),
    "outliers": requested(MIXED, model="outliers", target="", settings={"contamination": 0.05}),
    "pictures": requested(PICTURES, model="pictures", settings=FEW_PATTERNS),
    "signals": requested(SIGNALS, model="signals", settings=FEW_PATTERNS),
    "forecast": requested(WEEKLY, model="forecast", settings={"time": "day", "horizon": 7}),
}


def finished(workspace, name):
    return at_rest(workspace, STARTERS[name](workspace).id)


def at_rest(workspace, run_id):
    deadline = time.monotonic() + 600
    while (run := workspace.runs.get(run_id)).state.wants_worker and time.monotonic() < deadline:
        time.sleep(0.02)
    assert run.state == "finished", run.error
    return run
