"""The main module of a worker process: jobs and commands on standard input, messages on standard output."""

import os
import pickle
import queue
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO

WARM_UP, ERRAND = "--warm-up", "--errand"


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
    outgoing = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not write into the messages
    channel = PipeChannel(os.fdopen(os.dup(0), "rb"), outgoing)

    if ERRAND in sys.argv:
        channel.send(_outcome(channel.receive(None)))
    else:
        _take_jobs(channel)


def _outcome(errand: Callable[[], object]) -> object:
    try:
        return errand()
    except Exception as error:
        error.add_note(traceback.format_exc())
        return error


def _take_jobs(channel: PipeChannel) -> None:
    # These take seconds, during which the pipe must already be watched.
    from clauselens.warm_up import warm_up
    from clauselens_server.training.protocol import Job
    from clauselens_server.training.worker import train

    if WARM_UP in sys.argv:
        warm_up()
        channel.send(None)
    while True:
        # Anything else is a command that came too late for the job before.
        if isinstance(job := channel.receive(None), Job):
            train(job, channel)
        del job


if __name__ == "__main__":
    main()
