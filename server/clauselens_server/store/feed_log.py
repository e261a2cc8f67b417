"""The log of a run's fed rows, and of what the model said about each before it learnt from it.

Offsets count fed rows from 0. A batch is one transaction, so it is there with its key or not at all.
"""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from clauselens.arrays import Floats
from clauselens.evaluate.stream_record import BLOCK_ROWS, StreamRecord
from clauselens_server.store.database import Database

BATCH_ROWS = 5000
MAX_BLOCKS = 2000


@dataclass(frozen=True)
class FedScores:
    """Of the fed rows from offset `start`. A row without a label or any weight has the loss NaN."""

    start: int
    guesses: list[object]
    losses: Floats
    weights: Floats


class FeedLog:
    def __init__(self, database: Database, run_id: str) -> None:
        self._query = database.query
        self._run_id = run_id

    def append(self, start: int, rows: pd.DataFrame, key: str | None = None) -> None:
        """Call it inside a transaction. A long frame is stored in pieces, which keeps every read small."""
        for first in range(0, len(rows), BATCH_ROWS):
            piece = rows.iloc[first : first + BATCH_ROWS]
            values = (start + first, start + first + len(piece), None if first else key, _to_arrow(piece))
            self._query("INSERT INTO batches VALUES (?, ?, ?, ?, ?)", self._run_id, *values)

    def truncate(self, stop: int) -> None:
        """Forget the rows from this offset on, where a feed began. Call it inside a transaction."""
        for table in ("batches", "scores"):
            self._query(f"DELETE FROM {table} WHERE run_id = ? AND stop > ?", self._run_id, stop)

    def start_of(self, key: str) -> int | None:
        found = self._query("SELECT start FROM batches WHERE run_id = ? AND key = ?", self._run_id, key)
        return found[0][0] if found else None

    def holds(self, start: int, rows: pd.DataFrame) -> bool:
        """Whether exactly these rows stand at this offset."""
        return self.read(start, start + len(rows)).equals(_from_arrow([_to_arrow(rows)]))

    def read(self, start: int, stop: int) -> pd.DataFrame:
        """The rows of a range that is not empty."""
        batches = self._overlapping("batches", "arrow", start, stop)
        first = batches[0][0]
        rows = _from_arrow([arrow for _, arrow in batches])
        return rows.iloc[start - first : stop - first].reset_index(drop=True)

    def add_scores(self, scores: FedScores) -> None:
        """They replace any from the same offset on, which a crash left behind. No entry spans two blocks."""
        self._query("DELETE FROM scores WHERE run_id = ? AND stop > ?", self._run_id, scores.start)
        start, end = scores.start, scores.start + len(scores.guesses)
        while start < end:
            stop = min(end, start - start % BLOCK_ROWS + BLOCK_ROWS)
            part = slice(start - scores.start, stop - scores.start)
            counted = ~np.isnan(scores.losses[part])
            losses, weights = scores.losses[part][counted], scores.weights[part][counted]
            guesses = json.dumps(scores.guesses[part])
            values = (start, stop, len(losses), losses.sum(), guesses, weights.sum(), weights @ losses)
            self._query("INSERT INTO scores VALUES (?, ?, ?, ?, ?, ?, ?, ?)", self._run_id, *values)
            start = stop

    def guesses(self, start: int, stop: int) -> list[object]:
        """Shorter than the range if its last rows have not been scored yet."""
        entries = self._overlapping("scores", "guesses", start, stop)
        first = entries[0][0] if entries else start
        return [guess for _, text in entries for guess in json.loads(text)][start - first : stop - first]

    def only_scored(self, stop: int) -> int:
        """How many of the rows before `stop` taught nothing, for lack of a label or of any weight."""
        sql = "SELECT TOTAL(stop - start - labelled) FROM scores WHERE run_id = ? AND stop <= ?"
        return int(self._query(sql, self._run_id, stop)[0][0])

    def recent_loss(self, stop: int, rows: int) -> float | None:
        """The weighted mean loss over about that many rows before `stop`."""
        sql = """SELECT SUM(weighted_loss) / SUM(weight) FROM scores
                 WHERE run_id = ? AND stop > ? AND stop <= ?"""
        loss: float | None = self._query(sql, self._run_id, stop - rows, stop)[0][0]
        return loss

    def record(self, stop: int, first_number: int) -> StreamRecord:
        width = BLOCK_ROWS * max(1, -(-stop // (BLOCK_ROWS * MAX_BLOCKS)))
        sql = """SELECT MAX(stop), SUM(labelled), SUM(loss), SUM(weight), SUM(weighted_loss) FROM scores
                 WHERE run_id = ? AND stop <= ? GROUP BY start / ? ORDER BY 1"""
        ends, labelled, *sums = np.array(self._query(sql, self._run_id, stop, width), float).reshape(-1, 5).T
        return StreamRecord(ends.astype(np.int64) + first_number, labelled.astype(np.int64), *sums)

    def _overlapping(self, table: str, column: str, start: int, stop: int) -> list[tuple[int, bytes]]:
        # The bound on `stop` lets the index end the scan: no entry is longer than a batch.
        sql = f"""SELECT start, {column} FROM {table}
                  WHERE run_id = ?1 AND stop > ?2 AND stop < ?3 + {BATCH_ROWS} AND start < ?3 ORDER BY stop"""
        return self._query(sql, self._run_id, start, stop)


def _to_arrow(rows: pd.DataFrame) -> bytes:
    table = pa.table({str(name): pa.array(column, from_pandas=True) for name, column in rows.items()})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def _from_arrow(batches: list[bytes]) -> pd.DataFrame:
    tables = [pa.ipc.open_stream(batch).read_all() for batch in batches]
    whole = pa.concat_tables(tables, promote_options="permissive")
    rows: pd.DataFrame = whole.to_pandas(use_threads=False, types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    return rows
