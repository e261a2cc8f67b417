"""The Checklist section: the short rule that best imitates a Tsetlin Machine."""

from dash import html
from dash.development.base_component import Component

from clauselens_dashboard import text
from clauselens_dashboard.checklist import sizes
from clauselens_dashboard.checklist.card import blank_card, ticked_card
from clauselens_dashboard.figures.checklist import size_figure
from clauselens_dashboard.run.controls import painted_choice, print_button
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import graph, panel, stat, state
from clauselens_server.records.runs import Run
from clauselens_server.views.checklist import imitated


def layout(viewer: Viewer) -> Component:
    figures = [html.Div(id="imitation-stats", className="stats"), graph("imitation-sizes", height=280)]
    columns = [
        html.Div(id="imitation-card"),
        html.Div([*figures, html.Div(id="imitation-row")], className="stack"),
    ]
    return panel(
        "imitation",
        "The model as a checklist",
        "Which short rule gives nearly the same answers? Click a point for a shorter or a longer one.",
        html.Div(columns, className="imitation"),
        controls=[sizes.size_select(), print_button()],
    )


def paint(viewer: Viewer) -> Props:
    run = viewer.run
    if run.state.wants_worker and viewer.selection.at is None:
        remedy = "The search starts when it finishes. Pause it, or slide back, for a rule now."
        return {"imitation-note": {"children": state("The model is still learning", remedy, kind="busy")}}
    found = imitated(viewer.rows, viewer.model)
    model = sizes.shown(viewer, found.checklist)
    [point] = (point for point in found.curve if point.size == model.size)
    agreement, accuracy = text.percent(point.agreement, 1), text.percent(point.accuracy, 1)
    record = f"On {found.judged_on} it agrees with the model on {agreement}, and is right on {accuracy}."
    record += f" The model itself is right on {text.percent(found.model_accuracy, 1)}."
    stats = [
        stat("Agreement with the model", agreement, found.judged_on),
        stat("Its own accuracy", accuracy, f"the model {text.percent(found.model_accuracy, 1)}"),
    ]
    curve = size_figure(found.curve, model.size, sizes.KEY, found.judged_on, found.model_accuracy)
    row, target = viewer.row_values, viewer.model.target
    ticks = None if row is None else [html.H3(f"Row {viewer.selection.row}"), ticked_card(model, row, target)]
    return {
        "imitation-card": {"children": blank_card(model, run.target, [record], imitates=target)},
        "imitation-stats": {"children": stats},
        "imitation-sizes": {"figure": curve},
        "imitation-row": {"children": ticks},
        painted_choice(sizes.KEY): sizes.painted_select(found.curve, model.size),
    }


def _suits(run: Run) -> bool:
    """A checklist is judged row by row, and one row says little of a rate or a hazard."""
    return is_tsetlin(run) and not run.predicts.task.beside


SECTION = Section("checklist", layout, [Painter("imitation", paint)], _suits)
