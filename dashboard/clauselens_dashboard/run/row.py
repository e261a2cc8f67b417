"""The row panel: why the selected row got its prediction, and which rows are like it."""

from typing import Literal

import numpy as np
from dash import html
from dash.development.base_component import Component

from clauselens.explain.evidence import turned_by_rules
from clauselens.explain.top_reasons import top_reasons
from clauselens.model.clause_set import ClauseSet
from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens.model.target import Target
from clauselens.tables.notes import joined
from clauselens_dashboard import text
from clauselens_dashboard.figures.experience import row_survival_figure
from clauselens_dashboard.palette import push_colours
from clauselens_dashboard.run import what_if
from clauselens_dashboard.run.controls import chooser, more_button, scrolling, switch
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.predictions import predicted, truly
from clauselens_dashboard.run.tabs.cutoff import moved_cutoff
from clauselens_dashboard.run.tabs.points import row_in_points
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.run.waterfall import reasons_table, waterfall
from clauselens_dashboard.run.words import shaded_texts
from clauselens_dashboard.shell.blocks import Children, graph, panel, state, table
from clauselens_dashboard.units import score_name
from clauselens_server.views.outcomes import class_names, clause_set
from clauselens_server.views.row import Explanation, Row, explain, find_row, neighbours

ASPECTS = {"why": "Why", "what-if": "What if", "similar": "Similar rows"}


class RowChoices(Choices):
    aspect: Literal["why", "what-if", "similar"] = "why"
    details: bool = False
    steps: int = 10
    fired: int = 8


def layout(viewer: Viewer) -> Component:
    aspects = html.Div(
        switch("aspect", "What to ask of the row", ASPECTS, viewer.choices(RowChoices).aspect),
        id="aspects",
        hidden=True,
    )
    body = scrolling(
        "The row's explanation", what_if.layout(viewer), html.Div(id="row-body", className="stack")
    )
    return html.Div(panel("row", "Row", None, aspects, body), id="explanation")


def paint(viewer: Viewer) -> Props:
    if viewer.selection.row is None:
        hint = state(
            "No row is selected",
            "Click a point, or a row of the table below.",
            chooser("Explain the first row", row=0),
        )
        return shown("Row", "Why did one row get its prediction?", hint, None)
    choices, model = viewer.choices(RowChoices), clause_set(viewer.model)
    row = find_row(viewer.rows, model, viewer.selection.row)
    title = [
        f"Row {row.number}: predicted ",
        *predicted(row.outcome, model.target),
        ", ",
        *truly(row.table, model.target, row.outcome),
    ]
    subtitle = [
        html.Span(row.role.words, className="tag"),
        " Why this prediction, and what would change it? ",
        chooser("Unselect", row=None),
    ]
    bodies = {"why": _why, "what-if": what_if.editor, "similar": _similar}
    return shown(title, subtitle, bodies[choices.aspect](viewer, model, row), choices.aspect)


def shown(title: Children, subtitle: Children, body: Children, aspect: str | None) -> Props:
    return {
        "row-title": {"children": title},
        "row-subtitle": {"children": subtitle},
        "row-body": {"children": body},
        "aspects": {"hidden": aspect is None},
        "flip": {"hidden": aspect != "what-if"},
    }


def _with_survival(reasons: Component, target: Target, score: float) -> Component:
    """A hazard ratio tells a patient little, so the chances at some round times come first."""
    times = target.hazard.round_times()
    chances = target.hazard.survival(np.array([score]), times)[0]
    by_time = [
        f"{text.percent(chance)} by {text.number(time)}" for chance, time in zip(chances, times, strict=True)
    ]
    words = html.P(f"Its chance of no {target.event} is {joined(by_time)}, in the units of {target.name}.")
    curve = graph("row-survival", row_survival_figure(target, score), 200)
    return html.Div([words, reasons, html.H3("Its survival curve"), curve], className="stack")


