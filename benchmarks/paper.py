"""The four tasks of Blakely and Granmo's paper by its own protocols, beside XGBoost and its figures."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold
from xgboost import XGBClassifier, XGBRegressor

from benchmarks import findings
from benchmarks.datasets import TASKS, Split, load, splits
from benchmarks.measure import options, print_table
from clauselens import TsetlinClassifier, TsetlinRegressor

METRICS: dict[str, Callable[[Any, Split], float]] = {
    "accuracy": lambda model, s: accuracy_score(s.y_test, model.predict(s.X_test)),
    "AUC": lambda model, s: roc_auc_score(s.y_test, model.predict_proba(s.X_test)[:, 1]),
    "RMSE": lambda model, s: root_mean_squared_error(s.y_test, model.predict(s.X_test)),
}


class Protocol(NamedTuple):
    title: str
    table: str
    split: Callable[[pd.DataFrame, pd.Series], Iterator[Split]]
    published: dict[str, tuple[str, str]]  # by metric: the paper's Tsetlin Machine, and its XGBoost
    drop: tuple[str, ...] = ()


def ten_splits(X: pd.DataFrame, y: pd.Series) -> Iterator[Split]:
    return splits(X, y, 10, test_size=0.3)


def five_folds(X: pd.DataFrame, y: pd.Series) -> Iterator[Split]:
    folds = (KFold if y.dtype.kind == "f" else StratifiedKFold)(5, shuffle=True, random_state=0)
    for train, test in folds.split(X, y):
        yield Split(X.iloc[train], X.iloc[test], y.iloc[train], y.iloc[test])


def balanced_draws(X: pd.DataFrame, y: pd.Series) -> Iterator[Split]:
    """Five times: train on 60% of the frauds and as many other rows, and test on all the rest."""
    for seed in range(5):
        train = y.groupby(y).sample(round(0.6 * y.sum()), random_state=seed).index
        yield Split(X.loc[train], X.drop(train), y.loc[train], y.drop(train))


PROTOCOLS = [
    Protocol(
        "WDBC, ten 70/30 splits",
        "wdbc",
        ten_splits,
        {"accuracy": ("0.9519", "0.9545"), "AUC": ("0.981", "0.980")},
    ),
    Protocol("COMPAS, 5 folds", "compas", five_folds, {"AUC": ("0.739", "0.742")}),
    Protocol("COMPAS without race", "compas", five_folds, {"AUC": ("0.681", "")}, drop=("race",)),
    Protocol(
        "Card fraud, 5 balanced draws", "credit_card_fraud", balanced_draws, {"AUC": ("0.990", "0.981")}
    ),
    Protocol("California, 5 folds", "california_housing", five_folds, {"RMSE": ("0.572", "0.532")}),
]


def measured(folder: Path, protocol: Protocol) -> Iterator[list[str]]:
    X, y = load(folder, protocol.table)
    regression = TASKS[protocol.table].regression
    y = y if regression else y.astype("category").cat.codes
    ours, theirs = (TsetlinRegressor, XGBRegressor) if regression else (TsetlinClassifier, XGBClassifier)
    models = [
        *(ours(recipe=recipe, random_state=0) for recipe in ("paper", "cascade")),
        theirs(enable_categorical=True),
    ]
    scores = []
    for split in protocol.split(X.drop(columns=list(protocol.drop)), y):
        fitted = [model.fit(split.X_train, split.y_train) for model in models]
        scores.append([[METRICS[name](model, split) for model in fitted] for name in protocol.published])
    for (name, published), values in zip(protocol.published.items(), np.swapaxes(scores, 0, 1), strict=True):
        cells = [
            f"{mean:.3f} ± {spread:.3f}"
            for mean, spread in zip(values.mean(axis=0), values.std(axis=0), strict=True)
        ]
        yield [protocol.title, name, *cells, *published]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", choices=["tasks", "findings"])
    parser.add_argument("--picture", type=Path, help="where to draw the mice clusters, as PNG")
    given = parser.parse_args()
    if given.only != "findings":
        header = ["Task", "Metric", "Paper recipe", "Cascade", "XGBoost", "Published", "Published XGBoost"]
        print_table(header, (row for protocol in PROTOCOLS for row in measured(given.data, protocol)))
    if given.only != "tasks":
        findings.report(given.data, given.picture)


if __name__ == "__main__":
    main()
