"""The Edits section: try a weight for a step or rule, keep it with a reason, and undo it."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, State, ctx, dcc, html, set_props
from dash.development.base_component import Component
from pydantic import Field

from clauselens.errors import SettingError
from clauselens.evaluate import Effect
from clauselens.model.clause_set import ClauseSet
from clauselens.model.steering import MAX_REASON
from clauselens_dashboard import text
from clauselens_dashboard.run.controls import choice_id, chooser, painted_choice, text_box
from clauselens_dashboard.run.newest import SHOWN, newest_only
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import attributes, notice, panel, stat, table
from clauselens_dashboard.shell.callbacks import callback, clicked_button, notify
from clauselens_dashboard.shell.number_box import NumberBox
from clauselens_server.actions.steering import add_edit, redo_edit, undo_edit
from clauselens_server.views.samples import judged
from clauselens_server.views.scorecard import scorecard_of
from clauselens_server.views.steering import effect_of_edit, effect_of_edits
from clauselens_server.workspace import Workspace

WEIGHT = "edit.weight"


class EditChoices(Choices):
    edit: str | None = None
    """The text of the step or rule that is being edited."""
    output: str | None = Field(None, alias="edit.output")
    weight: str = Field("", alias="edit.weight")


def layout(viewer: Viewer) -> Component:
    reason = dmc.TextInput(
        id="edit-reason",
        placeholder="Why? The reason goes into the report",
        inputProps={"maxLength": MAX_REASON},
        size="xs",
        w=340,
        **attributes(aria_label="Reason"),
    )
    controls = [
        text_box(WEIGHT, "New weight", viewer.choices(EditChoices).weight, "New weight; 0 strikes it"),
        reason,
        dmc.Button("Strike it", id="keep-edit", size="xs"),
    ]
    form = [
        html.Div([html.P(id="edit-subject"), chooser("Close", edit=None)], className="controls"),
        newest_only(html.Div(controls, className="steering-form")),
        html.Div(id="edit-effect"),
    ]
    editor = html.Div(html.Div(form, className="stack editor"), id="editor", hidden=True)
    question = (
        "What have you corrected? Choose Edit beside a step or rule. Edits hold as the model learns on."
    )
    body = html.Div([editor, html.Div(id="edit-list", className="stack")], className="stack")
    return panel("edits", "Edits", question, body, dcc.Store(id="edit-asked"))


def paint(viewer: Viewer) -> Props:
    model, asked = scorecard_of(viewer.model), viewer.choices(EditChoices)
    props: Props = {
        "edit-list": {"children": [*_listing(viewer, model), *_redo(viewer)]},
        "editor": {"hidden": not asked.edit},
    }
    if not asked.edit:
        return props | {painted_choice(WEIGHT): {"value": ""}}
    try:
        weight = _weight(asked.weight)
        most_rules = viewer.scene.moment.chosen.rules
        effect = effect_of_edit(viewer.rows, model, asked.edit, weight, asked.output, most_rules)
    except SettingError as error:
        shown, button = notice(str(error), "warning"), {"disabled": True}
    else:
        shown = effect_stats(effect, f"What it would do to {judged(viewer.rows).words}")
        button = {"disabled": not effect.moved and _is_made(model, asked.edit, weight)}
    return props | {
        "edit-subject": {"children": html.Strong(asked.edit)},
        "edit-asked": {"data": {"text": asked.edit, "output": asked.output}},
        painted_choice(WEIGHT): {"value": asked.weight},
        "keep-edit": button | {"children": "Set the weight" if asked.weight.strip() else "Strike it"},
        "edit-effect": {"children": shown},
    }


def wire(app: Dash, workspace: Workspace) -> None:
    run = State("run-id", "data")
    form = State("edit-asked", "data"), State(choice_id(WEIGHT), "value"), State("edit-reason", "value")

    @callback(app, Input("keep-edit", "n_clicks"), *form, run, SHOWN)
    def keep(
        clicks: int | None, asked: dict[str, Any], typed: str, reason: str | None, run_id: str, at: int | None
    ) -> None:
        if clicks and asked:
            add_edit(
                workspace, run_id, asked["text"], _weight(typed or ""), reason or "", asked["output"], at
            )
            set_props("edit-reason", {"value": ""})
            notify("The edit is made. Every view, download and export follows it.")

    @callback(app, Input({"undo": ALL, "among": ALL}, "n_clicks"), run, SHOWN)
    def undo(_: list[int | None], run_id: str, at: int | None) -> None:
        if button := clicked_button():
            undo_edit(workspace, run_id, button["undo"], at, among=button["among"])

    @callback(app, Input({"redo": ALL}, "n_clicks"), run, SHOWN)
    def redo(clicks: list[int | None], run_id: str, at: int | None) -> None:
        if any(clicks):
            redo_edit(workspace, run_id, at, among=ctx.triggered_id["redo"])


def _weight(typed: str) -> float:
    return NumberBox("New weight").read(typed) or 0.0


def _is_made(model: ClauseSet, words: str, weight: float) -> bool:
    return any((edit.text, edit.weight) == (words, weight) for edit in model.edits)


def _listing(viewer: Viewer, model: ClauseSet) -> list[Component]:
    if not model.edits:
        return [html.P("No edits: the model is as it was learnt.", className="muted")]
    lines = []
    for position, edit in enumerate(model.edits):
        words = f"{edit.text} (for {edit.output})" if model.target.n_scores > 1 else edit.text
        now = text.number(edit.weight, signed=True) if edit.weight else "struck"
        undo = dmc.Button(
            "Undo",
            id={"undo": position, "among": len(model.edits)},
            n_clicks=0,
            size="compact-xs",
            variant="subtle",
            **attributes(aria_label=f"Undo: {words}"),
        )
        lines.append([words, text.number(edit.before, signed=True), now, edit.reason, undo])
    together = effect_stats(
        effect_of_edits(viewer.rows, model), f"What the edits do to {judged(viewer.rows).words}"
    )
    return [newest_only(table(["Step or rule", "Was", "Is", "Reason", "Undo"], lines, (1, 2))), together]


def _redo(viewer: Viewer) -> list[Component]:
    chosen = viewer.scene.moment.chosen
    if not chosen.undone or viewer.earlier is not None:
        return []
    _, edit = chosen.undone[-1]
    redo = dmc.Button("Redo", id={"redo": len(chosen.edits)}, n_clicks=0, size="compact-xs", variant="subtle")
    return [html.Div([html.Span(f"Undone: {edit.text}", className="muted"), redo], className="controls")]


def effect_stats(effect: Effect, title: str) -> Component:
    stats = [stat("Rows that move", f"{effect.moved:,}", f"of {effect.rows:,}")]
    if effect.changed_class is not None:
        stats.append(stat("Change class", f"{effect.changed_class:,}"))
    for name, after in effect.after.items():
        before = text.metric(name, effect.before[name])
        stats.append(stat(text.METRIC_NAMES[name], text.metric(name, after), f"from {before}"))
    return html.Div([html.H3(title), html.Div(stats, className="stats")])


SECTION = Section("edits", layout, [Painter("edits", paint)])
