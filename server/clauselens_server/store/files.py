"""Faults of the home folder's disk, as errors that say what to do."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clauselens.files import atomic_write
from clauselens_server.errors import StorageError


@contextmanager
def disk_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise cannot_write(error.strerror or str(error)) from error


def cannot_write(cause: str) -> StorageError:
    return StorageError(
        f"Cannot write to the home folder ({cause}). If its disk is full, free some space, "
        "for instance by deleting old runs, and try again."
    )


def damaged(path: Path) -> StorageError:
    return StorageError(f"{path} is missing or damaged. Restore it from a backup, or upload the table again.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to. The file gets its real name once it is whole."""
    with disk_faults(), atomic_write(path) as partial:
        yield partial
