"""The dashboard, added to the server's API so that both share one port."""

import dash
from dash import Dash, _dash_renderer
from dash.exceptions import PreventUpdate
from fastapi import FastAPI, Response

from clauselens_dashboard import contents
from clauselens_dashboard.pages.setup import form
from clauselens_dashboard.reporting import report_of_run
from clauselens_dashboard.shell.callbacks import show_mistake
from clauselens_dashboard.shell.layout import INDEX, shell
from clauselens_dashboard.shell.routing import route
from clauselens_server.api.app import create_api
from clauselens_server.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    api = create_api(settings, report_of_run)
    # Dash's way of saying that nothing has changed, which the server would take for a fault.
    api.add_exception_handler(PreventUpdate, lambda request, error: Response(status_code=204))
    workspace = api.state.workspace
    _dash_renderer._set_react_version("19.2.4")  # Mantine needs React 19.
    # Dash would search every loaded module for a name that it is given, which takes a third of a second.
    dash.dash.get_caller_name = lambda: __name__  # type: ignore[attr-defined]
    index = INDEX.replace("ICON", f"{settings.root_path}/assets/icon.svg")
    index = index.replace("</head>", f"<style>{form.STYLES}</style></head>")
    app = Dash(
        __name__,
        server=api,  # type: ignore[arg-type]
        backend="fastapi",  # or Dash would load its default, too
        title="ClauseLens",
        update_title=None,
        index_string=index,
        routes_pathname_prefix="/",
        requests_pathname_prefix=f"{settings.root_path}/",
        suppress_callback_exceptions=True,
        on_error=show_mistake,
        shared_storage=None,
        enable_mcp=False,
        add_log_handler=False,
    )
    app.layout = shell()
    route(app, workspace, contents.PAGES)
    for wire in contents.WIRING:
        wire(app, workspace)
    return api
