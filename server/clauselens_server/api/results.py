"""Routes that ask a run's model, as it is or, with `at`, as it was."""

from pathlib import PurePosixPath
from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field

from clauselens.explain.reasons import intervals_of, usual_coverage
from clauselens_server.api.context import Answer, Work, download
from clauselens_server.api.stream import frame_of
from clauselens_server.incoming import rows_to_score
from clauselens_server.kinds import explanation_json
from clauselens_server.records import Moment, Rows

router = APIRouter(prefix="/runs/{run_id}", tags=["results"])


class Predictions(Answer):
    predictions: list[Any]
    scores: list[float] | list[list[float]]
    classes: list[Any] | None = None
    probabilities: list[list[float]] | None = None
    coverage: float | None = Field(default=None, description="The share of true values from `low` to `high`.")
    low: list[float] | None = None
    high: list[float] | None = None


@router.get("/history")
def history(run_id: str, work: Work) -> list[Moment]:
    return work.history.moments(run_id)


@router.get("/frame")
def frame(run_id: str, work: Work, at: int | None = None) -> dict[str, Any]:
    """What the stream sends, for one moment."""
    scene = work.history.scene(run_id, at)
    return frame_of(scene.run, scene, work.history) | {"seq": scene.moment.seq}


@router.get("/rows/{number}/explanation")
def explanation(run_id: str, number: int, work: Work, at: int | None = None) -> dict[str, Any]:
    scene = work.history.scene(run_id, at, row=number)
    return {**explanation_json(scene.rows, scene.snapshot, number), "seq": scene.moment.seq}


@router.post("/predict", response_model_exclude_none=True)
def predict(
    run_id: str, body: Rows, work: Work, at: int | None = None, coverage: float | None = None
) -> Predictions:
    """A scorecard of a number also answers with intervals: of 90%, unless `coverage` asks for another."""
    scene = work.history.scene(run_id, at)
    model = scene.snapshot.model
    codes = model.encoder.encode(rows_to_score(body.rows, scene.run, work.history.schema(run_id)))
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
    stem = PurePosixPath(work.runs.get(run_id).name).stem + ("" if at is None else f"-{at}")
    return download(work.history.model_file(run_id, at), f"{stem}.clauselens")
