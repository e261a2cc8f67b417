"""How faithful a surrogate is to XGBoost's log-odds: by its own account, and on fresh rows."""

from collections.abc import Iterator
from pathlib import Path

from sklearn.metrics import r2_score
from xgboost import XGBClassifier

from benchmarks.datasets import load, splits
from benchmarks.measure import options, print_table
from clauselens import surrogate


def measure(folder: Path, name: str, n_splits: int) -> Iterator[list[object]]:
    X, y = load(folder, name)
    for seed, split in enumerate(splits(X, y == y.max(), n_splits)):
        boosted = XGBClassifier(enable_categorical=True, n_jobs=1).fit(split.X_train, split.y_train)
        copy = surrogate(boosted, split.X_train)
        fresh = r2_score(boosted.predict(split.X_test, output_margin=True), copy.predict(split.X_test))
        yield [name, seed, len(copy.rules()), f"{copy.fidelity_:.3f}", f"{fresh:.3f}"]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--splits", type=int, default=3)
    given = parser.parse_args()
    header = ["Table", "Split", "Rules", "fidelity_", "R² on the test rows"]
    print_table(header, measure(given.data, "adult", given.splits))


if __name__ == "__main__":
    main()
