"""All that passes between the server and a worker, wherever the worker runs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import pandas as pd

from clauselens_server.records.runs import Chosen, Pace, Run
from clauselens_server.store.checkpoints import Checkpoint
from clauselens_server.store.feed_log import FedScores


@dataclass(frozen=True)
class TrainingJob:
    run: Run
    checkpoint: Checkpoint | None
    table: pd.DataFrame | None
    """The first table's training rows, unless the checkpoint is past them."""


@dataclass(frozen=True)
class Halt:
    """Send a checkpoint and leave. Pausing, stopping and shutting down are all this."""


@dataclass(frozen=True)
class Kept:
    """The server has dealt with a report, which took it this long."""

    seconds: float


@dataclass(frozen=True)
class FedRows:
    """The answer to `WantRows`, unless that is `Halt`. None if the log has no more."""

    rows: pd.DataFrame | None
    chosen: Chosen = field(default_factory=Chosen)
    """What the analyst has chosen by now. The rows are scored by it."""


Command = Halt | Kept | FedRows | Pace


@dataclass(frozen=True)
class Started:
    """The job has reached a worker."""


@dataclass(frozen=True)
class WantRows:
    offset: int
    limit: int


@dataclass(frozen=True)
class Report:
    snapshot: bytes
    checkpoint: bytes | None
    offset: int | None
    """How many fed rows the model has been through, or None while it is still on the first table."""
    scores: FedScores | None
    """Of the fed rows since the last report."""


@dataclass(frozen=True)
class Done:
    """The last message of a job. `error` says why it cannot go on."""

    error: str | None = None


Message = Started | WantRows | Report | Done


class Channel(Protocol):
    """The worker's end."""

    def send(self, message: Message) -> None: ...

    def receive(self, timeout: float) -> Command | None: ...


class WorkerLost(Exception):
    """The worker died, or cannot be reached."""


class WorkerLink(Protocol):
    """The server's end."""

    def send(self, command: TrainingJob | Command) -> None:
        """A lost worker is reported by `receive`, not here."""

    def receive(self) -> Message:
        """Wait for the next message, or raise `WorkerLost`."""

    def cut(self) -> None:
        """From any thread: give the job up without waiting for it."""

    def release(self) -> None:
        """Give the worker back to its pool."""


class Pool(Protocol):
    """A place where jobs run."""

    @property
    def capacity(self) -> int: ...

    def open(self, on_growth: Callable[[], None]) -> None: ...

    def start_warming(self) -> None:
        """Have a worker compile the kernels before there is a job."""

    def await_warm(self) -> None: ...

    def link(self) -> WorkerLink: ...

    def close(self) -> None: ...
