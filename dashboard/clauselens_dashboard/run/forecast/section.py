"""The next steps as a table, with what was found in the series."""

import pandas as pd
from dash import html
from dash.development.base_component import Component

from clauselens.forecast.series import say_time, say_times
from clauselens_dashboard import text
from clauselens_dashboard.run.controls import chooser, scrolling
from clauselens_dashboard.run.forecast.live import chosen_series, doubts, recent_steps
from clauselens_dashboard.run.parts import Action, Painter, Props, Section
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import Children, panel, table
from clauselens_dashboard.shell.routing import link
from clauselens_server.models.kinds.forecast import lags_of
from clauselens_server.records.runs import Run
from clauselens_server.views.forecast import FORECAST, one_series, tails_of
from clauselens_server.views.outcomes import clause_set

MOST_LISTED = 200  # the download has all


def layout(viewer: Viewer) -> Component:
    found = html.P(" ".join(lags_of(viewer.run).summary().splitlines()), className="muted")
    steps = scrolling("The next steps", html.Div(id="next-steps"))
    download = html.A("Download as CSV", href=_address(viewer.run), download="")
    return panel("next", "The next steps", None, found, steps, controls=download)


def paint(viewer: Viewer) -> Props:
    name, steps = chosen_series(viewer), _next_steps(viewer).head(MOST_LISTED)
    numbered = zip(steps.index.tolist(), say_times(steps["time"]), strict=True)
    times = [chooser(time, row=number) for number, time in numbered]
    question = f"What is expected{name and f' for {name}'}, and within what range?"
    return {
        "next-steps": {"children": steps_table(steps, times)},
        "next-subtitle": {"children": f"{question} {doubts(viewer.rows)}".strip()},
    }


def answer(viewer: Viewer) -> str:
    lags, name = tails_of(viewer.rows).lags, chosen_series(viewer)
    steps = _next_steps(viewer).dropna(subset="prediction")
    if steps.empty:
        return "There is too little history for a forecast."
    subject = f"“{text.shorten(lags.layout.target, 40)}”{name and f' for {name}'}"
    peak = steps.iloc[steps["prediction"].argmax()]
    highest, when = text.number(peak["prediction"]), say_time(peak["time"])
    note = f" Note: {max(steps['note'], key=len)}." if any(steps["note"]) else ""
    if len(steps) == 1:
        return f"{subject} is forecast to be {highest} at {when}.{note}"
    mean = text.number(steps["prediction"].mean())
    course = f"to average {mean}, and to peak at {highest} ({when})"
    return f"In the next {lags.ahead}, {subject} is forecast {course}.{note}"


def _next_steps(viewer: Viewer) -> pd.DataFrame:
    n_past = recent_steps(tails_of(viewer.rows).lags)
    steps = one_series(viewer.rows, clause_set(viewer.model), chosen_series(viewer), n_past)
    return steps[steps["role"] == FORECAST]


def steps_table(steps: pd.DataFrame, times: list[Children]) -> Component:
    figures = steps[["prediction", "low", "high"]]
    largest = float(figures.abs().max().max())
    lines = [
        [time, *("–" if pd.isna(value) else text.in_column(value, largest) for value in values)]
        for time, values in zip(times, figures.to_numpy(), strict=True)
    ]
    return table(["Time", "Forecast", "Low (90% interval)", "High"], lines, [1, 2, 3])


def _address(run: Run) -> str:
    return link(f"/api/runs/{run.id}/forecast", format="csv")


SECTION = Section("forecast", layout, [Painter("next", paint)])
ACTION = Action("forecast", "Download the forecast", _address)
