"""The row panel of a forecast: from the recent level to one forecast, in the target's units."""

import numpy as np
from dash import html
from dash.development.base_component import Component

from clauselens.explain.top_reasons import MOST_REASONS
from clauselens.forecast.lags import Lags
from clauselens.forecast.series import say_time
from clauselens.model.target import Target
from clauselens_dashboard import text
from clauselens_dashboard.figures.forecast import interval_words
from clauselens_dashboard.palette import push_colours
from clauselens_dashboard.run import row
from clauselens_dashboard.run.controls import chooser
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.run.waterfall import Line, feature_label, steps_table
from clauselens_dashboard.shell.blocks import Children, state
from clauselens_server.views.forecast import FORECAST, ForecastPoint, ahead, point, tails_of
from clauselens_server.views.outcomes import clause_set


def paint(viewer: Viewer) -> Props:
    rows, number = viewer.rows, viewer.selection.row
    if number is None:
        first = chooser("Explain the next step", row=int(ahead(rows).facts.index[0]))
        hint = state("No point is selected", "Click a point of the forecast, or a row of the table.", first)
        return row.shown("Point", "Why does one point have its forecast?", hint, None)
    lags, found = tails_of(rows).lags, point(rows, clause_set(viewer.model), number)
    facts, choices = found.facts, viewer.choices(row.RowChoices)
    when = ", ".join(filter(None, [facts["group"], say_time(facts["time"])]))
    if np.isnan(facts["prediction"]):
        why_not = f"It has less than {lags.ahead} of history before it."
        return row.shown(when, None, state("This row has no forecast", why_not), None)
    title = f"{when}: forecast {text.number(facts['prediction'])}{interval_words(facts)}"
    if not np.isnan(facts["truth"]):
        title += f", truly {text.number(facts['truth'])}"
    tag, is_row = html.Span(facts["role"], className="tag"), facts["role"] != FORECAST
    if is_row and choices.aspect != "why":
        subtitle = [tag, f" Figures below are “{lags.learnt}”."]
        return row.paint(viewer) | {"row-title": {"children": title}, "row-subtitle": {"children": subtitle}}
    subtitle = [tag, f" Made from what was known {lags.ahead} before."]
    if facts["note"]:
        subtitle.append(f" Note: {facts['note']}.")
    fold = chooser("Show every feature", details=True)
    if choices.details:
        fold = chooser("Show the main reasons only", details=None)
    body = [reasons_table(found, lags, None if choices.details else MOST_REASONS), html.Div(fold)]
    return row.shown(title, subtitle, body, "why" if is_row else None)


def reasons_table(found: ForecastPoint, lags: Lags, most: int | None) -> Component:
    """The level, the `most` largest reasons and the rest, which add up to the forecast."""
    why, effects = found.reasons, found.reasons.effects.iloc[0]
    effects = effects[effects != 0].sort_values(key=abs, ascending=False)
    main = effects.iloc[:most]
    values = found.features.copy()
    for change in lags.changes:  # a quotient has more digits than anyone reads
        values[change.name] = float(f"{values[change.name].iloc[0]:.3g}")
    moves: list[tuple[Children, float]] = [("Its usual distance from that", why.usual[0])]
    moves += [(feature_label(str(name), values), effect) for name, effect in main.items()]
    if len(main) < len(effects):
        moves.append((html.Span("Everything else", className="muted"), effects.sum() - main.sum()))
    if why.raised[0]:
        moves.append(("It is never below zero", why.raised[0]))
    amounts = [float(amount) for _, amount in moves]
    largest = max(map(abs, [why.level[0], why.prediction[0], *amounts]))
    has_own = found.features[lags.level.lag.name].notna().all()
    source = lags.level.lag if has_own else lags.level.fallback
    level = html.Div(
        [html.Strong("Recent level"), html.Span(source.name, className="muted")], className="pair"
    )
    lines = [
        Line(level, [text.in_column(why.level[0], largest)]),
        *(Line(label, [text.in_column(amount, largest, signed=True)]) for label, amount in moves),
        Line(html.Strong("Forecast"), [html.Strong(text.in_column(why.prediction[0], largest))]),
    ]
    head = [html.Th("Reason"), html.Td(), html.Th(text.shorten(lags.layout.target, 10))]
    colours = push_colours(Target(lags.layout.target), 0)
    return steps_table(head, lines, amounts, colours, "waterfall reasons long-names")


PAINTER = Painter("row", paint)
