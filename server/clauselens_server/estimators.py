"""The estimator that a run's request asks for, and rows as it takes them."""

from collections.abc import Mapping

import pandas as pd

import clauselens
from clauselens.errors import SettingError
from clauselens.estimators.base import Estimator
from clauselens.tables import labels
from clauselens_server.records import Run


def new_estimator(run: Run) -> Estimator:
    """Unfitted, with its settings checked, and a note of its data that goes into the model file."""
    estimator = _with_defaults(run)
    known = estimator.get_params()
    for name in run.settings:
        if name not in known:
            raise SettingError(f"Unknown setting {name!r}. Expected one of: {', '.join(known)}.")
    estimator.set_params(**run.settings)
    if isinstance(weights := run.settings.get("class_weight"), Mapping):
        by_text = {str(label): label for label in run.classes}  # the keys of JSON are always text
        estimator.set_params(class_weight={by_text.get(key, key): weight for key, weight in weights.items()})
    estimator.check_settings()
    reading = run.reading.model_dump(mode="json", include={"day_first", "missing"})
    estimator.origin_ = {"sha256": run.data_hash, "split": run.split.model_dump(), "reading": reading}
    return estimator


def examples(run: Run, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """X and y of rows that all have a label."""
    y = rows[run.target]
    return rows[list(run.features)], labels(y) if run.task == "classification" else y


def _with_defaults(run: Run) -> Estimator:
    if run.model == "tsetlin":
        return clauselens.TsetlinRegressor() if run.task == "regression" else clauselens.TsetlinClassifier()
    if run.task == "regression":
        raise SettingError(
            f"A checklist predicts classes, but the target {run.target!r} is a continuous number. "
            "Choose a Tsetlin model for regression."
        )
    return clauselens.ChecklistClassifier()
