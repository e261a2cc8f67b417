"""What routes are handed, and the answers that several of them give."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Response
from starlette.requests import HTTPConnection

from clauselens_server.workspace import Workspace


async def _workspace(connection: HTTPConnection) -> Workspace:
    workspace: Workspace = connection.app.state.workspace
    return workspace


Work = Annotated[Workspace, Depends(_workspace)]


def download(content: bytes | str, name: str, media_type: str = "application/octet-stream") -> Response:
    """A file to save. Its name comes from users' text, so it may neither be a path nor break the header."""
    name = re.sub(r"[^\w. -]", "_", name).strip(". ")[-120:]
    plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})
