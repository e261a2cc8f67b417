"""The paper recipe's speed beside other Tsetlin Machines, on two threads, and on ten times the rows."""

import json
import subprocess
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.datasets import TASKS, load, splits
from benchmarks.measure import options, print_table, seconds
from benchmarks.tsetlin_peers import timed
from clauselens import TsetlinClassifier, TsetlinRegressor
from clauselens.encoding import fit_encoder
from clauselens.warm_up import warm_up


class Settings(NamedTuple):
    clauses: int
    T: int
    s: float
    epochs: int
    n_splits: int = 1
    test_size: float = 0.2


SETTINGS = {
    "adult": Settings(500, 400, 5.0, 3),
    "wdbc": Settings(500, 400, 5.0, 50, n_splits=5, test_size=0.3),
    "california_housing": Settings(1000, 2500, 2.5, 3),
}
PREDICTED_ROWS = 30_000
TURNS = 11


def jobs(folder: Path, name: str) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """What every machine gets, and the held-out targets. Held-out rows repeat to fill a batch."""
    regression, settings = TASKS[name].regression, SETTINGS[name]
    X, y = load(folder, name)
    y = y if regression else pd.Series(pd.factorize(y)[0].astype(np.uint32))
    for split in splits(X, y, settings.n_splits, settings.test_size, regression):
        encoder = fit_encoder(split.X_train, None, 11, "quantile")
        train, test = (
            encoder.truths(encoder.encode(part))[::2].T.astype(np.uint8, order="C") for part in split[:2]
        )
        batch = np.resize(test, (PREDICTED_ROWS, test.shape[1]))
        job = {"X": train, "y": split.y_train.to_numpy(), "test": batch, "regression": regression}
        yield job | settings._asdict(), split.y_test.to_numpy()


def ours(job: dict[str, Any]) -> dict[str, Any]:
    model = (TsetlinRegressor if job["regression"] else TsetlinClassifier)(
        recipe="paper",
        n_clauses=job["clauses"],
        threshold=job["T"],
        specificity=job["s"],
        epochs=job["epochs"],
        random_state=0,
    )
    X, test = pd.DataFrame(job["X"]).add_prefix("bit"), pd.DataFrame(job["test"]).add_prefix("bit")
    training = min(timed(lambda: model.fit(X, job["y"]))[0] for _ in range(2))
    predicting = min(timed(lambda: model.predict(test))[0] for _ in range(3))
    return {"train": training, "predict": predicting, "predictions": model.predict(test)}


def theirs(job: dict[str, Any], python: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder) / "job.npz", **job)
        command = [python.absolute(), Path(__file__).with_name("tsetlin_peers.py"), "job.npz"]
        printed = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    return json.loads(printed.splitlines()[-1])


def against_peers(folder: Path, python: Path) -> Iterator[list[str]]:
    for name in SETTINGS:
        records = []
        for job, truth in jobs(folder, name):
            for machine, result in {"ClauseLens": ours(job), **theirs(job, python)}.items():
                error = np.array(result["predictions"][: len(truth)]) - truth
                quality = np.sqrt(np.mean(error**2)) if job["regression"] else np.mean(error == 0)
                speeds = len(job["y"]) * job["epochs"] / result["train"], PREDICTED_ROWS / result["predict"]
                records.append((machine, *speeds, quality))
        means = pd.DataFrame(records).groupby(0, sort=False).mean()
        for machine, (*speeds, quality) in means.iterrows():
            cells = [
                f"{speed:,.0f} ({best / speed:.1f})"
                for speed, best in zip(speeds, means.iloc[0], strict=False)
            ]
            yield [
                name,
                machine,
                *cells,
                f"RMSE {quality:.3f}" if TASKS[name].regression else f"{quality:.2%}",
            ]


def threads() -> Iterator[list[str]]:
    """One thread and two take turns, so that a slow spell of the machine falls on both."""
    X, y = make_classification(40_000, 20, n_informative=12, n_classes=10, random_state=0)
    batch = pd.DataFrame(np.tile(X, (8, 1)))
    for task, settings, work in (
        ("Training", {"recipe": "paper"}, lambda model: model.fit(X, y)),
        ("Training, two epochs", {"recipe": "paper", "epochs": 2}, lambda model: model.fit(X, y)),
        ("Prediction", {"recipe": "paper", "epochs": 2}, lambda model: model.predict(batch)),
    ):
        models = [TsetlinClassifier(n_jobs=n, random_state=0, **settings).fit(X, y) for n in (1, 2)]
        times = np.array([[seconds(partial(work, model)) for model in models] for _ in range(TURNS)])
        ratio = "{:.2f} ({:.2f} to {:.2f})".format(*np.percentile(times[:, 0] / times[:, 1], [50, 0, 100]))
        same = np.array_equal(*(model.decision_function(batch) for model in models))
        yield [task, *(f"{time:.2f} s" for time in np.median(times, axis=0)), ratio, "yes" if same else "no"]


def scaling(folder: Path) -> Iterator[list[str]]:
    X, y = load(folder, "credit_card_fraud")
    large = pd.concat([X] * 10, ignore_index=True), pd.concat([y] * 10, ignore_index=True)
    for recipe in ("paper", "cascade"):
        model = TsetlinClassifier(recipe=recipe, epochs=1, random_state=0)
        short, long = (timed(partial(model.fit, *table))[0] for table in ((X, y), large))
        tracemalloc.start()
        model.fit(*large)
        peak = 1 + tracemalloc.get_traced_memory()[1] / large[0].memory_usage().sum()
        tracemalloc.stop()
        yield [recipe, f"{short:.1f} s", f"{long:.1f} s", f"{long / short:.1f}", f"{peak:.2f}"]


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--peers", type=Path, help="a Python that has the other Tsetlin Machines")
    parser.add_argument("--only", choices=["peers", "threads", "scaling"])
    arguments = parser.parse_args()
    warm_up()
    if arguments.peers and arguments.only in (None, "peers"):
        header = [
            "Table",
            "Machine",
            "Rows trained a second (our lead)",
            "Rows predicted a second",
            "Held out",
        ]
        print_table(header, against_peers(arguments.data, arguments.peers))
    if arguments.only in (None, "threads"):
        print_table(["Task", "One thread", "Two", "Ratio", "Identical"], threads())
    if arguments.only in (None, "scaling"):
        header = ["Recipe", "284,807 rows", "Ten times as many", "Ratio", "Peak memory, in tables"]
        print_table(header, scaling(arguments.data))
