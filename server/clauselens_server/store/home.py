"""The home folder: its lock, its layout, and the sweep after a crash.

clauselens.db        records, moments, and the log of fed rows
datasets/ID/         the file as uploaded, and the table as read
runs/ID/             the run's own table, and its two newest checkpoints
runs/ID.deleted/     empty: it was deleted on a full disk, and its record is still to go
incoming/            uploads under way
token                the token, if the server had to make one
"""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from clauselens.files import PARTIAL, sync_folder
from clauselens_server.errors import StorageError
from clauselens_server.store.database import Database
from clauselens_server.store.files import disk_faults, replacing

Shelf = Literal["datasets", "runs"]
SHELVES: tuple[Shelf, ...] = ("datasets", "runs")
INCOMING = "incoming"
DELETED = ".deleted"


def new_id() -> str:
    """Starts with a letter, so that no spreadsheet or URL parser takes it for a number."""
    return secrets.choice("ghjkmnpqrstvwxyz") + secrets.token_hex(6)


def is_id(name: str) -> bool:
    return re.fullmatch("[g-z][0-9a-f]{12}", name) is not None


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        with ExitStack() as undo, disk_faults():
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            undo.callback(self._take_lock().release)
            self.database = self._open_database()
            undo.callback(self.database.close)
            self._sweep()
            self._undo = undo.pop_all()

    def close(self) -> None:
        self._undo.close()

    def folder(self, shelf: Shelf, id: str) -> Path:
        return self.path / shelf / id

    @contextmanager
    def new_folder(self, shelf: Shelf, id: str) -> Iterator[Path]:
        """A folder that is removed again if the block fails."""
        folder = self.folder(shelf, id)
        try:
            with disk_faults():
                folder.mkdir()
                sync_folder(folder.parent)
            yield folder
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    @contextmanager
    def incoming(self) -> Iterator[Path]:
        """A name for a temporary file on the home folder's disk."""
        path = self.path / INCOMING / (new_id() + PARTIAL)
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def records(self, shelf: Shelf) -> list[str]:
        deleted = {folder.stem for folder in self._deleted(shelf)}
        rows = self.database.query(f"SELECT id, record FROM {shelf} ORDER BY rowid")
        return [record for id, record in rows if id not in deleted]

    def save(self, shelf: Shelf, id: str, record: str) -> None:
        upsert = f"INSERT INTO {shelf} VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET record = ?2"
        self.database.query(upsert, id, record)

    def delete(self, shelf: Shelf, id: str) -> None:
        """The record goes first, so that a crash leaves only files, which the next start sweeps up.

        A full disk has no room to note the deletion in the database. Renaming the folder takes none, so the
        new name is the note, and it stays until the record is gone too.
        """
        folder = self.folder(shelf, id)
        try:
            self.database.query(f"DELETE FROM {shelf} WHERE id = ?", id)
        except StorageError:
            with disk_faults():
                folder.rename(folder.with_suffix(DELETED))
                sync_folder(folder.parent)
        shutil.rmtree(folder, ignore_errors=True)
        self._finish_deletions()
        self.database.shrink()

    def token(self) -> str:
        """Made once and kept, so that open pages stay signed in over a restart."""
        path = self.path / "token"
        if not (path.exists() and path.read_text().strip()):
            with replacing(path) as partial:
                partial.touch(mode=0o600)
                partial.write_text(secrets.token_urlsafe(24))
        return path.read_text().strip()

    def _take_lock(self) -> FileLock:
        lock = FileLock(self.path / "lock", blocking=False, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise StorageError(
                f"Another ClauseLens server is already using the home folder {self.path}. "
                "Stop it, or choose another folder with --home."
            ) from None
        return lock

    def _open_database(self) -> Database:
        path = self.path / "clauselens.db"
        # An empty database in its place would make the sweep remove every table.
        if not (path.exists() and path.stat().st_size) and any(map(self._folders, SHELVES)):
            raise StorageError(
                f"The home folder {self.path} is damaged: it holds tables, but {path.name} is missing or "
                "empty. Restore it from a backup, or choose another folder with --home."
            )
        return Database(path)

    def _folders(self, shelf: Shelf) -> list[Path]:
        return [folder for folder in (self.path / shelf).glob("*") if is_id(folder.name)]

    def _deleted(self, shelf: Shelf) -> list[Path]:
        return [folder for folder in (self.path / shelf).glob(f"*{DELETED}") if is_id(folder.stem)]

    def _finish_deletions(self) -> None:
        """As far as there is room. The rest is tried again at the next deletion or start."""
        for shelf in SHELVES:
            for folder in self._deleted(shelf):
                with suppress(StorageError, OSError):
                    for path in folder.iterdir():
                        path.unlink()
                    self.database.delete_in_little_room(shelf, folder.stem)
                    folder.rmdir()

    def _sweep(self) -> None:
        """Remove what a crash left unfinished. Only names of our own making are touched."""
        for name in (*SHELVES, INCOMING):
            (self.path / name).mkdir(mode=0o700, exist_ok=True)
        partials = [path for path in (self.path / INCOMING).glob(f"*{PARTIAL}") if is_id(path.stem)]
        for shelf in SHELVES:
            known = {id for (id,) in self.database.query(f"SELECT id FROM {shelf}")}
            for folder in self._folders(shelf):
                if folder.name in known:
                    partials += folder.glob(f"*{PARTIAL}")
                else:
                    shutil.rmtree(folder)
        for path in partials:
            path.unlink()
        self._finish_deletions()
