"""The application that serves one model file, with no dashboard and no training."""

from pathlib import Path

from fastapi import APIRouter, FastAPI, Response

from clauselens.errors import ModelFileError
from clauselens.estimators.loading import load_for_rows
from clauselens.storage.fingerprint import fingerprint
from clauselens_server.api import versions
from clauselens_server.api.app import create_api
from clauselens_server.api.context import Work
from clauselens_server.records.versions import KeyedRows, Version
from clauselens_server.settings import Settings
from clauselens_server.workspace import Workspace


def create_model_api(settings: Settings, file: Path, log: bool) -> FastAPI:
    """The file becomes a version of the home folder, unless it is one already. `state.version` is that."""
    wanted = fingerprint(load_for_rows(file).model_)
    short = APIRouter(tags=["versions"], route_class=versions.QuickJsonRoute)

    @short.post("/predict", response_model=versions.VersionPredictions)
    def predict(
        body: KeyedRows,
        work: Work,
        coverage: float | None = None,
        reasons: versions.Reasons = versions.USUAL_REASONS,
    ) -> Response:
        """The served model's `/versions/{id}/predict`, at an address that needs no id."""
        return versions.version_predict(api.state.version.id, body, work, coverage, reasons)

    api = create_api(settings, routers=[short, versions.serving])
    workspace: Workspace = api.state.workspace
    try:
        known = (version for version in workspace.versions.all() if version.fingerprint == wanted)
        version: Version = next(known, None) or workspace.versions.add_file(file, file.stem, log)
    except ModelFileError:
        workspace.close()
        raise
    api.state.version = version
    return api
