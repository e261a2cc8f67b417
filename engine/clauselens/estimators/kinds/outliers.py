"""A scorecard for each column, which finds the rows that are unlike the rest."""

from typing import NoReturn

import pandas as pd

from clauselens.arrays import Codes
from clauselens.errors import SettingError
from clauselens.estimators.base import Estimator
from clauselens.estimators.kinds.base import ModelKind
from clauselens.estimators.outliers import TsetlinOutlierDetector
from clauselens.model.target import Target
from clauselens.outliers import ranking
from clauselens.outliers.model import OutlierModel
from clauselens.outliers.summary import summary


class OutlierKind(ModelKind):
    has_target = False

    def estimator_class(self, target: Target) -> type[Estimator]:
        return TsetlinOutlierDetector

    def scored(
        self, model: OutlierModel, rows: pd.DataFrame, n_reasons: int, coverage: float | None = None
    ) -> pd.DataFrame:
        return ranking.scored(model, rows, n_reasons)

    def explained(self, model: OutlierModel, rows: pd.DataFrame, output: int | None) -> pd.DataFrame:
        """Each value's surprise. They add up to the row's."""
        return pd.DataFrame(model.surprises(rows), rows.index, list(model.encoder.features))

    def importance(self, model: OutlierModel, codes: Codes) -> NoReturn:
        raise SettingError("A model of unusual rows has no importance.")

    def in_words(self, model: OutlierModel) -> str:
        return summary(model)

    def exportable(self, model: OutlierModel) -> NoReturn:
        raise SettingError("A model of unusual rows is not exported as code.")
