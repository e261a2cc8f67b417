"""What both kinds of model share as scikit-learn estimators."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, is_regressor
from sklearn.exceptions import NotFittedError

from clauselens.archive import Archive, write_file
from clauselens.arrays import Array, Codes, Floats
from clauselens.encoding.columns import Rows
from clauselens.encoding.fitting import training_frame
from clauselens.errors import DataError
from clauselens.model.snapshot import Model, Progress, Snapshot
from clauselens.schema import Schema
from clauselens.storage.migrations import migrated
from clauselens.threads import each, n_threads

_ROWS_A_THREAD = 4096  # on fewer, starting a thread costs more than it saves


class Estimator(BaseEstimator, ABC):  # type: ignore[misc]
    """Training is a series of short steps; between any two, the model can be looked at or saved."""

    has_graded_scores: ClassVar[bool] = True
    """Whether its scores rank rows finely enough for an AUC."""

    _origin: Mapping[str, Any] = {}

    @property
    def takes_weights(self) -> bool:
        return False

    @property
    def takes_exposure(self) -> bool:
        """Whether it learns rates, and so times to an event."""
        return False

    @property
    def can_imitate(self) -> bool:
        """Whether it can stand in for another model's scores, and say where it is not faithful."""
        return False

    @abstractmethod
    def check_settings(self) -> None:
        """Raise a `SettingError` for the first setting that is out of range."""

    @abstractmethod
    def memory_needed(self, X: Rows, y: Any) -> int:
        """About how many bytes a fit would take, beyond the table itself."""

    @abstractmethod
    def tuning_space(self, n_rows: int) -> dict[str, list[Any]]:
        """The values that a search draws each setting from. None leaves the setting to the data."""

    @abstractmethod
    def _importance(self, codes: Codes) -> Floats:
        """(features,): how much the model relies on each, on these rows."""

    @abstractmethod
    def steps(self, X: Rows, y: Any, resume: bool = False) -> Iterator[Progress]:
        """Fit, yielding after each slice. `resume` carries on an unfinished fit of the same rows."""

    @abstractmethod
    def _snapshot(self) -> Snapshot | None:
        """None until there is something to show."""

    @abstractmethod
    def _store(self, archive: Archive) -> None:
        """Add what training needs to carry on."""

    @abstractmethod
    def _restore(self, snapshot: Snapshot, archive: Archive) -> None:
        """Become this snapshot, with whatever `_store` left in the archive, which may be nothing."""

    def fit(self, X: Rows, y: Any, callback: Callable[[Snapshot], object] | None = None) -> Self:
        """Learn from scratch. `callback` receives a snapshot after each step, and changes nothing."""
        return self._follow(self.steps(X, y), callback)

    def _follow(self, steps: Iterator[Progress], callback: Callable[[Snapshot], object] | None) -> Self:
        self._origin = {}
        for _ in steps:
            if callback is not None:
                callback(self.snapshot())
        return self

    def snapshot(self) -> Snapshot:
        """The model as it is now, as an immutable value."""
        if (snapshot := self._snapshot()) is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")
        return snapshot

    @property
    def model_(self) -> Model:
        return self.snapshot().model

    @property
    def origin_(self) -> Mapping[str, Any]:
        """JSON values that say where the training rows came from. They are saved with the model."""
        return self._origin

    @origin_.setter
    def origin_(self, origin: Mapping[str, Any]) -> None:
        self._origin = dict(origin)

    @property
    def schema_(self) -> Schema:
        """The kinds of the columns that the model was trained with."""
        return self.model_.encoder.schema

    @property
    def n_features_in_(self) -> int:
        return self.model_.encoder.width or len(self.model_.encoder.features)

    @property
    def feature_names_in_(self) -> Array:
        features = self.model_.encoder.features
        if self.model_.encoder.width or features == tuple(f"x{i}" for i in range(len(features))):
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(features, dtype=object)

    def predict(self, X: Rows) -> Array:
        return self._apply(self.model_.predictions, X)

    def to_bytes(self) -> bytes:
        """The content of the model file."""
        return self.to_archive().to_bytes()

    def to_archive(self) -> Archive:
        archive = self.snapshot().to_archive()
        archive.header["settings"] = {name: _plain(value) for name, value in self.get_params().items()}
        archive.header["origin"] = self._origin
        self._store(archive)
        return archive

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(path, self.to_bytes())

    @classmethod
    def restored(cls, snapshot: Snapshot, archive: Archive) -> Self:
        archive = migrated(archive)
        stored = dict(archive.header.get("settings", {}))
        estimator = cls(**{name: cls._setting_from_json(value) for name, value in stored.items()})
        estimator.origin_ = archive.header.get("origin", {})
        estimator._restore(snapshot, archive)
        return estimator

    @classmethod
    def _setting_from_json(cls, value: Any) -> Any:
        return dict(value) if isinstance(value, list) else value

    def _frame_to_fit(self, X: Rows, y: Any) -> pd.DataFrame:
        self.check_settings()
        return training_frame(X, y, is_regressor(self), getattr(self, "max_terms", None))

    def _apply(self, function: Callable[[Codes], Array], X: Rows) -> Array:
        """Encode the rows and apply the function, a part on each thread."""
        encoder = self.model_.encoder
        n_parts = n_threads(getattr(self, "n_jobs", None))
        if n_parts == 1 or len(frame := encoder.select(X)) < n_parts * _ROWS_A_THREAD:
            return function(encoder.encode(X))
        edges = np.linspace(0, len(frame), n_parts + 1, dtype=int)
        parts = [frame.iloc[start:stop] for start, stop in pairwise(edges)]
        try:
            return np.concatenate(each(lambda i: function(encoder.encode(parts[i])), n_parts, n_parts))
        except DataError:
            encoder.encode(frame)  # raises it again, with the row's number in the whole
            raise

    def __sklearn_is_fitted__(self) -> bool:
        return self._snapshot() is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    @property
    def classes_(self) -> Array:
        return self.model_.target.labels

    def predict_proba(self, X: Rows) -> Floats:
        return self._apply(self.model_.probabilities, X)

    def decision_function(self, X: Rows) -> Floats:
        """The score: (rows,) for two classes, else (rows, classes)."""
        scores = self._apply(self.model_.scores, X)
        return scores[:, 0] if scores.shape[1] == 1 else scores


def _plain(value: Any) -> Any:
    """A setting as JSON. A mapping becomes pairs, so that its keys keep their types."""
    if isinstance(value, Mapping):
        return [[_plain(key), _plain(item)] for key, item in value.items()]
    if isinstance(value, Collection) and not isinstance(value, str):
        return [_plain(item) for item in value]
    if isinstance(value, np.random.RandomState):
        return None
    return value.item() if isinstance(value, np.generic) else value
