"""Routes that list a run's unusual rows."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from clauselens.outliers.summary import notes
from clauselens.tables import to_csv
from clauselens_server.api.context import Answer, Work, download
from clauselens_server.api.downloads import file_stem
from clauselens_server.views import outliers
from clauselens_server.views.outliers import OddRow

router = APIRouter(prefix="/runs/{run_id}", tags=["results"])

MainReason = Annotated[str | None, Query(description="Only the odd rows whose main reason is this column.")]


class Outliers(Answer):
    cutoff: float = Field(description="A row with more surprise than this is odd.")
    by_reason: dict[str, int] = Field(description="How many odd rows have each column as their main reason.")
    notes: list[str]
    total: int
    rows: list[OddRow]


@router.get("/outliers")
def oddest_rows(
    run_id: str,
    work: Work,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 50,
    offset: Annotated[int, Query(ge=0)] = 0,
    reason: MainReason = None,
    fed: bool = False,
    at: int | None = None,
) -> Outliers:
    """The rows from the oddest down, each with its reasons. `fed` keeps only fed rows."""
    scene = work.history.scene(run_id, at)
    rows, model = scene.rows, outliers.outlier_model(scene.snapshot.model)
    places = outliers.chosen(rows, model, reason, fed)
    return Outliers(
        seq=scene.moment.seq,
        cutoff=model.facts.cutoff,
        by_reason=outliers.ranked(rows, model).ranking.odd_by_reason(model),
        notes=notes(model),
        total=len(places),
        rows=outliers.odd_rows(rows, model, places[offset:][:limit]),
    )


@router.get("/outliers.csv")
def odd_rows_file(run_id: str, work: Work, reason: MainReason = None, at: int | None = None) -> Response:
    """The odd rows, oddest first, with their reasons and all their columns."""
    scene = work.history.scene(run_id, at)
    rows, model = scene.rows, outliers.outlier_model(scene.snapshot.model)
    places = outliers.chosen(rows, model, reason)
    table = outliers.with_reasons(rows, model, places[outliers.ranked(rows, model).is_odd[places]])
    return download(to_csv(table), f"{file_stem(scene.run)}-odd-rows.csv", "text/csv")
