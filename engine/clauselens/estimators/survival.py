"""`TsetlinSurvival`: a scorecard of the time to an event, with proportional hazards."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from clauselens.arrays import Bools, Floats
from clauselens.encoding import Binning
from clauselens.encoding.columns import Rows
from clauselens.encoding.fitting import training_frame
from clauselens.errors import BaselineWarning, DataError, SettingError
from clauselens.estimators.rating import RatingMethods
from clauselens.estimators.recipe_estimator import RecipeEstimator
from clauselens.estimators.tsetlin import TsetlinRegressor
from clauselens.evaluate import assess, measure
from clauselens.evaluate.experience import survival_by_step, survival_by_third
from clauselens.model.hazard import BaselineHazard, RiskSets
from clauselens.model.target import Target, number_target, target_values
from clauselens.recipes.protocol import TrainingData
from clauselens.recipes.scorecard.given_cuts import Cuts
from clauselens.settings import check_choice

_ROUNDS = 2  # of curves and baseline in turn; a third moves survival by a tenth of a point
_MOST_ROWS = 20_000  # for those curves: the baseline needs only a rough risk for each row
_ROUGH_STEPS = 12  # in each of them
_SLOPES = (0.0, 3.0)  # by which Cox's likelihood may stretch them


class TsetlinSurvival(RatingMethods, RecipeEstimator):
    """A scorecard of the time to an event, such as a death or a customer's leaving.

    `y` is a DataFrame of `time` and `event`, or scikit-survival's array. The event is 1 if it happened at
    that time, and 0 if the row was last seen then. Two columns of other names are taken in that order.
    Effects are hazard ratios, the same at all times, and `predict` gives the log of a row's.

    Its parameters and attributes are those of a scorecard by `TsetlinRegressor`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from clauselens import TsetlinSurvival
    >>> X = pd.DataFrame(dict(smokes=[False, True] * 1000))
    >>> years = np.random.default_rng(0).exponential(np.where(X.smokes, 5, 20))
    >>> y = pd.DataFrame(dict(time=years.clip(max=10), event=years < 10))
    >>> model = TsetlinSurvival(random_state=0).fit(X, y)
    >>> model.predict_survival(X.head(2), [5]).round(1).tolist()
    [[0.8], [0.4]]
    """

    def __init__(
        self,
        *,
        recipe: str | None = None,
        n_bins: int | None = None,
        binning: Binning | None = "auto",
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        max_rules: int | None = None,
        special: Mapping[str, Sequence[float]] | None = None,
        monotonic: Mapping[str, int] | None = None,
        max_terms: int | None = None,
        max_steps: int | None = None,
        cuts: Cuts | None = None,
    ) -> None:
        self._keep_settings(locals())

    def check_settings(self) -> None:
        if self.recipe not in (None, "scorecard"):
            raise SettingError(f'A time to an event is learnt by recipe="scorecard", not {self.recipe!r}.')
        TsetlinRegressor(**self.get_params()).check_settings()

    def predict_survival(self, X: Rows, times: Any) -> Floats:
        """(rows, times): the chance of no event by each time. Past the last event in training, it stays."""
        times = pd.to_numeric(pd.Series(np.ravel(times)), errors="coerce").to_numpy(np.float64)
        if not (times >= 0).all():
            raise DataError("times: expected numbers of 0 or more, in the unit of the training times.")
        return self.model_.target.hazard.survival(self.predict(X), times)

    def kaplan_meier(self, X: Rows, y: Any, feature: str | None = None) -> pd.DataFrame:
        """Survival, `observed` and `predicted`, by `time`. A `group` is a step of the feature's curve.

        Without a feature, it is a third of the risk.
        """
        model, seen = self.model_, assess(self, X, y)
        if feature is None:
            curves = survival_by_third(seen)
        else:
            check_choice("feature", feature, *model.encoder.features)
            curves = survival_by_step(model, model.encoder.encode(X), seen, feature)
        lines = [
            (c.name, c.rows, *at) for c in curves for at in zip(c.times, c.observed, c.predicted, strict=True)
        ]
        return pd.DataFrame(lines, columns=["group", "rows", "time", "observed", "predicted"])

    def score(self, X: Rows, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance: the chance that of two rows, the riskier has its event first."""
        found = measure(assess(self, X, y, sample_weight)).get("concordance")
        if found is None:
            raise DataError("Concordance needs an event, and a row that outlasted it.")
        return found

    def _frame_to_fit(self, X: Rows, y: Any) -> pd.DataFrame:
        self.check_settings()
        if y is None:
            raise DataError(
                "Call `fit` before `partial_fit`: the baseline hazard needs a table to start from."
            )
        return training_frame(X, _follow_up(y).iloc[:, 1], False, self.max_terms)

    def _labelled(self, frame: pd.DataFrame, y: Any, is_first: bool) -> TrainingData:
        table = _follow_up(y)
        time, event = table.columns
        return _exposed(frame, table, number_target(time, event=event) if is_first else self.model_.target)

    def _rows_to_fit(self, frame: pd.DataFrame, y: Any, sample_weight: Any) -> TrainingData:
        """With the baseline hazard, for which rough curves and Breslow's estimate take turns."""
        data, table = self._training_data(frame, y, sample_weight), _follow_up(y)
        weights = np.ones(len(table)) if data.weight is None else data.weight
        times, happened = table.iloc[:, 0].to_numpy(np.float64), data.y > 0
        if not weights[happened].any():
            raise DataError(f"No row has the event {data.target.event!r}, so there is nothing to learn.")
        scores = np.zeros(len(table))
        for turn in range(_ROUNDS + 1):
            if turn:
                scores = _stretched(self._rough_scores(data), times, happened, weights)
            hazard = BaselineHazard.of(RiskSets.of(times, happened, weights, np.exp(scores)))
            data = replace(_exposed(frame, table, replace(data.target, hazard=hazard)), weight=data.weight)
        return self._counted(data)

    def _rough_scores(self, data: TrainingData) -> Floats:
        some = data.take(np.random.default_rng(0).permutation(len(data.y))[:_MOST_ROWS])
        curves = TsetlinRegressor(
            loss="poisson", max_rules=0, max_steps=_ROUGH_STEPS, special=self.special, random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=BaselineWarning):  # the user never sees these
            curves.fit(some.frame, some.y * some.weights, exposure=some.weights)
        return np.log(curves.predict(data.frame))


