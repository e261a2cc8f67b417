"""Routes that set a run's cut-off, edits and directions, and say what each does."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from clauselens import evaluate
from clauselens.errors import SettingError
from clauselens.model.cutoff import Costs, Cutoff
from clauselens.model.target import Label
from clauselens_server.actions import steering
from clauselens_server.api.context import Answer, Output, Shown, Work, output_named
from clauselens_server.records.runs import Request, Run
from clauselens_server.views import steering as views
from clauselens_server.views.outcomes import outcomes
from clauselens_server.views.samples import judged
from clauselens_server.views.scorecard import scorecard_of

router = APIRouter(prefix="/runs/{run_id}", tags=["steering"])

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]


class CutoffRequest(Request):
    cutoff: Number | None = Field(default=None, description="Null goes back to the likelier class.")
    miss: Number | None = None
    false_alarm: Number | None = None

    def chosen(self) -> Cutoff | None:
        if self.model_fields_set == {"cutoff"}:
            return None if self.cutoff is None else Cutoff(self.cutoff)
        if self.cutoff is not None or self.miss is None or self.false_alarm is None:
            raise SettingError("Expected either `cutoff`, or both `miss` and `false_alarm`.")
        return Cutoff.of_costs(self.miss, self.false_alarm)


class Decision(Answer):
    cutoff: float
    costs: Costs | None
    judged_on: str
    rates: evaluate.Rates
    cost_curve: evaluate.CostCurve = Field(description="Without costs, each mistake costs 1.")


class Probabilities(Answer):
    judged_on: str
    lift: evaluate.Lift
    calibration: evaluate.Calibration


class EditRequest(Request):
    text: str = Field(description="As in `/curves` or `/rules`.")
    weight: Number = Field(description="0 strikes it.")
    reason: str = ""
    output: Label | None = Field(default=None, description="The class, if several have that text.")


class ListedEdit(BaseModel):
    output: Label
    text: str
    weight: float
    before: float
    reason: str


class Edits(Answer):
    edits: list[ListedEdit]
    judged_on: str
    effect: evaluate.Effect = Field(description="Of all the edits; in the answer to POST, of the new one.")


class DirectionRequest(Request):
    feature: str
    direction: Literal[-1, 0, 1] = Field(description="0 drops the feature's direction.")


class CutsRequest(Request):
    feature: str
    cuts: list[Number] | list[list[Label]] | None = Field(description="Or groups of levels. Null drops them.")


@router.get("/cutoff")
def decision(run_id: str, work: Work, at: int | None = None) -> Decision:
    """The cut-off in force, what it comes to, and the cost of every other."""
    scene = work.history.scene(run_id, at)
    model, sample = views.two_class_model(scene.snapshot.model), judged(scene.rows)
    return Decision(
        seq=scene.moment.seq,
        cutoff=views.cutoff_of(model),
        costs=views.costs_of(model),
        judged_on=sample.words,
        rates=evaluate.rates(outcomes(scene.rows, model, sample)),
        cost_curve=views.cost_curve(scene.rows, model),
    )


@router.put("/cutoff")
def set_cutoff(run_id: str, asked: CutoffRequest, work: Work, at: Shown = None) -> Decision:
    """Say the second class from this probability up, in every answer and export from now on."""
    steering.set_cutoff(work, run_id, asked.chosen(), at)
    return decision(run_id, work)


@router.get("/probabilities")
def probabilities(run_id: str, work: Work, output: Output = None, at: int | None = None) -> Probabilities:
    """How well one class's probabilities rank rows, and whether they can be taken at their word."""
    scene = work.history.scene(run_id, at)
    model, sample = scene.snapshot.model, judged(scene.rows)
    seen, position = outcomes(scene.rows, model, sample), output_named(model.target, output)
    return Probabilities(
        seq=scene.moment.seq,
        judged_on=sample.words,
        lift=evaluate.lift(seen, position),
        calibration=evaluate.calibration(seen, position),
    )


@router.get("/edits")
def edits(run_id: str, work: Work, at: int | None = None) -> Edits:
    """The edits, oldest first, and what they do together."""
    scene = work.history.scene(run_id, at)
    model = scorecard_of(scene.snapshot.model)
    return Edits(
        seq=scene.moment.seq,
        edits=[ListedEdit.model_validate(edit, from_attributes=True) for edit in model.edits],
        judged_on=judged(scene.rows).words,
        effect=views.effect_of_edits(scene.rows, model),
    )


@router.post("/edits")
def add_edit(run_id: str, edit: EditRequest, work: Work, preview: bool = False, at: Shown = None) -> Edits:
    """Set the weight of a step or rule. With `preview`, only say what that would do."""
    scene = work.history.scene(run_id, at)
    model = scorecard_of(scene.snapshot.model)
    most_rules = scene.moment.chosen.rules
    effect = views.effect_of_edit(scene.rows, model, edit.text, edit.weight, edit.output, most_rules)
    if not preview:
        steering.add_edit(work, run_id, edit.text, edit.weight, edit.reason, edit.output, at)
    return edits(run_id, work, at if preview else None).model_copy(update={"effect": effect})


@router.delete("/edits")
def undo_edits(
    run_id: str,
    work: Work,
    position: Annotated[int | None, Query(description="From 0; -1 is the latest.")] = None,
    at: Shown = None,
) -> Edits:
    """Undo the edit at this position, or without one, all of them."""
    steering.undo_edit(work, run_id, position, at)
    return edits(run_id, work)


@router.post("/edits/redo")
def redo_edit(run_id: str, work: Work, at: Shown = None) -> Edits:
    """Make the edit that was undone last again."""
    steering.redo_edit(work, run_id, at)
    return edits(run_id, work)


@router.post("/directions", status_code=201)
def train_with_direction(run_id: str, asked: DirectionRequest, work: Work, at: Shown = None) -> Run:
    """Train a new run with this direction too. Size, cut-off and edits that still apply carry over."""
    return steering.train_with_direction(work, run_id, asked.feature, asked.direction, at)


@router.post("/cuts", status_code=201)
def train_with_cuts(run_id: str, asked: CutsRequest, work: Work, at: Shown = None) -> Run:
    """Train a new run with exactly these cuts in one column. Choices carry over, but for edits on it."""
    return steering.train_with_cuts(work, run_id, asked.feature, asked.cuts, at)
