"""The websocket that keeps one open Run page current.

The browser sends `{"query": "row=3&tab=errors"}` whenever the selection changes. The server sends
`{"panel": name, "props": {id: {property: value}}}`, and nothing more for that panel until the browser has
drawn it and answered `{"ack": name}`. So a slow browser skips moments and never falls behind.
"""

import asyncio
import contextlib
import json
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from fastapi import WebSocket, WebSocketDisconnect
from plotly.io.json import to_json_plotly
from pydantic import BaseModel, ValidationError

from clauselens.errors import ClauseLensError
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.states import waiting_state
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import state
from clauselens_dashboard.shell.routing import Query, read_query
from clauselens_server.records.runs import Run
from clauselens_server.workspace import Workspace

FRAME_SECONDS = 0.1  # at least, between two paints of a panel
PATIENCE_SECONDS = 0.5
RUN_IS_GONE = 4404

InSight = Callable[[Viewer], bool]
Painters = Callable[[Run], Sequence[tuple[Painter, InSight]]]

Encoded = dict[tuple[str, str], str]
"""(element id, property) -> JSON."""

logger = logging.getLogger(__name__)
# Apart from the loop's own few threads, so that slow panels cannot hold up the API.
_threads = ThreadPoolExecutor(24, "painter")


class Message(BaseModel):
    query: str | None = None
    ack: str | None = None


class Lane:
    """The way of one panel's content to the browser."""

    def __init__(self, socket: WebSocket, painter: Painter, in_sight: InSight) -> None:
        self.socket, self.painter, self.in_sight = socket, painter, in_sight
        self.stale, self.chosen, self.drawn = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self.shown: Encoded = {}

    async def follow(self, look: Callable[[], Viewer]) -> None:
        while True:
            await self.stale.wait()
            awaited = self.chosen.is_set()
            self.stale.clear()
            self.chosen.clear()
            viewer, start = look(), time.monotonic()
            if not self.in_sight(viewer):
                continue
            await self._repaint(viewer, awaited)
            painting = time.monotonic() - start
            if viewer.run.moment is None:  # the first picture does not wait behind a note
                continue
            await self.drawn.wait()
            # A rest leaves time for training. A new choice ends it.
            rest = max(FRAME_SECONDS, painting + min(painting, 10) / 2) - (time.monotonic() - start)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.chosen.wait(), max(rest, 0))

    async def _repaint(self, viewer: Viewer, awaited: bool) -> None:
        painting = asyncio.wrap_future(_threads.submit(lambda: _encode(_paint(self.painter, viewer))))
        while not (await asyncio.wait([painting], timeout=PATIENCE_SECONDS))[0]:
            if awaited:
                await self._send(_encode(_note(self.painter, state("Working", kind="busy"))))
            if self.chosen.is_set():  # nobody waits for this any more
                painting.cancel()
                return
        await self._send(painting.result())

    async def _send(self, encoded: Encoded) -> None:
        """Send what the browser does not have yet, if anything."""
        news: dict[str, list[str]] = {}
        for (element, name), text in encoded.items():
            if self.shown.get((element, name)) != text:
                news.setdefault(element, []).append(f'"{name}":{text}')
        self.shown |= encoded
        if news:
            props = ",".join(
                f"{json.dumps(element)}:{{{','.join(pairs)}}}" for element, pairs in news.items()
            )
            self.drawn.clear()
            await self.socket.send_text(f'{{"panel":"{self.painter.panel}","props":{{{props}}}}}')


class Connection:
    def __init__(self, socket: WebSocket, workspace: Workspace, run: Run, painters: Painters) -> None:
        self.socket, self.workspace, self.run = socket, workspace, run
        self.query: Query = {}
        self.lanes = [Lane(socket, painter, in_sight) for painter, in_sight in painters(run)]

    async def serve(self) -> None:
        self._take(await self.socket.receive_text())
        jobs = [
            self._listen(),
            self._watch(),
            self._tick(),
            *(lane.follow(self._look) for lane in self.lanes),
        ]
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*done)
        finally:
            for task in tasks:
                task.cancel()

    def _look(self) -> Viewer:
        return Viewer(self.workspace, self.run, self.query)

    async def _listen(self) -> None:
        async for text in self.socket.iter_text():
            self._take(text)

    def _take(self, text: str) -> None:
        message = Message.model_validate_json(text)
        if message.query is not None:
            self._choose(read_query(message.query))
        for lane in self.lanes:
            if message.ack == lane.painter.panel:
                lane.drawn.set()

    def _choose(self, query: Query) -> None:
        before, self.query = self._look(), query
        for lane in self.lanes:
            if not lane.in_sight(before):
                lane.shown.clear()  # a tab loses its content while it is closed
            for event in (lane.stale, lane.chosen, lane.drawn):
                event.set()

    async def _tick(self) -> None:
        """Compiling goes on without any change of the run, and the panels show how far it is."""
        while True:
            await asyncio.sleep(1)
            for lane in self.lanes if self.run.moment is None else ():
                lane.stale.set()

    async def _watch(self) -> None:
        async for run in self.workspace.hub.watch(self.run.id):
            self.run = run
            for lane in self.lanes:
                lane.stale.set()
        await self.socket.close(RUN_IS_GONE)


async def stream_page(socket: WebSocket, workspace: Workspace, run_id: str, painters: Painters) -> None:
    await socket.accept()
    # Sending after the browser has left raises RuntimeError.
    with contextlib.suppress(WebSocketDisconnect, RuntimeError):
        try:
            await Connection(socket, workspace, workspace.runs.get(run_id), painters).serve()
        except ClauseLensError:
            await socket.close(RUN_IS_GONE)
        except (ValidationError, KeyError):
            await socket.close(1003, "Expected JSON text with a query or an ack.")


def _paint(painter: Painter, viewer: Viewer) -> Props:
    if painter.needs_model and viewer.run.moment is None:
        return _note(painter, waiting_state(viewer))
    try:
        return _note(painter, None) | painter.paint(viewer)
    except ClauseLensError as error:
        return _note(painter, state("Nothing to show", str(error)))
    except Exception:
        logger.exception("The %s panel could not be drawn", painter.panel)
        return _note(
            painter, state("This panel could not be drawn", "The server's log has the cause.", kind="error")
        )


def _note(painter: Painter, content: object) -> Props:
    return {f"{painter.panel}-note": {"children": content}}


def _encode(props: Props) -> Encoded:
    return {
        (element, name): to_json_plotly(value)
        for element, values in props.items()
        for name, value in values.items()
    }
