"""Routes that say where a run's model goes wrong."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from clauselens import evaluate
from clauselens.model.target import Label
from clauselens_server.api.context import Answer, Output, Work, output_named
from clauselens_server.views.drift import drift
from clauselens_server.views.errors import slices
from clauselens_server.views.group_names import segment_name
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import judged
from clauselens_server.views.weak_spots import weak_spots

router = APIRouter(prefix="/runs/{run_id}", tags=["evaluation"])


class ErrorsResponse(Answer):
    judged_on: str
    metrics: evaluate.Metrics
    worst: list[int] = Field(description="The numbers of the rows that are furthest off.")
    slices: list[evaluate.Slice] | None = None
    classes: list[Label] | None = None
    confusion: list[list[int]] | None = Field(default=None, description="By true class, then predicted.")
    weighted_confusion: list[list[float]] | None = Field(default=None, description="If rows have weights.")
    rates: evaluate.Rates | None = None


class WeakSpotResponse(BaseModel):
    text: str
    features: tuple[str, ...]
    rows: int
    loss: float = Field(description="Log loss, or RMSE.")
    overall: float
    predicted: float | None = Field(description="The mean value, or the share of the second of two classes.")
    observed: float | None
    group: str = Field(description="Selects its rows on the Run page, as `?group=`.")


class WeakSpots(Answer):
    judged_on: str
    weak_spots: list[WeakSpotResponse]


class DriftResponse(BaseModel):
    metric: str
    rolling: list[tuple[int, float]] = Field(description="A row's number, and the metric up to that row.")
    changes: list[evaluate.Change]


@router.get("/errors")
def errors(
    run_id: str,
    work: Work,
    output: Output = None,
    cutoff: Annotated[float | None, Query(ge=0, le=1, description="Say `output` from here up.")] = None,
    by: Annotated[str | None, Query(description="A column to slice by.")] = None,
    worst: Annotated[int, Query(ge=0, le=1000)] = 10,
    at: int | None = None,
) -> ErrorsResponse:
    """Metrics, the worst rows and the confusion matrix. `by` adds the metrics for each level of a column."""
    scene = work.history.scene(run_id, at)
    model, sample = scene.snapshot.model, judged(scene.rows)
    position = output_named(model.target, output)
    seen = outcomes(scene.rows, model, sample).at_cutoff(cutoff, position)
    answer = ErrorsResponse(
        seq=scene.moment.seq,
        judged_on=sample.words,
        metrics=evaluate.measure(seen),
        worst=seen.worst(worst).tolist(),
    )
    if by is not None:
        answer.slices = slices(scene.rows, seen, by, position)
    if model.target.classes:
        answer.classes = list(model.target.classes)
        answer.confusion = evaluate.confusion(seen).tolist()
        if scene.rows.weight is not None:
            answer.weighted_confusion = evaluate.confusion(seen, weighted=True).tolist()
        answer.rates = evaluate.rates(seen, position)
    return answer


@router.get("/weak-spots")
def weak_segments(run_id: str, work: Work, at: int | None = None) -> WeakSpots:
    """Segments of up to three conditions on which the model does clearly worse, the worst first."""
    scene = work.history.scene(run_id, at)
    found = weak_spots(scene.rows, scene.snapshot.model)
    return WeakSpots(
        seq=scene.moment.seq,
        judged_on=judged(scene.rows).words,
        weak_spots=[
            WeakSpotResponse.model_validate(vars(spot) | {"group": segment_name(spot.segment)})
            for spot in found
        ],
    )


@router.get("/drift")
def stream_drift(run_id: str, work: Work) -> DriftResponse:
    """How fed rows were predicted before they were learnt, and where the stream changed."""
    found = drift(work.runs.get(run_id), work.history.moments(run_id), work.history.stream_record(run_id))
    rolling = list(zip(found.metric_rows.tolist(), found.rolling.tolist(), strict=True))
    return DriftResponse(metric=found.metric, rolling=rolling, changes=found.changes)
