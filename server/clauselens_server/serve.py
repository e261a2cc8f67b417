"""Running an application on uvicorn, in the foreground or on a thread."""

import gc
import logging
import mimetypes
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI

from clauselens.errors import ClauseLensError
from clauselens_server.settings import Settings
from clauselens_server.workspace import Workspace

MakeApp = Callable[[Settings], FastAPI]

MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

# Between two looks for garbage. At Python's usual 700, the looks take a sixth of a batch of predictions.
_NEW_OBJECTS = 20_000


@dataclass(frozen=True)
class Server:
    url: str
    link: str
    """The url, with the token if there is one."""
    workspace: Workspace
    uvicorn: uvicorn.Server
    listener: socket.socket

    def run(self) -> None:
        with self.listener:
            try:
                self.uvicorn.run([self.listener])
            finally:
                self.workspace.close()


@dataclass(frozen=True)
class BackgroundServer:
    url: str
    link: str
    workspace: Workspace
    stop: Callable[[], None]


def serve(
    settings: Settings, make_app: MakeApp, on_ready: Callable[[str, Workspace], object] | None = None
) -> None:
    """Serve until Ctrl-C. `on_ready` gets the link and the workspace once the port is open."""
    gc.set_threshold(_NEW_OBJECTS)
    logging.basicConfig(format="%(levelname)s: %(message)s")
    with suppress(KeyboardInterrupt):
        server = _prepare(settings, make_app)
        try:
            if on_ready:
                on_ready(server.link, server.workspace)
            # A token that the user chose is not repeated into whatever collects this output.
            print(f"ClauseLens is at {server.url if settings.token else server.link}", file=sys.stderr)
            server.run()
        finally:
            server.workspace.close()


def serve_in_background(settings: Settings, make_app: MakeApp) -> BackgroundServer:
    server = _prepare(settings, make_app)
    thread = threading.Thread(target=server.run, name="clauselens-server", daemon=True)
    thread.start()
    while thread.is_alive() and not server.uvicorn.started:
        time.sleep(0.01)

    def stop() -> None:
        server.uvicorn.should_exit = True
        thread.join()

    return BackgroundServer(server.url, server.link, server.workspace, stop)


def _prepare(settings: Settings, make_app: MakeApp) -> Server:
    _correct_media_types()
    listener = _listen(settings.host, settings.port)
    try:
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        app = make_app(settings)
    except BaseException:
        listener.close()
        raise
    config = uvicorn.Config(
        app,
        log_level="info" if settings.access_log else "warning",
        ws_max_size=settings.max_message_bytes,
        ws_per_message_deflate=False,  # it would compress each frame again for every viewer
        timeout_graceful_shutdown=5,
        timeout_keep_alive=60,
        server_header=False,
    )
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = f"http://{f'[{host}]' if ':' in host else host}:{settings.port}{settings.root_path}/"
    workspace: Workspace = app.state.workspace
    link = f"{url}?token={quote(workspace.token, safe='')}" if workspace.token else url
    return Server(url, link, workspace, uvicorn.Server(config), listener)


def _correct_media_types() -> None:
    """Python takes them from the Windows registry, where `.js` is often plain text that no browser runs."""
    for ending, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, ending)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise ClauseLensError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another with --port or --host."
        ) from error
