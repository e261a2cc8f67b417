"""`clauselens verify`."""

from pathlib import Path

from clauselens.errors import DataError
from clauselens.estimators.kinds import MODEL_KINDS
from clauselens.estimators.loading import load_for_rows
from clauselens.export.sql.verification import verify
from clauselens.tables import ReadOptions
from clauselens.tables.notes import counted
from clauselens_cli.terminal import show, tell


def run(model: Path, url: str, query: str, rows: int) -> None:
    estimator = load_for_rows(model)
    exportable = MODEL_KINDS[estimator.model_.kind].exportable(estimator.model_)
    options = ReadOptions().updated(estimator.origin_.get("reading", {}))
    found = verify(exportable, url, query, rows, options)
    for column, warning in found.warnings.items():
        tell(f"Column {column!r}: {warning}", "Warning")
    for column, cause in found.causes.items():
        show(f"Column {column!r}: {cause}")
    if not found.agrees:
        raise DataError(
            f"Of {counted(found.rows, 'row')}, the query gives another answer than the model for "
            f"{found.different:,}, and NULL for {found.unanswered:,}."
        )
    show(f"The query gives the model's answer for each of {counted(found.rows, 'row')}.")
