"""Workers on a Dask cluster. They need no shared disk: everything passes through the scheduler.

A job is a task pinned to one Dask worker, with a mailbox in that worker's process which the server polls.
Pinning keeps Dask from rerunning a lost task from its old checkpoint; the supervisor uses the newest.
"""

import asyncio
import pickle
import queue
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from clauselens.cluster import connect
from clauselens_server.training.protocol import Command, Done, Halt, Message, TrainingJob, WorkerLost
from clauselens_server.training.worker import train

LEASE_SECONDS = 15
"""A task that has had no poll for this long has lost its server, and halts."""

POLL_SECONDS = 0.05


class Mailbox:
    """The `Channel` of a task."""

    def __init__(self) -> None:
        self.commands: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.messages: deque[bytes] = deque()
        self.last_polled = time.monotonic()
        self._told_to_halt = False

    @property
    def lease_expired(self) -> bool:
        return time.monotonic() - self.last_polled > LEASE_SECONDS

    def send(self, message: Message) -> None:
        self.messages.append(pickle.dumps(message))

    def receive(self, timeout: float) -> Any:
        if self.lease_expired and not self._told_to_halt:
            self._told_to_halt = True
            return Halt()
        try:
            return pickle.loads(self.commands.get(timeout=timeout))
        except queue.Empty:
            return None


_mailboxes: dict[str, Mailbox] = {}


def _open_mailbox(name: str) -> None:
    for stale in [key for key, mailbox in _mailboxes.copy().items() if mailbox.lease_expired]:
        _mailboxes.pop(stale, None)
    _mailboxes[name] = Mailbox()


def _close_mailbox(name: str) -> None:
    """Cancelling a future does not stop a running task, so the task is asked to stop."""
    if mailbox := _mailboxes.pop(name, None):
        mailbox.last_polled = -float("inf")


async def _poll(name: str, commands: list[bytes]) -> list[bytes]:
    mailbox = _mailboxes[name]
    mailbox.last_polled = time.monotonic()
    for command in commands:
        mailbox.commands.put(command)
    while not mailbox.messages and time.monotonic() < mailbox.last_polled + POLL_SECONDS:
        await asyncio.sleep(0.005)
    return [mailbox.messages.popleft() for _ in range(len(mailbox.messages))]


def _task(name: str) -> None:
    mailbox = _mailboxes[name]
    while not isinstance(job := mailbox.receive(1.0), TrainingJob | Halt):
        pass
    if isinstance(job, TrainingJob):
        train(job, mailbox)
    else:
        mailbox.send(Done())


class DaskLink:
    """The `WorkerLink` to one task. Only `receive` and `release` use the network."""

    def __init__(self, client: Any, address: str, on_release: Callable[[], None]) -> None:
        self._client, self._address, self._on_release = client, address, on_release
        self._name = f"clauselens-train-{uuid.uuid4().hex}"
        self._commands: deque[bytes] = deque()
        self._messages: deque[bytes] = deque()
        self._future: Any = None
        self._is_cut = False

    def send(self, command: TrainingJob | Command) -> None:
        self._commands.append(pickle.dumps(command, pickle.HIGHEST_PROTOCOL))

    def receive(self) -> Message:
        if self._future is None:
            self._call(_open_mailbox)
            self._future = self._client.submit(_task, self._name, key=self._name, workers=[self._address])
        while not self._messages:
            if self._is_cut or self._future.status in ("error", "cancelled"):
                raise WorkerLost("its Dask task was ended")
            commands = [self._commands.popleft() for _ in range(len(self._commands))]
            self._messages += self._call(_poll, commands)
        message: Message = pickle.loads(self._messages.popleft())
        return message

    def cut(self) -> None:
        self._is_cut = True

    def release(self) -> None:
        with suppress(WorkerLost):
            self._call(_close_mailbox)
        self._future = None
        self._on_release()

    def _call(self, function: Callable[..., object], *arguments: object) -> Any:
        try:
            # Asking first spares the half minute that Dask spends dialling a dead worker.
            if self._address not in self._client.nthreads():
                raise LookupError("it has left the cluster")
            return self._client.run(function, self._name, *arguments, workers=[self._address])[self._address]
        except Exception as error:
            raise WorkerLost(f"the Dask worker {self._address} does not answer ({error})") from error


class ClusterPool:
    def __init__(self, scheduler: str) -> None:
        self._client = connect(scheduler)
        self._threads: dict[str, int] = {}
        self._in_use: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._closed = threading.Event()

    @property
    def capacity(self) -> int:
        return sum(self._threads.values())

    def open(self, on_growth: Callable[[], None]) -> None:
        threading.Thread(target=self._follow_cluster, args=(on_growth,), daemon=True).start()

    def start_warming(self) -> None:
        """Dask workers compile when they get their first job."""

    def await_warm(self) -> None:
        pass

    def link(self) -> DaskLink:
        self._count_threads()
        with self._lock:
            if not self._threads:
                raise WorkerLost("the cluster has no workers")
            address = min(self._threads, key=lambda worker: self._in_use[worker] / self._threads[worker])
            self._in_use[address] += 1
        return DaskLink(self._client, address, lambda: self._take_back(address))

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _take_back(self, address: str) -> None:
        self._count_threads()
        with self._lock:
            self._in_use[address] -= 1

    def _count_threads(self) -> None:
        try:
            threads = self._client.nthreads()
        except Exception:  # with the scheduler away, runs wait in the queue
            threads = {}
        with self._lock:
            self._threads = threads

    def _follow_cluster(self, on_growth: Callable[[], None]) -> None:
        while not self._closed.wait(0.5):
            self._count_threads()
            on_growth()
