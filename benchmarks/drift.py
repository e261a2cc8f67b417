"""False alarms on steady streams, and how soon a changed stream is followed. All streams are synthetic."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import print_table
from clauselens_server.records.runs import Replay, RunRequest
from clauselens_server.settings import Settings
from clauselens_server.views.drift import DriftView, drift
from clauselens_server.workspace import Workspace

ROWS, CHANGE = 20_000, 10_400

Rule = Callable[[pd.Series, pd.DataFrame, np.random.Generator], np.ndarray]
"""The target, from the deciding column and the others."""


def flipped(truth: pd.Series, share: float, random: np.random.Generator) -> np.ndarray:
    return np.where(truth ^ (random.random(len(truth)) < share), "yes", "no")


RULES: dict[str, Rule] = {
    "one cut, 5% noise": lambda x, X, random: flipped(x > 0.5, 0.05, random),
    "a sum, 25% noise": lambda x, X, random: flipped(
        2 * x + X.c + 0.3 * (X.plan == "basic") > 1.6, 0.25, random
    ),
    "5% positives": lambda x, X, random: flipped(x > 0.96, 0.01, random),
    "three classes": lambda x, X, random: np.array(["low", "middle", "high"])[
        np.digitize(2 * x + X.c + random.normal(0, 0.3, len(x)), [1.2, 1.8])
    ],
    "regression, heavy tails": lambda x, X, random: (
        10 * x + 3 * X.c + random.standard_t(3, len(x))
    ).to_numpy(),
}


def stream(rule: Rule, seed: int, changes: bool) -> pd.DataFrame:
    """Column a decides, or b after the change. Column `twin` nearly repeats c."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.random((ROWS, 6)), columns=list("abcdef"))
    X["twin"], X["plan"] = X.c + random.normal(0, 0.05, ROWS), random.choice(["basic", "plus", "pro"], ROWS)
    deciding = X.a.where(X.index < CHANGE, X.b) if changes else X.a
    return X.assign(y=rule(deciding, X, random)).round(4)


def replayed(workspace: Workspace, table: pd.DataFrame) -> DriftView:
    dataset = workspace.datasets.add("stream.csv", table.to_csv(index=False).encode())
    run = workspace.runs.create(RunRequest(dataset_id=dataset.id, target="y", replay=Replay()))
    while (run := workspace.runs.get(run.id)).table_rows + run.learnt_rows < len(table):
        if run.error:
            raise RuntimeError(run.error)
        time.sleep(0.05)
    return drift(run, workspace.history.moments(run.id), workspace.history.stream_record(run.id))


def rows_until_it_leads(found: DriftView) -> int | str:
    """To the first moment from which b leads for good."""
    behind = np.flatnonzero(found.shares.argmax(axis=1) != found.features.index("b"))
    return int(found.rows[behind[-1] + 1]) - CHANGE if behind[-1] + 1 < len(found.rows) else "never"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="not needed")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--rules", nargs="+", choices=RULES, default=list(RULES))
    given = parser.parse_args()
    first, chosen = given.first_seed, [(n, name) for n, name in enumerate(RULES) if name in given.rules]

    def steady() -> Iterator[list[object]]:
        for n, name in chosen:
            found = [replayed(workspace, stream(RULES[name], first + 4 * n + i, False)) for i in range(4)]
            yield [name, len(found), sum(len(one.changes) for one in found)]

    def changing() -> Iterator[list[object]]:
        for n, name in chosen:
            found = replayed(workspace, stream(RULES[name], first + 20 + n, True))
            yield [name, rows_until_it_leads(found), " ".join(c.words for c in found.changes) or "none"]

    with tempfile.TemporaryDirectory() as home, closing(Workspace(Settings(home=Path(home)))) as workspace:
        print_table([f"Steady, {ROWS:,} rows", "Streams", "False alarms"], steady())
        print_table([f"b replaces a at row {CHANGE:,}", "Rows until b leads", "Marks"], changing())


if __name__ == "__main__":
    main()
