"""The pages of a forecast: those of a scorecard, with the series first."""

from dataclasses import replace

from clauselens_dashboard import text
from clauselens_dashboard.kinds import tsetlin
from clauselens_dashboard.kinds.base import Goal, KindPages
from clauselens_dashboard.report.document import ReportBody, ReportSubject
from clauselens_dashboard.report.forecast import forecast
from clauselens_dashboard.run import answers, row
from clauselens_dashboard.run.forecast import goal, live, section
from clauselens_dashboard.run.parts import Extension, LiveView
from clauselens_dashboard.run.viewer import Viewer
from clauselens_server.models.kinds.forecast import lags_of


def how_wrong(viewer: Viewer) -> str:
    metrics, lags = viewer.scene.moment.metrics, lags_of(viewer.run)
    if metrics.get("mae") is None:
        return answers.how_wrong(viewer)
    miss, naive_miss = text.number(metrics["mae"]), text.number(metrics.get("baseline_mae"))
    return (
        f"On held-out rows it is off by {miss} on average; repeating “{lags.naive.name}” is off by "
        f"{naive_miss}."
    )


def what_to_do(viewer: Viewer) -> str:
    return "Take the forecast away as a table, or as a report to sign."


def what_changed(viewer: Viewer) -> str:
    return answers.what_changed(viewer) if viewer.run.learnt_rows else section.answer(viewer)


def report(subject: ReportSubject) -> ReportBody:
    body = tsetlin.report(subject)
    quality, *rest = body.sections
    return replace(body, sections=[quality, forecast(subject.rows, subject.model, subject.with_rows), *rest])


LIVE_VIEW = LiveView(
    live.layout,
    live.PAINTERS,
    aside=row.layout,
    extensions={
        "model": Extension(last=[live.PATTERNS_SECTION]),
        "errors": Extension(answer=how_wrong),
        "decide": Extension(answer=what_to_do),
        "time": Extension(first=[section.SECTION], answer=what_changed),
    },
    own_actions=[section.ACTION],
)
PAGES = KindPages(LIVE_VIEW, report, goal=Goal(goal.fields, goal.body, goal.filled_for))
