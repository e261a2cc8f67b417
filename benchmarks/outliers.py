"""Odd rows: AUC beside IsolationForest on the labelled tables, and reasons for cells swapped in real ones."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

from benchmarks.measure import options, print_table
from clauselens import TsetlinOutlierDetector

SEEDS = 3
SWAPPED_SHARE = 0.01
REAL_TABLES = ["adult", "bank", "bike", "california_housing", "credit_default", "beijing_air", "mice_protein"]


def labelled(folder: Path) -> Iterator[list[object]]:
    """The labels are used only to score."""
    means = []
    for path in sorted(folder.glob("*.csv.gz")):
        X = pd.read_csv(path)
        is_outlier = X.pop("outlier")
        found = np.zeros((2, 2))  # ours and the peer's: AUC and processor seconds
        for seed in range(SEEDS):
            for own, detector in zip(found, (TsetlinOutlierDetector, IsolationForest), strict=True):
                start = time.process_time()
                scores = detector(random_state=seed).fit(X).score_samples(X)
                own += np.array([roc_auc_score(is_outlier, -scores), time.process_time() - start]) / SEEDS
        means.append(found[:, 0])
        aucs = (f"{auc:.3f}" for auc in found[:, 0])
        yield [path.name.removesuffix(".csv.gz"), *X.shape, *aucs, f"{found[0, 1] / found[1, 1]:.1f}"]
    yield ["Mean", "", "", *(f"{auc:.3f}" for auc in np.mean(means, axis=0)), ""]


def with_swaps(table: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """A copy in which some rows have one cell from another row, and by row the column of that cell."""
    random, changed, swapped = np.random.default_rng(0), table.copy(), {}
    for row in random.choice(len(table), round(SWAPPED_SHARE * len(table)), replace=False):
        column = swapped[row] = random.choice(columns)
        differing = table[column][table[column] != table.at[row, column]].dropna()
        changed.at[row, column] = differing.iloc[random.integers(len(differing))]
    return changed, pd.Series(swapped)


def swaps(folder: Path) -> Iterator[list[object]]:
    for name in REAL_TABLES:
        table = pd.read_csv(folder / f"{name}.csv.gz")
        columns = TsetlinOutlierDetector(max_columns=2).fit(table.head(2000)).model_.encoder.features
        changed, swapped = with_swaps(table, list(columns))
        detector = TsetlinOutlierDetector(random_state=0).fit(changed)
        is_odd = detector.predict(changed) == -1
        flagged = swapped[is_odd[swapped.index]]
        top = detector.reasons(changed.loc[flagged.index], most=1)
        named = sum(
            column in (feature, *against)
            for column, feature, against in zip(flagged, top.feature, top.against, strict=True)
        )
        yield [name, f"{is_odd.mean():.1%}", len(swapped), len(flagged), named]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--parts", nargs="+", choices=["auc", "swaps"], default=["auc", "swaps"])
    given = parser.parse_args()
    TsetlinOutlierDetector().fit(np.random.default_rng(0).normal(size=(200, 3)))  # loads the kernels
    if "auc" in given.parts:
        header = ["Table", "Rows", "Columns", "AUC", "IsolationForest", "Times its processor time"]
        print_table(header, labelled(given.data / "odd"))
    if "swaps" in given.parts:
        header = ["Table", "Rows called odd", "Swapped", "Of those, called odd", "Top reason names the cell"]
        print_table(header, swaps(given.data))


if __name__ == "__main__":
    main()
