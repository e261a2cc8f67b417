"""A model as one query. Whatever types a table has, it gives the model's answer, NULL or an error."""

import re
from collections.abc import Sequence
from typing import Any

from clauselens.databases.driver import identifier
from clauselens.encoding.conditions import sql_constant
from clauselens.errors import SettingError
from clauselens.export.checks import check_rows
from clauselens.export.protocol import Export, ExportOptions
from clauselens.export.source import Exportable
from clauselens.export.sql.dialects import DIALECTS, dialect_named
from clauselens.export.sql.query import ROW, ScoringQuery

_OPENING = """\
A ClauseLens model for {databases}. It returns the table's rows, numbered, with a prediction for each.
That is NULL where a cell cannot be read, such as a word among numbers.
In PostgreSQL, first run SET jit = off: compiling a long query takes longer than running it.

To check it, make this table of made-up rows, and let the query read it. Each must get what it expects.
CREATE TEMPORARY TABLE clauselens_check AS WITH made_up({names}) AS (VALUES
  {rows}
) SELECT * FROM made_up;"""


class SqlExport(Export):
    name, title, suffix, media_type = "sql", "SQL", ".sql", "application/sql"
    about = "A query on the table “{table}”."
    interval = "prediction_low and prediction_high"
    dialects = {name: dialect.title for name, dialect in DIALECTS.items() if name}  # noqa: RUF012

    def write(self, model: Exportable, options: ExportOptions) -> bytes:
        return to_sql(model, options.table, options.coverage, options.dialect).encode()


def to_sql(
    model: Exportable, table: str | Sequence[str], coverage: float | None = None, dialect: str | None = None
) -> str:
    """`table` is one name, taken as typed, or the parts of one, such as `("sales", "loans")`.

    A `coverage` adds the columns `prediction_low` and `prediction_high`.
    """
    parts = [table] if isinstance(table, str) else list(table)
    if not parts or not all(parts):
        raise SettingError(f"table: expected the name of a table, found {table!r}.")
    chosen = dialect_named(dialect)
    query = ScoringQuery(model, identifier(*parts), chosen, coverage)
    has_clash = not query.results.keys().isdisjoint(map(str.lower, model.encoder.features))
    return _opening(model, chosen.title) + query.selecting(f"t.{ROW}" if has_clash else "t.*", query.results)


def _opening(model: Exportable, databases: str) -> str:
    """A comment. Names and levels may hold line breaks, so every line of it is marked."""
    names = [*map(identifier, model.encoder.features), "clauselens_expected"]
    rows = [_values([*check["row"].values(), check["prediction"]]) for check in check_rows(model)]
    text = _OPENING.format(databases=databases, names=", ".join(names), rows=",\n  ".join(rows))
    return "".join(f"-- {line}".rstrip(" " if not line else "") + "\n" for line in re.split("[\r\n]", text))


def _values(cells: Sequence[Any]) -> str:
    return f"({', '.join('NULL' if cell is None else sql_constant(cell) for cell in cells)})"
