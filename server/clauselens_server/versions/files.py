"""A file of new rows, or of late labels, goes into a version's log: monitoring with no program to write."""

from contextlib import closing
from functools import partial
from hashlib import sha256
from pathlib import Path

import pandas as pd

from clauselens.errors import DataError
from clauselens.schema import Schema
from clauselens.tables import Limits
from clauselens.tables.formats.containers import limits_for
from clauselens.tables.notes import listed, quoted
from clauselens.tables.pieces import Piece, read_pieces
from clauselens_server.reading.readers import Readers
from clauselens_server.records.versions import FileReceipt, LabelsReceipt
from clauselens_server.versions.served import Served

_COLUMNS_NAMED = 10  # in a refusal


def log_file(readers: Readers, served: Served, source: Path, key: str | None) -> FileReceipt:
    """Log its rows, and join their labels if it has the target's column."""
    columns = served.version.columns
    table = _read(readers, served, source, columns)
    keys = _keys_by_content(table[list(columns)]) if key is None else _keys_in(table, key)
    logged = served.log_rows(table, keys)
    has_labels = served.kind.has_target and served.model.target.name in table
    labels = _join_labels(served, table, keys) if has_labels else None
    return FileReceipt(rows=len(table), logged=logged, labels=labels)


def label_from_file(readers: Readers, served: Served, source: Path, key: str | None) -> FileReceipt:
    """It needs only the key and the target."""
    if key is None:
        raise DataError("Name the key column, by which labels find their rows.")
    table = _read(readers, served, source, {})
    return FileReceipt(rows=len(table), labels=_join_labels(served, table, _keys_in(table, key)))


def _read(readers: Readers, served: Served, source: Path, schema: Schema) -> pd.DataFrame:
    """Columns outside the schema are read as text."""
    reading = partial(read_pieces, source, schema, served.version.reading, limits_for(source, Limits()))
    with closing(readers.stream(reading, source)) as read:
        pieces = [piece.rows for piece in read if isinstance(piece, Piece)]
    if not any(map(len, pieces)):
        raise DataError("Expected at least one row, found none.")
    return pd.concat(pieces)


def _keys_in(table: pd.DataFrame, key: str) -> list[str]:
    keys = _column(table, key).astype("str").str.strip()
    for row in keys.index[keys.isna() | (keys == "")]:
        raise DataError(f"Row {row:,}, column {quoted(key)}: expected a key, found an empty cell.")
    for row in keys.index[keys.duplicated()]:
        raise DataError(f"Row {row:,}, column {quoted(key)}: an earlier row has the key {quoted(keys[row])}.")
    return keys.tolist()


def _keys_by_content(rows: pd.DataFrame) -> list[str]:
    """So the same rows in the same order are logged once, also if they come again with their labels."""
    hashes = pd.util.hash_pandas_object(rows, index=False).to_numpy()
    file = sha256(hashes.tobytes()).hexdigest()[:16]
    return [f"{file}-{row}" for row in range(len(rows))]


def _join_labels(served: Served, table: pd.DataFrame, keys: list[str]) -> LabelsReceipt:
    names = served.model.target.columns if served.kind.has_target else ()
    labels = pd.DataFrame({name: _column(table, name) for name in names}, dtype=object)
    return served.add_labels(keys, labels.where(labels.notna(), None).to_dict("records"))


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    if name not in table:
        raise DataError(f"Expected a column {quoted(name)}, found {listed(table.columns, _COLUMNS_NAMED)}.")
    return table[name]
