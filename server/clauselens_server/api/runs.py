"""Routes that start, steer, feed and delete runs."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from pydantic import BaseModel

from clauselens_server.actions.feed_preview import FeedPreview, preview_feed
from clauselens_server.api.context import Work
from clauselens_server.api.uploads import received
from clauselens_server.records.runs import Pace, Receipt, RowsRequest, Run, RunRequest

router = APIRouter(prefix="/runs", tags=["runs"])

Key = Annotated[str | None, Header(min_length=1, max_length=255)]


class Pick(BaseModel):
    size: int


@router.post("", status_code=201)
def create_run(request: RunRequest, work: Work) -> Run:
    """Start a run."""
    return work.runs.create(request)


@router.get("")
async def list_runs(work: Work) -> list[Run]:
    """The runs, newest first."""
    return work.runs.all()


@router.get("/{run_id}")
async def get_run(run_id: str, work: Work) -> Run:
    """Its request, state, progress and metrics."""
    return work.runs.get(run_id)


@router.delete("/{run_id}", status_code=204)
def delete_run(run_id: str, work: Work) -> None:
    """End it, and remove its files, history and fed rows."""
    work.runs.delete(run_id)


@router.post("/{run_id}/pause")
def pause(run_id: str, work: Work) -> Run:
    """Save a checkpoint and free the worker. Fed rows are still taken."""
    return work.runs.pause(run_id)


@router.post("/{run_id}/resume")
def resume(run_id: str, work: Work) -> Run:
    """Go on from the checkpoint, or try a failed run again. Not for a finished or stopped run."""
    return work.runs.resume(run_id)


@router.post("/{run_id}/stop")
def stop(run_id: str, work: Work) -> Run:
    """Keep the model as it is, and give up the rest of the training."""
    return work.runs.stop(run_id)


@router.post("/{run_id}/pace")
def set_pace(run_id: str, pace: Pace, work: Work) -> Run:
    """An empty body is full speed."""
    return work.runs.set_pace(run_id, pace)


@router.post("/{run_id}/pick")
def pick_checklist(run_id: str, pick: Pick, work: Work) -> Run:
    """Make the checklist of this size the run's model."""
    return work.runs.pick(run_id, pick.size)


@router.post("/{run_id}/rows", status_code=202)
def feed(
    run_id: str,
    body: RowsRequest,
    work: Work,
    response: Response,
    idempotency_key: Key = None,
    preview: bool = False,
) -> Receipt | FeedPreview:
    """Feed rows. The answer comes once they are on disk. With `preview`, only say what would change."""
    if preview:
        response.status_code = 200
        return preview_feed(work, run_id, body.rows)
    return work.runs.feed(run_id, body.rows, idempotency_key)


@router.post("/{run_id}/file", status_code=202)
async def feed_file(
    run_id: str,
    request: Request,
    work: Work,
    response: Response,
    idempotency_key: Key = None,
    preview: bool = False,
) -> Receipt | FeedPreview:
    """Feed the rows of a file, sent as the raw body."""
    async with received(request) as path:
        if preview:
            response.status_code = 200
            return await asyncio.to_thread(preview_feed, work, run_id, path)
        return await asyncio.to_thread(work.runs.feed, run_id, path, idempotency_key)


@router.delete("/{run_id}/rows")
def undo_feed(run_id: str, work: Work, first_row: int | None = None) -> Run:
    """Undo the last feed. Give its receipt's `first_row` to be sure which that is."""
    return work.runs.undo_feed(run_id, first_row)
