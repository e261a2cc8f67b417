"""The default model beside XGBoost's defaults, and its time to fit beside the EBM's."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold
from xgboost import XGBClassifier, XGBRegressor

from benchmarks.datasets import TASKS, Split, load, splits
from benchmarks.measure import options, print_table
from benchmarks.tsetlin_peers import timed
from clauselens import TsetlinClassifier, TsetlinRegressor
from clauselens.warm_up import warm_up

Maker = Callable[[bool], Any]


def clauselens(regression: bool) -> Any:
    return (TsetlinRegressor if regression else TsetlinClassifier)(random_state=0)


def xgboost(regression: bool) -> Any:
    return (XGBRegressor if regression else XGBClassifier)(enable_categorical=True, n_jobs=1)


def ebm(regression: bool) -> Any:
    """One process, so that its processor time can be read. That changes nothing else."""
    return (ExplainableBoostingRegressor if regression else ExplainableBoostingClassifier)(n_jobs=1)


def measures(make: Maker, split: Split, regression: bool) -> dict[str, float]:
    seconds, model = timed(partial(make(regression).fit, split.X_train, split.y_train))
    found = {"seconds": seconds}
    if make is clauselens:
        found |= {"clauses": len(model.model_), "length": np.diff(model.model_.conditions.starts).mean()}
    if regression:
        rmse = root_mean_squared_error(split.y_test, model.predict(split.X_test))
        return found | {"loss": rmse, "RMSE": rmse}
    chances = model.predict_proba(split.X_test)
    found["accuracy"] = np.mean(chances.argmax(axis=1) == split.y_test)
    if chances.shape[1] > 2:
        return found | {"loss": 1.01 - found["accuracy"]}
    auc = roc_auc_score(split.y_test, chances[:, 1])
    return found | {"loss": 1.01 - auc, "AUC": auc, "log loss": log_loss(split.y_test, chances[:, 1])}


def means(make: Maker, parts: Iterable[Split], regression: bool) -> pd.Series:
    return pd.DataFrame([measures(make, split, regression) for split in parts]).mean()


def numbered(folder: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """XGBoost wants classes as numbers."""
    X, y = load(folder, name)
    return X, y if TASKS[name].regression else pd.Series(pd.factorize(y, sort=True)[0])


def folds(X: pd.DataFrame, y: pd.Series, regression: bool) -> Iterator[Split]:
    for train, test in (KFold if regression else StratifiedKFold)(5, shuffle=True, random_state=0).split(
        X, y
    ):
        yield Split(X.iloc[train], X.iloc[test], y.iloc[train], y.iloc[test])


def relative_losses(folder: Path) -> Iterator[list[str]]:
    ratios = []
    for name, task in TASKS.items():
        X, y = numbered(folder, name)
        parts = list(splits(X, y, 5 if len(X) < 10_000 else 1, regression=task.regression))
        ours, theirs = (means(make, parts, task.regression) for make in (clauselens, xgboost))
        ratios.append(ours.loss / theirs.loss)
        losses = [f"{ours.loss:.4f}", f"{theirs.loss:.4f}", f"{ratios[-1]:.2f}"]
        yield [
            name,
            *losses,
            f"{ours.clauses:,.0f}",
            f"{ours.length:.1f}",
            f"{ours.seconds:.1f}",
            f"{theirs.seconds:.1f}",
        ]
    yield ["Geometric mean", "", "", f"{np.exp(np.log(ratios).mean()):.2f}", "", "", "", ""]


def named_targets(folder: Path) -> Iterator[list[str]]:
    protocols = {
        "california_housing": ("5 folds", folds, ["RMSE"]),
        "adult": ("80/20", lambda X, y, _: splits(X, y, 1), ["AUC", "log loss"]),
        "compas": ("5 folds", folds, ["AUC"]),
        "wdbc": ("ten 70/30 splits", lambda X, y, _: splits(X, y, 10, 0.3), ["accuracy", "AUC"]),
    }
    for name, (protocol, divide, wanted) in protocols.items():
        regression = TASKS[name].regression
        parts = list(divide(*numbered(folder, name), regression))
        results = [means(make, parts, regression) for make in (clauselens, xgboost)]
        for measure in wanted:
            yield [name, protocol, measure, *(f"{result[measure]:.4f}" for result in results)]


def against_ebm(folder: Path) -> Iterator[list[str]]:
    for name in ("wdbc", "compas", "adult", "california_housing"):
        regression = TASKS[name].regression
        split = next(splits(*numbered(folder, name), 1, regression=regression))
        ours, theirs = (measures(make, split, regression) for make in (clauselens, ebm))
        times = [
            f"{ours['seconds']:.1f}",
            f"{theirs['seconds']:.1f}",
            f"{ours['seconds'] / theirs['seconds']:.3f}",
        ]
        yield [name, *times, f"{ours['loss']:.4f}", f"{theirs['loss']:.4f}"]


TABLES = {
    "losses": (
        ["Table", "Loss", "XGBoost's", "Ratio", "Clauses", "Conditions each", "Seconds", "XGBoost's"],
        relative_losses,
    ),
    "targets": (["Table", "Protocol", "Measure", "ClauseLens", "XGBoost"], named_targets),
    "ebm": (["Table", "Seconds", "EBM's", "Ratio", "Loss", "EBM's"], against_ebm),
}

if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--only", choices=TABLES)
    arguments = parser.parse_args()
    warm_up()
    for key, (header, rows) in TABLES.items():
        if arguments.only in (None, key):
            print_table(header, rows(arguments.data))
