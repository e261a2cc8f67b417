"""The pages of a Tsetlin Machine that predicts a column."""

from dash import html

from clauselens.model.scorecard import Scorecard
from clauselens_dashboard.kinds.base import KindPages, Predictor
from clauselens_dashboard.names import SETTING_NAMES
from clauselens_dashboard.report import record, sections
from clauselens_dashboard.report.credit import credit_sections
from clauselens_dashboard.report.document import ReportBody, ReportSubject
from clauselens_dashboard.report.errors import error_sections
from clauselens_dashboard.report.rows import explained_rows
from clauselens_dashboard.report.sections import ReportSection
from clauselens_dashboard.run import reading_cost
from clauselens_dashboard.run.tsetlin import LIVE_VIEW
from clauselens_dashboard.shell.blocks import panel
from clauselens_server.records.studies import ReadingCost

PREDICTOR = Predictor(
    hint="A weighted sum of conditions, explained exactly.",
    numbers=SETTING_NAMES,
    menus={
        "binning": ("Binning", {"": "Automatic", "quantile": "Quantiles", "uniform": "Even steps"}),
        "class_weight": ("Class weights", {"": "As they come", "balanced": "Balanced"}),
    },
)


def report(subject: ReportSubject) -> ReportBody:
    rows, model = subject.rows, subject.model
    if isinstance(model, Scorecard):
        steered, whole = record.steering(model), sections.scorecard(rows, model)
    else:
        steered, whole = {}, sections.clauses(rows, model)
    parts = [
        sections.quality(rows, model, subject.moments, subject.run.imitates),
        *_cost_of_reading(subject.reading_cost),
        *record.decisions(model, steered),
        *error_sections(rows, model),
        *credit_sections(rows, model),
        sections.drivers(rows, model),
        whole,
    ]
    if not subject.with_rows:
        return ReportBody(parts)
    shown = explained_rows(rows, model)
    return ReportBody([*parts, shown.section], len(shown.rows), shown.as_json())


def _cost_of_reading(cost: ReadingCost | None) -> list[ReportSection]:
    if cost is None:
        return []
    conclusion, figures = reading_cost.in_words(cost)
    question = "How does it compare with other models of the same training rows?"
    answer = html.P([html.Strong(conclusion), f" {figures}"])
    return [ReportSection(panel("reading-cost", "The cost of reading", question, answer))]


PAGES = KindPages(LIVE_VIEW, report, predictor=PREDICTOR)
