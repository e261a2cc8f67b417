"""Routes that ask a run's model, as it is or, with `at`, as it was."""

from pathlib import PurePosixPath
from typing import Any

import pandas as pd
from fastapi import APIRouter, Response
from pydantic import Field

from clauselens.explain.reasons import intervals_of, usual_coverage
from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens.outliers import ranking
from clauselens.outliers.model import OutlierModel
from clauselens.outliers.reasons import MOST_REASONS
from clauselens_server.api.context import Answer, Work, download
from clauselens_server.api.stream import frame_of
from clauselens_server.models.kinds import explanation_json
from clauselens_server.reading.incoming import rows_of_series, rows_to_score
from clauselens_server.records.runs import Moment, RowsRequest
from clauselens_server.timeline.history import Scene
from clauselens_server.views.forecast import forecasts_of
from clauselens_server.views.outcomes import clause_set

router = APIRouter(prefix="/runs/{run_id}", tags=["results"])


class Predictions(Answer):
    predictions: list[Any]
    scores: list[float] | list[list[float]]
    classes: list[Any] | None = None
    probabilities: list[list[float]] | None = None
    coverage: float | None = Field(default=None, description="The share of true values from `low` to `high`.")
    low: list[float] | None = None
    high: list[float] | None = None
    reasons: list[list[str]] | None = Field(default=None, description="Of a run that finds unusual rows.")


@router.get("/history")
def history(run_id: str, work: Work) -> list[Moment]:
    """The kept moments, oldest first."""
    return work.history.moments(run_id)


@router.get("/frame")
def frame(run_id: str, work: Work, at: int | None = None) -> dict[str, Any]:
    """What the stream sends, for one moment."""
    scene = work.history.scene(run_id, at)
    return frame_of(scene.run, scene, work.history) | {"seq": scene.moment.seq}


@router.get("/rows/{number}/explanation")
def explanation(run_id: str, number: int, work: Work, at: int | None = None) -> dict[str, Any]:
    """Why this row, counted from 0, got its prediction."""
    scene = work.history.scene(run_id, at, row=number)
    return {**explanation_json(scene.rows, scene.snapshot, number), "seq": scene.moment.seq}


@router.post("/predict", response_model_exclude_none=True)
def predict(
    run_id: str, body: RowsRequest, work: Work, at: int | None = None, coverage: float | None = None
) -> Predictions:
    """A scorecard of a number also answers with intervals: of 90%, unless `coverage` asks for another."""
    scene = work.history.scene(run_id, at)
    model = scene.snapshot.model
    if scene.run.lags is not None:
        rows = rows_of_series(body.rows, scene.run, scene.run.lags, work.history.schema(run_id))
        return _forecasts(scene, rows, DEFAULT_COVERAGE if coverage is None else coverage)
    table = rows_to_score(body.rows, scene.run, work.history.schema(run_id))
    if isinstance(model, OutlierModel):
        return _oddness(scene.moment.seq, model, table)
    codes = model.encoder.encode(table)
    scores = model.scores(codes)
    answer = Predictions(
        seq=scene.moment.seq,
        predictions=model.predictions(codes).tolist(),
        scores=(scores[:, 0] if model.target.n_scores == 1 else scores).tolist(),
    )
    if not model.target.is_regression:
        answer.classes, answer.probabilities = list(model.target.classes), model.probabilities(codes).tolist()
    answer.coverage = usual_coverage(model) if coverage is None else coverage
    if answer.coverage is not None:
        answer.low, answer.high = intervals_of(model, codes, answer.coverage).T.tolist()
    return answer


@router.get("/model")
def model_file(run_id: str, work: Work, at: int | None = None) -> Response:
    """The model file. With `at`, or during training, it may only predict and explain."""
    stem = PurePosixPath(work.runs.get(run_id).name).stem + ("" if at is None else f"-{at}")
    return download(work.history.model_file(run_id, at), f"{stem}.clauselens")


def _forecasts(scene: Scene, rows: pd.DataFrame, coverage: float) -> Predictions:
    """A row without history has NaN, which JSON gives as null."""
    found = forecasts_of(scene.rows, clause_set(scene.snapshot.model), rows, coverage)
    values, low, high = (found[name].tolist() for name in ("prediction", "low", "high"))
    return Predictions(
        seq=scene.moment.seq, predictions=values, scores=values, coverage=coverage, low=low, high=high
    )


def _oddness(seq: int, model: OutlierModel, table: pd.DataFrame) -> Predictions:
    """As in Python: -1 for an odd row, and a score that is lower the odder it is."""
    found = ranking.scored(model, table, MOST_REASONS)
    reasons = [list(filter(None, texts)) for texts in found.filter(like="reason").to_numpy()]
    predictions, scores = found["prediction"].tolist(), (-found["surprise"]).tolist()
    return Predictions(seq=seq, predictions=predictions, scores=scores, reasons=reasons)
