"""One version in service: it scores rows, logs them, and takes their labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import from_json, to_json

from clauselens.encoding import level_text
from clauselens.errors import DataError
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.monitor.tally import Reference
from clauselens.schema import ColumnSchema, Schema
from clauselens.storage.model_file import snapshot_from_bytes
from clauselens.tables import Limits, labels, read_records, schema_of
from clauselens.tables.checks.wild import refuse_huge
from clauselens.tables.notes import counted, listed, quoted
from clauselens_server.errors import Conflict
from clauselens_server.models.kinds import RUN_KINDS
from clauselens_server.reading.incoming import Records, refuse_huge_cells
from clauselens_server.records.rows import RunRows
from clauselens_server.records.versions import LabelsReceipt, Version
from clauselens_server.store.files import damaged
from clauselens_server.store.row_log import RowLog

MODEL, REPORT, REFERENCE, LOG = "model.clauselens", "report.html", "reference.zip", "log.db"

MOST_LABELLED = 50_000
"""Metrics and the challenger use the newest so many labelled rows, which bounds their time and memory."""

_FEW_ROWS = 20  # these are taken out of their typed columns once, which would else be most of the work

Keys = Sequence[str | int]


@dataclass(frozen=True)
class LabelledRows:
    keys: list[str]
    X: pd.DataFrame
    y: pd.Series


class Served:
    def __init__(self, version: Version, folder: Path, most_logged: int) -> None:
        self.version, self.folder = version, folder
        self.kind = RUN_KINDS[version.model]
        self.model = snapshot_from_bytes(stored(folder / MODEL)).model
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
        table = read_records(records, version.columns, options=version.reading)
        if len(table) <= _FEW_ROWS:
            table = pd.DataFrame(table.to_numpy(object), columns=table.columns, dtype=object)
        no_rows = RunRows(table, np.zeros(0, np.uint8), version.target, tuple(version.columns))
        answer = self.kind.predictions(no_rows, self.model, table, coverage)
        if n_reasons and "reasons" not in answer:
            reasons = MODEL_KINDS[self.model.kind].reasons(self.model, table, n_reasons)
            answer["reasons"] = [list(filter(None, own)) for own in reasons.tolist()]
        if version.log:
            cells = _to_cells(table)
            if max(map(len, cells)) > self._most_cell_bytes:
                refuse_huge_cells(records, self._most_cell_bytes)
            answer["logged"] = self.log.append(cells, None if keys is None else list(map(str, keys)))
        return answer

    def add_labels(self, keys: Keys, given: Sequence[object]) -> LabelsReceipt:
        """All of them or, if one cannot be read, none. A null label is passed over."""
        if not self.kind.has_target:
            raise Conflict("This version finds unusual rows, so it takes no labels.")
        if not self.version.log:
            raise Conflict("This version keeps no log, so there are no rows to join labels to.")
        if beside := self.model.target.task.beside:
            raise Conflict(f"A label alone says nothing here: it would need its {beside[0]!r} too.")
        _require_one_each(keys, given, "label")
        y = self._read_labels(given)
        return self.log.add_labels([str(keys[row]) for row in y.index], [to_json(x).decode() for x in y])

    def rows(self, start: int, stop: int) -> pd.DataFrame:
        return _from_cells(self.log.cells(start, stop), self.version.columns)

    def labelled(self) -> LabelledRows:
        found = self.log.labelled(MOST_LABELLED)
        keys, cells, texts = ([row[part] for row in found] for part in range(3))
        y = pd.Series(from_json(f"[{','.join(texts)}]"), name=self.version.target)  # type: ignore[arg-type]
        return LabelledRows(keys, _from_cells(cells, self.version.columns), y)  # type: ignore[arg-type]

    def _read_labels(self, given: Sequence[object]) -> pd.Series:
        name, classes = self.version.target, self.version.classes
        schema = schema_of(pd.DataFrame({name: classes})) if classes else {name: ColumnSchema("number")}
        y = read_records([{name: label} for label in given], schema, options=self.version.reading)[
            name
        ].dropna()
        if not classes:
            refuse_huge(name, y.to_numpy(np.float64))
            return y.astype(np.float64)
        numbers = self.model.target.class_numbers(labels(y))
        for row in y.index[numbers < 0]:
            raise DataError(
                f"Label {row:,}: expected one of {listed(map(level_text, classes), 10)}, "
                f"found {quoted(given[row])}. None was joined."
            )
        return pd.Series([classes[number] for number in numbers], y.index, object)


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
    cells = table.to_numpy(object)
    return list(map(to_json, np.where(pd.isna(cells), None, cells).tolist()))


def _from_cells(cells: Sequence[bytes], schema: Schema) -> pd.DataFrame:
    table = pd.DataFrame(from_json(b"[" + b",".join(cells) + b"]"), columns=list(schema), dtype=object)
    for name, column in schema.items():
        if column.kind == "date":
            table[name] = pd.to_datetime(table[name], format="ISO8601")
        elif column.kind in ("number", "boolean"):
            table[name] = table[name].astype(float if column.kind == "number" else "boolean")
    return table.infer_objects()
