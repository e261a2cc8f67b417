"""Steps from the usual prediction to a row's: its main reasons, or all Shapley values of its score."""

from collections.abc import Set
from itertools import accumulate
from typing import NamedTuple

import pandas as pd
from dash import html
from dash.development.base_component import Component

from clauselens.explain.top_reasons import TopReasons
from clauselens.model.target import Target
from clauselens_dashboard import text, units
from clauselens_dashboard.palette import NEUTRAL, push_colours
from clauselens_dashboard.shell.blocks import Children
from clauselens_server.views.row import Explanation

LONGEST_VALUE = 60  # characters: a text is shown whole elsewhere
STRENGTH = (
    "Local strength: how often the predicted class's firing clauses mention the feature, plain / negated"
)


class Line(NamedTuple):
    label: Children
    cells: list[Children]
    """To the right of its bar."""


def reasons_table(
    why: TopReasons, row: pd.DataFrame, target: Target, by_rules: Set[str] = frozenset()
) -> Component:
    """The main reasons with the row's values. In those `by_rules`, rules outweigh the feature's own step."""
    turned = html.Small("by rules, against its step", className="muted")
    labels: list[Children] = [
        [feature_label(name, row), turned] if name in by_rules else feature_label(name, row)
        for name, _ in why.reasons
    ]
    moves = [reason.effect for reason in why.reasons]
    for words, move in (
        ("Everything else", why.remainder - why.rivals),
        ("Rival classes' scores", why.rivals),
    ):
        if move:
            labels.append(html.Span(words, className="muted"))
            moves.append(move)
    spelt = units.of(target)
    usual, *amounts, predicted = spelt.changes(why, moves)
    lines = [
        Line("Starting point", [usual]),
        *(Line(label, [amount]) for label, amount in zip(labels, amounts, strict=True)),
        Line(html.Strong("This row"), [html.Strong(predicted)]),
    ]
    head = [html.Th("Reason"), html.Td(), html.Th(spelt.change_heading)]
    steps = steps_table(head, lines, moves, push_colours(target, why.output), "waterfall reasons")
    return html.Div([steps, html.P(_how_to_read(target), className="muted")])


def _how_to_read(target: Target) -> str:
    note = target.wording().starting_point
    return f"The starting point is the prediction at the training rows’ mean score{note}."


def waterfall(why: Explanation, row: pd.DataFrame, colours: tuple[str, str], steps: int) -> Component:
    """The `steps` largest Shapley values, and the rest as one. `colours` are for up and for down."""
    shown, rest = why.contributions[:steps], why.contributions[steps:]
    labels: list[Children] = [feature_label(part.feature, row) for part in shown]
    moves = [part.shapley for part in shown]
    strengths = [f"{part.plain} / {part.negated}" for part in shown]
    if rest:
        labels.append(text.count(len(rest), "other feature"))
        moves.append(sum(part.shapley for part in rest))
        strengths.append(f"{sum(part.plain for part in rest)} / {sum(part.negated for part in rest)}")
    largest = max(map(abs, moves))
    lines = [Line("Starting point", [text.in_column(why.base_value, largest), ""])]
    for label, move, strength in zip(labels, moves, strengths, strict=True):
        lines.append(Line(label, [text.in_column(move, largest, signed=True), strength]))
    lines.append(Line(html.Strong("This row"), [html.Strong(text.in_column(why.score, largest)), ""]))
    head = [html.Th("Feature"), html.Th("Shapley value", colSpan=2), html.Th("Strength", title=STRENGTH)]
    return steps_table(head, lines, moves, colours, "waterfall scores")


def steps_table(
    head: list[Children], lines: list[Line], moves: list[float], colours: tuple[str, str], style: str
) -> Component:
    """`lines` are the start, one for each move, and the end."""
    levels = list(accumulate(moves, initial=0.0))
    extent = max(levels) - min(levels) or 1
    places = [100 * (level - min(levels)) / extent for level in levels]
    bars = [_bar(places[:1], NEUTRAL)]
    bars += [_bar(places[i : i + 2], colours[move < 0]) for i, move in enumerate(moves)]
    bars += [_bar(places[-1:], NEUTRAL)]
    body = [
        html.Tr([html.Td(cell) for cell in (line.label, bar, *line.cells)])
        for line, bar in zip(lines, bars, strict=True)
    ]
    return html.Table([html.Thead(html.Tr(head)), html.Tbody(body)], className=style)


def _bar(span: list[float], colour: str) -> Component:
    style = {
        "marginLeft": f"{min(span):.1f}%",
        "width": f"{max(span) - min(span):.1f}%",
        "background": colour,
    }
    return html.Div(style=style, className="step")


def feature_label(feature: str, row: pd.DataFrame) -> Component:
    value = text.cell(row[feature].iloc[0])
    if len(value) > LONGEST_VALUE:
        value = f"{value[:LONGEST_VALUE]}…"
    parts = [html.Span(feature, className="muted"), html.Span(value)]
    return html.Div(parts, title=f"{feature} = {value}", className="pair")
