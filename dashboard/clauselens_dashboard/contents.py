"""Everything that the dashboard shows. A new page, tab or action is one module and one line here."""

from collections.abc import Callable

from dash import Dash

from clauselens_dashboard.run import header, tsetlin
from clauselens_dashboard.run.page import RunPage
from clauselens_dashboard.run.parts import Action, LiveView, Tab
from clauselens_dashboard.run.tabs import clauses, errors, feature, moments, rows
from clauselens_dashboard.shell.routing import Page
from clauselens_server.workspace import Workspace

LIVE_VIEWS: dict[str, LiveView] = {
    "tsetlin": tsetlin.LIVE_VIEW,
}

TABS: list[Tab] = [
    rows.TAB,
    clauses.TAB,
    errors.CLASSES_TAB,
    errors.VALUES_TAB,
    feature.TAB,
    moments.TAB,
]

ACTIONS: list[Action] = [
    header.DOWNLOAD_MODEL,
]

RUN_PAGE = RunPage(LIVE_VIEWS, TABS, ACTIONS)

PAGES: list[Page] = [
    Page("/runs/{run_id}", RUN_PAGE.layout),
]

WIRING: list[Callable[[Dash, Workspace], None]] = [
    RUN_PAGE.wire,
    rows.wire,
]
"""Each adds its module's callbacks to the app, and its routes to `app.server`."""
