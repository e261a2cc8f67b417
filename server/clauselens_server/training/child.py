"""The main module of a worker or a reader: its work on standard input, messages on standard output."""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

from clauselens_server.training.pipes import private_pipes
from clauselens_server.training.starting import importing


class PipeChannel:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._outgoing = outgoing
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._read, args=(incoming,), daemon=True).start()

    def send(self, message: object) -> None:
        try:
            pickle.dump(message, self._outgoing, pickle.HIGHEST_PROTOCOL)
            self._outgoing.flush()
        except OSError:
            os._exit(0)

    def receive(self, timeout: float | None) -> Any:
        try:
            return pickle.loads(self._inbox.get(timeout=timeout))
        except queue.Empty:
            return None

    def _read(self, incoming: BinaryIO) -> None:
        """The pipe closes however the server ends, and this ends the worker even inside a kernel."""
        try:
            while True:
                self._inbox.put(pickle.load(incoming))
        finally:
            os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the server asks for a checkpoint, then ends this
    channel = PipeChannel(*private_pipes())
    if "--reader" in sys.argv:
        _run_reader(channel)
    elif "--compiler" in sys.argv:
        _run_compiler()
    else:
        _run_worker(channel)


def _run_compiler() -> None:
    with importing():
        from clauselens.warm_up import warm_up

    _compile(warm_up)
    os._exit(0)


def _compile(warm_up: Callable[[], None]) -> None:
    """The compiler makes millions of objects, and collecting among them would take a tenth of its time."""
    gc.disable()
    warm_up()
    gc.enable()


def only_result(task: Callable[[], object]) -> list[object]:
    return [task()]


def _run_reader(channel: PipeChannel) -> None:
    """Sends its process id once it is ready. A task's results end with its error, or with `StopIteration`."""
    with importing():
        import clauselens_server.store.parquet  # noqa: F401

    channel.send(os.getpid())
    while True:
        channel.send(_send_results(channel.receive(None), channel))


def _send_results(task: Callable[[], Iterable[object]], channel: PipeChannel) -> Exception:
    try:
        for result in task():
            channel.send(result)
    except Exception as error:
        error.add_note(traceback.format_exc())
        return error
    return StopIteration()


def _run_worker(channel: PipeChannel) -> None:
    with importing():  # these take seconds, during which the pipe must already be watched
        from clauselens.warm_up import warm_up_default
        from clauselens_server.training.protocol import TrainingJob
        from clauselens_server.training.worker import train

    if "--warm-worker" in sys.argv:
        _compile(warm_up_default)
    while True:
        # Anything else is a command that came too late for the job before.
        if isinstance(job := channel.receive(None), TrainingJob):
            train(job, channel)
        del job


if __name__ == "__main__":
    main()
