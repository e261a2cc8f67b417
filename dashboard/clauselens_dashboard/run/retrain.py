"""Train a run again without one column, and compare the two."""

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, html
from dash.development.base_component import Component

from clauselens.tables.notes import listed
from clauselens_dashboard.run.parts import Action
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import attributes, clipped, notice
from clauselens_dashboard.shell.callbacks import callback, clicked_button
from clauselens_dashboard.shell.routing import navigate
from clauselens_server.errors import Conflict
from clauselens_server.models.drafts import BY_COLUMN
from clauselens_server.records.runs import Run, RunRequest
from clauselens_server.workspace import Workspace


def can_retrain(run: Run) -> bool:
    return run.dataset_id is not None and len(run.features) > 1


def without(run: Run, feature: str) -> RunRequest:
    """The same table and reading, split, seed and settings, at full speed."""
    if run.dataset_id is None:
        raise Conflict("This model was trained in Python, so train it again there.")
    settings = dict(run.settings)
    for name in BY_COLUMN:
        if isinstance(by_column := settings.get(name), dict):
            settings[name] = {column: value for column, value in by_column.items() if column != feature}
    keep = tuple(name for name in run.features if name != feature)
    return run.request_again(drop=(*run.drop, feature), keep=keep, settings=settings)


def button(
    run: Run, feature: str, label: str = "Train again without this column", place: str = "tab"
) -> Component | None:
    """`place` keeps two buttons for one feature apart."""
    if not can_retrain(run) or feature not in run.features:
        return None
    name = {"retrain": run.id, "feature": run.features.index(feature), "place": place}
    control: Component = dmc.Button(
        label,
        id=name,
        size="compact-xs",
        variant="light",
        **attributes(aria_label=f"{label}: {feature}"),
    )
    return control


def leak_notices(run: Run) -> list[Component]:
    """One notice at most, however many columns may leak, as the live view has little room."""
    leaks = [note for note in run.notes if note.kind == "leak"]
    if not leaks:
        return []
    first, *others = leaks
    words = f"{first.message} If it is not known beforehand, these results are too good."
    if others:
        words += f" The same goes for {listed((note.column for note in others), 3)}."
    return [notice(words, "warning", button(run, str(first.column), "Train again without it", "leak"))]


def _dialog(viewer: Viewer) -> Component:
    run = viewer.run
    lines = [html.Li([clipped(name), button(run, name, "Leave out", "dialog")]) for name in run.features]
    words = "A new run starts on the same table, split and settings, and opens beside this one."
    return html.Div([html.P(words, className="muted"), html.Ul(lines, className="offers")], className="stack")


def wire(app: Dash, workspace: Workspace) -> None:
    @callback(app, Input({"retrain": ALL, "feature": ALL, "place": ALL}, "n_clicks"))
    def train_again(_: list[int | None]) -> None:
        if button := clicked_button():
            run = workspace.runs.get(button["retrain"])
            again = workspace.runs.create(without(run, run.features[button["feature"]]))
            navigate("/compare", a=run.id, b=again.id)


ACTION = Action("retrain", "Train again without a column", dialog=_dialog, suits=can_retrain)
