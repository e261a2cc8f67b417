"""Routes that ask a run's model, as it is or, with `at`, as it was."""

from pathlib import PurePosixPath
from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field

from clauselens_server.api.context import Answer, Work, download
from clauselens_server.api.stream import frame_of
from clauselens_server.models.kinds import kind_of, rows_to_score
from clauselens_server.records.runs import Moment, RowsRequest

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
    further: dict[str, list[Any]] | None = Field(default=None, description="Points, or survival, by name.")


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
    found = kind_of(scene.run).explanation(scene.rows, scene.snapshot.model, number)
    return {**found, "seq": scene.moment.seq}


@router.post("/predict", response_model_exclude_none=True)
def predict(
    run_id: str, body: RowsRequest, work: Work, at: int | None = None, coverage: float | None = None
) -> Predictions:
    """A scorecard of a number also answers with intervals: of 90%, unless `coverage` asks for another."""
    scene = work.history.scene(run_id, at)
    table = rows_to_score(body.rows, scene.run, work.history.schema(run_id))
    found = kind_of(scene.run).predictions(scene.rows, scene.snapshot.model, table, coverage)
    return Predictions(seq=scene.moment.seq, **found)


@router.get("/model")
def model_file(run_id: str, work: Work, at: int | None = None) -> Response:
    """The model file. With `at`, or during training, it may only predict and explain."""
    stem = PurePosixPath(work.runs.get(run_id).name).stem + ("" if at is None else f"-{at}")
    return download(work.history.model_file(run_id, at), f"{stem}.clauselens")
