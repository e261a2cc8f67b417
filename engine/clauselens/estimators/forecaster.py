"""`Forecaster`: a `TsetlinRegressor` behind a table of lags."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from clauselens.archive import write_file
from clauselens.arrays import Floats
from clauselens.encoding import as_frame
from clauselens.errors import DataWarning, SettingError
from clauselens.estimators.tsetlin import TsetlinRegressor
from clauselens.evaluate import Metrics
from clauselens.forecast import answers
from clauselens.forecast.lags import Lags
from clauselens.forecast.planning import find_layout, plan_lags
from clauselens.forecast.series import SeriesLayout, Timeline, require_columns
from clauselens.forecast.tails import NextSteps, Tails
from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens.model.snapshot import Snapshot
from clauselens.settings import check_range

MAX_HORIZON = 10_000
_OWN_SETTINGS = ("time", "target", "horizon", "group", "known")


class Forecaster(BaseEstimator):  # type: ignore[misc]
    """Forecasts one or many series with a scorecard of their lags and the calendar.

    Parameters
    ----------
    time : str, or two of them
        The column of dates, or of whole numbers such as years. Two columns are a date and an hour.
    target : str
        The column to forecast.
    horizon : int, default=1
        How many steps ahead. Every forecast is made from what was known so many steps before it.
    group : str, optional
        The column that tells many series apart. One model learns them all.
    known : list of str, optional
        Columns whose future is known, such as holidays or prices. All others enter only as lags.
    max_rules, n_bins, monotonic, special, n_jobs, random_state
        As for `TsetlinRegressor`. Columns are named as in `features`.

    Attributes
    ----------
    regressor_ : TsetlinRegressor
        It predicts how far the target is above its recent level, from the table that `features` makes.
    lags_ : Lags
        The step, the seasons, the level and the lags that were found.

    Examples
    --------
    >>> import pandas as pd
    >>> from clauselens import Forecaster
    >>> days = pd.date_range("2024-01-01", periods=140)
    >>> table = pd.DataFrame(dict(day=days, sold=[10, 10, 10, 10, 10, 30, 50] * 20))
    >>> model = Forecaster(time="day", target="sold", horizon=7).fit(table)
    >>> model.forecast().prediction.round().tolist()
    [10.0, 10.0, 10.0, 10.0, 10.0, 30.0, 50.0]
    """

    def __init__(
        self,
        time: str | Sequence[str],
        target: str,
        horizon: int = 1,
        group: str | None = None,
        known: Sequence[str] | None = None,
        *,
        max_rules: int | None = None,
        n_bins: int | None = None,
        monotonic: Mapping[str, int] | None = None,
        special: Mapping[str, Sequence[float]] | None = None,
        n_jobs: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.time = time
        self.target = target
        self.horizon = horizon
        self.group = group
        self.known = known
        self.max_rules = max_rules
        self.n_bins = n_bins
        self.monotonic = monotonic
        self.special = special
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def of(cls, tails: Tails, regressor: object) -> Self:
        """A fitted forecaster, from a regressor that has learnt these lags."""
        if not isinstance(regressor, TsetlinRegressor):
            raise ValueError("its lags have no regressor")
        layout, shared = tails.lags.layout, regressor.get_params()
        time = layout.time[0] if len(layout.time) == 1 else list(layout.time)
        model = cls(time, layout.target, tails.lags.horizon, layout.group, list(layout.known) or None)
        model.set_params(**{name: shared[name] for name in model.get_params() if name not in _OWN_SETTINGS})
        model.regressor_, model._tails = regressor, tails
        return model

    @property
    def lags_(self) -> Lags:
        return self._fitted_tails().lags

    def layout(self, table: pd.DataFrame) -> SeriesLayout:
        """The parts that the table's columns would play, with the step. The settings are checked first."""
        check_range("horizon", 0 if self.horizon is None else self.horizon, 1, MAX_HORIZON, whole=True)
        time, known = _names("time", self.time), _names("known", () if self.known is None else self.known)
        if len(time) not in (1, 2):
            raise SettingError(f"Setting time: expected a column, or a date and an hour, found {time}.")
        for name, column in {"target": self.target, "group": self.group or ""}.items():
            if not isinstance(column, str):
                raise SettingError(f"Setting {name}: expected the name of one column, found {column!r}.")
        return find_layout(as_frame(table), time, self.target, self.group, known)

    def new_regressor(self) -> TsetlinRegressor:
        """Unfitted, with its share of the settings checked."""
        settings = {name: value for name, value in self.get_params().items() if name not in _OWN_SETTINGS}
        regressor = TsetlinRegressor(recipe="scorecard", validation="latest", **settings)
        regressor.check_settings()
        return regressor

    def fit(self, table: pd.DataFrame, callback: Callable[[Snapshot], object] | None = None) -> Self:
        """Rows may come in any order. `callback` receives the regressor's snapshot after each step."""
        layout = self.layout(table)
        rows = layout.checked(as_frame(table))
        lags = plan_lags(layout, rows, int(self.horizon))
        rows = rows[lags.layout.values]
        regressor = self.new_regressor()
        X, y, weights = _examples(lags, lags.features(Timeline.of(lags.layout, rows)), rows)
        self.regressor_ = regressor.fit(X, y, callback, sample_weight=weights)
        self._tails = Tails.of(lags, rows)
        return self

    def partial_fit(self, table: pd.DataFrame) -> Self:
        """Learn rows that come after all earlier ones. The next forecast starts where they end."""
        if not hasattr(self, "regressor_"):
            return self.fit(table)
        tails = self._tails
        require_columns(as_frame(table), [self.lags_.layout.target], "to forecast")
        rows = self._tidy(table)
        tails.check_new(rows)
        X, y, weights = _examples(tails.lags, tails.features(rows), rows)
        self.regressor_.partial_fit(X, y, sample_weight=weights)
        self._tails = tails.followed_by(rows)
        return self

    def features(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table of lags, row for row, on which `regressor_` predicts and explains.

        Rows that carry on from the training rows find their history in the model.
        """
        return self._fitted_tails().features(self._tidy(table)).set_axis(as_frame(table).index)

    def predict(self, table: pd.DataFrame) -> Floats:
        """One value for each row, from what was known `horizon` steps before it. NaN without history."""
        return answers.predictions(self.lags_, self.regressor_.model_, self.features(table))

    def predict_interval(self, table: pd.DataFrame, coverage: float = DEFAULT_COVERAGE) -> pd.DataFrame:
        """`low` and `high`, row for row."""
        return self._answers(self.features(table), coverage)[["low", "high"]]

    def forecast(
        self, future: pd.DataFrame | None = None, coverage: float = DEFAULT_COVERAGE
    ) -> pd.DataFrame:
        """The next `horizon` steps: `time`, `group` if there is one, `prediction`, `low` and `high`.

        `future` holds the time, the group and the known columns of those steps. Rows without a target at
        the end of the training table serve as well. Without either, their usual values are assumed. That,
        or a series younger than the horizon, gives a `DataWarning`, and a last column `note` says where.
        """
        layout, steps = self.lags_.layout, self._next_steps(future)
        table = self._answers(steps.features, coverage)
        if layout.group is not None:
            table.insert(0, "group", steps.rows[layout.group].array)
        table.insert(0, "time", layout.as_written(layout.step.times(steps.rows.index.to_numpy())))
        if any(steps.notes()):
            table["note"] = steps.notes()
        return table

    def explain(
        self, table: pd.DataFrame | None = None, future: pd.DataFrame | None = None
    ) -> answers.Decomposition:
        """The reasons for `predict(table)`, or else for `forecast(future)`, in the target's units."""
        if table is None:
            features = self._next_steps(future).features
        else:
            features = self.features(table)
        return answers.reasons(self.lags_, self.regressor_.model_, features)

    def evaluate(self, table: pd.DataFrame, coverage: float = DEFAULT_COVERAGE) -> Metrics:
        """By rolling origin, beside the seasonal naive forecast. Give it rows that it was not fitted on."""
        rows = self._tidy(table)
        naive = self.lags_.naive_forecasts(self._tails.timeline(rows))[: len(rows)]
        forecasts = self._answers(self._tails.features(rows), coverage)
        return answers.measure(rows[self.lags_.layout.target].to_numpy(), forecasts, naive)

    def summary(self) -> str:
        """What was found in the table, and then the whole scorecard."""
        return f"{self.lags_.summary()}\n\n{self.regressor_.summary()}"

    def to_bytes(self) -> bytes:
        """The content of the model file. It holds the last rows of each series."""
        tails = self._fitted_tails()
        archive = self.regressor_.to_archive()
        tails.store(archive)
        return archive.to_bytes()

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(path, self.to_bytes())

    def _fitted_tails(self) -> Tails:
        if not hasattr(self, "regressor_"):
            raise NotFittedError("This Forecaster is not fitted yet. Call `fit` first.")
        return self._tails

    def _tidy(self, table: pd.DataFrame) -> pd.DataFrame:
        layout, frame = self.lags_.layout, as_frame(table)
        require_columns(frame, layout.known, "known ahead")
        return layout.checked(frame)

    def _next_steps(self, future: pd.DataFrame | None) -> NextSteps:
        steps = self._fitted_tails().next_steps(None if future is None else as_frame(future))
        for message in steps.warnings():
            warnings.warn(message, DataWarning, stacklevel=3)
        return steps

    def _answers(self, features: pd.DataFrame, coverage: float) -> pd.DataFrame:
        return answers.with_intervals(self.lags_, self.regressor_.model_, features, coverage)


def _examples(lags: Lags, features: pd.DataFrame, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series, Any]:
    """The rows that can be learnt, in order of time: features, distances and weights."""
    distances = lags.distances(features, rows[lags.layout.target].to_numpy())
    by_time = np.lexsort((lags.layout.series_of(rows), rows.index))
    usable = by_time[distances.notna().to_numpy()[by_time]]
    return features.iloc[usable], distances.iloc[usable], lags.weights(features.iloc[usable])


def _names(setting: str, value: object) -> list[str]:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | tuple | pd.Index) or not all(isinstance(name, str) for name in names):
        raise SettingError(f"Setting {setting}: expected the names of columns, found {value!r}.")
    return list(names)
