"""The bar that says which group of rows is selected, and the download of those rows."""

import pandas as pd
from dash import Dash, html
from dash.development.base_component import Component
from fastapi import Response

from clauselens.errors import DataError
from clauselens.tables import to_csv
from clauselens_dashboard import text
from clauselens_dashboard.run.controls import chooser
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import notice
from clauselens_dashboard.shell.routing import link
from clauselens_server.api.context import download
from clauselens_server.views.groups import group_metrics
from clauselens_server.views.outcomes import class_names
from clauselens_server.views.samples import RowSample
from clauselens_server.views.table import LEADING, Listing, listed, with_predictions
from clauselens_server.workspace import Workspace


def layout() -> Component:
    return html.Div([html.Div(id="group"), html.Div(id="group-note", hidden=True)], id="group-panel")


def paint(viewer: Viewer) -> Props:
    clear = chooser("Clear", "pill-button", group=None)
    try:
        group = viewer.group
    except DataError as error:
        return {"group": {"children": notice(str(error), "warning", clear)}}
    if group is None:
        return {"group": {"children": None}}
    address = link(f"/runs/{viewer.run.id}/rows.csv", group=viewer.selection.group, at=viewer.selection.at)
    actions = html.Div(
        [chooser("List", tab="rows"), html.A("Download", href=address, download=""), clear],
        className="controls",
    )
    words = [
        html.Strong(f"{text.count(len(group), 'row')} {text.shorten(group.words, 160)}."),
        f" {_quality(viewer, group)}",
    ]
    return {"group": {"children": notice(words, action=actions)}}


def wire(app: Dash, workspace: Workspace) -> None:
    def rows_file(
        run_id: str,
        group: str | None = None,
        search: str = "",
        at: int | None = None,
        output: str | None = None,
        order: str = "",
    ) -> Response:
        scene = workspace.history.scene(run_id, at)
        rows, model = scene.rows, scene.snapshot.model
        names = class_names(model.target)
        listing = Listing(group, search, output=names.index(output) if output in names else None)
        if order == "highest":
            listing = listing.highest_first(model.target)
        table = with_predictions(rows, model, listed(rows, model, listing), listing.output)
        if listing.output is not None:
            leading = [f"{name}_{output}" if name == "probability" else name for name in LEADING]
            table.columns = pd.Index([*leading, *rows.table.columns])
        return download(to_csv(table).encode(), f"{scene.run.name.split('.')[0]}-rows.csv", "text/csv")

    app.server.add_api_route("/runs/{run_id}/rows.csv", rows_file, include_in_schema=False)


def _quality(viewer: Viewer, group: RowSample) -> str:
    metrics, n_rows, held_out = group_metrics(viewer.rows, viewer.model, group)
    if not n_rows:
        return "None has a label."
    accuracy = metrics.get("accuracy")
    name = viewer.model.target.task.headline
    score = (
        f"{text.METRIC_NAMES[name]} {text.metric(name, metrics[name])}"
        if accuracy is None
        else f"Error rate {1 - accuracy:.1%}"
    )
    return f"{score} on the {n_rows:,} {'held out' if held_out else 'with a label'}."


PAINTER = Painter("group", paint)
