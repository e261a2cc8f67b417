"""The cascade and the paper recipe learn what the first release learnt, to the bit.

The last bits of a fit differ from one processor to another, so no stored figure can pin them. Instead the
released engine is taken from git, and runs this file. `models_v1/half_*` are fits that it broke off.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clauselens
from clauselens import TsetlinClassifier, TsetlinRegressor
from tests.engine.tsetlin.samples import people

RELEASE = "eb580bd"
ROOT = Path(__file__).parents[2]
VERSION_1 = Path(__file__).with_name("models_v1")
X, VALUE, ANSWER = people(500, seed=1)
TIER = pd.cut(VALUE, [-np.inf, -1, 0, 1, np.inf], labels=list("abcd")).astype(str).rename("tier")
TARGETS = {"two": ANSWER, "many": TIER, "numbers": VALUE}


def estimator(recipe, task, **settings):
    kind = TsetlinRegressor if task == "numbers" else TsetlinClassifier
    return kind(recipe=recipe, random_state=3, **settings)


def digest(model):
    clauses = model.clauses()
    learnt = [clauses.text.tolist(), clauses.weight.tolist(), model.model_.temperature]
    scores = model.model_.scores(model.model_.encoder.encode(X))
    return hashlib.sha256(json.dumps([*learnt, scores.tolist()]).encode()).hexdigest()[:16]


def fitted(recipe, task):
    return estimator(recipe, task, epochs=3 if recipe == "paper" else None).fit(X, TARGETS[task])


def weighted(recipe, task):
    settings = {"n_clauses": 100, "specificity": 4, "max_literals": 5, "epochs": 2, "binning": "quantile"}
    return estimator(recipe, task, class_weight="balanced", **settings).fit(X, TARGETS[task])


def streamed(recipe, task):
    """The stream gains a level and a missing value, and its target turns round half way."""
    rows, value, answer = people(2400, seed=2)
    rows.loc[1500::7, "job"] = "pilot"
    rows.loc[1600::9, "noise"] = np.nan
    turned = rows.index >= 1800
    y = {
        "two": answer.where(~turned, answer.map({"yes": "no", "no": "yes"})),
        "many": answer.where(~turned | (value < 1), "very"),
        "numbers": value.where(~turned, -value),
    }[task]
    model = estimator(recipe, task, n_clauses=64)
    for start in range(0, len(rows), 300):
        model.partial_fit(rows[start : start + 300], y[start : start + 300])
    return model


def resumed(recipe, task):
    model = clauselens.load(VERSION_1 / f"half_{recipe}_{task}.clauselens")
    for _ in model.steps(X, TARGETS[task], resume=True):
        pass
    return model


def carried_on(name, task):
    rows, value, answer = people(1500, seed=4)
    model = clauselens.load(VERSION_1 / f"{name}.clauselens")
    return model.partial_fit(rows, value if task == "numbers" else answer)


RECIPES = ("cascade", "paper")
CASES = [
    *[(way, recipe, task) for way in (fitted, streamed) for recipe in RECIPES for task in TARGETS],
    *[(weighted, recipe, "many") for recipe in RECIPES],
    *[(resumed, recipe, task) for recipe in RECIPES for task in ("two", "numbers")],
    *[(carried_on, name, "two") for name in ("cascade", "paper", "stream")],
    (carried_on, "regressor", "numbers"),
]


@pytest.fixture(scope="module")
def pinned(tmp_path_factory):
    """The digest of each case, as the released engine learns it."""
    folder = tmp_path_factory.mktemp("released")
    command = ["git", "archive", "--output", folder / "engine.zip", RELEASE, "engine"]
    if not shutil.which("git") or subprocess.run(command, cwd=ROOT).returncode:
        assert not os.environ.get("CI"), "CI must have the project's history"
        pytest.skip("needs a clone with the project's history")
    shutil.unpack_archive(folder / "engine.zip", folder)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder / "engine"), str(ROOT)])}
    source, digests = json.loads(subprocess.check_output([sys.executable, __file__], env=environment))
    assert Path(source).is_relative_to(folder)
    return dict(zip(CASES, digests, strict=True))


@pytest.mark.parametrize(("way", "recipe", "task"), CASES)
def test_it_learns_what_the_first_release_learnt(pinned, way, recipe, task):
    assert digest(way(recipe, task)) == pinned[way, recipe, task]


if __name__ == "__main__":
    print(json.dumps([clauselens.__file__, [digest(way(recipe, task)) for way, recipe, task in CASES]]))
