"""Routes that score a file, and give it back with predictions and each row's top reasons."""

import asyncio
from pathlib import Path, PurePosixPath

import pandas as pd
from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from clauselens.explain.reasons import scored, usual_coverage
from clauselens.outliers import ranking
from clauselens.outliers.model import OutlierModel
from clauselens.tables import Note, read_chunks, to_csv
from clauselens_server.api.context import Work, download
from clauselens_server.api.uploads import received
from clauselens_server.errors import Conflict, NotFound
from clauselens_server.store.files import replacing
from clauselens_server.store.home import is_id, new_id
from clauselens_server.views.cells import cell
from clauselens_server.workspace import Workspace

router = APIRouter(prefix="/runs/{run_id}", tags=["results"])

REASONS = 3  # as many as a reader takes in for one row
FILES_KEPT = 5  # for each run: a scored file is as large as the upload
PREVIEWED = 5


class Scored(BaseModel):
    id: str
    rows: int
    notes: list[str]
    preview: list[tuple[str, str]]
    """The prediction and the first reason of the first few rows."""


@router.post("/scored", status_code=201)
async def score(run_id: str, name: str, request: Request, work: Work) -> Scored:
    """Send a file's raw bytes. Its rows, with predictions and reasons, are then at `scored/{id}`."""
    work.runs.get(run_id)
    async with received(request) as path:
        return await asyncio.to_thread(score_file, work, run_id, path)


@router.get("/scored/{file_id}")
def scored_file(run_id: str, file_id: str, work: Work, name: str = "rows") -> Response:
    """The scored file, as CSV."""
    if not is_id(file_id) or not (path := _folder(work, run_id) / f"scored-{file_id}.csv").exists():
        raise NotFound(f"There is no such scored file: a run keeps its last {FILES_KEPT}. Score it again.")
    naming = download("", f"{PurePosixPath(name).stem}-scored.csv").headers["Content-Disposition"]
    return FileResponse(path, media_type="text/csv", headers={"Content-Disposition": naming})


def score_file(workspace: Workspace, run_id: str, source: Path) -> Scored:
    """A few megabytes at a time, and all by the model of one moment."""
    scene, folder = workspace.history.scene(run_id), _folder(workspace, run_id)
    model, known = scene.snapshot.model, workspace.history.schema(run_id)
    if scene.run.lags is not None:
        raise Conflict("A forecast takes no file to score. Feed it the rows, or ask for its next steps.")
    schema = {name: known[name] for name in scene.run.features}
    result = Scored(id=new_id(), rows=0, notes=[], preview=[])

    def keep(note: Note) -> None:
        result.notes.append(note.message)

    with (
        replacing(folder / f"scored-{result.id}.csv") as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        for chunk in read_chunks(source, schema, options=scene.run.reading, on_note=keep):
            if isinstance(model, OutlierModel):
                answers = ranking.scored(model, chunk, REASONS)
            else:
                answers = scored(model, chunk, REASONS, usual_coverage(model))
            first = answers.head(PREVIEWED - len(result.preview))
            result.preview += zip(map(cell, first["prediction"]), first["reason_1"], strict=True)
            file.write(to_csv(_side_by_side(chunk, answers), header=file.tell() == 0))
            result.rows += len(chunk)
    for old in sorted(folder.glob("scored-*.csv"), key=lambda path: path.stat().st_mtime_ns)[:-FILES_KEPT]:
        old.unlink(missing_ok=True)
    return result


def _side_by_side(rows: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """The file's own columns keep their names, even if it was scored before."""
    while answers.columns.isin(rows.columns).any():
        answers = answers.add_prefix("new_")
    return pd.concat([rows, answers], axis=1)


def _folder(workspace: Workspace, run_id: str) -> Path:
    return workspace.home.folder("runs", workspace.runs.get(run_id).id)
