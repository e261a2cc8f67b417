"""The default fit's time beside XGBoost's, and how its time and memory grow with rows and classes."""

import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.datasets import TASKS
from benchmarks.measure import options, print_table, seconds
from benchmarks.peers import clauselens, numbered, xgboost
from clauselens.warm_up import warm_up

LARGE = 20_000  # rows


def large_tables(folder: Path, n_jobs: int, recipe: str = "scorecard") -> Iterator[list[str]]:
    ratios, makers = [], (partial(clauselens, recipe=recipe), xgboost)
    for name, task in TASKS.items():
        X, y = numbered(folder, name)
        if len(X) >= LARGE:
            models = (make(task.regression, n_jobs=n_jobs, random_state=0) for make in makers)
            ours, theirs = (seconds(partial(model.fit, X, y), repeats=2) for model in models)
            ratios.append(ours / theirs)
            yield [name, f"{ours:.2f}", f"{theirs:.2f}", f"{ratios[-1]:.2f}"]
    for name, summary in (("Geometric mean", gmean), ("Median", np.median), ("Worst", max)):
        yield [name, "", "", f"{summary(ratios):.2f}"]


def made_up(n_rows: int, n_classes: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Twenty numbers. The classes are bands of a noisy score with curves and two interactions."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n_rows, 20))).add_prefix("x")
    score = X.x0 + np.sin(2 * X.x1) + X.x2 * X.x3 + 2 * ((X.x4 > 0) & (X.x5 > 1)) + random.normal(size=n_rows)
    return X, pd.qcut(score, n_classes, labels=False).to_numpy()


def growth(folder: Path, n_jobs: int) -> Iterator[list[str]]:
    for n_rows, n_classes in ((10**4, 2), (10**5, 2), (10**6, 2), (2000, 200), (20_000, 200)):
        X, y = made_up(n_rows, n_classes)
        ours, theirs = (make(False, n_jobs=n_jobs, random_state=0) for make in (clauselens, xgboost))
        times = []
        for model in (ours, theirs):
            start = time.process_time()
            model.fit(X, y)
            times.append(f"{time.process_time() - start:.1f}")
        tracemalloc.start()  # in a second fit, as it slows Python down
        ours.fit(X, y)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        yield [f"{n_rows:,}", str(n_classes), *times, f"{peak / 1e6:,.0f}"]


TABLES = {
    "tables": (["Table", "Seconds", "XGBoost's", "Ratio"], large_tables),
    "ensemble": (["Table", "Seconds", "XGBoost's", "Ratio"], partial(large_tables, recipe="ensemble")),
    "growth": (["Rows", "Classes", "Processor seconds", "XGBoost's", "Peak of arrays, MB"], growth),
}

if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--cores", type=int, default=1)
    arguments = parser.parse_args()
    warm_up()
    for key in arguments.only:
        header, rows = TABLES[key]
        print_table(header, rows(arguments.data, arguments.cores))
