"""What routes are handed, and the answers that several of them give."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Query, Response
from pydantic import BaseModel, Field
from starlette.requests import HTTPConnection

from clauselens.encoding import level_text
from clauselens.errors import DataError
from clauselens.model.target import Target
from clauselens.tables.notes import listed, quoted
from clauselens_server.workspace import Workspace


async def _workspace(connection: HTTPConnection) -> Workspace:
    workspace: Workspace = connection.app.state.workspace
    return workspace


Work = Annotated[Workspace, Depends(_workspace)]
Output = Annotated[
    str | None, Query(description="A class. By default the second of two, or the first of more.")
]
Shown = Annotated[
    int | None, Query(description="The moment that you saw. If it is not the newest, nothing is changed.")
]


class Answer(BaseModel):
    seq: int = Field(description="The moment whose model gave this answer.")


def output_named(target: Target, name: str | None) -> int:
    """Its position in `target.outputs`."""
    if name is None:
        return target.task.scored_outputs[0]
    names = [level_text(label) for label in target.outputs]
    if name not in names:
        raise DataError(f"There is no output {quoted(name)}. The model has {listed(names, 20)}.")
    return names.index(name)


def download(content: bytes | str, name: str, media_type: str = "application/octet-stream") -> Response:
    """A file to save. Its name comes from users' text, so it may neither be a path nor break the header."""
    name = re.sub(r"[^\w. -]", "_", name).strip(". ")[-120:]
    plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})
