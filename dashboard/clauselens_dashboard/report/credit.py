"""The parts of a report that a lender's validation asks for."""

from dash import html

from clauselens.model.clause_set import ClauseSet
from clauselens.model.scorecard import as_scorecard
from clauselens_dashboard.report.errors import FEWEST_ROWS, group_columns
from clauselens_dashboard.report.sections import ReportSection
from clauselens_dashboard.run.tabs.points import card_in_points
from clauselens_dashboard.run.tabs.validation import gaps_table, gaps_words, ranking, ranking_words
from clauselens_dashboard.shell.blocks import panel
from clauselens_server.records.rows import RunRows
from clauselens_server.views.credit import discrimination, group_gaps


def credit_sections(rows: RunRows, model: ClauseSet) -> list[ReportSection]:
    """None unless the model has two classes."""
    parts = []
    if model.target.task.has_cutoff and discrimination(rows, model) is not None:
        parts.append(
            panel("ranking", "Gini, KS and information value", ranking_words(rows), ranking(rows, model))
        )
        tables = []
        for column in group_columns(rows, ()):
            groups = [group for group in group_gaps(rows, model, column) if group.rows >= FEWEST_ROWS]
            if len(groups) > 1:
                tables.append(gaps_table(column, groups))
        if tables:
            parts.append(
                panel(
                    "gaps",
                    "Gaps between groups",
                    gaps_words(rows, model),
                    html.Div(tables, className="stack"),
                )
            )
    if model.points is not None:
        parts.append(panel("points", "Points", None, card_in_points(rows, as_scorecard(model))))
    return [ReportSection(part) for part in parts]
