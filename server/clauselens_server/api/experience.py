"""Routes for a model of a count, an amount or a time to an event."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query
from pydantic import Field

from clauselens.evaluate.experience import SurvivalCurve
from clauselens_server.api.context import Answer, Work
from clauselens_server.views import experience as views
from clauselens_server.views.row import find_row
from clauselens_server.views.samples import judged

router = APIRouter(prefix="/runs/{run_id}", tags=["evaluation"])


class ExperienceResponse(Answer):
    judged_on: str
    tenths: list[views.Experience] = Field(description="From the lowest predictions up.")
    steps: list[views.Experience] = Field(
        description="The rating table. The first is the base, with all rows."
    )


class SurvivalResponse(Answer):
    groups: list[SurvivalCurve]
    times: list[float] | None = None
    survival: list[float] | None = Field(default=None, description="Of the `row`, at those times.")


@router.get("/experience")
def actual_against_expected(run_id: str, work: Work, at: int | None = None) -> ExperienceResponse:
    """Actual against expected, by tenth and by step, with each step's multiplier."""
    scene = work.history.scene(run_id, at)
    rows, model = scene.rows, views.rated(scene.snapshot.model)
    tenths, steps = views.tenths(rows, model), views.steps(rows, model)
    return ExperienceResponse(seq=scene.moment.seq, judged_on=judged(rows).words, tenths=tenths, steps=steps)


@router.get("/survival")
def survival(
    run_id: str,
    work: Work,
    feature: Annotated[
        str | None, Query(description="Group by its steps, not by thirds of the risk.")
    ] = None,
    row: Annotated[int | None, Query(description="Add this row's own curve.")] = None,
    at: int | None = None,
) -> SurvivalResponse:
    """Kaplan-Meier curves beside the model's."""
    scene = work.history.scene(run_id, at, row=row)
    model = views.rated(scene.snapshot.model)
    answer = SurvivalResponse(seq=scene.moment.seq, groups=views.survival_curves(scene.rows, model, feature))
    if row is not None:
        hazard, score = model.target.hazard, model.scores(find_row(scene.rows, model, row).codes)[0]
        answer.times = list(hazard.times)
        answer.survival = hazard.survival(score, np.array(hazard.times))[0].tolist()
    return answer
