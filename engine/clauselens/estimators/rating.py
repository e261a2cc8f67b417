"""What an estimator can do if its effects multiply. With another, each raises `SettingError`."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from clauselens.encoding.columns import Rows
from clauselens.errors import SettingError
from clauselens.evaluate import assess, experience
from clauselens.model.clause_set import ClauseSet
from clauselens.model.rating import NO_RATING, rating_table
from clauselens.model.scorecard import has_rating
from clauselens.settings import check_choice


class RatingMethods:
    if TYPE_CHECKING:

        @property
        def model_(self) -> ClauseSet: ...

    def rating_table(self) -> pd.DataFrame:
        """`feature`, `text` and `multiplier`. A row's rate is the base times each line that holds for it.

        In each curve, the step with the most exposure is the base level, and has 1.
        """
        return rating_table(self.model_).reset_index(drop=True)

    def actual_vs_expected(
        self, X: Rows, y: Any, by: str = "tenth", *, exposure: Any = None, sample_weight: Any = None
    ) -> pd.DataFrame:
        """By "tenth" of the predictions or by "step": the `actual` and `expected` totals of these rows.

        `low` and `high` bound their `ratio` with 95% confidence. The first line by step is of all rows.
        """
        check_choice("by", by, "tenth", "step")
        model = self.model_
        if not has_rating(model):
            raise SettingError(NO_RATING)
        seen = assess(model, X, y, sample_weight, exposure)
        if by == "tenth":
            return experience.by_tenth(seen)
        return experience.by_step(model, model.encoder.encode(X), seen).reset_index(drop=True)
