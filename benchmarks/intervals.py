"""How many held-out values fall inside their intervals: of all rows, and of each third of the predictions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import splits
from benchmarks.measure import options, print_table
from clauselens import TsetlinRegressor, read_table

TABLES = {"california_housing": "MedHouseVal", "bike": "cnt", "beijing_air": "pm2.5"}
COVERAGES = (0.5, 0.8, 0.9, 0.95)


def measure(folder: Path, name: str, n_splits: int, **settings: str) -> Iterator[list[object]]:
    """For each coverage, the worst of the splits."""
    table = read_table(folder / f"{name}.csv.gz").dropna(subset=TABLES[name])
    X, y = table.drop(columns=[TABLES[name], "instant"], errors="ignore"), table[TABLES[name]]
    overall: dict[float, list[float]] = {coverage: [] for coverage in COVERAGES}
    thirds: dict[float, list[float]] = {coverage: [] for coverage in COVERAGES}
    for split in splits(X, y, n_splits, regression=True):
        model = TsetlinRegressor(random_state=0).set_params(**settings).fit(split.X_train, split.y_train)
        third = pd.qcut(model.predict(split.X_test), 3, labels=False)
        for coverage in COVERAGES:
            bounds = model.predict_interval(split.X_test, coverage)
            inside = split.y_test.between(bounds.low, bounds.high)
            overall[coverage].append(float(inside.mean()))
            thirds[coverage].extend(inside.groupby(third).mean())
    for coverage in COVERAGES:
        yield [name, *settings.values(), f"{coverage:.0%}", _span(overall[coverage]), _span(thirds[coverage])]


def _span(shares: list[float]) -> str:
    return f"{np.min(shares):.1%} to {np.max(shares):.1%}"


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--splits", type=int, default=3)
    given = parser.parse_args()
    rows = (row for name in TABLES for row in measure(given.data, name, given.splits))
    print_table(["Table", "Asked", "Covered", "In each third"], rows)


if __name__ == "__main__":
    main()
