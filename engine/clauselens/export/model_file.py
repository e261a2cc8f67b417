"""Model files: an estimator that can go on learning, or a snapshot that only predicts and explains."""

import os
from pathlib import Path

from clauselens.checklist.classifier import ChecklistClassifier
from clauselens.checklist.model import Checklist
from clauselens.clause_set import ClauseSet
from clauselens.errors import ModelFileError
from clauselens.estimator import Estimator
from clauselens.export.archive import Archive, opened
from clauselens.snapshot import Model, Progress, Snapshot
from clauselens.tsetlin.estimators import TsetlinClassifier, TsetlinRegressor


def load(path: str | os.PathLike[str]) -> Estimator:
    """The model that `save` wrote. Loading runs no code from the file."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise ModelFileError(f"Cannot read the model file {str(path)!r}: {error.strerror}.") from error
    return from_bytes(data)


def from_bytes(data: bytes) -> Estimator:
    with opened(data) as archive:
        snapshot = _snapshot(archive)
        return _estimator_class(snapshot.model).restored(snapshot, archive)


def snapshot_to_bytes(snapshot: Snapshot) -> bytes:
    return snapshot.to_archive().to_bytes()


def snapshot_from_bytes(data: bytes) -> Snapshot:
    """The snapshot in any model file."""
    with opened(data) as archive:
        return _snapshot(archive)


def estimator_of(snapshot: Snapshot) -> Estimator:
    """An estimator that predicts and explains as the snapshot does."""
    return _estimator_class(snapshot.model).restored(snapshot, Archive())


def _snapshot(archive: Archive) -> Snapshot:
    values: dict[str, type[ClauseSet | Checklist]] = {"tsetlin": ClauseSet, "checklist": Checklist}
    return Snapshot(values[archive.take("kind", str)].restore(archive), archive.take("progress", Progress))


def _estimator_class(model: Model) -> type[Estimator]:
    if model.kind == "checklist":
        return ChecklistClassifier
    return TsetlinRegressor if model.target.is_regression else TsetlinClassifier
