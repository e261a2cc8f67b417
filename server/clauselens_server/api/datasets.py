"""Routes for uploaded files."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request

from clauselens.schema import TargetKind
from clauselens.tables import ReadOptions
from clauselens_server.api.context import Work
from clauselens_server.api.uploads import received
from clauselens_server.records.datasets import Dataset

router = APIRouter(prefix="/datasets", tags=["data sets"])


@router.post("", status_code=201)
async def upload(request: Request, work: Work, name: str = "table", target: str | None = None) -> Dataset:
    """The body is the file itself. Overrides such as `encoding` may be given in the query."""
    query = request.query_params
    options = ReadOptions().updated({key: query[key] for key in ReadOptions.model_fields if key in query})
    async with received(request) as path:
        return await asyncio.to_thread(work.datasets.add, name, path, options, target)


@router.get("")
async def list_datasets(work: Work) -> list[Dataset]:
    """The data sets, newest first."""
    return work.datasets.all()


@router.get("/{dataset_id}")
def get_dataset(
    dataset_id: str, work: Work, target: str | None = None, task: TargetKind | None = None
) -> Dataset:
    """Its columns, the reader's guesses and the warnings: with `target`, those for that target."""
    return (
        work.datasets.get(dataset_id)
        if target is None
        else work.datasets.for_target(dataset_id, target, task)
    )


@router.patch("/{dataset_id}")
def reread(dataset_id: str, changes: Annotated[dict[str, Any], Body()], work: Work) -> Dataset:
    """Override how the file is read. A null goes back to the guess. Existing runs keep their reading."""
    return work.datasets.reread(dataset_id, changes)


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(dataset_id: str, work: Work) -> None:
    """Deletes its runs too, since they hold copies of its rows."""
    work.datasets.delete(dataset_id)
