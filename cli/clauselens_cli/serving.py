"""`clauselens serve`."""

import threading
import webbrowser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from clauselens.archive import is_model_file
from clauselens.errors import TableError
from clauselens_cli.terminal import tell
from clauselens_server.settings import Settings
from clauselens_server.training.starting import importing, start_ahead

if TYPE_CHECKING:
    from fastapi import FastAPI

    from clauselens_server.workspace import Workspace


def run(file: Path | None, given: dict[str, Any]) -> None:
    settings = Settings(**given)
    if file is not None and not file.is_file():
        raise TableError(f"Cannot open {file}: there is no such file.")
    if file is not None and is_model_file(file):
        _serve_model(file, settings)
    else:
        _serve_dashboard(file, settings)


def _serve_model(file: Path, settings: Settings) -> None:
    """Rows are logged only in a home folder that was named. The usual one is left to the dashboard."""
    with importing():
        from clauselens_server.api.one_model import create_model_api
        from clauselens_server.serve import serve

    has_home = "home" in settings.model_fields_set

    def make_app(settings: Settings) -> "FastAPI":
        api = create_model_api(settings, file, log=has_home)
        version = api.state.version
        tell(f"Serving {file.name}, with the fingerprint {version.fingerprint}, at /api/predict.")
        tell(f"It is the version {version.id}." if has_home else "To log and monitor its rows, give --home.")
        return api

    with TemporaryDirectory(prefix="clauselens-") as temporary:
        changes = {"home": settings.home if has_home else Path(temporary), "warm_up": False}
        serve(settings.model_copy(update=changes), make_app)


def _serve_dashboard(file: Path | None, settings: Settings) -> None:
    if settings.warm_up and not settings.scheduler:
        start_ahead("--warm-worker", "--reader")
    with importing():
        from clauselens_dashboard.app import create_app
        from clauselens_server.serve import serve

    def on_ready(link: str, workspace: "Workspace") -> None:
        if file is not None:
            dataset = workspace.datasets.add(file.name, file)
            tell(f"Read {dataset.name}: {dataset.rows:,} rows.")
            address = urlsplit(link)
            link = address._replace(path=f"{address.path}datasets/{dataset.id}").geturl()
        if not settings.no_browser:
            # A browser in the terminal would hold up the server that it is waiting for.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    serve(settings, create_app, on_ready)
