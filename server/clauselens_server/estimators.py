"""The estimator that a run's request asks for, and rows as it takes them."""

import pandas as pd

from clauselens.estimators.base import Estimator
from clauselens.estimators.choosing import chosen_estimator
from clauselens.model.target import Target
from clauselens.tables import labels
from clauselens_server.records import Run


def new_estimator(run: Run) -> Estimator:
    """Unfitted, with its settings checked, and a note of its data that goes into the model file."""
    estimator = chosen_estimator(run.model, Target(run.target, run.classes), run.settings)
    reading = run.reading.model_dump(mode="json", include={"day_first", "missing"})
    estimator.origin_ = {"sha256": run.data_hash, "split": run.split.model_dump(), "reading": reading}
    return estimator


def examples(run: Run, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """X and y of rows that all have a label."""
    y = rows[run.target]
    return rows[list(run.features)], labels(y) if run.task == "classification" else y
