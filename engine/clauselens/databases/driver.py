"""What each kind of database answers, and Arrow's types as the reader of tables takes them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from clauselens.databases.url import DatabaseUrl
from clauselens.errors import DatabaseError
from clauselens.tables.formats.parquet import DECLARED_TEXT
from clauselens.tables.notes import quoted

BATCH_ROWS = 2**15

_DAYS_IN_A_MONTH = 30  # as PostgreSQL and DuckDB count when they compare intervals
_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])


class Driver(ABC):
    """An open connection. Unless it is `writable`, nothing that it is asked can change the database."""

    dialect: ClassVar[str]
    errors: ClassVar[tuple[type[Exception], ...]]
    """What its library raises."""

    @abstractmethod
    def __init__(self, url: DatabaseUrl, writable: bool) -> None: ...

    @abstractmethod
    def tables(self) -> list[tuple[str, ...]]:
        """The names of the tables and views, with their schema unless that can be left out."""

    @abstractmethod
    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        """The rows of one SELECT. A column's type may differ from batch to batch."""

    @abstractmethod
    def create(self, name: tuple[str, ...], rows: pa.RecordBatchReader) -> None:
        """A new table, which appears whole or not at all."""

    @abstractmethod
    def close(self) -> None: ...


def identifier(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def existing_file(url: DatabaseUrl) -> Path:
    if not url.path.is_file():
        raise DatabaseError(f"Cannot open the database: there is no file {quoted(url.path.absolute(), 200)}.")
    return url.path.resolve()


def typed_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
    """A batch of a database whose columns have one type each."""
    columns = [_plain(column) for column in batch.columns]
    fields = [
        pa.field(field.name, column.type, metadata=DECLARED_TEXT if _is_text(field.type) else None)
        for field, column in zip(batch.schema, columns, strict=True)
    ]
    return pa.RecordBatch.from_arrays(columns, schema=pa.schema(fields))


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_dictionary(kind))


def _plain(column: pa.Array) -> pa.Array:
    if pa.types.is_interval(column.type):
        return _durations(column)
    return column.cast(pa.string()) if _is_text(column.type) else column


def _durations(column: pa.Array) -> pa.Array:
    """As text, such as 2 days 04:00:00."""
    parts = np.frombuffer(column.buffers()[1], _INTERVAL, len(column), column.offset * _INTERVAL.itemsize)
    days = parts["months"].astype(np.int64) * _DAYS_IN_A_MONTH + parts["days"]
    spans = days.astype("m8[D]") + (parts["nanoseconds"] // 1000).astype("m8[us]")
    places, distinct = pd.factorize(np.where(column.is_null(), np.timedelta64("NaT"), spans))
    texts = pa.array([str(pd.Timedelta(span)) for span in distinct], pa.string())
    return texts.take(pa.array(places, mask=places < 0))
