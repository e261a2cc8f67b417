"""A run's kept moments, each with its snapshot, thinned as they grow."""

from collections.abc import Sequence

import numpy as np

from clauselens_server.records.runs import EventRecord, Moment
from clauselens_server.store.database import Database

ROOM_FOR_DOUBLINGS = 64
"""Above this many moments, one is kept for each doubling of the rows. Below it, they would be all."""


class Moments:
    def __init__(self, database: Database, run_id: str) -> None:
        self._query = database.query
        self._run_id = run_id

    def add(self, moment: Moment, snapshot: bytes, *, follows: int, limit: int) -> None:
        """Keep a moment. Those later than `follows` are from before a crash, and are now being redone."""
        self._query("DELETE FROM moments WHERE run_id = ? AND seq > ?", self._run_id, follows)
        values = (self._run_id, moment.seq, moment.rows_seen, moment.model_dump_json(), snapshot)
        self._query("INSERT INTO moments VALUES (?, ?, ?, ?, ?)", *values)
        kept = self._query("SELECT seq, rows_seen FROM moments WHERE run_id = ? ORDER BY seq", self._run_id)
        while len(kept) > limit:
            seq, _ = kept.pop(next_to_drop([rows_seen for _, rows_seen in kept]))
            self._query("DELETE FROM moments WHERE run_id = ? AND seq = ?", self._run_id, seq)

    def all(self) -> list[Moment]:
        found = self._query("SELECT record FROM moments WHERE run_id = ? ORDER BY seq", self._run_id)
        return [Moment.model_validate_json(record) for (record,) in found]

    def at(self, seq: int) -> Moment | None:
        """The newest moment that is no later than `seq`."""
        sql = "SELECT record FROM moments WHERE run_id = ? AND seq <= ? ORDER BY seq DESC LIMIT 1"
        found = self._query(sql, self._run_id, seq)
        return Moment.model_validate_json(found[0][0]) if found else None

    def latest_events(self, seq: int, count: int) -> list[EventRecord]:
        """The last few up to that moment, oldest first."""
        sql = """SELECT record FROM moments WHERE run_id = ? AND seq <= ?
            AND json_array_length(record, '$.events') > 0 ORDER BY seq DESC LIMIT ?"""
        found = self._query(sql, self._run_id, seq, count)
        moments = [Moment.model_validate_json(record) for (record,) in reversed(found)]
        return [event for moment in moments for event in moment.events][-count:]

    def snapshot(self, seq: int) -> bytes:
        [(data,)] = self._query(
            "SELECT snapshot FROM moments WHERE run_id = ? AND seq = ?", self._run_id, seq
        )
        return bytes(data)


def next_to_drop(rows_seen: Sequence[int]) -> int:
    """The position of the moment whose neighbours are closest, so that older moments end up evenly spread.

    The first moment and the newest quarter always stay, and so does one for each doubling of the rows.
    """
    seen = np.asarray(rows_seen[: len(rows_seen) - len(rows_seen) // 4 + 1])
    gaps = seen[2:] - seen[:-2]
    skips_a_doubling = (gaps > seen[:-2]) & (len(rows_seen) > ROOM_FOR_DOUBLINGS)
    return int(np.lexsort((gaps, skips_a_doubling))[0]) + 1
