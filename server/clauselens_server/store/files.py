"""Writing files so that a crash or a full disk leaves either the whole file or none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clauselens_server.errors import StorageError

PARTIAL = ".part"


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
    """Yield a temporary name to write to, then sync it and give it its real name."""
    partial = path.with_name(path.name + PARTIAL)
    try:
        with disk_faults():
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.replace(path)
            sync_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """A new name is only durable once its folder is synced. Windows cannot open a folder for that."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
