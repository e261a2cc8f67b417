"""Change T, s or the budget of literals on a paused run, and carry on."""

import dash_mantine_components as dmc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from clauselens.errors import SettingError
from clauselens.recipes.schedule import CHANGEABLE, SettingChange, changes_in
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import panel
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.number_box import NumberBox
from clauselens_server.records import runs as records
from clauselens_server.records.runs import Run
from clauselens_server.workspace import Workspace

LABELS = {"threshold": "Threshold T", "specificity": "Specificity s", "max_literals": "Literals a clause"}
BOXES = {
    name: NumberBox(LABELS[name], 1, most, whole=name == "max_literals") for name, most in CHANGEABLE.items()
}
_SHORT = {"threshold": "T", "specificity": "s", "max_literals": "budget"}


def changes_by_rows(run: Run) -> dict[int, str]:
    """In words, such as "T = 50, s = 3"."""
    by_rows: dict[int, list[SettingChange]] = {}
    for change in changes_in(run.settings.get("schedule")):
        by_rows.setdefault(change.rows, []).append(change)
    return {
        rows: ", ".join(f"{_SHORT[c.setting]} = {c.value:,g}" for c in own) for rows, own in by_rows.items()
    }


def layout(viewer: Viewer) -> Component:
    boxes = [
        box.control(f"change-{name}", size="xs", w=130, placeholder="as it is") for name, box in BOXES.items()
    ]
    button = dmc.Button("Change, and carry on", id="change-settings", size="xs", disabled=True)
    form = html.Div(
        [*boxes, button, html.Span(id="change-hint", className="muted")], className="steering-form"
    )
    question = "What does a setting do? The learning curve marks the change, and training again repeats it."
    return panel("change", "Change a setting", question, form, html.P(id="change-log"))


def paint(viewer: Viewer) -> Props:
    run = viewer.run
    is_paused = run.state is records.State.PAUSED
    hint = "Pause the run first." if run.state.wants_worker else "Only a paused run can change."
    log = [f"After {rows:,} rows: {words}." for rows, words in changes_by_rows(run).items()]
    return {
        "change-settings": {"disabled": not is_paused},
        "change-hint": {"children": "" if is_paused else hint},
        "change-log": {"children": " ".join(log)},
    }


def wire(app: Dash, workspace: Workspace) -> None:
    typed_values = [State(f"change-{name}", "value") for name in BOXES]

    @callback(app, Input("change-settings", "n_clicks"), State("run-id", "data"), *typed_values)
    def change(clicks: int | None, run_id: str, *typed: object) -> None:
        if not clicks:
            return
        values = {name: box.read(own) for (name, box), own in zip(BOXES.items(), typed, strict=True)}
        given = {name: int(v) if v.is_integer() else v for name, v in values.items() if v is not None}
        if not given:
            raise SettingError("Type a new value for T, s or the literals first.")
        workspace.runs.change_settings(run_id, given)
        workspace.runs.resume(run_id)


SECTION = Section(
    "change",
    layout,
    [Painter("change", paint, needs_model=False)],
    lambda run: run.takes_schedule and run.dataset_id is not None,
)
