"""The exports as methods of an estimator."""

from collections.abc import Sequence
from typing import Any

from clauselens.export import ExportOptions, exported


class Exporting:
    model_: Any

    def export(
        self, format: str, table: str | Sequence[str] = "data", coverage: float | None = None
    ) -> bytes:
        """The file that `clauselens export --format` writes."""
        return exported(self.model_, format, ExportOptions(table, coverage))

    def to_sql(self, table: str | Sequence[str], coverage: float | None = None) -> str:
        """A query for SQLite, DuckDB or PostgreSQL that gives the table's rows with a column `prediction`.

        A `coverage` adds the ends of `predict_interval`, as `prediction_low` and `prediction_high`.
        """
        return self.export("sql", table, coverage).decode()

    def to_python(self, coverage: float | None = None) -> str:
        """A module with `predict(row: dict)` that needs only the standard library.

        A `coverage` adds `interval(row)`, which gives the ends of `predict_interval`.
        """
        return self.export("python", coverage=coverage).decode()
