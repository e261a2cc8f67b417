"""The feature importance panel."""

from typing import Literal

from dash import html
from dash.development.base_component import Component

from clauselens_dashboard.figures.importance import NAME_LETTERS, importance_figure, importance_history
from clauselens_dashboard.run.controls import more_button, scrolling, select
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import graph, panel
from clauselens_dashboard.text import shorten
from clauselens_dashboard.units import score_name
from clauselens_server.views.importance import importance
from clauselens_server.views.outcomes import class_names, clause_set

MEASURES = {
    "shapley": "Shapley values",
    "strength": "Strength",
    "weighted": "Weighted strength",
    "time": "During training",
}
QUESTIONS = {
    "shapley": "Which features matter most",
    "strength": "Which features do the clauses mention most",
    "weighted": "Which features do the heavy clauses mention most",
}


class ImportanceChoices(Choices):
    measure: Literal["shapley", "strength", "weighted", "time"] = "shapley"
    bars: int = 15


def layout(viewer: Viewer) -> Component:
    measure = select("measure", "Measure of importance", MEASURES, viewer.choices(ImportanceChoices).measure)
    body = scrolling("Feature importance", graph("importance"), html.Div(id="importance-more"))
    return panel("importance", "Feature importance", None, body, controls=measure)


def paint(viewer: Viewer) -> Props:
    choices, model = viewer.choices(ImportanceChoices), clause_set(viewer.model)
    if choices.measure == "time":
        moments = viewer.workspace.history.moments(viewer.run.id)
        return {
            "importance": {"figure": importance_history(moments), "style": {}},
            "importance-subtitle": {"children": "How did the leading features' importance move?"},
            "importance-more": {"children": None},
        }
    names = class_names(model.target)
    for_all = choices.measure == "shapley" and (len(names) <= 2 or viewer.selection.output not in names)
    found = importance(viewer.rows, model, choices.measure, None if for_all else viewer.output, viewer.group)
    scope = ", over all classes" if len(names) > 2 else ""
    if names and not for_all:
        scope = f", for {shorten(names[viewer.output])}"
    question = f"{QUESTIONS[choices.measure]}{scope}{', in this group' if viewer.group else ''}?"
    if choices.measure == "shapley":
        question += f" In {score_name(model, None)}."
    shown = min(len(found.features), max(choices.bars, 1))
    has_two_lines = any(len(name) > NAME_LETTERS for name in found.features[:shown])
    style = {"minHeight": (32 if has_two_lines else 22) * shown + 8, "maxHeight": 44 * shown + 30}
    if not found.values.any():  # a message stands in for the bars
        style = {}
    return {
        "importance": {"figure": importance_figure(found, model.target, shown), "style": style},
        "importance-subtitle": {"children": question},
        "importance-more": {"children": more_button("bars", shown, len(found.features))},
    }


PAINTER = Painter("importance", paint)
