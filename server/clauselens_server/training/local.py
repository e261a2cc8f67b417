"""Workers as child processes. They are kept between jobs, so only the first job waits for imports."""

import pickle
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, cast

from clauselens.warm_up import is_first_start
from clauselens_server.training.protocol import Command, Done, Message, TrainingJob, WorkerLost
from clauselens_server.training.starting import Role, start_child


class Process:
    """One child process, and the `WorkerLink` to it."""

    def __init__(self, on_release: Callable[["Process"], None], role: Role = "--worker") -> None:
        self._on_release = on_release
        self._process = start_child(role)
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        self._writing = threading.Lock()
        self._busy = False

    @property
    def is_free(self) -> bool:
        return not self._busy and self._process.poll() is None

    def send(self, command: TrainingJob | Command | Callable[[], object]) -> None:
        with self._writing, suppress(OSError, ValueError):
            self._busy |= isinstance(command, TrainingJob)
            # Wrapped as bytes, the child's reader can take it in without importing anything.
            pickle.dump(pickle.dumps(command, pickle.HIGHEST_PROTOCOL), self._input)
            self._input.flush()

    def receive(self) -> Message:
        message = cast(Message, self.read())
        self._busy = not isinstance(message, Done)
        return message

    def cut(self) -> None:
        self._process.kill()
        self._process.wait()

    def release(self) -> None:
        self._on_release(self)

    def close(self) -> None:
        self.cut()
        for pipe in (self._input, self._output):
            with suppress(OSError):
                pipe.close()

    def read(self) -> object:
        """Whatever the child sends next."""
        try:
            return pickle.load(self._output)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout=1)
            self.cut()
            raise WorkerLost(_how_it_ended(self._process.returncode)) from None


class LocalPool:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._idle: list[Process] = []
        self._compiler: Process | None = None
        self._lock = threading.Lock()
        self._closed = self._keeps_warm = False

    def open(self, on_growth: Callable[[], None]) -> None:
        on_growth()

    def start_warming(self) -> None:
        """A run does not queue behind all the kernels: its worker compiles only the default model's."""
        self._keeps_warm = True
        self._take_back(Process(self._take_back, "--warm-worker"))
        if is_first_start():
            self._compiler = Process(Process.close, "--compiler")

    def await_warm(self) -> None:
        if self._compiler is not None:
            with suppress(WorkerLost):
                self._compiler.read()  # it says nothing, and ends
            self._compiler.close()

    def link(self) -> Process:
        with self._lock:
            while self._idle:
                if (process := self._idle.pop()).is_free:
                    return process
                process.close()
        return Process(self._take_back)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()
            if self._compiler is not None:
                self._compiler.close()

    def _take_back(self, process: Process) -> None:
        with self._lock:
            if process.is_free and not self._closed and len(self._idle) < self.capacity:
                self._idle.append(process)
                return
            process.close()
            if self._keeps_warm and not self._closed and not self._idle:  # the next run should not wait
                self._idle.append(Process(self._take_back, "--warm-worker"))


def _how_it_ended(code: int) -> str:
    if code >= 0:
        return f"its process exited with code {code}"
    hints = {9: ", as the system does when memory runs out", 6: ", as a library does when it gets no memory"}
    hint = hints.get(-code, "")
    return f"its process was ended by signal {-code} ({signal.strsignal(-code)}){hint}"
