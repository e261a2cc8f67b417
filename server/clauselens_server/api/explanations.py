"""Routes that say what a Tsetlin Machine has learnt, and what would change a row's prediction."""

from typing import Annotated

import pandas as pd
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field, FiniteFloat, JsonValue

from clauselens.errors import DataError
from clauselens.estimators.explanations import Explanations
from clauselens.estimators.loading import estimator_of
from clauselens.explain.counterfactual import SearchTimeout
from clauselens.model.target import Label
from clauselens_server.api import panels
from clauselens_server.api.context import Answer, Output, Work, output_named
from clauselens_server.errors import Conflict
from clauselens_server.views import checklist
from clauselens_server.views.cells import records
from clauselens_server.views.clauses import ClauseView, clause_list, counted
from clauselens_server.views.outcomes import clause_set
from clauselens_server.views.row import find_row, neighbours
from clauselens_server.views.what_if import smallest_change

router = APIRouter(prefix="/runs/{run_id}", tags=["explanations"])
router.include_router(panels.router)


class ClausesResponse(Answer):
    output: Label
    counted_on: str
    clauses: list[ClauseView]


class EffectResponse(BaseModel):
    feature: str
    bin: str
    low: float | None
    high: float | None
    effect: float


class Effects(Answer):
    output: Label
    effects: list[EffectResponse]


class ChangedValue(BaseModel):
    feature: str
    before: JsonValue
    after: JsonValue


class CounterfactualResponse(Answer):
    changes: list[ChangedValue] | None = Field(description="Null if no change can reach the goal.")
    proven_minimal: bool


class SimilarRow(BaseModel):
    row: int
    similarity: float


class SimilarRows(Answer):
    rows: list[SimilarRow]


class ImitationResponse(Answer):
    rule: str
    size: int
    curve: list[checklist.ChecklistPoint]
    model_accuracy: float
    judged_on: str


@router.get("/clauses")
def clauses(run_id: str, work: Work, output: Output = None, at: int | None = None) -> ClausesResponse:
    """The clauses that move one output's score, heaviest first."""
    scene = work.history.scene(run_id, at)
    model = clause_set(scene.snapshot.model)
    position = output_named(model.target, output)
    return ClausesResponse(
        seq=scene.moment.seq,
        output=model.target.outputs[position],
        counted_on=counted(scene.rows).words,
        clauses=clause_list(scene.rows, model, position),
    )


@router.get("/effects")
def effects(run_id: str, work: Work, output: Output = None, at: int | None = None) -> Effects:
    """How far the mean score moves toward an output when a feature is set to one bin or level."""
    scene = work.history.scene(run_id, at)
    target = clause_set(scene.snapshot.model).target
    label = target.outputs[output_named(target, output)]
    estimator = estimator_of(scene.snapshot)
    assert isinstance(estimator, Explanations)
    table = estimator.effects()
    return Effects(seq=scene.moment.seq, output=label, effects=records(table[table["output"] == label]))


@router.get("/rows/{number}/counterfactual")
def counterfactual(
    run_id: str,
    number: int,
    work: Work,
    output: Annotated[str | None, Query(description="The class to reach.")] = None,
    value: Annotated[FiniteFloat | None, Query(description="The value for a regression to pass.")] = None,
    locked: Annotated[tuple[str, ...], Query(description="Features that may not change.")] = (),
    at: int | None = None,
) -> CounterfactualResponse:
    """The fewest changes that give the class `output`, or take a number past `value`. It has 2 seconds."""
    scene = work.history.scene(run_id, at, row=number)
    model = clause_set(scene.snapshot.model)
    goal: Label
    if value is not None and not model.target.classes:
        goal = value
    elif model.target.classes and output is not None:
        goal = model.target.classes[output_named(model.target, output)]
    else:
        raise DataError("Give the goal: a class as `output`, or for a regression a `value`.")
    if unknown := sorted(set(locked).difference(scene.rows.table.columns)):
        raise DataError(f"locked: expected names of columns, found {unknown}.")
    try:
        found = smallest_change(scene.rows, model, number, goal, locked)
    except SearchTimeout:
        raise DataError("The search ran out of time, though a change may exist. Lock some columns.") from None
    if found is None:
        return CounterfactualResponse(seq=scene.moment.seq, changes=None, proven_minimal=True)
    changes = [(feature, *change) for feature, change in found.changes.items()]
    table = pd.DataFrame(changes, columns=["feature", "before", "after"], dtype=object)
    return CounterfactualResponse(
        seq=scene.moment.seq, changes=records(table), proven_minimal=found.proven_minimal
    )


@router.get("/rows/{number}/similar")
def similar(
    run_id: str,
    number: int,
    work: Work,
    count: Annotated[int, Query(ge=1, le=100)] = 5,
    at: int | None = None,
) -> SimilarRows:
    """The learnt rows that are most like this one, with a similarity from 0 to 1."""
    scene = work.history.scene(run_id, at, row=number)
    model = clause_set(scene.snapshot.model)
    found = neighbours(scene.rows, model, find_row(scene.rows, model, number), count)
    rows = [SimilarRow(row=row, similarity=similarity) for row, similarity in found]
    return SimilarRows(seq=scene.moment.seq, rows=rows)


@router.get("/surrogate")
@router.get("/imitation")
def imitation(run_id: str, work: Work, at: int | None = None) -> ImitationResponse:
    """The short checklist that best imitates the model. The search takes up to 20 seconds."""
    scene = work.history.scene(run_id, at)
    if scene.run.state.wants_worker and at is None:
        raise Conflict("The model is still learning. Wait, pause it, or name a moment with `at`.")
    found = checklist.imitated(scene.rows, clause_set(scene.snapshot.model))
    return ImitationResponse(
        seq=scene.moment.seq,
        rule=str(found.checklist),
        size=found.checklist.size,
        curve=found.curve,
        model_accuracy=found.model_accuracy,
        judged_on=found.judged_on,
    )
