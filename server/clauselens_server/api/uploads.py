"""Receiving a file as the raw body of a request, without holding it in memory."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.requests import ClientDisconnect, Request

from clauselens_server.api.bodies import IS_UPLOAD
from clauselens_server.store.files import disk_faults

log = logging.getLogger(__name__)


@asynccontextmanager
async def received(request: Request) -> AsyncIterator[Path]:
    """The body as a temporary file. Its name is never the sender's."""
    request.scope["state"][IS_UPLOAD] = True
    with request.app.state.workspace.home.incoming() as path:
        try:
            with disk_faults(), path.open("wb") as file:
                async for chunk in request.stream():
                    await asyncio.to_thread(file.write, chunk)
        except ClientDisconnect:
            log.warning("An upload broke off, and the part that had arrived was removed.")
            raise
        yield path
