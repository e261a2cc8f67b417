"""The machine's vital signs over time, as small charts."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from clauselens.estimators.machine import state_of
from clauselens_dashboard.figures.base import Figure
from clauselens_dashboard.figures.machine import lines_figure, spans_figure, spread_figure, votes_figure
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import graph, panel
from clauselens_server.models.kinds import kind_of
from clauselens_server.timeline.machine import VitalSigns, vital_signs

CHARTS = {
    "votes": ("Votes", "A row is learnt once its vote reaches ±T. Mean, and one deviation."),
    "feedback": (
        "Feedback",
        "The share of clauses that get it from a row. Type I finds patterns; II sharpens them.",
    ),
    "crossings": ("Literals that change sides", "They become fewer as the clauses find their form."),
    "spread": ("States", "From 128 up, an automaton includes its literal. At the ends it is sure."),
    "length": ("Clause length", "Literals in the median clause, and in the middle 80%."),
    "weight": ("Weights", "Of the median clause, and of the middle 80%."),
    "idle": ("Idle clauses", "Those with no literal, those that fire on no row, and copies of another."),
}


def layout(viewer: Viewer) -> Component:
    charts = [
        html.Div([html.H3(title), html.P(about, className="muted"), graph(f"vitals-{key}", height=150)])
        for key, (title, about) in CHARTS.items()
    ]
    question = (
        f"How has learning gone, {kind_of(viewer.run).progress}? Click a line to go back to that moment."
    )
    if viewer.run.recipe is None:
        question += " Votes and feedback are those that the page's rows would bring."
    return panel("vitals", "Vital signs", question, html.Div(charts, className="vitals"))


def paint(viewer: Viewer) -> Props:
    state_of(viewer.scene.snapshot)
    signs = vital_signs(viewer.workspace.history, viewer.scene)
    return {f"vitals-{key}": {"figure": figure} for key, figure in _figures(viewer, signs).items()}


def _figures(viewer: Viewer, signs: Sequence[VitalSigns]) -> dict[str, Figure]:
    activity, clauses = [sign.activity for sign in signs], [sign.clauses for sign in signs]
    wording = viewer.model.target.task.wording
    sides = wording.voted_for, wording.voted_against
    feedback = {"Type I": [own.type_one for own in activity], "Type II": [own.type_two for own in activity]}
    unit = "since the point before" if viewer.run.recipe is None else "for each row and bank"
    idle = {
        "empty": [own.empty for own in clauses],
        "dead": [own.dead for own in clauses],
        "duplicate": [own.duplicate for own in clauses],
    }
    return {
        "votes": votes_figure(signs, sides),
        "feedback": lines_figure(signs, feedback, tickformat=".3~%"),
        "crossings": lines_figure(
            signs, {unit: [own.crossings for own in activity]}, type="log", tickformat="~r"
        ),
        "spread": spread_figure(signs),
        "length": spans_figure(signs, {"": [own.length for own in clauses]}),
        "weight": spans_figure(signs, {"": [own.weight for own in clauses]}),
        "idle": lines_figure(signs, idle),
    }


SECTION = Section("vitals", layout, [Painter("vitals", paint)], is_tsetlin)
