"""A row's Shapley values as steps from the base value to its score, beside its local strength."""

from itertools import accumulate

import pandas as pd
from dash import html
from dash.development.base_component import Component

from clauselens_dashboard import text
from clauselens_dashboard.palette import NEUTRAL
from clauselens_dashboard.shell.blocks import Children
from clauselens_server.views.row import Explanation

STRENGTH = (
    "Local strength: how often the predicted class's firing clauses mention the feature, plain / negated"
)


def waterfall(why: Explanation, row: pd.DataFrame, colours: tuple[str, str], steps: int) -> Component:
    """The `steps` largest values, and the rest as one. `colours` are for up and for down."""
    shown, rest = why.contributions[:steps], why.contributions[steps:]
    labels: list[Children] = [_label(part.feature, text.cell(row[part.feature].iloc[0])) for part in shown]
    moves, strengths = [part.shapley for part in shown], [f"{part.plain} / {part.negated}" for part in shown]
    if rest:
        labels.append(text.count(len(rest), "other feature"))
        moves.append(sum(part.shapley for part in rest))
        strengths.append(f"{sum(part.plain for part in rest)} / {sum(part.negated for part in rest)}")
    levels = list(accumulate(moves, initial=why.base_value))
    places = [100 * (level - min(levels)) / (max(levels) - min(levels) or 1) for level in levels]
    largest = max(map(abs, moves))
    head = [html.Th("Feature"), html.Th("Shapley value", colSpan=2), html.Th("Strength", title=STRENGTH)]
    lines = [
        _line(
            label, places[i : i + 2], colours[move < 0], text.in_column(move, largest, signed=True), strength
        )
        for i, (label, move, strength) in enumerate(zip(labels, moves, strengths, strict=True))
    ]
    start = _line("Average row", places[:1], NEUTRAL, text.in_column(why.base_value, largest))
    end = _line(
        html.Strong("This row"), places[-1:], NEUTRAL, html.Strong(text.in_column(why.score, largest))
    )
    return html.Table([html.Thead(html.Tr(head)), html.Tbody([start, *lines, end])], className="waterfall")


def _label(feature: str, value: str) -> Component:
    parts = [html.Span(feature, className="muted"), html.Span(value)]
    return html.Div(parts, title=f"{feature} = {value}", className="pair")


def _line(label: Children, span: list[float], colour: str, value: Children, strength: str = "") -> Component:
    style = {
        "marginLeft": f"{min(span):.1f}%",
        "width": f"{max(span) - min(span):.1f}%",
        "background": colour,
    }
    return html.Tr(
        [html.Td(label), html.Td(html.Div(style=style, className="step")), html.Td(value), html.Td(strength)]
    )
