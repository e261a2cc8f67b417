"""Many fits at once: a cross-validated search of the settings, and how importance varies with the seed."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import clone, is_regressor
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, KFold, ParameterGrid, ParameterSampler, StratifiedKFold

from clauselens.arrays import Floats, Ints
from clauselens.cluster import workers
from clauselens.encoding.columns import Rows, as_frame
from clauselens.errors import DataError, SettingError
from clauselens.estimators.base import Estimator
from clauselens.estimators.survival import TsetlinSurvival
from clauselens.model.target import class_labels, refuse_one_value, target_name, target_values
from clauselens.model.weights import weighting
from clauselens.recipes import recipe_of
from clauselens.settings import check_range

OnProgress = Callable[[int, int], object]
"""Called with the number of fits that are done, and of all."""

Settings = dict[str, int | float | str]
Folds = list[tuple[Ints, Ints]]

_SCORERS = {"auc": "roc_auc", "accuracy": "accuracy", "rmse": "neg_root_mean_squared_error"}
NO_SEARCH = "A search or a seed study takes no exposure and no event. Train with other settings, and compare."
_IMPORTANCE_ROWS = 2000  # enough for a mean that varies far less than it does with the seed


@dataclass(frozen=True)
class Trial:
    """The settings it changed, its score's mean and deviation over the folds, and the seconds of a fit."""

    settings: Settings
    score: float
    spread: float
    seconds: float


@dataclass(frozen=True)
class Ranking:
    """Trials, best first. `metric` is "auc", "accuracy" or "rmse"."""

    metric: str
    trials: tuple[Trial, ...]

    @property
    def settings(self) -> Settings:
        return self.trials[0].settings

    @property
    def score(self) -> float:
        """The best of many noisy scores, so a little flattering."""
        return self.trials[0].score

    @property
    def default_score(self) -> float:
        """Of the trial that changed nothing."""
        return next(trial.score for trial in self.trials if not trial.settings)


@dataclass(frozen=True)
class Tuning(Ranking):
    model: Estimator
    """With the best settings, fitted to all rows."""


def tune(estimator: Estimator, X: Rows, y: Any, **options: Any) -> Tuning:
    """`search` with these options, then a fit with the best settings."""
    ranking = search(estimator, X, y, **options)
    best = clone(estimator).set_params(**ranking.settings)
    return Tuning(ranking.metric, ranking.trials, best.fit(X, y, **weighting(options.get("sample_weight"))))


def search(
    estimator: Estimator,
    X: Rows,
    y: Any,
    *,
    trials: int = 20,
    folds: int | Folds = 3,
    scheduler: str | None = None,
    n_jobs: int = -1,
    progress: OnProgress | None = None,
    sample_weight: Any = None,
) -> Ranking:
    """Try the estimator as it is, and random values for the settings that it leaves at None.

    `folds` is their number, or the training and test positions of each.
    """
    estimator.check_settings()
    if isinstance(estimator, TsetlinSurvival):
        raise SettingError(NO_SEARCH)
    check_range("trials", trials, 1, 10_000, whole=True)
    X, seed = as_frame(X), estimator.random_state
    checked = target_values if is_regressor(estimator) else class_labels
    y = pd.Series(checked(y, len(X)), name=target_name(y))
    refuse_one_value(str(y.name), y.to_numpy())
    splits = folds if isinstance(folds, list) else _folds(estimator, y, folds)
    candidates, metric = _candidates(estimator, len(X), trials, seed), _metric(estimator, y, splits)
    grid = [{name: [value] for name, value in settings.items()} for settings in candidates]
    with _counting(len(grid) * len(splits), progress, scheduler, n_jobs) as counted:
        scorer = counted(get_scorer(_SCORERS[metric]))
        searcher = GridSearchCV(estimator, grid, scoring=scorer, cv=splits, refit=False, error_score="raise")
        results = searcher.fit(X, y, **weighting(sample_weight)).cv_results_
    columns = (results[name].tolist() for name in ("mean_test_score", "std_test_score", "mean_fit_time"))
    ranked = sorted(zip(candidates, *columns, strict=True), key=lambda trial: -trial[1])
    return Ranking(metric, tuple(Trial(settings, abs(score), *rest) for settings, score, *rest in ranked))


