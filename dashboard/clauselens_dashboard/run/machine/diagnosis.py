"""What is wrong with how the machine learns, and a button that trains again with the remedy."""

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, html
from dash.development.base_component import Component

from clauselens.estimators.machine import state_of
from clauselens.evaluate.diagnosis import Finding
from clauselens.model.machine_state import MachineFacts
from clauselens.tables.notes import joined
from clauselens_dashboard import text
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import notice, panel
from clauselens_dashboard.shell.callbacks import callback, clicked_button
from clauselens_dashboard.shell.routing import navigate
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import Run, RunRequest
from clauselens_server.views.machine import findings
from clauselens_server.workspace import Workspace

SYMBOLS = {"threshold": "T", "specificity": "s"}
HEALTHY = "Nothing to mend: T, s, the clauses and the epochs show no sign of being wrong, nor of overfitting."


def answer(viewer: Viewer) -> str:
    """The sentence with which the tab opens."""
    state = state_of(viewer.scene.snapshot)
    found = findings(viewer.run, viewer.rows, viewer.scene.snapshot)
    size = f"{text.count(len(state.weight), 'clause')} on {text.count(len(state.literals), 'literal')}"
    health = f"has {text.count(len(found), 'problem')}" if found else "looks healthy"
    return f"The machine {health}. It has {size}{_settings_in_words(state.facts)}."


def _settings_in_words(facts: MachineFacts) -> str:
    settings = []
    if facts.threshold is not None:
        settings.append(f"T = {text.number(facts.threshold, 4)}")
    if facts.specificity:
        low, high = min(facts.specificity), max(facts.specificity)
        settings.append(f"s = {low:g}" if low == high else f"s from {low:g} to {high:g}")
    return f", with {joined(settings)}" if settings else ""


def layout(viewer: Viewer) -> Component:
    question = "Is a setting holding it back?"
    return panel("diagnosis", "Diagnosis", question, html.Div(id="diagnosis", className="stack"))


def paint(viewer: Viewer) -> Props:
    run = viewer.run
    found = findings(run, viewer.rows, viewer.scene.snapshot)
    notices = [notice(finding.text, "warning", _remedy(run, finding)) for finding in found]
    return {"diagnosis": {"children": notices or html.P(HEALTHY)}}


def _remedy(run: Run, finding: Finding) -> Component | None:
    if finding.setting is None or finding.value is None:
        return None
    change = f"{SYMBOLS.get(finding.setting, finding.setting)} = {text.number(finding.value, 4)}"
    if run.dataset_id is None:  # it was trained in Python
        return html.Strong(f"Try {change}")
    # As text without a dot, which Dash would take for the end of the id.
    name = {"advice": run.id, "setting": finding.setting, "value": str(finding.value).replace(".", "_")}
    button: Component = dmc.Button(f"Train again with {change}, and compare", id=name, size="xs")
    return button


def with_setting(run: Run, setting: str, value: float) -> RunRequest:
    """The setting holds throughout. The recipe is named, since a new setting could imply another."""
    settings = {name: own for name, own in run.settings.items() if name != "schedule"}
    if run.recipe is not None and kind_of(run).goal is None:
        settings["recipe"] = run.recipe
    return run.request_again(settings=settings | {setting: int(value) if value.is_integer() else value})


def wire(app: Dash, workspace: Workspace) -> None:
    @callback(app, Input({"advice": ALL, "setting": ALL, "value": ALL}, "n_clicks"))
    def train_again(_: list[int | None]) -> None:
        if clicked := clicked_button():
            run, value = workspace.runs.get(clicked["advice"]), float(clicked["value"].replace("_", "."))
            again = workspace.runs.create(with_setting(run, clicked["setting"], value))
            navigate("/compare", a=run.id, b=again.id)


SECTION = Section("diagnosis", layout, [Painter("diagnosis", paint)], is_tsetlin)
