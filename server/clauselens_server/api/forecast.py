"""Routes for a forecast's next steps."""

from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import APIRouter, Query, Response
from pydantic import Field

from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens.tables import to_csv
from clauselens_server.api.context import Answer, Work, download
from clauselens_server.api.downloads import file_stem
from clauselens_server.models.kinds import rows_to_score
from clauselens_server.records.runs import RowsRequest
from clauselens_server.timeline.history import Scene
from clauselens_server.views.cells import records
from clauselens_server.views.forecast import ForecastSteps, ahead, forecasts, next_steps, tails_of
from clauselens_server.views.outcomes import clause_set

router = APIRouter(prefix="/runs/{run_id}", tags=["results"])

Coverage = Annotated[float, Query(gt=0, lt=1)]


class Forecast(Answer):
    forecast: list[dict[str, Any]] = Field(
        description="`row`, `time`, `group` if there is one, `prediction`, `low`, `high`, and any `note`."
    )
    not_given: tuple[str, ...] = Field(description="Known columns whose usual value was assumed.")
    warnings: tuple[str, ...]


@router.get("/forecast", response_model=Forecast)
def forecast(
    run_id: str,
    work: Work,
    coverage: Coverage = DEFAULT_COVERAGE,
    format: Literal["json", "csv"] = "json",
    at: int | None = None,
) -> Forecast | Response:
    """The next steps. Their known columns are those of the rows without a target, uploaded or fed."""
    scene = work.history.scene(run_id, at)
    if format == "json":
        return _answer(scene, ahead(scene.rows), coverage)
    table = _table(scene, ahead(scene.rows), coverage)
    return download(to_csv(table), f"{file_stem(scene.run)}-forecast.csv", "text/csv")


@router.post("/forecast")
def forecast_with(
    run_id: str, body: RowsRequest, work: Work, coverage: Coverage = DEFAULT_COVERAGE, at: int | None = None
) -> Forecast:
    """The next steps, if their known columns are as in these rows. Nothing is stored."""
    scene = work.history.scene(run_id, at)
    future = rows_to_score(body.rows, scene.run, work.history.schema(run_id))
    return _answer(scene, next_steps(scene.rows, future), coverage)


def _answer(scene: Scene, steps: ForecastSteps, coverage: float) -> Forecast:
    table = _table(scene, steps, coverage).reset_index(names="row")
    listed = records(table, in_full=True)
    return Forecast(seq=scene.moment.seq, forecast=listed, not_given=steps.not_given, warnings=steps.warnings)


def _table(scene: Scene, steps: ForecastSteps, coverage: float) -> pd.DataFrame:
    table = forecasts(scene.rows, clause_set(scene.snapshot.model), steps, coverage)
    layout = tails_of(scene.rows).lags.layout
    table["time"] = layout.as_written(pd.Index(table["time"]))
    group = [] if layout.group is None else ["group"]
    note = ["note"] if any(table["note"]) else []
    return table[["time", *group, "prediction", "low", "high", *note]]
