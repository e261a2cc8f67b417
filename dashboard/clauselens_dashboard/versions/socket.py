"""The websocket that keeps an open Monitor page current. Its messages are those of `run/socket.py`."""

import asyncio
import contextlib
import time

import anyio
from fastapi import WebSocket, WebSocketDisconnect
from plotly.io.json import to_json_plotly
from pydantic import ValidationError

from clauselens.errors import ClauseLensError
from clauselens_dashboard.run.parts import Props
from clauselens_dashboard.run.socket import RUN_IS_GONE, Message
from clauselens_dashboard.shell.blocks import state
from clauselens_dashboard.shell.routing import Query, read_query
from clauselens_dashboard.versions.panels import PAINTERS
from clauselens_server.errors import NotFound
from clauselens_server.versions.registry import Versions

_LOOK_SECONDS = 0.3  # between looks at the log's count of changes
_REST = 4  # times as long as a panel took: an open page must leave the processor to the predictions


class MonitorConnection:
    def __init__(self, socket: WebSocket, versions: Versions, version_id: str) -> None:
        self._socket, self._versions, self._version_id = socket, versions, version_id
        self._query: Query = {}
        self._drawn = {panel: asyncio.Event() for panel in PAINTERS}

    async def serve(self) -> None:
        await self._socket.accept()
        try:
            async with anyio.create_task_group() as tasks:
                for panel in PAINTERS:
                    tasks.start_soon(self._follow, panel)
                await self._listen()
                tasks.cancel_scope.cancel()
        except* NotFound:
            with contextlib.suppress(RuntimeError):
                await self._socket.close(RUN_IS_GONE)
        except* (WebSocketDisconnect, RuntimeError, ValidationError, KeyError):
            pass  # the browser has left, or is none of ours

    async def _listen(self) -> None:
        async for text in self._socket.iter_text():
            message = Message.model_validate_json(text)
            if message.query is not None:
                self._query = read_query(message.query)
            if message.ack is not None:
                self._drawn[message.ack].set()

    async def _follow(self, panel: str) -> None:
        """A new choice is painted at once, and new rows after a rest."""
        shown, shown_query, rest_until = None, None, 0.0
        while True:
            served = (await asyncio.to_thread(self._versions.open, self._version_id)).served
            now, start = (served.log.changes, served.version.log), time.monotonic()
            if self._query != shown_query or (now != shown and start >= rest_until):
                shown, shown_query = now, self._query
                props = await asyncio.to_thread(self._paint, panel)
                rest_until = time.monotonic() + _REST * (time.monotonic() - start)
                self._drawn[panel].clear()
                await self._socket.send_text(to_json_plotly({"panel": panel, "props": props}))
                await self._drawn[panel].wait()
            await asyncio.sleep(_LOOK_SECONDS)

    def _paint(self, panel: str) -> Props:
        try:
            props = PAINTERS[panel](self._versions.open(self._version_id), self._query)
        except ClauseLensError as error:
            return {f"{panel}-note": {"children": state("Nothing to show yet", str(error))}}
        except Exception:
            self._versions.get(self._version_id)  # a deletion takes the log from under a panel
            raise
        return {f"{panel}-note": {"children": None}} | props
