"""A lender's methods of a classifier. All but `discrimination` and `group_gaps` need a scorecard."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from clauselens.arrays import Ints
from clauselens.encoding.columns import Rows
from clauselens.errors import DataError
from clauselens.evaluate import assess, credit
from clauselens.evaluate.slices import levels_of
from clauselens.explain.adverse import USUAL_REASONS, adverse_reasons
from clauselens.model.clause_set import ClauseSet
from clauselens.model.point_scale import PointScale, ReasonWording
from clauselens.model.points import in_points, row_points, with_points
from clauselens.model.scorecard import as_scorecard
from clauselens.model.target import Label


class CreditMethods:
    if TYPE_CHECKING:

        @property
        def model_(self) -> ClauseSet: ...

        def _with_model(self, model: ClauseSet, **settings: object) -> Self: ...

    def with_points(
        self, score: float = 600, odds: float = 50, double: float = 20, good: Label | None = None
    ) -> Self:
        """A new model that also speaks in whole points. Its predictions and probabilities stay as they are.

        `score` points stand for these `odds` of the class `good`, by default the first. Each `double`
        points more double them.
        """
        wordings = (self.model_.points or PointScale()).wordings
        return self.with_scale(PointScale(score, odds, double, good, wordings))

    def with_reasons(
        self, wording: Mapping[str, str] | None = None, codes: Mapping[str, str] | None = None
    ) -> Self:
        """A new model whose `adverse_reasons` have this wording and these codes, by column."""
        wording, codes = wording or {}, codes or {}
        own = [
            ReasonWording(name, wording.get(name, ""), codes.get(name, "")) for name in {**wording, **codes}
        ]
        return self.with_scale(replace(self.model_.points or PointScale(), wordings=tuple(own)))

    def with_scale(self, scale: PointScale | None) -> Self:
        """A new model with another's `model_.points`, or with none."""
        return self._with_model(with_points(self.model_, scale))

    def points(self, X: Rows) -> Ints:
        """`base_points_`, plus the `points` of each line of `curves()` and `rules()` that holds."""
        return row_points(self.model_, self.model_.encoder.encode(X))

    @property
    def base_points_(self) -> int:
        if self.model_.points is None:
            raise AttributeError("The model has no scale of points. See `with_points`.")
        return int(in_points(self.model_).bias[0])

    def rounding_cost(self, X: Rows, y: Any) -> float | None:
        """The AUC that whole points lose on these rows."""
        in_points(self.model_)
        return credit.rounding_cost(
            as_scorecard(self.model_), self.model_.encoder.encode(X), assess(self, X, y)
        )

    def adverse_reasons(self, X: Rows, n: int = USUAL_REASONS) -> pd.DataFrame:
        """At most n lines for each `row` (a position): `feature`, `points_lost`, `text` and `code`.

        The points are lost against the column's best step, rules included. A value that does better than the
        column's average one is never a reason.
        """
        return adverse_reasons(self.model_, X, n)

    def information_values(self) -> pd.DataFrame:
        """`feature` and `information_value`, in the training rows and by the card's own steps."""
        return credit.information_values(as_scorecard(self.model_))

    def discrimination(self, X: Rows, y: Any, sample_weight: Any = None) -> pd.DataFrame:
        """A line for "gini" and one for "ks": the `value`, and its 95% interval from `low` to `high`."""
        found = credit.discrimination(assess(self, X, y, sample_weight))
        if found is None:
            raise DataError("Gini and KS need rows of both classes.")
        return pd.DataFrame(asdict(found)).T

    def group_gaps(self, X: Rows, y: Any, groups: Any, sample_weight: Any = None) -> pd.DataFrame:
        """At the cut-off, for each `group` and `measure`: its `rate`, and the `gap` to the largest group.

        `low` and `high` bound that gap with 95% confidence. `groups` has a value for each row.
        """
        seen, good = assess(self, X, y, sample_weight), (self.model_.points or PointScale())
        if len(groups) != len(seen.truth):
            raise DataError(f"groups: expected one for each of {len(seen.truth)} rows, found {len(groups)}.")
        lines = []
        for group in credit.group_gaps(seen, *levels_of(pd.Series(groups)), good.good_output(seen.target)):
            for measure in ("approved", "good_refused", "bad_approved"):
                if rate := getattr(group, measure):
                    gap = asdict(rate.gap).values() if rate.gap else [None] * 3
                    lines.append((group.name, group.rows, measure, rate.rate, *gap))
        return pd.DataFrame(lines, columns=["group", "rows", "measure", "rate", "gap", "low", "high"])
