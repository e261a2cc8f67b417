"""Routes that score a file, and give it back with predictions and each row's top reasons."""

import asyncio
from pathlib import PurePosixPath

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from clauselens.tables import ReadOptions
from clauselens_server.actions.scoring import FILES_KEPT, Scored, score_file, scored_path
from clauselens_server.api.context import Work, download
from clauselens_server.api.uploads import received
from clauselens_server.errors import NotFound
from clauselens_server.store.home import is_id

router = APIRouter(prefix="/runs/{run_id}", tags=["results"])


@router.post("/scored", status_code=201)
async def score(run_id: str, name: str, request: Request, work: Work, at: int | None = None) -> Scored:
    """Send a file's raw bytes. Its rows, with predictions and reasons, are then at `scored/{id}`.

    Overrides such as `sheet` may be given in the query. With `lenient=true`, odd cells count as missing.
    """
    work.runs.get(run_id)
    query = request.query_params
    overrides = {key: query[key] for key in ReadOptions.model_fields if key in query}
    async with received(request) as path:
        return await asyncio.to_thread(score_file, work, run_id, path, overrides, at)


@router.get("/scored/{file_id}")
def scored_file(run_id: str, file_id: str, work: Work, name: str = "rows") -> Response:
    """The scored file, as CSV."""
    if not is_id(file_id) or not (path := scored_path(work, run_id, file_id)).exists():
        raise NotFound(f"There is no such scored file: a run keeps its last {FILES_KEPT}. Score it again.")
    naming = download("", f"{PurePosixPath(name).stem}-scored.csv").headers["Content-Disposition"]
    return FileResponse(path, media_type="text/csv", headers={"Content-Disposition": naming})
