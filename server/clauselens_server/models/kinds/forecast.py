"""A forecast: a scorecard of lags, whose metrics and explanations are in the target's own units."""

from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

from clauselens import evaluate
from clauselens.arrays import Floats
from clauselens.estimators.base import Estimator
from clauselens.estimators.forecaster import Forecaster
from clauselens.estimators.loading import from_bytes
from clauselens.evaluate.outcomes import beside_truth
from clauselens.forecast.lags import Lags
from clauselens.forecast.tails import Tails
from clauselens.model.clause_set import ClauseSet
from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens.model.snapshot import Model
from clauselens.model.target import Target
from clauselens.model.weights import weighting
from clauselens.schema import Schema
from clauselens_server.errors import Conflict
from clauselens_server.models import drafts, forecasting
from clauselens_server.models.drafts import RunDraft
from clauselens_server.models.kinds.base import Columns, Summary
from clauselens_server.models.kinds.tsetlin import TsetlinRuns
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.rows import ForecastRows, RunRows
from clauselens_server.records.runs import Run, RunRequest
from clauselens_server.store.feed_log import FeedLog
from clauselens_server.store.run_table import JOINS_KEPT, RunTable
from clauselens_server.views.comparison import DisagreementView, disagreement
from clauselens_server.views.forecast import forecast_metrics, forecasts_of, point_json
from clauselens_server.views.frame import Json
from clauselens_server.views.importance import importance
from clauselens_server.views.outcomes import clause_set
from clauselens_server.views.samples import judged


class ForecastTable(RunTable):
    """What follows some rows depends on where they leave each series."""

    def __init__(self, run: Run, folder: Path, log: FeedLog, window: int) -> None:
        super().__init__(run, folder, log, window)
        lags = lags_of(run)
        self._first_tails = Tails.of(lags, lags.layout.tidy(self.first.table))
        self._recent_tails: deque[tuple[int, Tails]] = deque(maxlen=2 * JOINS_KEPT)
        self.first = ForecastRows(**vars(self.first), tails=self._first_tails)

    def as_stored(self, batch: pd.DataFrame, offset: int) -> pd.DataFrame:
        return forecasting.with_lags(batch, self._tails(offset))

    def model_file(self, data: bytes, offset: int) -> bytes:
        return Forecaster.of(self._tails(offset), from_bytes(data)).to_bytes()

    def _join(self, start: int, stop: int, also: int | None) -> RunRows:
        joined = super()._join(start, stop, also)
        assert isinstance(joined, ForecastRows)
        return replace(joined, tails=self._tails(stop))

    def _tails(self, offset: int) -> Tails:
        """After so many fed rows. They carry on from the nearest that were worked out."""
        earlier = [known for known in tuple(self._recent_tails) if known[0] <= offset]
        start, tails = max(earlier, key=lambda known: known[0], default=(0, self._first_tails))
        if start < offset:
            tails = tails.followed_by(tails.lags.layout.tidy(self._log.read(start, offset)))
            self._recent_tails.append((offset, tails))
        return tails


class ForecastRuns(TsetlinRuns):
    name = goal = "Forecast"
    scores_rows_alone = takes_exposure_or_event = False
    table_class = ForecastTable

    def pose(self, request: RunRequest, dataset: Dataset, table: pd.DataFrame) -> RunDraft:
        problem, lags, split = forecasting.posed(request, table)
        return drafts.of_problem(request, dataset, problem, split, target=lags.layout.target, lags=lags)

    def estimator(self, run: Run) -> Estimator:
        return forecasting.forecaster(run.target, run.settings).new_regressor()

    def weights(self, run: Run, rows: pd.DataFrame) -> dict[str, Any]:
        return weighting(lags_of(run).weights(rows))

    def error_unit(self, run: Run, rows: pd.DataFrame) -> Floats | float:
        lags = lags_of(run)
        return lags.level.unit(lags.levels(rows))

    def columns_to_feed(self, run: Run, schema: Schema) -> Columns:
        """The user's own part of the table. The lags are worked out from it."""
        lags = lags_of(run)
        own = {name: column for name, column in schema.items() if name not in lags.made}
        return own, own.keys() - {*lags.layout.time, lags.layout.group, *lags.layout.known}

    columns_to_score = columns_to_feed

    def summary(self, rows: RunRows, model: ClauseSet) -> Summary:
        return Summary(forecast_metrics(rows, model), importance(rows, model).totals)

    def early_baseline(self, rows: RunRows, model: ClauseSet) -> evaluate.Metrics:
        """The naive forecast learns nothing, so it is the same at every moment."""
        return {}

    def explanation(self, rows: RunRows, model: ClauseSet, number: int) -> Json:
        return point_json(rows, model, number)

    def disagreement(
        self, rows: RunRows, first: Model, other_rows: RunRows, second: Model
    ) -> DisagreementView:
        """Two forecasts may start from different levels, so they are compared in the target's own units."""
        sample, target = judged(rows), Target(rows.own_target)
        if not isinstance(other_rows, ForecastRows) or other_rows.own_target != target.name:
            return disagreement(rows, first, second)
        truth = rows.table[target.name].iloc[sample.positions].astype(float)

        def forecast_by(own_rows: RunRows, model: Model) -> evaluate.Outcomes:
            forecasts = forecasts_of(own_rows, clause_set(model), rows.table)["prediction"].to_numpy()
            return beside_truth(target, truth, forecasts[sample.positions], None, None)

        found = evaluate.disagreement(forecast_by(rows, first), forecast_by(other_rows, second))
        found.table["truth"] = truth.loc[found.table.index]
        return DisagreementView(**vars(found), words=sample.words)

    def predictions(
        self, rows: RunRows, model: ClauseSet, table: pd.DataFrame, coverage: float | None
    ) -> Json:
        """A row without history has NaN, which JSON gives as null."""
        coverage = DEFAULT_COVERAGE if coverage is None else coverage
        found = forecasts_of(rows, model, table, coverage)
        values, low, high = (found[name].tolist() for name in ("prediction", "low", "high"))
        return {"predictions": values, "scores": values, "coverage": coverage, "low": low, "high": high}

    def exportable(self, model: ClauseSet) -> NoReturn:
        raise Conflict(
            "A forecast needs its series' past, so it is not exported as code. Download its model."
        )


def lags_of(run: Run) -> Lags:
    assert run.lags is not None
    return run.lags
