"""Routes for a model of pictures or signals."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from clauselens.errors import SettingError
from clauselens.model.target import Label
from clauselens_server.api.context import Answer, Work
from clauselens_server.views import patterns
from clauselens_server.views.outcomes import class_names

router = APIRouter(prefix="/runs/{run_id}", tags=["results"])

Blank = Annotated[
    list[str] | None,
    Query(
        description='A region to blank first: "hottest", or TOP.LEFT.BOTTOM.RIGHT. A signal\'s height is 1.'
    ),
]


class NamedPattern(BaseModel):
    clause: int
    text: str
    where: str
    weight: float | None = None


class UsedPattern(NamedPattern):
    in_class: float = Field(description="The share of the class's rows that it matches.")
    in_others: float


class ClassPatterns(BaseModel):
    output: Label
    patterns: list[UsedPattern]
    importance: list[Any] = Field(
        description="Shaped like a row: the mean absolute heat of the class's rows."
    )


class Gallery(Answer):
    classes: list[ClassPatterns]


class HeatAnswer(Answer):
    output: Label
    heat: list[Any] = Field(description="Shaped like a row. With `constant` it adds up to `score`.")
    constant: float
    score: float
    probabilities: list[float]
    clauses: list[NamedPattern] = Field(description="Those that add most beyond the mean row, and how much.")
    missing: list[NamedPattern] = Field(description="The likeliest other class's, which match nowhere.")


@router.get("/patterns")
def heaviest_patterns(
    run_id: str, work: Work, limit: Annotated[int, Query(ge=1, le=200)] = 8, at: int | None = None
) -> Gallery:
    """For each class of pictures or signals: the patterns that set it apart, and where the model looks."""
    scene = work.history.scene(run_id, at)
    rows, model = scene.rows, patterns.pattern_set(scene.snapshot.model)
    maps, classes = patterns.shaped(model, patterns.importance_maps(rows, model)[0]), []
    for output, label in enumerate(model.target.classes):
        used = [
            UsedPattern(
                **patterns.pattern_json(model, use.pattern),
                weight=use.weight,
                in_class=use.in_class,
                in_others=use.in_others,
            )
            for use in patterns.gallery(rows, model, output, limit)
        ]
        classes.append(ClassPatterns(output=label, patterns=used, importance=maps[output].tolist()))
    return Gallery(seq=scene.moment.seq, classes=classes)


@router.get("/rows/{number}/heat")
def heat_of_row(
    run_id: str,
    number: int,
    work: Work,
    output: str | None = None,
    blank: Blank = None,
    at: int | None = None,
) -> HeatAnswer:
    """What each point of a picture or signal counts toward the predicted class, or the one named."""
    scene = work.history.scene(run_id, at, number)
    model = patterns.pattern_set(scene.snapshot.model)
    names = class_names(model.target)
    if output is not None and output not in names:
        raise SettingError(f"output: expected one of {names}, found {output[:40]!r}.")
    why = patterns.row_heat(
        scene.rows, model, number, None if output is None else names.index(output), blank or ()
    )
    found = patterns.heat_json(model, why)
    return HeatAnswer(
        seq=scene.moment.seq, score=why.score, probabilities=why.probabilities.tolist(), **found
    )
