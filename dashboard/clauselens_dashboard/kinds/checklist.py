"""The pages of a checklist."""

from clauselens_dashboard.checklist.live import LIVE_VIEW
from clauselens_dashboard.kinds.base import KindPages, Predictor
from clauselens_dashboard.report import sections
from clauselens_dashboard.report.document import ReportBody, ReportSubject
from clauselens_dashboard.report.errors import error_sections

PREDICTOR = Predictor(
    hint="One short rule, to apply by hand.",
    numbers={
        "n_clauses": "Groups",
        "penalty": "Penalty an item",
        "time_limit": "Seconds at most",
        "n_bins": "Bins",
        "max_terms": "Terms of text",
        "random_state": "Seed",
    },
    menus={"solver": ("Solver", {"": "Annealing", "ilp": "Integer program", "incremental": "Incremental"})},
)


def report(subject: ReportSubject) -> ReportBody:
    rows, model = subject.rows, subject.model
    quality = sections.quality(rows, model, subject.moments)
    return ReportBody([quality, sections.checklist(model), *error_sections(rows, model)])


PAGES = KindPages(LIVE_VIEW, report, predictor=PREDICTOR)