def stability(
    estimator: Estimator,
    X: Rows,
    y: Any,
    seeds: int = 5,
    *,
    scheduler: str | None = None,
    n_jobs: int = -1,
    progress: OnProgress | None = None,
    sample_weight: Any = None,
) -> pd.DataFrame:
    """`seed`, `feature` and `importance`, from a fit with each of the seeds 0, 1, 2..."""
    estimator.check_settings()
    check_range("seeds", seeds, 2, 1000, whole=True)
    X = as_frame(X)
    with _counting(seeds, progress, scheduler, n_jobs) as counted:
        fit = delayed(counted(_importance))
        found = Parallel()(fit(estimator, X, y, seed, sample_weight=sample_weight) for seed in range(seeds))
    index = pd.MultiIndex.from_product([range(seeds), X.columns], names=["seed", "feature"])
    return pd.DataFrame({"importance": np.concatenate(found)}, index).reset_index()


def _importance(estimator: Estimator, X: pd.DataFrame, y: Any, seed: int, sample_weight: Any) -> Floats:
    fitted: Estimator = clone(estimator).set_params(random_state=seed).fit(X, y, **weighting(sample_weight))
    rows = X.sample(min(len(X), _IMPORTANCE_ROWS), random_state=0)
    return fitted._importance(fitted.model_.encoder.encode(rows))


@contextmanager
def _counting(
    total: int, progress: OnProgress | None, scheduler: str | None, n_jobs: int
) -> Iterator[Callable[[Any], Any]]:
    """Workers whose finished tasks are reported. Yields a wrapper for a function that each task calls once.

    joblib has no callback of its own. It tells its backend of each batch, unless it runs all in this thread.
    """
    done, lock, report = 0, threading.Lock(), progress or (lambda done, total: None)

    def advance(count: int, seconds: float = 0) -> None:
        nonlocal done
        with lock:
            if done < total or not count:
                done = min(done + count, total)
                report(done, total)

    def counted(function: Any) -> Any:
        # scikit-learn weighs a scorer's rows only if it finds this name in the signature.
        def call(*arguments: Any, sample_weight: Any = None) -> Any:
            result = function(*arguments, sample_weight=sample_weight)
            advance(1)
            return result

        return call if in_this_thread else function

    with workers(scheduler, n_jobs) as backend:
        backend.batch_completed, in_this_thread = advance, effective_n_jobs(None) == 1
        advance(0)
        yield counted
        advance(total)


def _candidates(estimator: Estimator, n_rows: int, trials: int, seed: Any) -> list[Settings]:
    space = estimator.tuning_space(n_rows)
    left_open = {name: values for name, values in space.items() if getattr(estimator, name) is None}
    if not left_open:
        raise SettingError(f"There is nothing to search: leave one of {', '.join(space)} unset.")
    drawn = ParameterSampler(left_open, min(4 * trials, len(ParameterGrid(left_open))), random_state=seed)
    changes = (tuple(sorted((k, v) for k, v in settings.items() if v is not None)) for settings in drawn)
    candidates = [dict(change) for change in dict.fromkeys([(), *changes])][:trials]
    own = estimator.get_params()
    if "recipe" in own and any(recipe_of(own | change) != recipe_of(own) for change in candidates):
        # A number of clauses alone asks for the cascade, so the recipe that is being tuned is named.
        return [{**change, "recipe": recipe_of(own)} if change else change for change in candidates]
    return candidates


def _folds(estimator: Estimator, y: pd.Series, count: int) -> Folds:
    check_range("folds", count, 2, 100, whole=True)
    if is_regressor(estimator):
        if len(y) < 2 * count:
            raise DataError(f"Expected at least {2 * count} rows for {count} folds, found {len(y)}.")
        return list(KFold(count, shuffle=True, random_state=0).split(y))
    sizes = y.value_counts()
    if sizes.iloc[1] < count:
        raise DataError(f"Expected two classes with at least {count} rows each, for {count} folds.")
    # Classes with too few rows to be in every fold are dealt out with the commonest.
    strata = y.where(y.map(sizes) >= count, sizes.index[0])
    return list(StratifiedKFold(count, shuffle=True, random_state=0).split(y, pd.factorize(strata)[0]))


def _metric(estimator: Estimator, y: pd.Series, folds: Folds) -> str:
    """AUC needs graded scores, and both of two classes in every fold."""
    if is_regressor(estimator):
        return "rmse"
    two = y.nunique() == 2 and all(y.iloc[test].nunique() == 2 for _, test in folds)
    return "auc" if two and estimator.has_graded_scores else "accuracy"
