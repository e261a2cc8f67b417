"""The rows that a version has scored, and their late labels, in a database of the version's own.

Rows are numbered from 1 as they arrive. Their cells and labels are JSON.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from clauselens_server.records.versions import LabelsReceipt
from clauselens_server.store.database import Database

BATCH_ROWS = 500
"""A request joins the day's last batch until that has so many rows. Fewer would tell little by themselves."""

# With NORMAL, a commit is in the system's hands when it returns: it survives the process, if not a power cut.
# The cache, of 16 MB, holds most of the index of a million keys.
_SET_UP = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
PRAGMA cache_size = -16000;
CREATE TABLE IF NOT EXISTS rows (number INTEGER PRIMARY KEY, key TEXT, cells BLOB NOT NULL, label TEXT);
CREATE UNIQUE INDEX IF NOT EXISTS by_key ON rows (key) WHERE key IS NOT NULL;
CREATE INDEX IF NOT EXISTS labelled ON rows (number) WHERE label IS NOT NULL;
CREATE TABLE IF NOT EXISTS batches (start INTEGER PRIMARY KEY, stop INTEGER NOT NULL, time TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS early_labels (key TEXT NOT NULL UNIQUE, label TEXT NOT NULL);
"""


class LoggedBatch(NamedTuple):
    start: int
    stop: int
    time: str
    """Of its first row, in ISO format and UTC."""


class RowLog(Database):
    def __init__(self, path: Path, most_rows: int) -> None:
        super().__init__(path)
        self._most_rows = most_rows
        self.changes = 0
        """Grows with every change of the log."""
        self.clearings = 0
        """Grows when the log is emptied, after which its numbers are used again."""

    def append(self, cells: Sequence[bytes], keys: Sequence[str] | None) -> int:
        """Returns how many rows were new: one whose key is in the log is not logged again."""
        with self.transaction():
            start = self.query("SELECT coalesce(max(number), 0) + 1 FROM rows")[0][0]
            insert = "INSERT OR IGNORE INTO rows (key, cells) VALUES (?, ?)"
            added = self.run_for_each(insert, zip(keys or repeat(None), cells, strict=False))
            if added:
                self._add_batch(start, start + added)
                self._join_early_labels(start)
                self._drop_before(start + added - self._most_rows)
                self.changes += 1
        return added

    def add_labels(self, keys: Sequence[str], labels: Sequence[str]) -> LabelsReceipt:
        """The first label of a key stays."""
        counts = dict.fromkeys(LabelsReceipt.model_fields, 0)
        with self.transaction():
            for key, label in zip(keys, labels, strict=True):
                counts[self._add_label(key, label)] += 1
            newest = "(SELECT max(rowid) FROM early_labels)"
            self.query(f"DELETE FROM early_labels WHERE rowid <= {newest} - ?", self._most_rows)
            self.changes += counts["joined"]
        return LabelsReceipt(**counts)

    def batches(self) -> list[LoggedBatch]:
        """Oldest first."""
        sql = "SELECT max(start, (SELECT min(number) FROM rows)), stop, time FROM batches ORDER BY start"
        return [LoggedBatch(*batch) for batch in self.query(sql)]

    def cells(self, start: int, stop: int) -> list[bytes]:
        sql = "SELECT cells FROM rows WHERE number >= ? AND number < ? ORDER BY number"
        return [cells for (cells,) in self.query(sql, start, stop)]

    def labelled_extent(self) -> tuple[int, int]:
        """How many rows have a label, and the sum of their numbers, which tells one set from another."""
        [(count, total)] = self.query("SELECT count(*), total(number) FROM rows WHERE label IS NOT NULL")
        return count, int(total)

    def labelled(self, most: int) -> list[tuple[str, bytes, str]]:
        """The key, cells and label of the newest rows that have one, oldest first."""
        sql = "SELECT key, cells, label FROM rows WHERE label IS NOT NULL ORDER BY number DESC LIMIT ?"
        return self.query(sql, most)[::-1]

    def clear(self) -> None:
        with self.transaction():
            for table in ("rows", "batches", "early_labels"):
                self.query(f"DELETE FROM {table}")
            self.changes += 1
            self.clearings += 1
        self.shrink()

    def _set_up(self) -> None:
        with self._faults():
            self._connection.executescript(_SET_UP)

    def _add_batch(self, start: int, stop: int) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        extend = """UPDATE batches SET stop = ?1 WHERE start = (SELECT max(start) FROM batches)
                    AND stop - start < ?2 AND date(time) = date(?3)"""
        if not self.run_for_each(extend, [(stop, BATCH_ROWS, now)]):
            self.query("INSERT INTO batches VALUES (?, ?, ?)", start, stop, now)

    def _join_early_labels(self, start: int) -> None:
        if self.query("SELECT 1 FROM early_labels LIMIT 1"):
            early = "(SELECT label FROM early_labels WHERE key = rows.key)"
            self.query(f"UPDATE rows SET label = {early} WHERE number >= ?", start)
            self.query(
                "DELETE FROM early_labels WHERE key IN (SELECT key FROM rows WHERE number >= ?)", start
            )

    def _drop_before(self, number: int) -> None:
        self.query("DELETE FROM rows WHERE number < ?", number)
        self.query("DELETE FROM batches WHERE start < ?1 AND stop <= ?1", number)

    def _add_label(self, key: str, label: str) -> str:
        """Returns the field of the receipt that counts it."""
        sql = "SELECT label FROM rows WHERE key = ?1 UNION ALL SELECT label FROM early_labels WHERE key = ?1"
        found = self.query(sql, key)
        if not found:
            self.query("INSERT INTO early_labels VALUES (?, ?)", key, label)
            return "waiting"
        if found[0][0] is None:
            self.query("UPDATE rows SET label = ? WHERE key = ?", label, key)
            return "joined"
        return "repeated" if found[0][0] == label else "conflicting"
