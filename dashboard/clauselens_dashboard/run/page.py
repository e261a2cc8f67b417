"""The Run page, put together from a live view, tabs and actions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dash import ALL, Dash, Input, Output, dcc, html
from dash.development.base_component import Component
from fastapi import WebSocket

from clauselens_dashboard.run import group, header
from clauselens_dashboard.run.parts import Action, LiveView, Painter, Tab
from clauselens_dashboard.run.socket import InSight, stream_page
from clauselens_dashboard.run.tab_strip import TabStrip
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.routing import Visit
from clauselens_server.records.runs import Run
from clauselens_server.workspace import Workspace


@dataclass(frozen=True)
class RunPage:
    live_views: Mapping[str, LiveView]
    tabs: Sequence[Tab]
    actions: Sequence[Action]

    def layout(self, visit: Visit) -> Component:
        run = visit.workspace.runs.get(visit.parts["run_id"])
        viewer, view = Viewer(visit.workspace, run, visit.query), self.live_views[run.model]
        actions = [action for action in view.actions_from(self.actions) if action.suits(run)]
        aside = html.Div(view.aside(viewer), className="aside") if view.aside else None
        tabs = TabStrip.of_run(view.tabs_from(self.tabs), run).layout(viewer)
        parts = [
            dcc.Store(id="run-id", data=run.id),
            dcc.Store(id="earlier-moment"),
            dcc.Store(id="run-opened"),
            dcc.Store(id="run-controls"),
            header.layout(viewer, actions),
            html.Div([group.layout(), view.layout(viewer), aside, tabs], className="run-body"),
        ]
        return html.Div(parts, className="run")

    def wire(self, app: Dash, workspace: Workspace) -> None:
        async def live(socket: WebSocket, run_id: str) -> None:
            await stream_page(socket, workspace, run_id, self.painters)

        app.server.add_api_websocket_route("/runs/{run_id}/live", live)
        # Dash calls a callback as its page opens only if the callback has an output there.
        app.clientside_callback(
            "() => { lens.pageOpened(); lens.showSection(); }",
            Output("run-opened", "data"),
            Input("run-id", "data"),
        )
        app.clientside_callback(
            "() => { lens.readControls(dash_clientside.callback_context.inputs_list[0]); }",
            Output("run-controls", "data"),
            Input({"choice": ALL}, "value"),
        )
        header.wire(app, workspace)
        group.wire(app, workspace)

    def painters(self, run: Run) -> list[tuple[Painter, InSight]]:
        view = self.live_views[run.model]
        first_screen = [header.PAINTER, group.PAINTER, *view.painters]
        always_painted: list[tuple[Painter, InSight]] = [
            (painter, lambda _: True) for painter in first_screen
        ]
        return always_painted + TabStrip.of_run(view.tabs_from(self.tabs), run).painters()
