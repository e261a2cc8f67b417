"""The sections of a report on odd rows."""

from dash import html

from clauselens.outliers.model import OutlierModel
from clauselens.outliers.summary import notes
from clauselens_dashboard.outliers.parts import METHOD, columns_table, odd_row_count, reason_lines
from clauselens_dashboard.report.sections import ReportSection
from clauselens_dashboard.shell.blocks import notice, panel, table
from clauselens_server.records.rows import RunRows
from clauselens_server.views import outliers

LISTED = 100


def findings(rows: RunRows, model: OutlierModel) -> ReportSection:
    cutoff = f"A row counts as odd if its surprise is above {model.facts.cutoff:.1f}."
    body = [
        html.P([html.Strong(odd_row_count(rows, model)), f" {cutoff}"]),
        html.P(METHOD, className="muted"),
        *map(notice, notes(model)),
        columns_table(rows, model),
    ]
    return ReportSection(
        panel("findings", "Findings", "How many rows are odd, and for which columns?", *body)
    )


def oddest(rows: RunRows, model: OutlierModel) -> tuple[ReportSection, int]:
    """The section, and how many rows it shows."""
    listed = outliers.odd_rows(rows, model, outliers.chosen(rows, model)[:LISTED])
    lines = [
        [row.row, f"{row.surprise:.1f}", "yes" if row.odd else "no", reason_lines(row.reasons)]
        for row in listed
    ]
    body = table(["Row", "Surprise", "Odd", "Reasons"], lines, numeric=[0, 1])
    question = "Which rows are least like the rest, and why? They are numbered from 0."
    return ReportSection(panel("oddest", "Oddest rows", question, body)), len(listed)
