"""Everything that the dashboard shows. A new page, tab or action is one module and one line here."""

from collections.abc import Callable

from dash import Dash

from clauselens_dashboard.run.parts import Action, LiveView, Tab
from clauselens_dashboard.shell.routing import Page
from clauselens_server.workspace import Workspace

PAGES: list[Page] = []

LIVE_VIEWS: dict[str, LiveView] = {}
"""By kind of model."""

TABS: list[Tab] = []

ACTIONS: list[Action] = []

WIRING: list[Callable[[Dash, Workspace], None]] = []
"""Each adds its module's callbacks to the app, and its routes to `app.server`."""
