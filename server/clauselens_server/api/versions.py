"""Routes that keep a model as a version, serve it, and say how it fares."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import Field
from pydantic_core import from_json, to_json

from clauselens_server.api.context import Work, download
from clauselens_server.api.results import Predictions
from clauselens_server.api.uploads import received
from clauselens_server.records import runs
from clauselens_server.records.versions import (
    FileReceipt,
    KeyedRows,
    LabelsReceipt,
    LabelsRequest,
    Version,
    VersionName,
    VersionRequest,
)
from clauselens_server.versions.challenger import ChallengeResult
from clauselens_server.versions.files import label_from_file, log_file
from clauselens_server.versions.monitor import Health
from clauselens_server.versions.served import MODEL, REPORT, stored


class QuickJsonRoute(APIRoute):
    """Parses a body with pydantic's reader, which takes under half the time of the standard library's."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def handle(request: Request) -> Response:
            return await handler(QuickJsonRequest(request.scope, request.receive))

        return handle


class QuickJsonRequest(Request):
    async def json(self) -> Any:
        try:
            return from_json(await self.body())
        except ValueError:  # the usual reader takes a little more, and its errors get the usual answers
            return await super().json()


router = APIRouter(tags=["versions"])
serving = APIRouter(prefix="/versions", tags=["versions"], route_class=QuickJsonRoute)
"""Those that keep and delete no version, which are all that `clauselens serve MODEL` offers."""

Reasons = Annotated[int, Query(ge=0, le=20, description="The most reasons for each row.")]
USUAL_REASONS = 3  # as many as a reader takes in for one row


class VersionPredictions(Predictions):
    fingerprint: str
    logged: int | None = Field(default=None, description="Rows that were logged: a key is logged only once.")


class Logging(runs.Request):
    log: bool


class ChallengerRequest(runs.Request):
    name: VersionName
    fingerprint: str | None = Field(default=None, description="Of the challenger that you saw.")


@router.post("/runs/{run_id}/versions", status_code=201)
def keep_version(run_id: str, request: VersionRequest, work: Work) -> Version:
    """Keep the model of a moment, with its choices and its report. It outlives the run."""
    return work.versions.keep(run_id, request)


@router.post("/versions", status_code=201)
async def upload_version(name: VersionName, request: Request, work: Work, log: bool = True) -> Version:
    """Keep a model file, sent as the raw body."""
    async with received(request) as path:
        return await asyncio.to_thread(work.versions.add_file, path, name, log)


@router.patch("/versions/{version_id}")
def set_logging(version_id: str, body: Logging, work: Work) -> Version:
    """Turn its log on or off."""
    return work.versions.set_logging(version_id, body.log)


@router.delete("/versions/{version_id}", status_code=204)
def delete_version(version_id: str, work: Work) -> None:
    """Remove it, with its log."""
    work.versions.delete(version_id)


@router.post("/versions/{version_id}/challenger", status_code=201)
def keep_challenger(version_id: str, body: ChallengerRequest, work: Work) -> Version:
    """Keep the challenger as a version of its own."""
    return work.versions.keep_challenger(version_id, body.name, body.fingerprint)


@serving.get("")
def list_versions(work: Work) -> list[Version]:
    """Newest first."""
    return work.versions.all()


@serving.get("/{version_id}")
def get_version(version_id: str, work: Work) -> Version:
    """Its fingerprint, columns, choices, and metrics at signing."""
    return work.versions.get(version_id)


@serving.get("/{version_id}/model")
def version_model(version_id: str, work: Work) -> Response:
    """The model file."""
    name = work.versions.get(version_id).name
    return download(stored(work.versions.folder(version_id) / MODEL), f"{name}.clauselens")


@serving.get("/{version_id}/report")
def version_report(version_id: str, work: Work) -> Response:
    """The report, as it was when the version was kept."""
    name = work.versions.get(version_id).name
    return download(stored(work.versions.folder(version_id) / REPORT), f"{name}-report.html", "text/html")


@serving.post("/{version_id}/predict", response_model=VersionPredictions)
def version_predict(
    version_id: str,
    body: KeyedRows,
    work: Work,
    coverage: float | None = None,
    reasons: Reasons = USUAL_REASONS,
) -> Response:
    """As a run's `/predict`, with reasons. The rows are in the log when the answer comes."""
    served = work.versions.open(version_id).served
    answer = served.predict(body.rows, body.keys, coverage, reasons)
    answer |= {"seq": served.version.moment or 0, "fingerprint": served.version.fingerprint}
    given = {name: value for name, value in answer.items() if value is not None}
    # Written directly: validating a batch's numbers again would take as long as working them out.
    return Response(to_json(given, inf_nan_mode="null"), media_type="application/json")


@serving.post("/{version_id}/labels")
def add_labels(version_id: str, body: LabelsRequest, work: Work) -> LabelsReceipt:
    """Join late labels to logged rows by their keys. The version learns nothing from them."""
    return work.versions.open(version_id).served.add_labels(body.keys, body.labels)


@serving.post("/{version_id}/file")
async def add_file(
    version_id: str, request: Request, work: Work, key: str | None = None, labels_only: bool = False
) -> FileReceipt:
    """Log the rows of a file, sent as the raw body, and join any labels. `key` names their keys' column."""
    served, take = work.versions.open(version_id).served, label_from_file if labels_only else log_file
    async with received(request) as path:
        return await asyncio.to_thread(take, work.readers, served, path, key or None)


@serving.get("/{version_id}/monitor")
def monitor(version_id: str, work: Work) -> Health:
    """Alerts, the shift in its scores and columns, and its metrics on late labels."""
    return work.versions.open(version_id).monitor.health()


@serving.get("/{version_id}/challenger")
def challenger(version_id: str, work: Work) -> ChallengeResult:
    """The version against a copy that has learnt three quarters of its labels, on the other quarter."""
    return work.versions.open(version_id).challenger.challenge().contest


@serving.delete("/{version_id}/log", status_code=204)
def clear_log(version_id: str, work: Work) -> None:
    """Delete its logged rows and their labels."""
    work.versions.open(version_id).served.log.clear()


router.include_router(serving)
