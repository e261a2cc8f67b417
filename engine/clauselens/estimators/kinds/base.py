"""What a kind of model answers, so that no caller need ask which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from clauselens.arrays import Codes, Floats
from clauselens.errors import SettingError
from clauselens.estimators.base import Estimator
from clauselens.model.target import Target


class ModelKind(ABC):
    """Each method is given a model of its own kind."""

    has_target = True
    noun = "This kind of model"
    estimators: Mapping[str, type[Estimator]]
    """By the `estimator_type` of the tasks that it can learn."""

    def estimator_class(self, target: Target) -> type[Estimator]:
        if target.task.estimator_type not in self.estimators:
            raise SettingError(
                f"{self.noun} predicts classes, but the target {target.name!r} is a continuous number. "
                "For regression, choose a Tsetlin model of a table."
            )
        return self.estimators[target.task.estimator_type]

    def columns(
        self, table: pd.DataFrame, drop: Sequence[str], keep: Sequence[str], settings: Mapping[str, Any]
    ) -> tuple[list[str], list[str]]:
        """The columns to leave out and to keep, given the user's. `table` has all but the target."""
        return list(drop), list(keep)

    @abstractmethod
    def scored(
        self, model: Any, rows: pd.DataFrame, n_reasons: int, coverage: float | None = None
    ) -> pd.DataFrame:
        """Row for row: `prediction`, what else is known of it, and `reason_1` onward."""

    @abstractmethod
    def explained(self, model: Any, rows: pd.DataFrame, output: int | None) -> pd.DataFrame:
        """Row for row: the whole explanation, toward the class numbered `output` or the predicted one."""

    @abstractmethod
    def importance(self, model: Any, codes: Codes) -> Floats:
        """(features,): how much the model relies on each, on these rows."""

    def in_words(self, model: Any) -> str | None:
        """The whole model as text, if it can be read."""
        return None

    def exportable(self, model: Any) -> Any:
        """What is written as code. Raises a `SettingError` if nothing can be."""
        return model
