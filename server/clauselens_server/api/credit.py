"""Routes for a lender: a scale of points, reasons for a refusal, and the figures of a validation."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from clauselens.evaluate.credit import Discrimination, GroupGaps
from clauselens.explain.adverse import USUAL_REASONS, adverse_reasons
from clauselens.model.point_scale import PointScale, ReasonWording
from clauselens.model.points import row_points
from clauselens.model.target import Label
from clauselens_server.actions import steering
from clauselens_server.api.context import Answer, Shown, Work
from clauselens_server.api.steering import Number
from clauselens_server.records.runs import Request
from clauselens_server.views import credit as views
from clauselens_server.views.row import find_row
from clauselens_server.views.samples import judged
from clauselens_server.views.scorecard import scorecard_of
from clauselens_server.views.steering import two_class_model

router = APIRouter(prefix="/runs/{run_id}", tags=["credit"])


class PointsRequest(Request):
    score: Number = Field(default=600, description="The points at those odds.")
    odds: Number = 50
    double: Number = Field(default=20, description="The points that double the odds.")
    good: Label | None = Field(default=None, description="The class whose odds they are. Null is the first.")
    wordings: tuple[ReasonWording, ...] = Field(default=(), description="Of the reasons for a refusal.")


class PointsResponse(Answer):
    scale: PointScale | None
    card: views.PointsCard | None


class AdverseReason(BaseModel):
    feature: str
    points_lost: int
    text: str
    code: str


class AdverseReasons(Answer):
    points: int | None
    reasons: list[AdverseReason]


class ValidationResponse(Answer):
    judged_on: str
    discrimination: Discrimination | None
    information_values: dict[str, float] = Field(description="In the training rows, by the card's steps.")
    groups: list[GroupGaps] | None = Field(description="At the cut-off, against the largest group.")


@router.get("/points")
def points(run_id: str, work: Work, at: int | None = None) -> PointsResponse:
    """The scale in force, the card in whole points, and what rounding costs."""
    scene = work.history.scene(run_id, at)
    model = scorecard_of(scene.snapshot.model)
    card = None if model.points is None else views.points_card(scene.rows, model)
    return PointsResponse(seq=scene.moment.seq, scale=model.points, card=card)


@router.put("/points")
def set_points(run_id: str, asked: PointsRequest, work: Work, at: Shown = None) -> PointsResponse:
    """Give points and adverse reasons with every prediction and scored file from now on."""
    steering.set_points(work, run_id, PointScale(**dict(asked)), at)
    return points(run_id, work)


@router.delete("/points")
def drop_points(run_id: str, work: Work, at: Shown = None) -> PointsResponse:
    """Take the scale away, with its wordings."""
    steering.set_points(work, run_id, None, at)
    return points(run_id, work)


@router.get("/rows/{number}/adverse-reasons")
def adverse(
    run_id: str,
    number: int,
    work: Work,
    n: Annotated[int, Query(ge=1, le=100)] = USUAL_REASONS,
    at: int | None = None,
) -> AdverseReasons:
    """The columns on which a row lost most points against their best step."""
    scene = work.history.scene(run_id, at, row=number)
    model = scorecard_of(scene.snapshot.model)
    row = find_row(scene.rows, model, number)
    reasons = [
        AdverseReason.model_validate(own) for own in adverse_reasons(model, row.table, n).to_dict("records")
    ]
    total = None if model.points is None else int(row_points(model, row.codes)[0])
    return AdverseReasons(seq=scene.moment.seq, points=total, reasons=reasons)


@router.get("/validation")
def validation(
    run_id: str,
    work: Work,
    by: Annotated[str | None, Query(description="A column whose groups to compare.")] = None,
    at: int | None = None,
) -> ValidationResponse:
    """Gini and KS, information values, and gaps between groups, with 95% intervals."""
    scene = work.history.scene(run_id, at)
    rows, model = scene.rows, two_class_model(scene.snapshot.model)
    return ValidationResponse(
        seq=scene.moment.seq,
        judged_on=judged(rows).words,
        discrimination=views.discrimination(rows, model),
        information_values=views.information_values(model),
        groups=None if by is None else views.group_gaps(rows, model, by),
    )
