"""A weighted sum of clauses on the columns of a table, by any recipe."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from clauselens.arrays import Codes, Floats
from clauselens.estimators.base import Estimator
from clauselens.estimators.kinds.base import ModelKind
from clauselens.estimators.survival import TsetlinSurvival
from clauselens.estimators.tsetlin import TsetlinClassifier, TsetlinRegressor
from clauselens.explain.reasons import scored
from clauselens.explain.shapley import base_values, mean_absolute_shapley, shapley_values
from clauselens.explain.summary import summary
from clauselens.model.clause_set import ClauseSet
from clauselens.model.scorecard import Scorecard


class TsetlinKind(ModelKind):
    estimators: Mapping[str, type[Estimator]] = {
        "classifier": TsetlinClassifier,
        "regressor": TsetlinRegressor,
        "survival": TsetlinSurvival,
    }

    def scored(
        self, model: ClauseSet, rows: pd.DataFrame, n_reasons: int, coverage: float | None = None
    ) -> pd.DataFrame:
        return scored(model, rows, n_reasons, coverage)

    def explained(self, model: ClauseSet, rows: pd.DataFrame, output: int | None) -> pd.DataFrame:
        """Shapley values of the score; above two classes, of the chosen class's or the predicted one's."""
        codes = model.encoder.encode(rows)
        has_many = model.target.n_scores > 1
        score = np.full(len(rows), output or 0) if has_many else np.zeros(len(rows), np.int64)
        if has_many and output is None:
            score = model.outputs_of(model.scores(codes))
        sign = -1 if output == 0 and not has_many else 1
        values = shapley_values(model, codes)[np.arange(len(rows)), :, score]
        table = pd.DataFrame(sign * values + 0.0, index=rows.index, columns=list(model.encoder.features))
        table.insert(0, _free_name("base_value", table), sign * base_values(model)[score])
        if has_many:
            table.insert(0, _free_name("class", table), model.target.labels[score])
        return table

    def importance(self, model: ClauseSet, codes: Codes) -> Floats:
        return np.asarray(mean_absolute_shapley(model, codes).mean(axis=0))

    def in_words(self, model: ClauseSet) -> str | None:
        return summary(model) if isinstance(model, Scorecard) else None


def _free_name(name: str, table: pd.DataFrame) -> str:
    return _free_name(f"{name}_", table) if name in table.columns else name
