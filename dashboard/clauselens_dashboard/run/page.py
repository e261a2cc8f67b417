"""The Run page, put together from a live view, tabs and actions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, dcc, html
from dash.development.base_component import Component
from fastapi import WebSocket

from clauselens_dashboard.run import group, header
from clauselens_dashboard.run.controls import choice_id
from clauselens_dashboard.run.parts import Action, LiveView, Painter, Tab
from clauselens_dashboard.run.socket import InSight, stream_page
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import attributes
from clauselens_dashboard.shell.routing import Visit, link
from clauselens_server.records import Run
from clauselens_server.workspace import Workspace


@dataclass(frozen=True)
class RunPage:
    live_views: Mapping[str, LiveView]
    tabs: Sequence[Tab]
    actions: Sequence[Action]

    def layout(self, visit: Visit) -> Component:
        run = visit.workspace.runs.get(visit.parts["run_id"])
        viewer, view = Viewer(visit.workspace, run, visit.query), self.live_views[run.model]
        actions = [action for action in self.actions if action.suits(run)]
        aside = html.Div(view.aside(viewer), className="aside") if view.aside else None
        parts = [
            dcc.Store(id="run-id", data=run.id),
            dcc.Store(id="run-socket", data=link(f"/runs/{run.id}/live")),
            dcc.Store(id="run-opened"),
            dcc.Store(id="run-controls"),
            header.layout(viewer, actions),
            html.Div([group.layout(), view.layout(viewer), aside, self._depth(viewer)], className="run-body"),
        ]
        return html.Div(parts, className="run")

    def wire(self, app: Dash, workspace: Workspace) -> None:
        async def live(socket: WebSocket, run_id: str) -> None:
            await stream_page(socket, workspace, run_id, self._painters)

        app.server.add_api_websocket_route("/runs/{run_id}/live", live)
        # Dash calls a callback as its page opens only if the callback has an output there.
        app.clientside_callback(
            "address => { lens.connect(address); }", Output("run-opened", "data"), Input("run-socket", "data")
        )
        app.clientside_callback(
            "() => { lens.readControls(dash_clientside.callback_context.inputs_list[0]); }",
            Output("run-controls", "data"),
            Input({"choice": ALL}, "value"),
        )
        header.wire(app, workspace)
        group.wire(app, workspace)

    def _tabs(self, run: Run) -> list[Tab]:
        return [tab for tab in self.tabs if tab.suits(run)]

    def _open_tab(self, viewer: Viewer) -> str:
        keys = [tab.key for tab in self._tabs(viewer.run)]
        return viewer.selection.tab if viewer.selection.tab in keys else keys[0]

    def _painters(self, run: Run) -> list[tuple[Painter, InSight]]:
        def in_sight(tab: Tab | None) -> InSight:
            return lambda viewer: tab is None or tab.key == self._open_tab(viewer)

        first_screen = [header.PAINTER, group.PAINTER, *self.live_views[run.model].painters]
        in_tabs = [(painter, in_sight(tab)) for tab in self._tabs(run) for painter in tab.painters]
        return [*((painter, in_sight(None)) for painter in first_screen), *in_tabs]

    def _depth(self, viewer: Viewer) -> Component:
        tabs = self._tabs(viewer.run)
        strip = dmc.TabsList(
            [dmc.TabsTab(tab.label, value=tab.key) for tab in tabs], **attributes(aria_label="Look deeper")
        )
        bodies = [dmc.TabsPanel(tab.layout(viewer), value=tab.key, className="tab-body") for tab in tabs]
        depth: Component = dmc.Tabs(
            [strip, *bodies],
            id=choice_id("tab"),
            value=self._open_tab(viewer),
            keepMounted=False,
            className="depth",
        )
        return depth
