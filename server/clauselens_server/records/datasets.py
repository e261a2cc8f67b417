"""What is kept about an uploaded table."""

from datetime import datetime

from clauselens.tables import Description


class Dataset(Description):
    id: str
    name: str
    created: datetime
    sha256: str
    revision: int = 0
    """How often the file has been read again."""
