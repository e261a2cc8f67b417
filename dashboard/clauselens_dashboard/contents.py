"""Everything that the dashboard shows. A new page, tab or action is one module and one line here."""

from collections.abc import Callable

from dash import Dash

from clauselens_dashboard.checklist import imitation, live
from clauselens_dashboard.pages import compare, start
from clauselens_dashboard.pages.setup import page as setup
from clauselens_dashboard.run import header, retrain, tsetlin
from clauselens_dashboard.run.page import RunPage
from clauselens_dashboard.run.parts import Action, LiveView, Tab
from clauselens_dashboard.run.tabs import clauses, errors, feature, moments, rows, stream, tune
from clauselens_dashboard.sharing import downloads, scoring
from clauselens_dashboard.shell.routing import Page
from clauselens_server.workspace import Workspace

LIVE_VIEWS: dict[str, LiveView] = {
    "tsetlin": tsetlin.LIVE_VIEW,
    "checklist": live.LIVE_VIEW,
}

TABS: list[Tab] = [
    rows.TAB,
    clauses.TAB,
    errors.CLASSES_TAB,
    errors.VALUES_TAB,
    feature.TAB,
    imitation.TAB,
    stream.TAB,
    moments.TAB,
    tune.TAB,
]

ACTIONS: list[Action] = [
    downloads.REPORT,
    header.DOWNLOAD_MODEL,
    downloads.CODE,
    scoring.ACTION,
    compare.ACTION,
    retrain.ACTION,
]

RUN_PAGE = RunPage(LIVE_VIEWS, TABS, ACTIONS)

PAGES: list[Page] = [
    start.PAGE,
    setup.PAGE,
    Page("/runs/{run_id}", RUN_PAGE.layout),
    compare.PAGE,
]

WIRING: list[Callable[[Dash, Workspace], None]] = [
    start.wire,
    setup.wire,
    RUN_PAGE.wire,
    rows.wire,
    live.wire,
    stream.wire,
    tune.wire,
    scoring.wire,
    retrain.wire,
    compare.wire,
]
"""Each adds its module's callbacks to the app."""
