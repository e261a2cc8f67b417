"""A run's own copy of its first table, and that table joined with its fed rows."""

import threading
from collections import OrderedDict
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clauselens.schema import ColumnSchema, Schema
from clauselens.tables import schema_of
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.records.runs import Run
from clauselens_server.store.feed_log import FeedLog
from clauselens_server.store.files import damaged, replacing
from clauselens_server.store.parquet import read_table, write_table

TABLE = "table.parquet"
ROLES = "roles.npy"
JOINS_KEPT = 3


def write_first_rows(folder: Path, table: pd.DataFrame, roles: NDArray[np.uint8]) -> None:
    with replacing(folder / TABLE) as partial:
        write_table(partial, table)
    with replacing(folder / ROLES) as partial, partial.open("wb") as file:
        np.save(file, roles)


class RunTable:
    def __init__(self, run: Run, folder: Path, log: FeedLog, window: int) -> None:
        try:
            roles = np.load(folder / ROLES, allow_pickle=False)
        except (OSError, ValueError, EOFError) as error:
            raise damaged(folder / ROLES) from error
        table = read_table(folder / TABLE)
        self.first = RunRows(table, roles, run.learnt, run.features, run.id, weight=run.weight)
        self._log, self._window = log, window
        self._joins: OrderedDict[tuple[int, int | None], RunRows] = OrderedDict()
        self._newest_fed = self.first.table.iloc[:0]
        self._lock = threading.Lock()

    @cached_property
    def schema(self) -> Schema:
        """How further rows are read. A column that has been empty must keep to one type from now on."""
        table, schema = self.first.table, schema_of(self.first.table)
        for name in table.columns[table.isna().all()]:
            numeric = name in self.first.features and table[name].dtype.kind == "f"
            schema[name] = ColumnSchema("number" if numeric else "text")
        return schema

    def rows(self, learnt: int, also: int | None = None) -> RunRows:
        """With the last fed rows before offset `learnt`, and the one at offset `also`."""
        start = max(0, learnt - self._window)
        if also is not None and start <= also < learnt:
            also = None
        if not learnt and also is None:
            return self.first
        with self._lock:
            rows = self._joins.pop((learnt, also), None) or self._join(start, learnt, also)
            self._joins[learnt, also] = rows
            if len(self._joins) > JOINS_KEPT:
                self._joins.popitem(last=False)
            return rows

    def as_stored(self, batch: pd.DataFrame, offset: int) -> pd.DataFrame:
        """Rows to follow so many fed ones, with any columns that the run makes for itself."""
        return batch

    def model_file(self, data: bytes, offset: int) -> bytes:
        """What users download, from the bytes that the estimator wrote after so many fed rows."""
        return data

    def _join(self, start: int, stop: int, also: int | None) -> RunRows:
        first = self.first
        parts, guesses = [self._fed_window(start, stop)], [self._guesses(start, stop)]
        if also is not None:
            place = int(also >= stop)
            parts.insert(place, self._fed(also, also + 1))
            guesses.insert(place, self._guesses(also, also + 1))
        fed = _stacked(parts)
        roles = np.full(len(fed), Role.FED, np.uint8)
        if first.target:
            roles[fed[first.target].isna().to_numpy()] = Role.UNLABELLED
        table = _stacked([first.table, fed])
        roles = np.append(first.roles, roles)
        return replace(first, table=table, roles=roles, first_guesses=pd.concat(guesses))

    def _fed_window(self, start: int, stop: int) -> pd.DataFrame:
        """Reads only what is new since the last call, as a slow stream has a batch for every row."""
        base = len(self.first.table)
        known = self._newest_fed.loc[base + start : base + stop - 1]
        if known.empty or known.index[0] != base + start:
            known = known.iloc[:0]
        have = start + len(known)
        window = _stacked([known, self._fed(have, stop)]) if have < stop else known
        if stop and (self._newest_fed.empty or window.index[-1] > self._newest_fed.index[-1]):
            self._newest_fed = window
        return window

    def _fed(self, start: int, stop: int) -> pd.DataFrame:
        base = len(self.first.table)
        return self._log.read(start, stop).set_axis(pd.RangeIndex(base + start, base + stop))

    def _guesses(self, start: int, stop: int) -> pd.Series:
        guesses = self._log.guesses(start, stop)
        number = len(self.first.table) + start
        return pd.Series(guesses, pd.RangeIndex(number, number + len(guesses)), dtype=object)


def _stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """An empty frame has no say in the types."""
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1])
