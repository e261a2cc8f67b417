"""One short rule of ticks, which chooses among classes."""

from collections.abc import Mapping

import pandas as pd

from clauselens.arrays import Codes, Floats
from clauselens.estimators.base import Estimator
from clauselens.estimators.checklist import ChecklistClassifier
from clauselens.estimators.kinds.base import ModelKind
from clauselens.explain.reasons import table_of_answers, tick_texts
from clauselens.model.checklist import Checklist

_MOST_REASONS = 10  # a checklist seldom has more items


class ChecklistKind(ModelKind):
    noun = "A checklist"
    estimators: Mapping[str, type[Estimator]] = {"classifier": ChecklistClassifier}

    def scored(
        self, model: Checklist, rows: pd.DataFrame, n_reasons: int, coverage: float | None = None
    ) -> pd.DataFrame:
        codes = model.encoder.encode(rows)
        reasons = tick_texts(model, codes, n_reasons)
        return table_of_answers(model, codes, {}, reasons, coverage).set_axis(rows.index)

    def explained(self, model: Checklist, rows: pd.DataFrame, output: int | None) -> pd.DataFrame:
        """A checklist has no Shapley values: its explanation is the items that decided."""
        return self.scored(model, rows, _MOST_REASONS)

    def importance(self, model: Checklist, codes: Codes) -> Floats:
        return model.reliance(codes)

    def in_words(self, model: Checklist) -> str:
        return str(model)
