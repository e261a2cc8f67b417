"""One short rule of ticks, which chooses among classes."""

import pandas as pd

from clauselens.arrays import Codes, Floats
from clauselens.errors import SettingError
from clauselens.estimators.base import Estimator
from clauselens.estimators.checklist import ChecklistClassifier
from clauselens.estimators.kinds.base import ModelKind
from clauselens.model.checklist import Checklist
from clauselens.model.target import Target

_MOST_REASONS = 10  # a checklist seldom has more items


class ChecklistKind(ModelKind):
    def estimator_class(self, target: Target) -> type[Estimator]:
        if not target.classes:
            raise SettingError(
                f"A checklist predicts classes, but the target {target.name!r} is a continuous number. "
                "Choose a Tsetlin model for regression."
            )
        return ChecklistClassifier

    def explained(self, model: Checklist, rows: pd.DataFrame, output: int | None) -> pd.DataFrame:
        """A checklist has no Shapley values: its explanation is the items that decided."""
        return self.scored(model, rows, _MOST_REASONS)

    def importance(self, model: Checklist, codes: Codes) -> Floats:
        return model.reliance(codes)

    def in_words(self, model: Checklist) -> str:
        return str(model)
