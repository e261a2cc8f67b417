"""The exports as methods of an estimator."""

from collections.abc import Sequence
from typing import Any

from clauselens.export import ExportOptions, exported


class Exporting:
    model_: Any

    def export(
        self,
        format: str,
        table: str | Sequence[str] = "data",
        coverage: float | None = None,
        dialect: str | None = None,
        points: bool = False,
    ) -> bytes:
        """The file that `clauselens export --format` writes. With `points`, it predicts a row's points."""
        return exported(self.model_, format, ExportOptions(table, coverage, dialect, points))

    def to_sql(
        self, table: str | Sequence[str], coverage: float | None = None, dialect: str | None = None
    ) -> str:
        """A query that gives the table's rows with a column `prediction`. `dialect` is "sqlite", "duckdb" or
        "postgresql"; without one, it runs in all three.

        A `coverage` adds the ends of `predict_interval`, as `prediction_low` and `prediction_high`.
        """
        return self.export("sql", table, coverage, dialect).decode()

    def to_python(self, coverage: float | None = None) -> str:
        """A module with `predict(row: dict)` that needs only the standard library.

        A `coverage` adds `interval(row)`, which gives the ends of `predict_interval`.
        """
        return self.export("python", coverage=coverage).decode()

    def to_javascript(self, coverage: float | None = None) -> str:
        """An ES module with `predict(row)` that imports nothing. A `coverage` adds `interval(row)`."""
        return self.export("javascript", coverage=coverage).decode()

    def to_onnx(self) -> bytes:
        """An ONNX model with an input (rows, 1) for each column, and the outputs `score` and `prediction`."""
        return self.export("onnx")
