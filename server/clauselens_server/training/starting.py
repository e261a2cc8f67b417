"""A quick start: the first worker and reader do their imports while the server does its own.

This module imports nothing that takes time.
"""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from clauselens_server.training.pipes import OWN_GROUP

Role = Literal["--worker", "--warm-worker", "--reader", "--compiler"]

_started_ahead: dict[Role, "subprocess.Popen[bytes]"] = {}


def start_ahead(*roles: Role) -> None:
    """A child that is never asked for ends with this process, as its pipe closes."""
    for role in roles:
        _started_ahead[role] = start_child(role)


def start_child(role: Role) -> "subprocess.Popen[bytes]":
    return _started_ahead.pop(role, None) or subprocess.Popen(
        # -P keeps a file in the working folder from being imported in place of a library.
        [sys.executable, "-P", "-m", "clauselens_server.training.child", role],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,  # Ctrl-C goes to the server alone, which then asks for a checkpoint
        creationflags=OWN_GROUP,
    )


@contextmanager
def importing() -> Iterator[None]:
    """For a process of our own. Looking for garbage among what is imported takes a third of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
