"""What starting a child process and talking to it takes on every platform."""

import os
import signal
import subprocess
from typing import BinaryIO

OWN_GROUP: int = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
"""Keeps Ctrl-C from a child on Windows, as `start_new_session` does elsewhere."""


def private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the server's pipes off standard input and output, where libraries would get at them.

    One that prints would write into the messages. And on Windows, loading numpy's or scipy's libraries
    inspects standard input, which hangs for as long as another thread is reading from it.
    """
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    return incoming, outgoing


def end_with_the_input(incoming: BinaryIO) -> None:
    """For a thread of the child. The pipe closes however the server ends."""
    os.read(incoming.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)
