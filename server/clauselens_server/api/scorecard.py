"""Routes that give a scorecard's curves, rules and sizes, and choose its size."""

from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import Field

from clauselens.encoding import level_text
from clauselens_server.api.context import Answer, Shown, Work
from clauselens_server.errors import Conflict
from clauselens_server.records.runs import Request, RuleCount, Run
from clauselens_server.records.studies import ReadingCost
from clauselens_server.views import scorecard
from clauselens_server.views.scorecard import PairGrid, PieceView, RuleGroupView, RuleView, SizeView, StepView

router = APIRouter(prefix="/runs/{run_id}", tags=["scorecard"])


class CurvesResponse(Answer):
    bias: dict[str, float] = Field(description="Where each output's score starts.")
    curves: list[StepView] = Field(description="One entry for each step, with the strongest curves first.")
    pieces: list[PieceView] = Field(description="The same, with each long scale in a few sloped pieces.")


class Rules(Answer):
    rules: list[RuleView]
    groups: list[RuleGroupView] = Field(description="Their texts by their features, the strongest first.")


class Sizes(Answer):
    rules: int = Field(description="How many rules are in force.")
    chosen: int | None = Field(description="The number that was asked for, or null for the model's own.")
    sizes: list[SizeView]


class Pair(Answer):
    pair: PairGrid


class SizeRequest(Request):
    rules: RuleCount | None = Field(description="At most so many. Null goes back to the model's own choice.")


@router.get("/curves")
def curves(run_id: str, work: Work, at: int | None = None) -> CurvesResponse:
    """Every step of every curve, with its training rows and the outcome observed in them."""
    scene = work.history.scene(run_id, at)
    model = scorecard.scorecard_of(scene.snapshot.model)
    bias = {
        level_text(model.target.outputs[i]): float(model.bias[i]) for i in model.target.task.scored_outputs
    }
    return CurvesResponse(
        seq=scene.moment.seq, bias=bias, curves=scorecard.steps(model), pieces=scorecard.pieces(model)
    )


@router.get("/rules")
def rules(run_id: str, work: Work, at: int | None = None) -> Rules:
    """The rules in the order in which they help most, each with its evidence."""
    scene = work.history.scene(run_id, at)
    model = scorecard.scorecard_of(scene.snapshot.model)
    return Rules(seq=scene.moment.seq, rules=scorecard.rules(model), groups=scorecard.groups(model))


@router.get("/rules/{number}/pair")
def pair(run_id: str, number: Annotated[int, Path(ge=0)], work: Work, at: int | None = None) -> Pair:
    """The training rows by the strongest two features of one rule. `number` is its place in `/rules`."""
    scene = work.history.scene(run_id, at)
    model = scorecard.scorecard_of(scene.snapshot.model)
    return Pair(seq=scene.moment.seq, pair=scorecard.pair_grid(scene.rows, model, number))


@router.get("/reading-cost")
def reading_cost(run_id: str, work: Work, at: int | None = None) -> ReadingCost:
    """The gap in loss to the ensemble and to a linear model. The first request starts training them."""
    cost = work.rivals.reading_cost(work.history.scene(run_id, at))
    if cost is None:
        raise Conflict(
            "What reading costs is measured for a scorecard with held-out rows, at the end of its first "
            "table, unless CLAUSELENS_MEASURE_READING_COST is false."
        )
    return cost


@router.get("/size")
def sizes(run_id: str, work: Work, at: int | None = None) -> Sizes:
    """The sizes that the model can take without training again, and the loss of each without edits."""
    scene = work.history.scene(run_id, at)
    model = scorecard.scorecard_of(scene.snapshot.model)
    return Sizes(
        seq=scene.moment.seq,
        rules=len(scorecard.rules(model)),
        chosen=scene.moment.chosen.rules,
        sizes=scorecard.sizes(model),
    )


@router.put("/size")
def set_size(run_id: str, size: SizeRequest, work: Work, at: Shown = None) -> Run:
    """Keep to at most so many rules from now on, in every answer and export."""
    return work.runs.resize(run_id, size.rules, at)
