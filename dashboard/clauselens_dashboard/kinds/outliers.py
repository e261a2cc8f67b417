"""The pages of a run that finds unusual rows."""

from clauselens_dashboard.kinds.base import Goal, KindPages
from clauselens_dashboard.outliers import goal
from clauselens_dashboard.outliers.live import LIVE_VIEW
from clauselens_dashboard.report import outliers
from clauselens_dashboard.report.document import ReportBody, ReportSubject


def report(subject: ReportSubject) -> ReportBody:
    findings = outliers.findings(subject.rows, subject.model)
    if not subject.with_rows:
        return ReportBody([findings])
    oddest, n_rows = outliers.oddest(subject.rows, subject.model)
    return ReportBody([findings, oddest], n_rows)


PAGES = KindPages(LIVE_VIEW, report, goal=Goal(goal.fields, goal.body, goal.filled_for))
