"""`clauselens serve`."""

import threading
import webbrowser
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from clauselens.errors import TableError
from clauselens_cli.terminal import tell
from clauselens_dashboard.app import create_app
from clauselens_server.serve import serve
from clauselens_server.settings import Settings
from clauselens_server.workspace import Workspace


def run(file: Path | None, given: dict[str, Any]) -> None:
    settings = Settings(**given)
    if file is not None and not file.is_file():
        raise TableError(f"Cannot open {file}: there is no such file.")

    def on_ready(link: str, workspace: Workspace) -> None:
        if file is not None:
            dataset = workspace.datasets.add(file.name, file)
            tell(f"Read {dataset.name}: {dataset.rows:,} rows.")
            address = urlsplit(link)
            link = address._replace(path=f"{address.path}datasets/{dataset.id}").geturl()
        if not settings.no_browser:
            # A browser in the terminal would hold up the server that it is waiting for.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    serve(settings, create_app, on_ready)
