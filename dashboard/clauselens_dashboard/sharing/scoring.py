"""Score a new file, and download it with predictions and each row's top reasons."""

from typing import Any

from dash import Dash, Input, Output, State, html
from dash.development.base_component import Component

from clauselens_dashboard.run.parts import Action, takes_rows_alone
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.sharing.downloads import offer
from clauselens_dashboard.shell.blocks import clipped, notice, table
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.routing import link
from clauselens_dashboard.shell.upload import drop_zone
from clauselens_dashboard.text import count
from clauselens_server.api.scoring import REASONS, Scored
from clauselens_server.workspace import Workspace


def _dialog(viewer: Viewer) -> Component:
    hint = "It needs the model's columns. Any others are passed through."
    zone = drop_zone("score", link(f"/api/runs/{viewer.run.id}/scored"), "Drop a file to score", hint)
    return html.Div([zone, html.Div(id="score-outcome", className="stack")], className="stack")


def wire(app: Dash, workspace: Workspace) -> None:
    @callback(
        app, Output("score-outcome", "children"), Input("score-result", "data"), State("run-id", "data")
    )
    def show(upload: dict[str, Any], run_id: str) -> list[Component]:
        result = Scored.model_validate(upload["answer"])
        address = link(f"/api/runs/{run_id}/scored/{result.id}", name=upload["file"])
        words = f"{count(result.rows, 'row')}, with predictions and up to {REASONS} reasons each."
        return [
            html.Ul(offer(upload["file"], words, address), className="offers"),
            *(notice(note) for note in result.notes),
            table(
                ["Row", "Prediction", "Top reason"],
                [[n, *map(clipped, row)] for n, row in enumerate(result.preview)],
            ),
        ]


ACTION = Action("score", "Score a new file", dialog=_dialog, suits=takes_rows_alone)
