"""The Monitor page of one version."""

import re

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, set_props
from dash.development.base_component import Component
from fastapi import WebSocket

from clauselens_dashboard.run.controls import switch
from clauselens_dashboard.shell.blocks import graph, notice, page, panel, state
from clauselens_dashboard.shell.callbacks import callback, notify
from clauselens_dashboard.shell.routing import Page, Visit, link, navigate
from clauselens_dashboard.versions import sending
from clauselens_dashboard.versions.socket import MonitorConnection
from clauselens_server.records.versions import Version
from clauselens_server.workspace import Workspace


def layout(visit: Visit) -> Component:
    version = visit.workspace.versions.get(visit.parts["version_id"])
    path = f"/api/versions/{version.id}"
    actions = [
        html.A("Report", href=link(f"{path}/report"), download=""),
        html.A("Model file", href=link(f"{path}/model"), download=""),
        dmc.Switch(id="logging", label="Log rows", checked=version.log, size="xs"),
        dmc.Button("Delete…", id="ask-delete", size="xs", variant="default"),
    ]
    lost = notice("The server does not answer. This page carries on by itself once it is back.", "warning")
    gone = notice("This version has been deleted.", "error")
    health = [html.Div(id="health-stats", className="stats"), html.Div(id="alerts", className="stack")]
    content = page(
        version.name,
        f"Kept on {version.created:%Y-%m-%d} from {version.source}. Fingerprint {version.fingerprint}.",
        html.Div([lost, gone], id="connection", className="connection"),
        panel("health", "Reading its log", None, *health),
        sending.layout(version),
        *_shift_panels(visit),
        *(_label_panels() if version.target else ()),
        _address_panel(version, visit.workspace.settings.max_logged_rows),
        _deletion(),
        dcc.Store(id="version-id", data=version.id),
        dcc.Store(id="version-opened"),
        dcc.Store(id="run-controls"),
        actions=actions,
    )
    return html.Div(content, className="monitor")


def _shift_panels(visit: Visit) -> list[Component]:
    rows = switch(
        "rows", "Rows", {"all": "All rows", "newest": "Newest"}, str(visit.query.get("rows", "all"))
    )
    by = switch("by", "Period", {"batch": "By batch", "day": "By day"}, str(visit.query.get("by", "batch")))
    scores = panel("scores", "Scores", "Have they moved?", graph("scores", height=260), controls=rows)
    over_time = [graph("periods", height=150), html.Div(id="period-list", className="wide")]
    periods = panel("periods", "Over time", "When did they move?", *over_time, controls=by)
    question = (
        "Which have shifted? A PSI above 0.1 is notable. The effects add up to the change in the mean score."
    )
    columns = panel("columns", "Columns", question, html.Div(id="columns", className="wide"))
    return [html.Div([scores, periods], className="columns"), columns]


def _label_panels() -> list[Component]:
    sides = [html.Div(id="label-metrics", className="wide"), graph("label-bands", height=180)]
    body = [html.Div(sides, className="columns"), html.Div(id="label-clauses", className="stack wide")]
    contest = html.Div(
        state("Learning from the labels", kind="busy"), id="challenger", className="stack wide"
    )
    return [
        panel("labels", "Late labels", "Is it as good as when it was signed?", *body),
        panel("challenger", "Challenger", "Would a copy that learns from those labels do better?", contest),
    ]


def _address_panel(version: Version, most_rows: int) -> Component:
    path = link(f"/api/versions/{version.id}")
    lines = [f'POST {path}/predict  {{"rows": [{{...}}], "keys": ["A-17"]}}']
    if version.target:
        lines.append(f'POST {path}/labels   {{"keys": ["A-17"], "labels": [...]}}')
    lines.append(f"clauselens monitor URL --version {version.id}")
    question = f"How does a program use it? The log keeps the newest {most_rows:,} rows."
    return panel("usage", "Address", question, html.Pre("\n".join(lines)))


def _deletion() -> Component:
    buttons = [
        dmc.Button("Delete its logged rows", id="delete-log", variant="default", size="xs"),
        dmc.Button("Delete the version", id="delete-version", color="red.9", size="xs"),
    ]
    words = html.P("Labels go with the rows. Without the version its address fails. Neither can be undone.")
    body = [words, dmc.Group(buttons, justify="flex-end", mt="md", gap="xs")]
    dialog: Component = dmc.Modal(body, id="version-deletion", title="Delete?", centered=True)
    return dialog


def wire(app: Dash, workspace: Workspace) -> None:
    versions, this = workspace.versions, State("version-id", "data")

    async def live(socket: WebSocket, version_id: str) -> None:
        await MonitorConnection(socket, versions, version_id).serve()

    sending.wire(app)
    app.server.add_api_websocket_route("/versions/{version_id}/live", live)
    app.clientside_callback(
        "() => { lens.pageOpened(); }", Output("version-opened", "data"), Input("version-id", "data")
    )
    app.clientside_callback(
        "Boolean",
        Output("version-deletion", "opened"),
        Input("ask-delete", "n_clicks"),
        prevent_initial_call=True,
    )

    @callback(app, Input("logging", "checked"), this)
    def set_logging(is_on: bool, version_id: str) -> None:
        versions.set_logging(version_id, is_on)

    @callback(app, Input("delete-log", "n_clicks"), this)
    def delete_log(clicks: int | None, version_id: str) -> None:
        if clicks:
            versions.open(version_id).served.log.clear()
            set_props("version-deletion", {"opened": False})

    @callback(app, Input("delete-version", "n_clicks"), this)
    def delete_version(clicks: int | None, version_id: str) -> None:
        if clicks:
            versions.delete(version_id)
            navigate("/versions")

    @callback(app, Input({"keep-challenger": ALL}, "n_clicks"), this)
    def keep_challenger(clicks: list[int | None], version_id: str) -> None:
        if any(clicks):
            name = next_name(versions.get(version_id).name, {version.name for version in versions.all()})
            kept = versions.keep_challenger(version_id, name, ctx.triggered_id["keep-challenger"])
            notify("The challenger is kept, at an address of its own. The version before it is unchanged.")
            navigate(f"/versions/{kept.id}")


def next_name(name: str, taken: set[str]) -> str:
    """After “loans” comes “loans v2”, and then “loans v3”."""
    stem, number = re.sub(r" v\d+$", "", name), 2
    while f"{stem} v{number}" in taken:
        number += 1
    return f"{stem} v{number}"


PAGE = Page("/versions/{version_id}", layout)
