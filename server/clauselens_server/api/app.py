"""The FastAPI application: the routes, and the guards around them."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from clauselens.errors import ClauseLensError
from clauselens_server.api import (
    connections,
    credit,
    datasets,
    downloads,
    evaluation,
    experience,
    explanations,
    forecast,
    learning,
    machine,
    outliers,
    patterns,
    results,
    runs,
    scorecard,
    scoring,
    steering,
    stream,
    tuning,
    versions,
)
from clauselens_server.api.bodies import BodyLimit
from clauselens_server.api.faults import UnexpectedErrors, refuse, refuse_malformed
from clauselens_server.api.guards import HEALTH, Guards
from clauselens_server.errors import NotFound
from clauselens_server.settings import Settings
from clauselens_server.versions.registry import RenderReport
from clauselens_server.workspace import Workspace

THREADS = 32
METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]
ROUTES = [
    versions,  # routes are tried in order, and passing all the others takes a fifth of a prediction's time
    datasets,
    connections,
    runs,
    results,
    learning,
    machine,
    scorecard,
    steering,
    forecast,
    explanations,
    evaluation,
    experience,
    credit,
    tuning,
    scoring,
    downloads,
    outliers,
    patterns,
    stream,
]


def create_api(
    settings: Settings, render_report: RenderReport | None = None, routers: Sequence[APIRouter] | None = None
) -> FastAPI:
    """The workspace is at `state.workspace`. Routes that are added later are guarded like these.

    Without `render_report`, which the dashboard has, there is no route for the report. `routers` take the
    place of the usual ones.
    """
    workspace = Workspace(settings, render_report)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # The default has only a few threads, which an upload and some slow views would take from the frames.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
        yield
        await asyncio.to_thread(workspace.close)

    api = FastAPIOffline(
        title="ClauseLens",
        version=version("clauselens"),
        docs_url="/api/docs",
        redoc_url=None,
        openapi_url="/api/openapi.json",
        static_url="/api/docs-assets",
        lifespan=lifespan,
        exception_handlers={ClauseLensError: refuse, RequestValidationError: refuse_malformed},
    )
    api.add_middleware(UnexpectedErrors)
    api.state.workspace = workspace
    api.state.frames = stream.Frames(workspace)
    api.add_api_route(HEALTH, health)
    for router in routers or [module.router for module in ROUTES]:
        api.include_router(router, prefix="/api")
    if render_report is not None:
        api.include_router(downloads.report_router(render_report), prefix="/api")
    build_stack = api.build_middleware_stack

    def build_guarded_stack() -> ASGIApp:
        """This runs at start-up, so it goes around Dash's middleware and comes before its catch-all."""
        api.add_api_route("/api/{path:path}", _no_such_route, methods=METHODS, include_in_schema=False)
        return Guards(BodyLimit(build_stack(), settings), settings, workspace.token)

    api.build_middleware_stack = build_guarded_stack  # type: ignore[method-assign]
    return api


async def health() -> dict[str, str]:
    return {"status": "ok"}


async def _no_such_route(request: Request, path: str) -> None:
    raise NotFound(f"There is no route {request.method} /api/{path}. The routes are listed at /api/docs.")
