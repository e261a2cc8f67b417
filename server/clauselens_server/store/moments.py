"""A run's past: the moments that the learner produced, and the log of the analyst's choices.

The two are stored apart, so that neither can overwrite the other, and read as one sequence. Moments are
thinned as they grow, and replaced when training is redone. A choice is never deleted, and keeps a copy of
the snapshot that it was made on, so its number always gives the same model.
"""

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
        """Keep a moment. Those later than `follows` are from before a crash or an undone feed."""
        self._query("DELETE FROM moments WHERE run_id = ? AND seq > ?", self._run_id, follows)
        self._query("UPDATE choices SET redone = 1 WHERE run_id = ? AND revises > ?", self._run_id, follows)
        values = (self._run_id, moment.seq, moment.rows_seen, moment.model_dump_json(), snapshot)
        self._query("INSERT INTO moments VALUES (?, ?, ?, ?, ?)", *values)
        kept = self._query("SELECT seq, rows_seen FROM moments WHERE run_id = ? ORDER BY seq", self._run_id)
        while len(kept) > limit:
            position = next_to_drop([rows_seen for _, rows_seen in kept])
            dropped, _ = kept.pop(position)
            self._drop(dropped, successor=kept[position][0])

    def add_choice(self, moment: Moment, snapshot: bytes) -> None:
        """Choices that were made on the same snapshot share one copy of it."""
        sql = "SELECT 1 FROM choices WHERE run_id = ? AND revises = ? LIMIT 1"
        has_copy = self._query(sql, self._run_id, moment.revises)
        values = (moment.seq, moment.revises, moment.model_dump_json(), None if has_copy else snapshot)
        self._query("INSERT INTO choices VALUES (?, ?, ?, ?, ?, 0)", self._run_id, *values)

    def all(self) -> list[Moment]:
        """Of several choices in a row only the last is listed: a slider must not flood the history."""
        sql = """SELECT seq, record FROM moments WHERE run_id = ?1
                 UNION ALL SELECT MAX(seq), record FROM choices WHERE run_id = ?1 AND NOT redone
                 GROUP BY revises ORDER BY 1"""
        return [Moment.model_validate_json(record) for _, record in self._query(sql, self._run_id)]

    def at(self, seq: int) -> Moment | None:
        """The newest moment or choice that is no later than `seq`."""
        sql = """SELECT seq, record FROM moments WHERE run_id = ?1 AND seq <= ?2
                 UNION ALL SELECT seq, record FROM choices
                 WHERE run_id = ?1 AND seq <= ?2 AND (seq = ?2 OR NOT redone) ORDER BY 1 DESC LIMIT 1"""
        found = self._query(sql, self._run_id, seq)
        return Moment.model_validate_json(found[0][1]) if found else None

    def latest_events(self, seq: int, count: int) -> list[EventRecord]:
        """The last few up to that moment, oldest first."""
        sql = """SELECT record FROM moments WHERE run_id = ? AND seq <= ?
            AND json_array_length(record, '$.events') > 0 ORDER BY seq DESC LIMIT ?"""
        found = self._query(sql, self._run_id, seq, count)
        moments = [Moment.model_validate_json(record) for (record,) in reversed(found)]
        return [event for moment in moments for event in moment.events][-count:]

    def snapshot(self, moment: Moment) -> bytes:
        """As it was learnt, without any choice."""
        if moment.revises is None:
            sql = "SELECT snapshot FROM moments WHERE run_id = ? AND seq = ?"
        else:
            sql = "SELECT snapshot FROM choices WHERE run_id = ? AND revises = ? AND snapshot IS NOT NULL"
        [(data,)] = self._query(sql, self._run_id, moment.learnt_at)
        return bytes(data)

    def _drop(self, seq: int, successor: int) -> None:
        """Its events pass to the next moment, without the numbers of clauses that are gone with it."""
        dropped, later = self.at(seq), self.at(successor)
        assert dropped is not None and later is not None
        if dropped.events:
            changes = {"moment": successor, "clause": None}
            moved = [event.model_copy(update=changes) for event in dropped.events]
            record = later.model_copy(update={"events": (*moved, *later.events)}).model_dump_json()
            sql = "UPDATE moments SET record = ? WHERE run_id = ? AND seq = ?"
            self._query(sql, record, self._run_id, successor)
        self._query("DELETE FROM moments WHERE run_id = ? AND seq = ?", self._run_id, seq)


def next_to_drop(rows_seen: Sequence[int]) -> int:
    """The position of the moment whose neighbours are closest, so that older moments end up evenly spread.

    The first moment and the newest quarter always stay, and so does one for each doubling of the rows.
    """
    seen = np.asarray(rows_seen[: len(rows_seen) - len(rows_seen) // 4 + 1])
    gaps = seen[2:] - seen[:-2]
    skips_a_doubling = (gaps > seen[:-2]) & (len(rows_seen) > ROOM_FOR_DOUBLINGS)
    return int(np.lexsort((gaps, skips_a_doubling))[0]) + 1
