"""Give a curve a direction. That trains a new run, so the page says so and asks first."""

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, State, ctx, html
from dash.development.base_component import Component

from clauselens_dashboard.run.controls import chooser
from clauselens_dashboard.run.newest import SHOWN, newest_only
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import panel
from clauselens_dashboard.shell.callbacks import callback, notify
from clauselens_dashboard.shell.routing import navigate
from clauselens_server.actions.steering import train_with_direction
from clauselens_server.views.scorecard import scorecard_of
from clauselens_server.workspace import Workspace

DIRECTION_NAMES = {1: "Only rises", -1: "Only falls", 0: "No direction"}
WORDS = (
    "A direction holds for the whole model, rules included, so a new run is trained on the first table, and "
    "this one stays as it is. The size, the cut-off and the edits carry over, but for edits along this scale."
)


class DirectionChoices(Choices):
    direct: str | None = None
    """The feature whose direction is being chosen."""


def layout(viewer: Viewer) -> Component:
    buttons, close = html.Div(id="direction", className="steering-form"), chooser("Close", direct=None)
    card = panel("direction", None, WORDS, newest_only(buttons), controls=close)
    return html.Div(card, id="direction-asked", hidden=True)


def paint(viewer: Viewer) -> Props:
    model, feature = scorecard_of(viewer.model), viewer.choices(DirectionChoices).direct
    names = [field.name for field in model.encoder.fields]
    if feature is None or feature not in names or feature not in viewer.run.features:
        return {"direction-asked": {"hidden": True}}
    now = model.card.directions[names.index(feature)]
    buttons = [
        dmc.Button(
            f"Train again: {name.lower()}",
            id={"direction": direction, "feature": viewer.run.features.index(feature)},
            n_clicks=0,
            size="xs",
            variant="light",
        )
        for direction, name in DIRECTION_NAMES.items()
        if direction != now
    ]
    return {
        "direction-asked": {"hidden": False},
        "direction-title": {"children": f"Which way should the score go as “{feature}” rises?"},
        "direction": {"children": buttons},
    }


def wire(app: Dash, workspace: Workspace) -> None:
    @callback(app, Input({"direction": ALL, "feature": ALL}, "n_clicks"), State("run-id", "data"), SHOWN)
    def train_again(_: list[int | None], run_id: str, at: int | None) -> None:
        if len(ctx.triggered) != 1 or not ctx.triggered[0]["value"]:
            return
        run, asked = workspace.runs.get(run_id), ctx.triggered_id
        again = train_with_direction(
            workspace, run_id, run.features[asked["feature"]], asked["direction"], at
        )
        carried = f"{len(again.chosen.edits)} of {len(run.chosen.edits)} edits carry over."
        notify(f"This is a new run, with that direction. {carried if run.chosen.edits else ''}")
        navigate(f"/runs/{again.id}")


SECTION = Section("direction", layout, [Painter("direction", paint)])
