"""The models that are compared on the public tables, each with its default settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from xgboost import XGBClassifier, XGBRegressor

from benchmarks.datasets import TASKS, load
from clauselens import TsetlinClassifier, TsetlinRegressor

Maker = Callable[..., Any]
"""Takes whether the task is a regression, and settings."""


def clauselens(regression: bool, **settings: Any) -> Any:
    return (TsetlinRegressor if regression else TsetlinClassifier)(**settings)


def xgboost(regression: bool, n_jobs: int = 1, **settings: Any) -> Any:
    return (XGBRegressor if regression else XGBClassifier)(enable_categorical=True, n_jobs=n_jobs, **settings)


def catboost(regression: bool, **settings: Any) -> Any:
    """Its categories must be named, and none may be missing."""

    class WithCategories(CatBoostRegressor if regression else CatBoostClassifier):
        def fit(self, X: pd.DataFrame, y: pd.Series) -> Any:
            return super().fit(X, y, cat_features=list(X.select_dtypes("category")))

    return WithCategories(thread_count=1, verbose=False, allow_writing_files=False, **settings)


def ebm(regression: bool, **settings: Any) -> Any:
    """One process, so that its processor time can be read. That changes nothing else."""
    kind = ExplainableBoostingRegressor if regression else ExplainableBoostingClassifier
    return kind(n_jobs=1, **settings)


def numbered(folder: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """XGBoost wants classes as numbers."""
    X, y = load(folder, name)
    if TASKS[name].regression:
        return X, y
    return X, pd.Series(pd.factorize(y, sort=True)[0], index=X.index)
