"""Users' files are read in child processes, so that no file can take the server's memory or hold it up."""

import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

import psutil

from clauselens.errors import TableError
from clauselens.tables import Limits
from clauselens_server.settings import MIB, Settings, in_words
from clauselens_server.training import child
from clauselens_server.training.local import Process
from clauselens_server.training.protocol import WorkerLost

T = TypeVar("T")

AT_ONCE = 3  # a long file or two must not keep a short one waiting, and each may take much memory
MEMORY_PER_BYTE = 8  # of what a file may unpack to: a cell of one digit becomes a number of eight bytes
KEPT_BYTES = 400 * MIB  # a reader that has grown past this is replaced, which gives its memory back
WATCH_SECONDS = 0.02  # a process fills well under 100 MB in this time


@dataclass(frozen=True)
class ReadLimits:
    """What the reading of one file may take."""

    seconds: float
    memory: int
    memory_setting: str
    stop: threading.Event | None = None  # set to cancel the reading

    @property
    def too_slow(self) -> str:
        return (
            f"Reading the file took longer than the limit of {self.seconds:g} seconds. "
            "Use fewer rows or columns, or raise CLAUSELENS_MAX_READ_SECONDS."
        )

    @property
    def too_large(self) -> str:
        return (
            f"Reading the file took more memory than the limit of {in_words(self.memory)}. "
            f"Use fewer rows or columns, or raise {self.memory_setting}."
        )


class Reader:
    """One child process, which takes one task after another."""

    def __init__(self) -> None:
        self._link = Process(Process.close, "--reader")
        self._process: psutil.Process | None = None
        self._seconds_waited = 0.0
        self._limit_exceeded: str | None = None
        self._is_midway = False

    @property
    def is_reusable(self) -> bool:
        return self._link.is_free and not self._is_midway and self._memory() < KEPT_BYTES

    def results(self, task: Callable[[], Iterable[T]], limits: ReadLimits) -> Iterator[T]:
        self._is_midway, self._seconds_waited = True, 0.0
        try:
            if self._process is None:
                # On Windows the process that was started is only a launcher, so the reader names itself.
                self._process = psutil.Process(cast(int, self._link.read()))
            self._link.send(task)
            while not isinstance(result := self._next(limits), Exception):
                yield cast(T, result)
        except (WorkerLost, psutil.NoSuchProcess) as lost:
            cause = f"The file could not be read: {lost}. Try fewer rows or columns."
            raise TableError(self._limit_exceeded or cause) from None
        if isinstance(result, MemoryError):
            raise TableError("There is not enough memory to read the file. Try fewer rows or columns.")
        self._is_midway = self._limit_exceeded is not None
        if not isinstance(result, StopIteration):
            raise result

    def close(self) -> None:
        self._link.close()

    def _next(self, limits: ReadLimits) -> object:
        """Only the time spent waiting here counts, and not what the caller does with each result."""
        started, arrived = time.monotonic(), threading.Event()
        deadline = started + limits.seconds - self._seconds_waited
        watcher = threading.Thread(target=self._watch, args=(limits, deadline, arrived), daemon=True)
        watcher.start()
        try:
            return self._link.read()
        finally:
            arrived.set()
            watcher.join()
            self._seconds_waited += time.monotonic() - started

    def _watch(self, limits: ReadLimits, deadline: float, arrived: threading.Event) -> None:
        """From outside, since only Linux enforces a limit that a process sets on its own memory."""
        while not arrived.wait(WATCH_SECONDS):
            if self._memory() > limits.memory:
                self._limit_exceeded = limits.too_large
            elif time.monotonic() > deadline:
                self._limit_exceeded = limits.too_slow
            elif limits.stop is not None and limits.stop.is_set():
                self._limit_exceeded = "The reading was cancelled."
            if self._limit_exceeded:
                self._link.cut()
                return

    def _memory(self) -> int:
        with suppress(psutil.Error):
            if self._process is not None:
                return int(self._process.memory_info().rss)
        return 0


class Readers:
    """One reader is kept between files, so that a small upload does not wait for imports."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._places = threading.Semaphore(AT_ONCE)
        self._lock = threading.Lock()
        self._closed = False
        self._spare = Reader() if settings.warm_up else None

    def call(self, task: Callable[[], T], file: Path) -> T:
        """The result of a task that reads this file. The task must be one that can be pickled."""
        [result] = self.stream(partial(child.only_result, task), file)
        return cast(T, result)

    def stream(
        self, task: Callable[[], Iterable[T]], file: Path, stop: threading.Event | None = None
    ) -> Generator[T]:
        """The task's results, one at a time. Close this if you stop before its end."""
        limits = replace(self._limits_for(file), stop=stop)
        with self._places, self._borrowed() as reader:
            yield from reader.results(task, limits)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._spare is not None:
                self._spare.close()

    def _limits_for(self, file: Path) -> ReadLimits:
        seconds, most = self._settings.max_read_seconds, self._settings.max_read_bytes
        size = file.stat().st_size if file.is_file() else 0  # the reader says what is wrong with it
        by_size = MEMORY_PER_BYTE * Limits().most_unpacked(size)
        if by_size < most:
            return ReadLimits(seconds, by_size, "CLAUSELENS_MAX_EXPANSION")
        return ReadLimits(seconds, most, "CLAUSELENS_MAX_READ_BYTES")

    @contextmanager
    def _borrowed(self) -> Iterator[Reader]:
        with self._lock:
            reader, self._spare = self._spare, None
        if reader is not None and not reader.is_reusable:
            reader.close()
            reader = None
        reader = reader or Reader()
        try:
            yield reader
        finally:
            self._take_back(reader)

    def _take_back(self, reader: Reader) -> None:
        with self._lock:
            needs_spare = self._spare is None and not self._closed
            if needs_spare and reader.is_reusable:
                self._spare = reader
                return
            reader.close()
            if needs_spare and self._settings.warm_up:
                self._spare = Reader()
