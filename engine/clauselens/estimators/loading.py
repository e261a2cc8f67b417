"""Model files: an estimator that can go on learning, or a snapshot that only predicts and explains."""

import os
from pathlib import Path
from typing import Any

from clauselens.archive import Archive, opened
from clauselens.errors import ModelFileError
from clauselens.estimators.base import Estimator
from clauselens.estimators.forecaster import Forecaster
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.forecast.tails import Tails
from clauselens.model.snapshot import Snapshot
from clauselens.storage.model_file import snapshot_in


def load(path: str | os.PathLike[str]) -> Any:
    """The model that `save` wrote. Loading runs no code from the file."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise ModelFileError(f"Cannot read the model file {str(path)!r}: {error.strerror}.") from error
    with opened(data) as archive:
        estimator = _restored(snapshot_in(archive), archive)
        if "lags" in archive.header:
            return Forecaster.of(Tails.restore(archive), estimator)
        return estimator


def load_for_rows(path: str | os.PathLike[str], refusal: str | None = None) -> Any:
    """A model that scores each row by itself, as a forecaster cannot."""
    model = load(path)
    if isinstance(model, Forecaster):
        raise ModelFileError(
            refusal
            or f"{str(path)!r} is a forecaster, which needs its series' past. Use `clauselens forecast`, "
            "`clauselens summary`, or `clauselens.load` in Python."
        )
    return model


def from_bytes(data: bytes) -> Estimator:
    """Of a forecaster's file, this is the regressor."""
    with opened(data) as archive:
        snapshot = snapshot_in(archive)
        return _restored(snapshot, archive)


def estimator_of(snapshot: Snapshot) -> Estimator:
    """An estimator that predicts and explains as the snapshot does."""
    return _restored(snapshot, Archive())


def _restored(snapshot: Snapshot, archive: Archive) -> Estimator:
    model = snapshot.model
    return MODEL_KINDS[model.kind].estimator_class(model.target).restored(snapshot, archive)
