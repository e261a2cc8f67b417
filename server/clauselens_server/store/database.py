"""The SQLite file of a home folder. Its `user_version` is the version of the whole folder."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from clauselens_server.errors import StorageError
from clauselens_server.store.files import cannot_write
from clauselens_server.store.migrations import CHOICES_AND_VERSIONS, MIGRATIONS

VERSION = 4
PAGES_AT_ONCE = 16  # vacuumed in one step: 64 KiB of log, which deleting even a small run's files frees

SCHEMA = f"""
BEGIN;
CREATE TABLE datasets (id TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE runs (id TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE moments (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    rows_seen INTEGER NOT NULL,
    record TEXT NOT NULL,
    snapshot BLOB NOT NULL,
    PRIMARY KEY (run_id, seq)
);
CREATE TABLE batches (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    key TEXT,
    arrow BLOB NOT NULL,
    PRIMARY KEY (run_id, stop),
    UNIQUE (run_id, key)
);
CREATE TABLE scores (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    labelled INTEGER NOT NULL,
    loss REAL NOT NULL,
    guesses TEXT NOT NULL,
    weight REAL,
    weighted_loss REAL,
    PRIMARY KEY (run_id, stop)
);
{CHOICES_AND_VERSIONS}
PRAGMA user_version = {VERSION};
COMMIT;
"""

PRAGMAS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
"""


class Database:
    """One connection, shared by all threads in turn."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        try:
            self._open("NORMAL")
        except StorageError:
            # A full disk has no room for the log's index, which an exclusive connection keeps in memory.
            self._open("EXCLUSIVE")

    def query(self, sql: str, *values: object) -> list[Any]:
        """Run one statement and return its rows. Outside `transaction` it is committed at once."""
        with self._lock, self._faults():
            return self._connection.execute(sql, values).fetchall()

    def run_for_each(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        """Call it inside a transaction. Returns the number of rows that were changed."""
        with self._lock, self._faults():
            return self._connection.executemany(sql, rows).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._faults(), self._connection:
            self._connection.execute("BEGIN")
            yield

    def shrink(self) -> None:
        """Hand the space of deleted rows back, and leave no copy of them in the write-ahead log."""
        with self._lock, suppress(sqlite3.OperationalError):
            self._connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")

    def delete_in_little_room(self, table: str, id: str) -> None:
        """Delete on a full disk. Zeroing the rows would need as much log, so the file is cut instead."""
        with self._lock:
            self.query("PRAGMA wal_checkpoint(TRUNCATE)")
            self.query("PRAGMA secure_delete = FAST")
            try:
                self.query(f"DELETE FROM {table} WHERE id = ?", id)
            finally:
                self.query("PRAGMA secure_delete = ON")
            [(free_pages,)] = self.query("PRAGMA freelist_count")
            step = f"PRAGMA wal_checkpoint(TRUNCATE); PRAGMA incremental_vacuum({PAGES_AT_ONCE});"
            with self._faults():
                for _ in range(0, free_pages, PAGES_AT_ONCE):
                    self._connection.executescript(step)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _open(self, locking_mode: str) -> None:
        with self._faults():
            self._connection = sqlite3.connect(self._path, check_same_thread=False, isolation_level=None)
        try:
            self.query(f"PRAGMA locking_mode = {locking_mode}")
            self._set_up()
        except StorageError:
            self._connection.close()
            raise

    def _set_up(self) -> None:
        [(version,)] = self.query("PRAGMA user_version")
        if version > VERSION:
            raise StorageError(
                f"The home folder {self._path.parent} has format version {version}, and this ClauseLens "
                f"reads up to version {VERSION}. Upgrade ClauseLens, or choose another folder with --home."
            )
        with self._faults():
            if version == 0:
                self._connection.execute("PRAGMA auto_vacuum = INCREMENTAL")  # it writes, even if it is set
            self._connection.executescript(PRAGMAS + (SCHEMA if version == 0 else ""))
            for old in range(version or VERSION, VERSION):
                steps = f"BEGIN; {MIGRATIONS[old]} PRAGMA user_version = {old + 1}; COMMIT;"
                self._connection.executescript(steps)

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise cannot_write(str(error)) from error
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise StorageError(
                f"{self._path} is damaged ({error}). Restore the home folder from a backup, "
                "or choose another folder with --home."
            ) from error