def _why(viewer: Viewer, model: ClauseSet, row: Row) -> list[Component]:
    """Of two classes it is always the predicted one that is explained. Of more, another can be chosen."""
    target, names = model.target, class_names(model.target)
    is_chosen = len(names) > 2 and viewer.selection.output in names
    reasons = top_reasons(model, row.codes, viewer.output if is_chosen else None)
    if not is_chosen or reasons.output == row.outcome.predicted[0]:
        heading = f"What moves {target.wording(reasons.output).row_prediction}"
    else:
        heading = f"Why not {names[reasons.output]}, the chosen class: what moves its chance"
    by_rules = turned_by_rules(model, row.codes, reasons)
    main: Component = html.Div([html.H3(heading), reasons_table(reasons, row.table, target, by_rules)])
    if target.event is not None:
        main = _with_survival(main, target, float(model.scores(row.codes)[0, 0]))
    if model.points is not None:
        main = html.Div([row_in_points(model, row), main], className="stack")
    if texts := shaded_texts(model, row.table, reasons.output):
        main = html.Div([*texts, main], className="stack")
    if model.has_intervals():
        main = html.Div([_interval(model, row), main], className="stack")
    if cutoff := moved_cutoff(viewer):
        main = html.Div([_against_cutoff(model, row, cutoff), main], className="stack")
    choices = viewer.choices(RowChoices)
    if not choices.details:
        return [main, html.Div(chooser("Show every feature, and the clauses that fired", details=True))]
    fold = html.Div(chooser("Show the main reasons only", details=None))
    return [main, fold, *_details(model, row, reasons.output, choices)]


def _against_cutoff(model: ClauseSet, row: Row, cutoff: str) -> Component:
    """Under a chosen cut-off, the predicted class need not be the likelier one."""
    chance = text.percent(float(model.probabilities_of(model.scores(row.codes))[0, 1]), 1)
    side = "reaches" if row.outcome.predicted[0] == 1 else "is below"
    words = f"Its chance of {class_names(model.target)[1]}, {chance}, {side} the cut-off of {cutoff}."
    return html.P(words, id="against-cutoff")


def _interval(model: ClauseSet, row: Row) -> Component:
    low, high = model.intervals(row.codes)[0]
    ends = html.Strong(f"{text.number(low)} to {text.number(high)}")
    share = text.percent(DEFAULT_COVERAGE)
    return html.P(["Likely range: ", ends, f". Such a range holds {share} of true values."], id="interval")


def _details(model: ClauseSet, row: Row, output: int, choices: RowChoices) -> list[Component]:
    why = explain(model, row.codes, output, max(choices.fired, 1))
    colours, unit = push_colours(model.target, output), score_name(model, output)
    steps = min(max(choices.steps, 1), len(why.contributions))
    features = [
        html.H3(f"Every feature, in {unit}"),
        waterfall(why, row.table, colours, steps),
        more_button("steps", steps, len(why.contributions)),
    ]
    fired = html.H3(f"{text.count(why.clauses_fired, 'clause')} fired, in {unit}")
    return [html.Div(features), html.Div([fired, *_clauses(why, colours)])]


def _clauses(why: Explanation, colours: tuple[str, str]) -> Children:
    items = [
        html.Li(
            [
                html.Span(
                    text.in_column(clause.weight, abs(why.clauses[0].weight), signed=True),
                    className="numeric",
                ),
                _conditions(clause.text),
            ],
            style={"borderColor": colours[clause.weight < 0]},
        )
        for clause in why.clauses
    ]
    return [html.Ul(items, className="fired"), more_button("fired", len(items), why.clauses_fired)]


def _conditions(clause: str) -> Component:
    """A clause whose lines break between its conditions."""
    joint = html.Span(" AND ", className="joint")
    parts = [
        part for words in clause.split(" AND ") for part in (joint, html.Span(words, className="unbroken"))
    ]
    return html.Span(parts[1:])


def _similar(viewer: Viewer, model: ClauseSet, row: Row) -> list[Component]:
    features = [part.feature for part in explain(model, row.codes, in_words=0).contributions]
    cards = []
    for number, similarity in neighbours(viewer.rows, model, row):
        other = find_row(viewer.rows, model, number)
        pairs = [
            (name, text.cell(row.table[name].iloc[0]), text.cell(other.table[name].iloc[0]))
            for name in features
        ]
        changes = [
            f"{text.shorten(name)} {text.shorten(theirs)}" for name, ours, theirs in pairs if ours != theirs
        ]
        differences = "; ".join(changes[:3]) + (f"; {len(changes) - 3} more" if len(changes) > 3 else "")
        which = [
            chooser(f"Row {number}", row=number),
            html.P(differences or "the same values", className="muted"),
        ]
        cards.append(
            [which, html.Span(truly(other.table, model.target, other.outcome, "")), text.percent(similarity)]
        )
    return [
        html.H3("The most similar training rows"),
        table(["Row, and how it differs", "Label", "Alike"], cards, [2]),
    ]


PAINTER = Painter("row", paint)
