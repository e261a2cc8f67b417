"""Split, merge and move a curve's steps. That trains a new run, so the page says so and asks first."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, State, ctx, html
from dash.development.base_component import Component

from clauselens.encoding import Field
from clauselens.encoding.fields.levels import OTHER, Levels
from clauselens.encoding.fields.number import Number
from clauselens.model.scorecard import Scorecard
from clauselens.model.terms.curve import CurveTerm
from clauselens_dashboard.run.controls import chooser, select
from clauselens_dashboard.run.newest import SHOWN, newest_only
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import panel
from clauselens_dashboard.shell.callbacks import callback, notify
from clauselens_dashboard.shell.number_box import NumberBox, as_typed
from clauselens_dashboard.shell.routing import navigate
from clauselens_server.actions.steering import train_with_cuts
from clauselens_server.views.scorecard import scorecard_of
from clauselens_server.workspace import Workspace

CUT = NumberBox("A cut")
WORDS = (
    "These steps are kept exactly and the rest is refitted, so a new run is trained, and this one stays as "
    "it is. The size, the cut-off, the points and the edits carry over, but for edits on this column."
)
_SPARE_GROUPS = 2  # empty boxes, to split levels off into


class CutChoices(Choices):
    cut: str | None = None
    """The feature whose steps are being chosen."""


def takes_cuts(field: Field) -> bool:
    return isinstance(field, Number | Levels)


def layout(viewer: Viewer) -> Component:
    buttons = [
        dmc.Button("Train again with these steps", id="use-cuts", size="xs"),
        dmc.Button("Train again, leaving them to the data", id="drop-cuts", size="xs", variant="subtle"),
    ]
    form = newest_only(html.Div(id="cuts", className="stack"), html.Div(buttons, className="controls"))
    column = select(
        "cut", "Column to cut", {name: name for name in viewer.run.features}, viewer.choices(CutChoices).cut
    )
    card = panel("cuts", None, WORDS, form, controls=[column, chooser("Close", cut=None)])
    return html.Div(card, id="cuts-asked", hidden=True)


def paint(viewer: Viewer) -> Props:
    model, feature = scorecard_of(viewer.model), viewer.choices(CutChoices).cut
    if feature is None or feature not in model.encoder.features:
        return {"cuts-asked": {"hidden": True}}
    given = viewer.run.settings.get("cuts")
    return {
        "cuts-asked": {"hidden": False},
        "cuts-title": {"children": f"Which steps should “{feature}” have?"},
        "cuts": {"children": _boxes(model, feature)},
        "use-cuts": {"disabled": not takes_cuts(model.encoder.fields_of[feature][0])},
        "drop-cuts": {"disabled": not (isinstance(given, dict) and feature in given)},
    }


def _boxes(model: Scorecard, feature: str) -> list[Component]:
    """Filled in with the steps that it has now."""
    field = model.encoder.fields_of[feature][0]
    curves = [curve for curve in model.terms_of(CurveTerm) if curve.features == (feature,)]
    steps = curves[0].allowed.tolist() if curves else []
    if isinstance(field, Number):
        starts = [step.index(True) for step in steps]
        cuts = [as_typed(field.bounds(code)[0]) for code in starts if code in field.scale[1:]]
        hint = "Type a cut and press Enter to split a step. Remove one to merge two, and do both to move it."
        return [dmc.TagsInput(id={"step": 0}, label="Cuts", description=hint, value=cuts, splitChars=[";"])]
    if not isinstance(field, Levels):
        return [html.P("Only a column of numbers or of categories takes steps by hand.", className="muted")]
    groups = [[field.label(code) for code in range(OTHER + 1, field.n_codes) if step[code]] for step in steps]
    boxes = [
        dmc.MultiSelect(
            id={"step": number},
            label=f"Step {number + 1}",
            data=list(field.levels),
            value=group,
            searchable=True,
        )
        for number, group in enumerate([*filter(None, groups), *[[]] * _SPARE_GROUPS])
    ]
    return [*boxes, html.P("Levels in no step make one more.", className="muted")]


def wire(app: Dash, workspace: Workspace) -> None:
    buttons = Input("use-cuts", "n_clicks"), Input("drop-cuts", "n_clicks")
    given = State({"step": ALL}, "value"), State({"choice": "cut"}, "value")

    @callback(app, *buttons, *given, State("run-id", "data"), SHOWN)
    def train_again(
        _use: int, _drop: int, boxes: list[list[str]], feature: str, run_id: str, at: int | None
    ) -> None:
        cuts: list[Any] | None = [group for group in boxes if group]
        if ctx.triggered_id == "drop-cuts":
            cuts = None
        elif isinstance(workspace.history.scene(run_id).snapshot.model.encoder.fields_of[feature][0], Number):
            cuts = [CUT.required(typed) for typed in boxes[0]]
        again = train_with_cuts(workspace, run_id, feature, cuts, at)
        notify("This is a new run, with those steps.")
        navigate(f"/runs/{again.id}")


SECTION = Section("cuts", layout, [Painter("cuts", paint)], lambda run: run.dataset_id is not None)
