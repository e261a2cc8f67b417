"""Keeping a model as a version, from a run or from a file, and the list of those that are kept."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, State, dcc, html
from dash.development.base_component import Component

from clauselens.errors import SettingError
from clauselens_dashboard.run.newest import SHOWN
from clauselens_dashboard.run.parts import Action, Section, takes_rows_alone
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import attributes, page, panel, state, table
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.routing import Page, Visit, link, navigate
from clauselens_dashboard.shell.upload import drop_zone
from clauselens_server.records.versions import LONGEST_NAME, Version, VersionRequest
from clauselens_server.workspace import Workspace

_PLACES = ("menu", "tab")  # the form stands in both
_ABOUT = (
    "A version never changes and outlives its run. It has its own address for predictions, and a monitor."
)


def list_layout(visit: Visit) -> Component:
    versions = visit.workspace.versions.all()
    empty = state("No versions yet", "Choose “Keep this model” on a run's page, or drop a model file.")
    listing = panel("versions", "Kept models", "Which are there to serve?", *_listing(versions) or [empty])
    zone = drop_zone("model-file", link("/api/versions"), "Drop a model file to keep it as a version")
    return page("Versions", _ABOUT, listing, zone)


def _listing(versions: list[Version]) -> list[Component]:
    if not versions:
        return []
    lines = [
        [
            dcc.Link(version.name, href=link(f"/versions/{version.id}")),
            version.source,
            f"{version.created:%Y-%m-%d %H:%M}",
            html.Code(version.fingerprint),
        ]
        for version in versions
    ]
    return [html.Div(table(["Name", "From", "Kept (UTC)", "Fingerprint"], lines), className="wide")]


def _form(place: str) -> Component:
    name = dmc.TextInput(
        id={"version-name": place},
        placeholder="A name, such as Loans 2025 Q1",
        inputProps={"maxLength": LONGEST_NAME},
        size="xs",
        w=260,
        **attributes(aria_label="Name of the version"),
    )
    log = dmc.Checkbox(
        id={"version-log": place}, label="Log the rows that it scores", checked=True, size="xs"
    )
    keep = dmc.Button("Keep this model", id={"keep-version": place}, n_clicks=0, size="xs")
    return html.Div([name, keep, log], className="steering-form keep-form")


def _dialog(viewer: Viewer) -> Component:
    return html.Div([html.P(_ABOUT, className="muted"), _form("menu")], className="stack")


def _section(viewer: Viewer) -> Component:
    own = [version for version in viewer.workspace.versions.all() if version.run_id == viewer.run.id]
    return panel(
        "keep", "Version", f"Which model is signed and served? {_ABOUT}", _form("tab"), *_listing(own)
    )


def wire(app: Dash, workspace: Workspace) -> None:
    for place in _PLACES:
        fields = State({"version-name": place}, "value"), State({"version-log": place}, "checked")

        @callback(app, Input({"keep-version": place}, "n_clicks"), *fields, State("run-id", "data"), SHOWN)
        def keep(clicks: int | None, name: str | None, log: bool, run_id: str, at: int | None) -> None:
            if not clicks:
                return
            if not (name or "").strip():
                raise SettingError("Give the version a name first.")
            version = workspace.versions.keep(run_id, VersionRequest(name=name or "", log=log, at=at))
            navigate(f"/versions/{version.id}")

    @callback(app, Input("model-file-result", "data"))
    def uploaded(result: dict[str, Any] | None) -> None:
        if result:
            navigate(f"/versions/{result['answer']['id']}")


PAGE = Page("/versions", list_layout)
ACTION = Action("keep", "Keep this model", dialog=_dialog, suits=takes_rows_alone)
SECTION = Section("keep", _section, suits=takes_rows_alone)
