"""Running a model's query on a real table, and comparing it row by row with the model itself."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow.parquet

from clauselens.arrays import Array, Bools, Codes
from clauselens.databases import DatabaseConnection, connected
from clauselens.databases.driver import identifier
from clauselens.encoding import MISSING
from clauselens.errors import DatabaseError
from clauselens.export.source import Exportable, Variables
from clauselens.export.sql.cells import cell_reader
from clauselens.export.sql.dialects import SqlDialect, dialect_named
from clauselens.export.sql.query import FOUND, ScoringQuery
from clauselens.model.clause_set import ClauseSet
from clauselens.tables import ReadOptions, read_by_schema
from clauselens.tables.notes import counted, quoted

DEFAULT_ROWS = 10_000
_TOLERANCE = 1e-9  # a database's exp() may round otherwise


@dataclass(frozen=True)
class Verification:
    rows: int
    unanswered: int  # rows for which the query gives NULL
    different: int  # rows for which it gives another prediction or score
    causes: dict[str, str]  # a sentence for each column behind those
    warnings: dict[str, str]  # and for each that is read alike, but hardly as it was in training

    @property
    def agrees(self) -> bool:
        return not (self.unanswered or self.different)


def verify(
    model: Exportable, url: str, query: str, rows: int = DEFAULT_ROWS, options: ReadOptions | None = None
) -> Verification:
    """On the first rows of a table or query. `options` are those that the training file was read with."""
    model = model.by_output
    lenient = (options or ReadOptions()).updated({"lenient": True})
    with connected(url) as database, TemporaryDirectory() as folder:
        dialect, path = dialect_named(database.dialect), Path(folder, "result.parquet")
        source = f"(SELECT * FROM (\n{database.select(query)}\n) AS given LIMIT {rows:d})"
        _fetch(database, f"SELECT * FROM {source} AS t LIMIT 1", path)
        read_by_schema(path, model.encoder.schema, options=lenient, on_note=_ignore)  # names an absent column
        try:
            _fetch(database, ScoringQuery(model, source, dialect, None).auditing(), path)
        except DatabaseError as error:
            raise _with_its_column(error, model, url, dialect, source, path) from None
        table = read_by_schema(path, model.encoder.schema, options=lenient, on_note=_ignore)
        result = pyarrow.parquet.ParquetFile(path).read()
    found = dict(zip(result.column_names, result.columns, strict=True))
    return _compared(
        model, table, {name: np.array(cells.to_pylist(), object) for name, cells in found.items()}
    )


def _compared(model: Exportable, table: pd.DataFrame, found: dict[str, Array]) -> Verification:
    codes = model.encoder.encode(table)
    unanswered = pd.isna(found[f"{FOUND}prediction"])
    different = ~unanswered & ~_same_answers(model, codes, found)
    causes: dict[str, str] = {}
    warnings: dict[str, str] = {}
    for position in model.encoder.cell_fields.tolist():
        field, in_query = model.encoder.fields[position], found[f"{FOUND}code_{position}"]
        column = field.feature
        cells = found.get(column, table[column].to_numpy())
        is_unread = unanswered & (found.get(f"{FOUND}unread_{position}") == 1)
        is_misread = different & (in_query != codes[position])
        is_unknown = codes[position] == field.other
        if is_unread.any():
            example = quoted(cells[is_unread.argmax()])
            causes.setdefault(column, f"The query cannot read {_some(is_unread)}, such as {example}.")
        elif is_misread.any():
            at = is_misread.argmax()
            theirs, ours = (quoted(field.label(int(code))) for code in (in_query[at], codes[position, at]))
            example = f"{quoted(cells[at])} is {theirs} to the query, but {ours} to the model"
            causes.setdefault(column, f"The query misreads {_some(is_misread)}: {example}.")
        elif is_unknown.any() and (is_unknown | (codes[position] == MISSING)).all():
            warnings[column] = f"The model knows none of its levels, such as {quoted(cells[is_unknown][0])}."
    if not causes and (unanswered | different).any():
        causes = dict.fromkeys(model.encoder.text_features, "The query may split this text into other words.")
    return Verification(len(table), int(unanswered.sum()), int(different.sum()), causes, warnings)


def _same_answers(model: Exportable, codes: Codes, found: dict[str, Array]) -> Bools:
    given, right = found[f"{FOUND}prediction"], model.predictions(codes)
    same: Bools = _close(given, right) if right.dtype.kind == "f" else given == right.astype(object)
    scores = [cells for name, cells in found.items() if name.startswith(f"{FOUND}clauselens_score")]
    if scores and isinstance(model, ClauseSet):
        low, high = model.score_limits or (-np.inf, np.inf)
        same &= _close(np.column_stack(scores), model.scores(codes).clip(low, high)).all(axis=1)
    return same


def _close(given: Array, right: Array) -> Bools:
    return np.asarray(np.isclose(given.astype(float), right, _TOLERANCE, _TOLERANCE * np.abs(right).max()))


def _with_its_column(
    error: DatabaseError, model: Exportable, url: str, dialect: SqlDialect, source: str, path: Path
) -> DatabaseError:
    """A database's message seldom says where it failed, so each column is tried alone."""
    for given in Variables(model.encoder).inputs:
        cell = cell_reader(dialect, given, f"t.{identifier(given.column)}").cell
        try:
            with connected(url) as database:
                _fetch(database, f"SELECT {cell} AS cell FROM {source} AS t", path)
        except DatabaseError as own:
            return DatabaseError(f"Column {given.column!r}: {own}")
    return error


def _fetch(database: DatabaseConnection, query: str, to: Path) -> None:
    for _ in database.fetch(query, to):
        pass


def _some(rows: Bools) -> str:
    return counted(int(rows.sum()), "row")


def _ignore(note: object) -> None:
    """A cell that the reader doubts shows as a difference, if it makes one."""
