"""Reading new rows as a run's first table was read. What is let into the feed log must be learnable."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from clauselens.errors import DataError
from clauselens.model.target import Label, Target, class_labels
from clauselens.model.task.numbers import checked_values
from clauselens.schema import Schema
from clauselens.tables import Limits, read_by_schema, read_records
from clauselens.tables.checks.target import TARGET_COLUMNS, TargetColumn
from clauselens.tables.notes import quoted
from clauselens.tables.scores import with_log_odds
from clauselens.tables.values.levels import name_key
from clauselens.tables.values.zones import in_its_zone
from clauselens.tables.weights import check_weights
from clauselens_server.reading.readers import Readers
from clauselens_server.records.runs import Run
from clauselens_server.settings import in_words

Records = Sequence[Mapping[str, object]]


def rows_to_learn(
    rows: Records | pd.DataFrame | Path,
    run: Run,
    schema: Schema,
    optional: set[str],
    readers: Readers,
    first: pd.DataFrame,
) -> pd.DataFrame:
    """With the columns of `first`, the run's first table. Those in `optional` may be absent."""
    if isinstance(rows, Path):
        # A file shows its own decimal mark.
        options = run.reading.model_copy(update={"decimal": None})
        table = readers.call(partial(read_by_schema, rows, dict(schema), optional, options), rows)
        _refuse_unknown_columns([dict.fromkeys(table.columns)], schema, where="The file")
        absent = {name: schema[name] for name in schema if name not in table.columns}
        table = table.join(read_records([{}], absent, absent).reindex(table.index))[list(schema)]
    else:
        records = _as_records(rows) if isinstance(rows, pd.DataFrame) else rows
        _refuse_unknown_columns(records, schema)
        refuse_huge_cells(records, Limits().max_cell_bytes)
        table = read_records(records, schema, optional, run.reading)
    if table.empty:
        raise DataError("Expected at least one row to feed, found none.")
    if run.imitates not in (None, run.target):
        table = with_log_odds(table, str(run.imitates), run.target, first)
    if run.task:
        _check_target(table[run.target], run, TARGET_COLUMNS[run.task])
    if run.exposure is not None or run.settings.get("loss"):
        checked_values(run.predicts.number_task, table[run.target])
        run.predicts.observe(table)
    if run.weight is not None:
        check_weights(table[run.weight], table[run.target].notna().to_numpy())
    # Batches of whole and of broken numbers are read back as one column, so each must fit a float.
    huge = [name for name, column in table.items() if column.dtype.kind == "i" and column.abs().max() > 2**53]
    return table.astype(dict.fromkeys(huge, np.float64))


def classes_with(batch: pd.DataFrame, run: Run) -> tuple[Label, ...]:
    """The run's classes once it has these rows. Raises if they would be too many."""
    y = TARGET_COLUMNS[run.task].distinct_labels(batch[run.target]) if run.task else None
    if y is None or y.empty:
        return run.classes
    return Target(run.target, run.classes).with_classes(class_labels(y, len(y))).classes


def refuse_huge_cells(rows: Records, most_bytes: int) -> None:
    """Cells sent as JSON have the same limit as those of a file."""
    surely_within = most_bytes // 4  # characters: none takes more than four bytes
    for number, row in enumerate(rows):
        for name, cell in row.items():
            is_long = isinstance(cell, str) and len(cell) > surely_within
            if is_long and len(str(cell).encode(errors="replace")) > most_bytes:
                raise DataError(
                    f"Row {number:,}, column {quoted(name)}: the cell is over the limit of "
                    f"{in_words(most_bytes)} (CLAUSELENS_MAX_CELL_BYTES)."
                )


def _as_records(table: pd.DataFrame) -> Records:
    dates = table.select_dtypes("datetime").columns
    table = table.assign(**{name: in_its_zone(table[name]).astype("str") for name in dates})
    plain = table.astype(object).where(table.notna(), None)
    return [{str(name): value for name, value in row.items()} for row in plain.to_dict("records")]


def _refuse_unknown_columns(rows: Records, schema: Schema, where: str | None = None) -> None:
    """A misspelt target would otherwise make every row one without a label."""
    known = {name_key(name) for name in schema}
    for number, row in enumerate(rows):
        for name in row.keys() - schema.keys():
            if name_key(name) not in known:
                raise DataError(
                    f"{where or f'Row {number:,}'} has a column {quoted(name)} that the run lacks."
                )


def _check_target(y: pd.Series, run: Run, column: TargetColumn) -> None:
    if run.settings.get("link") == "log":
        for row in np.flatnonzero(y.to_numpy(np.float64, na_value=np.nan) < 0):
            raise DataError(
                f"Row {row:,}, column {quoted(run.target)}: a log link takes 0 or more, not {y.iloc[row]}."
            )
    if y.dtype.kind != "f":
        return
    values = y.to_numpy(np.float64, na_value=np.nan)
    for row in np.flatnonzero(column.is_unfit(values)):
        raise DataError(
            f"Row {row:,}, column {quoted(run.target)}: expected {column.expects}, found {values[row]}."
        )
