"""Routes that answer with a file: the model as code, the report, and where two runs disagree."""

from pathlib import PurePosixPath
from typing import Annotated

import pandas as pd
from fastapi import APIRouter, Query, Response

from clauselens.export import EXPORTS, ExportOptions, exported
from clauselens.tables import to_csv
from clauselens_server.api.context import Work, download
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import Run
from clauselens_server.versions.registry import RenderReport

router = APIRouter(prefix="/runs/{run_id}", tags=["results"])


def report_router(render: RenderReport) -> APIRouter:
    """The server draws nothing, so the report's renderer is handed in."""
    reports = APIRouter(prefix=router.prefix, tags=router.tags)

    @reports.get("/report")
    def report(run_id: str, work: Work, rows: bool = True, at: int | None = None) -> Response:
        """One HTML file that works offline. It holds a sample of the table's rows unless `rows` is false."""
        scene = work.rivals.with_cost(work.history.scene(run_id, at))
        moments = work.history.moments(run_id, until=scene.moment)
        ending = "report" if rows else "report-without-rows"
        return download(render(scene, moments, rows), f"{file_stem(scene.run)}-{ending}.html", "text/html")

    return reports


@router.get("/export")
def export(
    run_id: str,
    work: Work,
    format: Annotated[str, Query(json_schema_extra={"enum": list(EXPORTS)})],
    table: str | None = None,
    at: int | None = None,
    coverage: float | None = None,
    dialect: str | None = None,
    points: bool = False,
) -> Response:
    """The model as code. The query reads from `table`, which by default is named after the run's file.

    A `coverage`, such as 0.9, adds the interval of a predicted number. A `dialect` is sqlite, duckdb or
    postgresql; without one, the query runs in all three. With `points`, it predicts a row's points.
    """
    scene = work.history.scene(run_id, at)
    model, stem = scene.snapshot.model, file_stem(scene.run)
    exportable = kind_of(scene.run).exportable(model)
    content = exported(exportable, format, ExportOptions(table or stem, coverage, dialect, points))
    return download(content, EXPORTS[format].file_name(stem), EXPORTS[format].media_type)


@router.get("/disagreements/{other_id}")
def disagreements(run_id: str, other_id: str, work: Work, at: int | None = None) -> Response:
    """As CSV: the first run's held-out rows on which the two disagree, with both predictions."""
    a, b = work.history.scene(run_id, at), work.history.scene(other_id)
    found = kind_of(a.run).disagreement(a.rows, a.snapshot.model, b.rows, b.snapshot.model)
    said = found.table[["first", "second"]]
    rows = pd.concat([said.set_axis(["A says", "B says"], axis=1), a.rows.table.loc[said.index]], axis=1)
    return download(
        to_csv(rows.reset_index(names="row", allow_duplicates=True)), "disagreements.csv", "text/csv"
    )


def file_stem(run: Run) -> str:
    return PurePosixPath(run.name).name.split(".")[0] or "model"
