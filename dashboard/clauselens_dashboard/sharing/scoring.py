"""Score a new file, and download it with predictions and each row's top reasons."""

from typing import Any

from dash import Dash, Input, Output, State, html
from dash.development.base_component import Component

from clauselens.tables.pieces import Sheets
from clauselens_dashboard.run.parts import Action, takes_rows_alone
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.sharing.downloads import offer
from clauselens_dashboard.shell.blocks import clipped, notice, table
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.routing import link
from clauselens_dashboard.shell.upload import drop_zone, send_again
from clauselens_dashboard.text import count
from clauselens_server.actions.scoring import REASONS, Scored
from clauselens_server.models.kinds import kind_of
from clauselens_server.workspace import Workspace

_CELLS_UNFOLDED = 10  # a longer list would push the predictions out of sight


def _dialog(viewer: Viewer) -> Component:
    hint = kind_of(viewer.run).other_files or "It needs the model's columns. Any others are passed through."
    zone = drop_zone("score", link(f"/api/runs/{viewer.run.id}/scored"), "Drop a file to score", hint)
    return html.Div([zone, html.Div(id="score-outcome", className="stack")], className="stack")


def wire(app: Dash, workspace: Workspace) -> None:
    @callback(
        app,
        Output("score-outcome", "children"),
        Input("score-result", "data"),
        Input("score-refusal", "data"),
        State("run-id", "data"),
    )
    def show(upload: dict[str, Any] | None, refusal: dict[str, Any] | None, run_id: str) -> list[Component]:
        if refusal is not None:
            return _remedies(refusal["answer"])
        if upload is None:
            return []
        return _outcome(Scored.model_validate(upload["answer"]), upload["file"], run_id)


def _outcome(result: Scored, file: str, run_id: str) -> list[Component]:
    address = link(f"/api/runs/{run_id}/scored/{result.id}", name=file)
    words = f"{count(result.rows, 'row')}, with predictions and up to {REASONS} reasons each."
    names = result.names or list(map(str, range(len(result.preview))))
    preview = [list(map(clipped, (name, *row))) for name, row in zip(names, result.preview, strict=True)]
    return [
        html.Ul(offer(file, words, address), className="offers"),
        *_other_sheets(result.sheets),
        *(notice(warning, "warning") for warning in result.unseen_levels),
        *(notice(note) for note in result.notes),
        *_passed_over(result),
        table(["Row", "Prediction", "Top reason"], preview),
    ]


def _remedies(refusal: dict[str, Any]) -> list[Component]:
    remedies = _other_sheets(Sheets.model_validate(refusal.get("sheets", {})))
    if refusal.get("try_lenient"):
        words = "The file can be scored with such cells taken as missing. They are then listed here."
        remedies.append(notice(words, action=send_again("score", "Score leniently", lenient="true")))
    return remedies


def _other_sheets(sheets: Sheets) -> list[Component]:
    buttons = [send_again("score", name, sheet=name) for name in sheets.names if name != sheets.read]
    if not buttons:
        return []
    return [html.Div([html.Span("Score another sheet:"), *buttons], className="other-sheets")]


def _passed_over(result: Scored) -> list[Component]:
    if not result.passed_over:
        return []
    title = f"{count(result.cells_passed_over, 'cell')} passed over"
    if result.cells_passed_over > len(result.passed_over):
        title += f", of which these are the first {len(result.passed_over)}"
    cells = [[stray.line, clipped(stray.column), clipped(stray.text)] for stray in result.passed_over]
    listing = [html.Summary(title), table(["Line", "Column", "Cell"], cells)]
    return [html.Details(listing, id="score-passed-over", open=len(cells) <= _CELLS_UNFOLDED)]


ACTION = Action("score", "Score a new file", dialog=_dialog, suits=takes_rows_alone)
