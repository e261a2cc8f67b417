"""The first screen of a forecast: the series over time, above its importance and learning curve."""

from typing import Literal

import pandas as pd
from dash import html
from dash.development.base_component import Component

from clauselens.forecast.lags import Lags
from clauselens_dashboard.figures.forecast import forecast_figure
from clauselens_dashboard.run import clusters, curve, importance, ranges, what_if
from clauselens_dashboard.run.controls import options, painted_choice, select, switch
from clauselens_dashboard.run.forecast import point
from clauselens_dashboard.run.parts import Painter, Props, Section
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import graph, panel
from clauselens_dashboard.text import percent
from clauselens_server.models.kinds.forecast import lags_of
from clauselens_server.records.rows import RunRows
from clauselens_server.views.forecast import ahead, group_names, one_series, tails_of
from clauselens_server.views.outcomes import clause_set

_SPANS = {"recent": "Recent", "longer": "Longer"}
_MOST_POINTS = 2000  # the browser draws so many in time for the next frame
_FEWEST_POINTS = 72
_HORIZONS_SHOWN = 7
_LONGER = 12  # times the recent span


class ForecastChoices(Choices):
    series: str | None = None
    span: Literal["recent", "longer"] = "recent"


def layout(viewer: Viewer) -> Component:
    choices, lags = viewer.choices(ForecastChoices), lags_of(viewer.run)
    named = {choices.series: choices.series} if choices.series else {}
    series = select("series", "Series", named, choices.series, searchable=True, limit=200)
    controls = [
        html.Div(series, hidden=lags.layout.group is None),
        switch("span", "How far back", _SPANS, choices.span),
    ]
    over_time = panel("forecast", "Forecast", None, graph("forecast"), controls=controls)
    learning = html.Div([importance.layout(viewer), curve.layout(viewer)], className="live-tsetlin")
    return html.Div([over_time, learning], className="live live-forecast")


def patterns_layout(viewer: Viewer) -> Component:
    """The two tall panels, for which a forecast's first screen has no room."""
    panels = [ranges.layout(viewer), clusters.layout(viewer)]
    return html.Div(panels, className="live live-tsetlin forecast-patterns")


def paint(viewer: Viewer) -> Props:
    rows, lags = viewer.rows, tails_of(viewer.rows).lags
    name, n_past = chosen_series(viewer), recent_steps(lags)
    if viewer.choices(ForecastChoices).span == "longer":
        n_past = min(_LONGER * n_past, _MOST_POINTS)
    steps = one_series(rows, clause_set(viewer.model), name, n_past)
    words = f"What comes in the next {lags.ahead}? "
    if ahead(rows).warnings:
        words += doubts(rows)
    elif steps["low"].notna().any():
        words += f"The band should hold 90% of values{_held_lately(steps)}. Click a point to see why."
    else:
        words += "The band of likely values comes when training ends."
    names = {each: each or "(none)" for each in group_names(rows)}
    return {
        "forecast": {"figure": forecast_figure(steps, lags.layout, viewer.selection.row)},
        "forecast-subtitle": {"children": words},
        painted_choice("series"): {"data": options(names), "value": name},
    }


def doubts(rows: RunRows) -> str:
    """What must be said wherever the next steps are shown."""
    steps = ahead(rows)
    remedy = ["To give it, feed rows without a target."] if steps.not_given else []
    return " ".join([*steps.warnings[:1], *remedy, *steps.warnings[1:]])


def _held_lately(steps: pd.DataFrame) -> str:
    """Bands rest on older errors, so this is where a series that has changed shows."""
    checked = steps[steps["role"].isin(["held out", "fed"])].dropna(subset=["truth", "low"])
    if checked.empty:
        return ""
    share = checked["truth"].between(checked["low"], checked["high"]).mean()
    return f", and held {percent(share)} of the last {len(checked):,}"


def chosen_series(viewer: Viewer) -> str:
    names, asked = group_names(viewer.rows), viewer.choices(ForecastChoices).series
    return asked if asked is not None and asked in names else names[0]


def recent_steps(lags: Lags) -> int:
    """Enough of the past to judge the next steps by."""
    return min(max(_HORIZONS_SHOWN * lags.horizon, _FEWEST_POINTS), _MOST_POINTS)


PAINTERS = [Painter("forecast", paint), point.PAINTER, importance.PAINTER, curve.PAINTER, what_if.PAINTER]
PATTERNS_SECTION = Section("patterns", patterns_layout, [ranges.PAINTER, clusters.PAINTER])
