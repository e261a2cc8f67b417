"""Exact Shapley values against shap's interventional TreeExplainer on default XGBoost, on one thread."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier, XGBRegressor

from benchmarks.datasets import TASKS, load, splits
from benchmarks.measure import options, print_table, seconds
from clauselens import TsetlinClassifier, TsetlinRegressor

BACKGROUND_ROWS = 100


def as_numbers(X: pd.DataFrame) -> pd.DataFrame:
    """TreeExplainer's interventional mode takes no categorical splits, so levels become their numbers."""
    return X.assign(**{name: X[name].cat.codes for name in X.select_dtypes("category")}).astype(np.float32)


def compare(folder: Path, name: str, n_rows: int) -> Iterator[list[object]]:
    regression = TASKS[name].regression
    X, y = load(folder, name)
    y = y if regression else y == y.iloc[0]
    X_train, X_test, y_train, _ = next(splits(X, y, 1, regression=regression))
    background = X_train.sample(BACKGROUND_ROWS, random_state=0)
    ours = (TsetlinRegressor if regression else TsetlinClassifier)(n_jobs=1, random_state=0).fit(
        X_train, y_train
    )
    trees = (XGBRegressor if regression else XGBClassifier)(n_jobs=1, enable_categorical=False)
    trees.fit(as_numbers(X_train), y_train)
    explainer = shap.TreeExplainer(trees, as_numbers(background), feature_perturbation="interventional")
    for rows in (X_test[:n_rows], X_test[:100]):
        numbers, result = as_numbers(rows), ours.shapley(rows, background)
        score = ours.predict(rows) if regression else ours.decision_function(rows)
        our_time = seconds(lambda rows=rows: ours.shapley(rows, background), repeats=5)
        their_time = seconds(
            lambda numbers=numbers: explainer.shap_values(numbers, check_additivity=False), repeats=2
        )
        yield [
            name,
            f"{len(rows):,}",
            f"{len(ours.clauses()):,}",
            f"{1000 * our_time / len(rows):.3f}",
            f"{1000 * their_time / len(rows):.3f}",
            f"{their_time / our_time:.1f}",
            f"{np.abs(result.values.sum(axis=1) + result.base_values - score).max():.0e}",
        ]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--rows", type=int, default=1000, help="how many held-out rows to explain at once")
    given = parser.parse_args()
    header = [
        "Table",
        "Rows",
        "Clauses",
        "ClauseLens, ms a row",
        "shap, ms a row",
        "Times as fast",
        "Sum off by",
    ]
    with threadpool_limits(1):
        tables = ("california_housing", "adult")
        print_table(header, (row for name in tables for row in compare(given.data, name, given.rows)))


if __name__ == "__main__":
    main()
