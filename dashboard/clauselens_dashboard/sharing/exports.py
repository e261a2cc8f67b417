"""The model as code: an offer for each registered export."""

from typing import Any
from uuid import uuid4

import dash_mantine_components as dmc
from dash import MATCH, Dash, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from clauselens.errors import ClauseLensError
from clauselens.export import EXPORTS, ExportOptions, exported
from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens_dashboard.run.newest import SHOWN
from clauselens_dashboard.run.parts import Action, takes_rows_alone
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.sharing.downloads import offer
from clauselens_dashboard.shell.blocks import notice
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.menus import menu
from clauselens_dashboard.shell.routing import link
from clauselens_server.api.downloads import file_stem
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import Run
from clauselens_server.workspace import Workspace

_DIALECTS = {name: title for export in EXPORTS.values() for name, title in export.dialects.items()}
_ANY = "any"


def _id(part: str, copy: Any = MATCH) -> dict[str, Any]:
    """A page may hold the dialog twice."""
    return {"export": part, "copy": copy}


def _dialog(viewer: Viewer) -> Component:
    """The run may have no model yet. What an export cannot express is found out once this is shown."""
    run, copy = viewer.run, uuid4().hex
    words = html.P(
        "They give the predictions of the model shown, for rows that are written as in the Rows tab. "
        "Each holds a few made-up rows with their right answers, to check it where it runs.",
        className="muted",
    )
    controls = [
        dmc.TextInput(
            id=_id("table", copy), label="Table, for SQL", value=file_stem(run), size="xs", debounce=300
        ),
        menu(_id("dialect", copy), {_ANY: "Any of these", **_DIALECTS}, _ANY, label="Database, for SQL"),
    ]
    offers = html.Ul(
        _offers(run, ExportOptions(file_stem(run)), {}), id=_id("offers", copy), className="offers"
    )
    shown = dcc.Interval(id=_id("shown", copy), interval=100, max_intervals=1)
    parts = [words, _tidying(run), html.Div(controls, className="controls"), offers, shown]
    return html.Div(parts, className="stack")


def _offers(run: Run, options: ExportOptions, refusals: dict[str, str]) -> list[Component]:
    path, offers = f"/api/runs/{run.id}/export", []
    has_ranges = run.predicts.task.has_intervals and run.recipe in ("scorecard", "ensemble")
    for name, export in EXPORTS.items():
        if name in refusals or not export.suits(run.predicts):
            continue
        query = {"table": options.table, "dialect": options.dialect} if export.dialects else {}
        about = export.about.format(table=options.table)
        offers.append(offer(export.title, about, link(path, format=name, **query)))
        if has_ranges and export.interval:
            address = link(path, format=name, coverage=DEFAULT_COVERAGE, **query)
            title = f"{export.title}, with {DEFAULT_COVERAGE:.0%} ranges"
            offers.append(offer(title, f"Adds {export.interval}. Training must have ended.", address))
    reasons = [f"No {EXPORTS[name].title}: {reason}" for name, reason in refusals.items()]
    return [*offers, *(html.Li(reason, className="muted") for reason in reasons)]


def _tidying(run: Run) -> Component | None:
    guesses = [html.Li(note.message) for note in run.notes if note.kind == "guess"]
    if not guesses:
        return None
    return notice(
        html.Div(["Your file was not taken as it stands. Do the same first:", html.Ul(guesses)]), "warning"
    )


def _refusals(workspace: Workspace, run: Run, at: int | None, options: ExportOptions) -> dict[str, str]:
    """A refused download would only say that it failed, so each export is tried here."""
    if run.moment is None:
        return {}
    model, refusals = kind_of(run).exportable(workspace.history.scene(run.id, at).snapshot.model), {}
    for name in (name for name, export in EXPORTS.items() if export.suits(run.predicts)):
        try:
            exported(model, name, options)
        except ClauseLensError as error:
            refusals[name] = str(error)
    return refusals


def wire(app: Dash, workspace: Workspace) -> None:
    @callback(
        app,
        Output(_id("offers"), "children"),
        [Input(_id("table"), "value"), Input(_id("dialect"), "value"), Input(_id("shown"), "n_intervals")],
        [State("run-id", "data"), SHOWN],
    )
    def follow(table: str, dialect: str, _ticks: int, run_id: str, at: int | None) -> Any:
        run = workspace.runs.get(run_id)
        options = ExportOptions(table or file_stem(run), dialect=None if dialect == _ANY else dialect)
        refusals = _refusals(workspace, run, at, options)
        is_as_first_drawn = not refusals and options == ExportOptions(file_stem(run))
        if is_as_first_drawn and ctx.triggered_id["export"] == "shown":
            return no_update
        return _offers(run, options, refusals)


CODE = Action("code", "Export the model", dialog=_dialog, suits=takes_rows_alone)
