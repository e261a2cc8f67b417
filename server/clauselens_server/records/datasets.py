"""What is kept about an uploaded table."""

from datetime import datetime

from pydantic import BaseModel

from clauselens.tables import Description


class DatabaseSource(BaseModel):
    """The connection is kept by its name, so that no password is."""

    connection: str
    query: str
    read_at: datetime


class Dataset(Description):
    id: str
    name: str
    created: datetime
    sha256: str
    revision: int = 0
    """How often the file has been read again."""
    source: DatabaseSource | None = None
