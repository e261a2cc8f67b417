"""The home folder: its lock, its layout, and the sweep after a crash.

clauselens.db        records, moments, choices, and the log of fed rows
datasets/ID/         the file as uploaded, and the table as read
runs/ID/             the run's own table, its two newest checkpoints, and one from before its last feed
runs/ID.deleted/     empty: it was deleted on a full disk, and its record is still to go
versions/ID/         a kept model, its report, what its monitor compares with, and its log of rows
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

Collection = Literal["datasets", "runs", "versions"]
COLLECTIONS: tuple[Collection, ...] = ("datasets", "runs", "versions")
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

    def folder(self, collection: Collection, id: str) -> Path:
        return self.path / collection / id

    @contextmanager
    def new_folder(self, collection: Collection, id: str) -> Iterator[Path]:
        """A folder that is removed again if the block fails."""
        folder = self.folder(collection, id)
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

    def records(self, collection: Collection) -> list[str]:
        deleted = {folder.stem for folder in self._deleted(collection)}
        rows = self.database.query(f"SELECT id, record FROM {collection} ORDER BY rowid")
        return [record for id, record in rows if id not in deleted]

    def save(self, collection: Collection, id: str, record: str) -> None:
        upsert = f"INSERT INTO {collection} VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET record = ?2"
        self.database.query(upsert, id, record)

    def delete(self, collection: Collection, id: str) -> None:
        """The record goes first, so that a crash leaves only files, which the next start sweeps up.

        On a full disk the database cannot be written. Renaming needs no space, so the folder is renamed to
        mark it as deleted, and keeps that name until the record is gone too.
        """
        folder = self.folder(collection, id)
        try:
            self.database.query(f"DELETE FROM {collection} WHERE id = ?", id)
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
        if not (path.exists() and path.stat().st_size) and any(map(self._folders, COLLECTIONS)):
            raise StorageError(
                f"The home folder {self.path} is damaged: it holds tables, but {path.name} is missing or "
                "empty. Restore it from a backup, or choose another folder with --home."
            )
        return Database(path)

    def _folders(self, collection: Collection) -> list[Path]:
        return [folder for folder in (self.path / collection).glob("*") if is_id(folder.name)]

    def _deleted(self, collection: Collection) -> list[Path]:
        return [folder for folder in (self.path / collection).glob(f"*{DELETED}") if is_id(folder.stem)]

    def _finish_deletions(self) -> None:
        """As far as there is room. The rest is tried again at the next deletion or start."""
        for collection in COLLECTIONS:
            for folder in self._deleted(collection):
                with suppress(StorageError, OSError):
                    for path in folder.iterdir():
                        path.unlink()
                    self.database.delete_in_little_room(collection, folder.stem)
                    folder.rmdir()

    def _sweep(self) -> None:
        """Remove what a crash left unfinished. Only names of our own making are touched."""
        for name in (*COLLECTIONS, INCOMING):
            (self.path / name).mkdir(mode=0o700, exist_ok=True)
        partials = [path for path in (self.path / INCOMING).glob(f"*{PARTIAL}") if is_id(path.stem)]
        for collection in COLLECTIONS:
            known = {id for (id,) in self.database.query(f"SELECT id FROM {collection}")}
            for folder in self._folders(collection):
                if folder.name in known:
                    partials += folder.glob(f"*{PARTIAL}")
                else:
                    shutil.rmtree(folder)
        for path in partials:
            path.unlink()
        self._finish_deletions()
