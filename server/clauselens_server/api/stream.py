"""The websocket of frames. A viewer gets the next one only after it has acknowledged the last."""

import asyncio
import json
from contextlib import aclosing, suppress
from dataclasses import asdict
from typing import Any
from weakref import WeakValueDictionary

import anyio
from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic_core import to_json
from starlette.websockets import WebSocketState

from clauselens_server.api.context import Work
from clauselens_server.errors import NotFound
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import Run
from clauselens_server.timeline.history import History, Scene
from clauselens_server.views.automata import automata_json
from clauselens_server.workspace import Workspace

router = APIRouter()

NO_SUCH_RUN = 4404
NOT_AN_ACK = 1003
RUN_FIELDS = {"seq", "state", "error", "model", "rows_seen", "fraction", "learnt_rows", "metrics", "moment"}
EVENTS_IN_A_FRAME = 20  # a viewer skips moments, and should still hear of what happened in them


def frame_of(run: Run, scene: Scene | None, history: History | None = None) -> dict[str, Any]:
    """Before a run has a model, its views are null. Without `history`, the events are the moment's own."""
    frame = run.model_dump(mode="json", include=RUN_FIELDS)
    frame |= dict.fromkeys(["strength", "ranges", "clusters", "events", "automata"])
    if scene is None:
        return frame
    moment = scene.moment
    events = history.latest_events(run.id, moment.seq, EVENTS_IN_A_FRAME) if history else moment.events
    frame["events"] = [event.model_dump(mode="json") for event in events]
    frame["automata"] = automata_json(scene.snapshot)
    then = moment.model_dump(mode="json", include=RUN_FIELDS - {"seq"}) | {"moment": moment.seq}
    model, progress = scene.snapshot.model, asdict(scene.snapshot.progress)
    return {
        **frame,
        "kind": model.kind,
        "progress": progress,
        **kind_of(run).frame(scene.rows, model),
        **then,
    }


class Frames:
    """Works each frame out once, however many viewers ask for it."""

    def __init__(self, workspace: Workspace) -> None:
        self._history = workspace.history
        self._texts: WeakValueDictionary[tuple[str, int], asyncio.Task[str]] = WeakValueDictionary()
        self._newest: asyncio.Task[str] | None = None  # keeps it in `_texts` for viewers who come later

    async def text(self, run: Run) -> str:
        task = self._texts.get((run.id, run.seq))
        if task is None:
            task = asyncio.create_task(asyncio.to_thread(self._work_out, run))
            self._texts[run.id, run.seq] = self._newest = task
        return await asyncio.shield(task)

    def _work_out(self, run: Run) -> str:
        try:
            scene = None if run.moment is None else self._history.scene(run.id, run.moment)
        except NotFound:  # redone after a crash
            scene = self._history.scene(run.id)
        return to_json(frame_of(run, scene, self._history), inf_nan_mode="null").decode()


class FrameSender:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._awaited: int | None = None
        self._acknowledged = asyncio.Event()

    async def send_frames(self, workspace: Workspace, run_id: str) -> None:
        """Until the run is deleted, of which even a viewer who owes an acknowledgement is told."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._send_changes, workspace, run_id)
            await workspace.hub.deletion(run_id)
            tasks.cancel_scope.cancel()
        await self._socket.close(NO_SUCH_RUN, "There is no such run. It may have been deleted.")

    async def _send_changes(self, workspace: Workspace, run_id: str) -> None:
        with suppress(NotFound):
            async with aclosing(workspace.hub.watch(run_id)) as changes:
                async for run in changes:
                    text = await self._socket.app.state.frames.text(run)
                    self._awaited = run.seq
                    self._acknowledged.clear()
                    await self._socket.send_text(text)
                    del text  # a viewer that never answers must not hold a frame
                    await self._acknowledged.wait()

    async def read_acks(self) -> bool:
        """True once the client has left, and False if it sends anything else."""
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            try:
                seq = json.loads(message.get("text") or message.get("bytes") or "")["ack"]
            except (ValueError, TypeError, KeyError, RecursionError):
                return False
            if seq == self._awaited:
                self._acknowledged.set()
        return True


@router.websocket("/runs/{run_id}/stream")
async def stream(socket: WebSocket, run_id: str, work: Work) -> None:
    await socket.accept()
    viewer = FrameSender(socket)
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(viewer.send_frames, work, run_id)
            has_left = await viewer.read_acks()
            tasks.cancel_scope.cancel()
        if not has_left and socket.application_state is WebSocketState.CONNECTED:
            await socket.close(NOT_AN_ACK, 'Expected {"ack": seq}.')
    except* WebSocketDisconnect:
        pass
