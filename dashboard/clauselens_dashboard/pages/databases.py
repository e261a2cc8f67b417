"""Reading from the server's databases: the Start page's form, and Set-up's "Read again"."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html, no_update
from dash.development.base_component import Component

from clauselens.errors import ClauseLensError, SettingError
from clauselens_dashboard import text
from clauselens_dashboard.shell.blocks import Children, notice, panel
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.routing import navigate
from clauselens_server.records.datasets import Dataset
from clauselens_server.workspace import Workspace


def form(workspace: Workspace) -> Component | None:
    names = workspace.connections.names()
    if not names:
        return None
    choices = [
        dmc.Select(id="read-connection", label="Database", data=names, value=names[0], allowDeselect=False),
        dmc.Select(id="read-table", label="Table", placeholder="Choose a table", searchable=True, limit=200),
    ]
    query = dmc.Textarea(
        id="read-query", label="Table or query", placeholder="SELECT * FROM loans", autosize=True, maxRows=12
    )
    read = html.Div(dmc.Button("Read", id="read-start", size="xs"))
    body = html.Div([html.Div(choices, className="columns"), query, read], className="stack")
    return panel(
        "database",
        "Or read from a database",
        "Reading changes nothing in it.",
        body,
        _progress(workspace, None),
    )


def origin(workspace: Workspace, dataset: Dataset) -> Component | None:
    source = dataset.source
    if source is None:
        return None
    when = f"Read from “{source.connection}” on {source.read_at:%Y-%m-%d at %H:%M} UTC."
    query = html.Code(source.query, style={"whiteSpace": "pre-wrap", "overflowWrap": "anywhere"})
    again = dmc.Button("Read again", id="read-again", variant="default", size="xs")
    return panel("database", "From a database", when, query, _progress(workspace, dataset.id), controls=again)


def _progress(workspace: Workspace, dataset_id: str | None) -> Component:
    """It takes up a read that is under way, so that one can be cancelled after a reload."""
    read = workspace.connections.under_way(dataset_id)
    parts = [
        html.Div(id="read-status", role="status"),
        html.Button("Cancel", id="read-cancel", className="text-button", hidden=True),
        dcc.Store(id="read-id", data=read.id if read else None),
        dcc.Store(id="read-subject", data=dataset_id),
        dcc.Store(id="read-refreshed"),
        dcc.Interval(id="read-clock", interval=400, disabled=read is None),
    ]
    return html.Div(parts, className="controls", style={"marginTop": 8})


def wire(app: Dash, workspace: Workspace) -> None:
    connections, read_id = workspace.connections, Output("read-id", "data", allow_duplicate=True)

    @callback(
        app,
        [Output("read-table", "data"), Output("read-table", "error")],
        Input("read-connection", "value"),
        prevent_initial_call=False,
    )
    def list_tables(connection: str) -> tuple[list[str], str | None]:
        try:
            return connections.tables(connection), None
        except ClauseLensError as error:
            return [], str(error)

    @callback(app, Output("read-query", "value"), Input("read-table", "value"))
    def choose_table(table: str | None) -> Any:
        return table or no_update

    @callback(
        app,
        read_id,
        Input("read-start", "n_clicks"),
        [State("read-connection", "value"), State("read-query", "value")],
    )
    def start(_clicks: int, connection: str, query: str | None) -> str:
        if not query or not query.strip():
            raise SettingError("Table or query: choose a table, or type a query.")
        return connections.read(connection, query).id

    @callback(app, read_id, Input("read-again", "n_clicks"), State("read-subject", "data"))
    def read_again(_clicks: int, dataset_id: str) -> str:
        return connections.read_again(dataset_id).id

    @callback(app, Input("read-cancel", "n_clicks"), State("read-id", "data"))
    def cancel(_clicks: int, id: str) -> None:
        connections.cancel(id)

    _wire_progress(app, workspace)


def _wire_progress(app: Dash, workspace: Workspace) -> None:
    @callback(
        app,
        [
            Output("read-status", "children"),
            Output("read-cancel", "hidden"),
            Output("read-clock", "disabled"),
        ],
        Output("read-refreshed", "data"),
        [Input("read-id", "data"), Input("read-clock", "n_intervals")],
        State("read-subject", "data"),
    )
    def follow(id: str | None, _ticks: int, subject: str | None) -> tuple[Children, bool, bool, Any]:
        if id is None:  # a store tells of its first value too
            return None, True, True, no_update
        try:
            read = workspace.connections.get(id)
        except ClauseLensError as error:
            return notice(str(error), "error"), True, True, no_update
        if read.state == "reading":
            return f"Reading: {text.count(read.rows, 'row')} so far.", False, False, no_update
        if read.state != "done":
            return notice(read.error, "error") if read.error else "Cancelled.", True, True, no_update
        if subject is None:
            navigate(f"/datasets/{read.dataset_id}")
        return f"Read {text.count(read.rows, 'row')}.", True, True, no_update if subject is None else id

    # The address holds what was typed into Set-up, so a reload keeps it.
    app.clientside_callback(
        "(id) => { if (id) location.reload(); }", Input("read-refreshed", "data"), prevent_initial_call=True
    )
