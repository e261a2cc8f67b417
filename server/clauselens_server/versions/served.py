"""One version in service: it scores rows, logs them, and takes their labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic_core import from_json, to_json

from clauselens.errors import DataError
from clauselens.monitor.tally import Reference
from clauselens.schema import Schema
from clauselens.storage.model_file import snapshot_from_bytes
from clauselens.tables import Limits, read_records
from clauselens.tables.notes import counted
from clauselens_server.errors import Conflict
from clauselens_server.models.kinds import RUN_KINDS
from clauselens_server.reading.incoming import Records, refuse_huge_cells
from clauselens_server.records.versions import LabelsReceipt, Version
from clauselens_server.store.files import damaged
from clauselens_server.store.row_log import RowLog

MODEL, REPORT, REFERENCE, LOG = "model.clauselens", "report.html", "reference.zip", "log.db"

MOST_LABELLED = 50_000
"""Metrics and the challenger use the newest so many labelled rows, which bounds their time and memory."""

_FEW_ROWS = 20  # for these, making typed columns would take longer than scoring them

Keys = Sequence[str | int]


@dataclass(frozen=True)
class LabelledRows:
    keys: list[str]
    X: pd.DataFrame
    y: pd.DataFrame
    """The target's columns."""


class Served:
    def __init__(self, version: Version, folder: Path, most_logged: int) -> None:
        self.version, self.folder = version, folder
        self.kind = RUN_KINDS[version.model]
        self.model = snapshot_from_bytes(stored(folder / MODEL)).model
        self.reference = None
        if version.reference_rows:
            self.reference = Reference.from_bytes(stored(folder / REFERENCE), self.model, version.columns)
        self.log = RowLog(folder / LOG, most_logged)
        self._most_cell_bytes = Limits().max_cell_bytes

    def predict(
        self, records: Records, keys: Keys | None, coverage: float | None, n_reasons: int
    ) -> dict[str, Any]:
        """Returns once the rows are in the log."""
        version = self.version
        if keys is not None:
            _require_one_each(keys, records, "row")
        is_few = len(records) <= _FEW_ROWS
        table = read_records(records, version.columns, options=version.reading, as_objects=is_few)
        answer = self.kind.served(self.model, table, coverage, n_reasons)
        if version.log:
            cells = _to_cells(table)
            if max(map(len, cells)) > self._most_cell_bytes:
                refuse_huge_cells(records, self._most_cell_bytes)
            answer["logged"] = self.log.append(cells, None if keys is None else list(map(str, keys)))
        return answer

    def log_rows(self, table: pd.DataFrame, keys: Sequence[str]) -> int:
        """Returns how many were new. The monitor scores them when it reads the log."""
        if not self.version.log:
            raise Conflict("This version keeps no log. Turn it on, and send the rows again.")
        return self.log.append(_to_cells(table[list(self.version.columns)]), keys)

    def add_labels(self, keys: Keys, given: Sequence[object]) -> LabelsReceipt:
        """All of them or, if one cannot be read, none. A null label is passed over."""
        if not self.kind.has_target:
            raise Conflict("This version finds unusual rows, so it takes no labels.")
        if not self.version.log:
            raise Conflict("This version keeps no log, so there are no rows to join labels to.")
        _require_one_each(keys, given, "label")
        y = self._read_labels(given)
        texts = [cells.decode() for cells in _to_cells(y)]
        return self.log.add_labels([str(keys[row]) for row in y.index], texts)

    def rows(self, start: int, stop: int) -> pd.DataFrame:
        return _from_cells(self.log.cells(start, stop), self.version.columns)

    def labelled(self) -> LabelledRows:
        found = self.log.labelled(MOST_LABELLED)
        keys, cells, texts = [row[0] for row in found], [row[1] for row in found], [row[2] for row in found]
        y = pd.DataFrame(from_json(f"[{','.join(texts)}]"), columns=list(self.model.target.columns))
        return LabelledRows(keys, _from_cells(cells, self.version.columns), y)

    def _read_labels(self, given: Sequence[object]) -> pd.DataFrame:
        """A label is a value. With an exposure or an event, it is an object of the target's columns."""
        target = self.model.target
        schema = target.schema
        blank = dict.fromkeys(schema)
        records = [label if isinstance(label, dict) else {target.name: label} for label in given]
        records = [blank if record.get(target.name, "") is None else record for record in records]
        y = read_records(records, schema, options=self.version.reading).dropna(subset=target.name)
        try:
            return target.checked(y)
        except DataError as error:
            raise DataError(f"{error} None was joined.") from error


def stored(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise damaged(path) from error


def _require_one_each(keys: Keys, values: Sequence[object], noun: str) -> None:
    if len(keys) != len(values):
        raise DataError(f"keys: expected one for each of {counted(len(values), noun)}, found {len(keys):,}.")


def _to_cells(table: pd.DataFrame) -> list[bytes]:
    """Each row as a JSON list."""
    cells = table.to_numpy(object, copy=True)
    cells[pd.isna(cells)] = None
    return list(map(to_json, cells.tolist()))


def _from_cells(cells: Sequence[bytes], schema: Schema) -> pd.DataFrame:
    table = pd.DataFrame(from_json(b"[" + b",".join(cells) + b"]"), columns=list(schema), dtype=object)
    for name, column in schema.items():
        if column.kind == "date":
            table[name] = pd.to_datetime(table[name], format="ISO8601")
        elif column.kind in ("number", "boolean"):
            table[name] = table[name].astype(float if column.kind == "number" else "boolean")
    return table.infer_objects()
