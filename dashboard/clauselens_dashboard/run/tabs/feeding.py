"""The Feed panel: drop a file, see what it would change, feed it, and undo that."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, html
from dash.development.base_component import Component

from clauselens_dashboard import text
from clauselens_dashboard.run.controls import chooser
from clauselens_dashboard.run.model.edits import effect_stats
from clauselens_dashboard.run.newest import newest_only
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import Children, attributes, clipped, notice, panel, table
from clauselens_dashboard.shell.callbacks import callback, notify
from clauselens_dashboard.shell.routing import link
from clauselens_dashboard.shell.upload import drop_zone
from clauselens_server.actions.feed_preview import FeedPreview
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import Run
from clauselens_server.views.samples import fed
from clauselens_server.workspace import Workspace

NEWEST_ROWS = 6


def feed_controls(run: Run) -> Component:
    address = link(f"/api/runs/{run.id}/file", preview="true")
    hint = kind_of(run).other_files or "The same columns as the table"
    zone = drop_zone("feed", address, "Drop more rows here", hint)
    command: Children = ["Or from a pipe: ", html.Code(f"clauselens feed URL --run {run.id}")]
    preview = html.Div(id="feed-preview", className="stack")
    return newest_only(zone, preview, html.Div(id="last-feed"), html.P(command, className="muted"))


def layout(viewer: Viewer) -> Component:
    question = "Rows with a label are scored, then learnt. The others are only scored."
    return panel("feeding", "Feed", question, feed_controls(viewer.run), html.Div(id="fed-rows"))


def paint(viewer: Viewer) -> Props:
    props = paint_last_feed(viewer)
    if viewer.run.moment is None:
        return props
    rows = viewer.rows
    labels, lines = rows.table[rows.own_target].iloc[fed(rows).positions[: -NEWEST_ROWS - 1 : -1]], []
    for number, label in zip(labels.index.tolist(), labels.tolist(), strict=True):
        guess = rows.first_guess(number)
        said = text.number(guess, 4) if isinstance(guess, float) else text.cell(guess)
        truth = "no label" if labels.isna()[number] else text.cell(label)
        lines.append([chooser(f"Row {number}", row=number), clipped(said), clipped(truth)])
    listing = table(["Newest rows", "Predicted", "Label"], lines) if lines else None
    return props | {"fed-rows": {"children": listing}}


def paint_last_feed(viewer: Viewer) -> Props:
    run, button = viewer.run, None
    if feed := run.last_feed:
        label = f"Undo the last feed, of {text.count(run.fed_rows - feed.offset, 'row')}"
        name = {"undo-feed": run.table_rows + feed.offset}
        button = dmc.Button(label, id=name, n_clicks=0, size="xs", variant="default")
    return {"last-feed": {"children": button}}


def wire(app: Dash, workspace: Workspace) -> None:
    @callback(
        app, Output("feed-preview", "children"), Input("feed-result", "data"), Input("feed-refusal", "data")
    )
    def answered(result: dict[str, Any] | None, refusal: object) -> list[Component]:
        if result is None or refusal is not None:
            return []
        if "first_row" in result["answer"]:
            notify(f"{text.count(result['answer']['rows'], 'row')} fed to the run.")
            return []
        return _asking(FeedPreview.model_validate(result["answer"]), result["file"])

    app.clientside_callback(
        "clicks => { if (clicks) dash_clientside.set_props('feed-result', { data: null }); }",
        Input("cancel-feed", "n_clicks"),
    )

    @callback(app, Input({"undo-feed": ALL}, "n_clicks"), State("run-id", "data"))
    def undo(clicks: list[int | None], run_id: str) -> None:
        if any(clicks):
            workspace.runs.undo_feed(run_id, ctx.triggered_id["undo-feed"])
            notify("The feed is undone, and what was learnt from it.")


def _asking(preview: FeedPreview, file: str) -> list[Component]:
    only_scored = preview.rows - preview.labelled
    words = f"{text.count(preview.labelled, 'row')} would be learnt, and {only_scored:,} only scored."
    parts = [
        html.P([html.Strong(file), f": {words}"]),
        *(notice(each, "warning") for each in preview.warnings),
    ]
    if preview.effect is not None:
        parts.append(effect_stats(preview.effect, f"What it would do to {preview.judged_on}"))
    feed = dmc.Button(
        "Feed them anyway" if preview.warnings else "Feed these rows",
        size="xs",
        variant="default" if preview.warnings else "filled",
        **attributes(data_send_again="feed", data_query="preview=false", data_once=""),
    )
    cancel = dmc.Button("Cancel", id="cancel-feed", n_clicks=0, size="xs", variant="subtle")
    return [*parts, html.Div([feed, cancel], className="controls")]


PAINTER = Painter("feeding", paint, needs_model=False)