def _follow_up(y: Any) -> pd.DataFrame:
    """The time, and then the event."""
    if isinstance(y, np.ndarray) and y.dtype.names and len(y.dtype.names) == 2:
        y = pd.DataFrame(y).iloc[:, ::-1]
    if not isinstance(y, pd.DataFrame):
        raise DataError("Expected y as a DataFrame of `time` and `event`, or as scikit-survival's array.")
    if {"time", "event"} <= set(y.columns):
        return y[["time", "event"]]
    if y.shape[1] != 2 or y.columns.has_duplicates:
        raise DataError(f"Expected y to have the columns `time` and `event`, found {list(y.columns)}.")
    return y.rename(columns=str)


def _exposed(frame: pd.DataFrame, table: pd.DataFrame, target: Target) -> TrainingData:
    times = target_values(table.iloc[:, 0], len(frame))
    seen = target.observe(table.set_axis(target.columns, axis=1).assign(**{target.name: times}))
    return TrainingData(frame, seen.truth, target, exposure=seen.exposure)


def _stretched(scores: Floats, times: Floats, happened: Bools, weights: Floats) -> Floats:
    """Centred, and times the slope that suits Cox's likelihood. A baseline of mixed risks flattens scores."""
    centred = scores - np.average(scores, weights=weights)

    def loss(slope: float) -> float:
        sets = RiskSets.of(times, happened, weights, np.exp(slope * centred))
        return float(sets.events @ np.log(sets.at_risk) - slope * (weights * happened) @ centred)

    return np.asarray(minimize_scalar(loss, bounds=_SLOPES, options={"xatol": 0.001}).x * centred)
