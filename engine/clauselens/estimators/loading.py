"""Model files: an estimator that can go on learning, or a snapshot that only predicts and explains."""

import os
from pathlib import Path

from clauselens.archive import Archive, opened
from clauselens.errors import ModelFileError
from clauselens.estimators.base import Estimator
from clauselens.estimators.checklist import ChecklistClassifier
from clauselens.estimators.tsetlin import TsetlinClassifier, TsetlinRegressor
from clauselens.model.snapshot import Model, Snapshot
from clauselens.storage.model_file import snapshot_in

# By the model's kind, and whether it predicts a number.
_ESTIMATORS: dict[tuple[str, bool], type[Estimator]] = {
    ("tsetlin", False): TsetlinClassifier,
    ("tsetlin", True): TsetlinRegressor,
    ("checklist", False): ChecklistClassifier,
}


def load(path: str | os.PathLike[str]) -> Estimator:
    """The model that `save` wrote. Loading runs no code from the file."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise ModelFileError(f"Cannot read the model file {str(path)!r}: {error.strerror}.") from error
    return from_bytes(data)


def from_bytes(data: bytes) -> Estimator:
    with opened(data) as archive:
        snapshot = snapshot_in(archive)
        return _estimator_class(snapshot.model).restored(snapshot, archive)


def estimator_of(snapshot: Snapshot) -> Estimator:
    """An estimator that predicts and explains as the snapshot does."""
    return _estimator_class(snapshot.model).restored(snapshot, Archive())


def _estimator_class(model: Model) -> type[Estimator]:
    return _ESTIMATORS[model.kind, model.target.is_regression]
