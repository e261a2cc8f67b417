"""Routes for reading from the databases that the server's settings name."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from clauselens_server.api.context import Work
from clauselens_server.reading.connections import DatabaseRead

router = APIRouter(tags=["data sets"])


class ReadRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    query: str = Field(min_length=1, max_length=100_000, description="A SELECT, or a table's name.")


@router.get("/connections")
async def list_connections(work: Work) -> list[str]:
    """The names of the databases that can be read."""
    return work.connections.names()


@router.get("/connections/{name}/tables")
def list_tables(name: str, work: Work) -> list[str]:
    """Its tables and views."""
    return work.connections.tables(name)


@router.post("/connections/{name}/reads", status_code=202)
def start_read(name: str, body: ReadRequest, work: Work) -> DatabaseRead:
    """Start to read a table or a query as a new data set."""
    return work.connections.read(name, body.query)


@router.post("/datasets/{dataset_id}/reads", status_code=202)
def read_again(dataset_id: str, work: Work) -> DatabaseRead:
    """Start to read a data set again from its database. Existing runs keep their rows."""
    return work.connections.read_again(dataset_id)


@router.get("/reads/{read_id}")
async def get_read(read_id: str, work: Work) -> DatabaseRead:
    """How many rows have come. Once `state` is done it has the `dataset_id`; once failed, the `error`."""
    return work.connections.get(read_id)


@router.delete("/reads/{read_id}")
def cancel_read(read_id: str, work: Work) -> DatabaseRead:
    """Cancel it. Nothing of it is kept."""
    return work.connections.cancel(read_id)
