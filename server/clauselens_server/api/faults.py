"""How errors are answered: always as `{"detail": ...}`."""

import asyncio
import logging

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clauselens.errors import ClauseLensError
from clauselens_server.errors import Busy, NotFound, Refusal, StorageError, in_one_line
from clauselens_server.workspace import Workspace

log = logging.getLogger(__name__)


async def refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, StorageError):
        deletion = await asyncio.to_thread(_deleted_meanwhile, request)
        error = deletion or error
    headers = {"Retry-After": str(error.retry_after_seconds)} if isinstance(error, Busy) else None
    detail = str(error).encode(errors="replace").decode()  # it may quote a lone surrogate from JSON
    if isinstance(error, Refusal):
        return JSONResponse({"detail": detail, **error.extras}, error.status, headers)
    return JSONResponse({"detail": detail}, 422)


async def refuse_malformed(request: Request, error: RequestValidationError) -> JSONResponse:
    return await refuse(request, ClauseLensError(in_one_line(error.errors())))


class UnexpectedErrors:
    """Logs and answers what no handler knows. It stands inside Dash's middleware, which would hide it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        has_answered = False

        async def send_and_note(message: Message) -> None:
            nonlocal has_answered
            has_answered = True
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        except ClientDisconnect:
            raise
        except Exception as error:
            answer = await _answer_to(Request(scope), error)
            if not has_answered:
                await answer(scope, receive, send)


async def _answer_to(request: Request, error: Exception) -> JSONResponse:
    if deletion := await asyncio.to_thread(_deleted_meanwhile, request):
        return await refuse(request, deletion)
    log.error("%s %r failed", request.method, request.scope["path"], exc_info=error)
    detail = f"An unexpected error occurred ({type(error).__name__}). The server's log has its traceback."
    return JSONResponse({"detail": detail}, 500)


def _deleted_meanwhile(request: Request) -> NotFound | None:
    """A deletion takes the files from under a request, and is then the true cause of what goes wrong."""
    workspace: Workspace = request.app.state.workspace
    try:
        if run_id := request.path_params.get("run_id"):
            workspace.runs.require(run_id)
        if dataset_id := request.path_params.get("dataset_id"):
            workspace.datasets.get(dataset_id)
        if version_id := request.path_params.get("version_id"):
            workspace.versions.get(version_id)
    except NotFound as gone:
        return gone
    return None
