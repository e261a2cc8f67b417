"""The choices for a forecast."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import html

from clauselens.errors import SettingError
from clauselens.forecast.guessing import guess_series
from clauselens_dashboard.shell.blocks import Children
from clauselens_dashboard.shell.fields import column_menu, field, held_out_share, names
from clauselens_dashboard.shell.number_box import NumberBox
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.runs import Run

_HORIZON = NumberBox("Steps ahead", low=1, whole=True)
_OPTIONAL: dict[str, Any] = {"placeholder": "None", "clearable": True}


def fields(dataset: Dataset, table: pd.DataFrame) -> list[Children] | None:
    """None for a table that has no time to go by."""
    guess = guess_series(table)
    dates = [column.name for column in dataset.columns if column.kind == "date"]
    if guess is None and not dates:
        return None
    time, *hour = guess.time if guess else dates[:1]
    every = names(dataset)
    if guess is None:
        hint = "No regular time was found. Name it, and the group if there are many series."
    else:
        n_series = 1 if guess.group is None else table[guess.group].nunique(dropna=False)
        hint = f"Found {n_series:,} series in steps of {guess.step.say(1)}."
    times = [
        column_menu("forecast-time", "Time", every, time, allowDeselect=False),
        column_menu("forecast-hour", "Hour, if apart", every, next(iter(hour), None), **_OPTIONAL),
    ]
    steps = [
        _HORIZON.control(field("forecast-horizon"), guess.horizon if guess else 1),
        column_menu("forecast-group", "Group of series", every, guess.group if guess else None, **_OPTIONAL),
    ]
    known = dmc.MultiSelect(
        id=field("forecast-known"), label="Known in advance", data=every, value=[], searchable=True, limit=200
    )
    return [
        html.Div(times, className="settings"),
        html.Div(steps, className="settings"),
        html.P(hint, className="hint"),
        known,
        html.P("Such as holidays or prices. Other columns count only by their past.", className="hint"),
    ]


def body(dataset: Dataset, given: Mapping[str, Any], used: set[str]) -> dict[str, Any]:
    """The run's request, but for the table and the pace."""
    if "target" not in given or "forecast-time" not in given:
        raise SettingError("Choose the column to forecast, and its time.")
    time = [given[name] for name in ("forecast-time", "forecast-hour") if name in given]
    settings = {
        "time": time[0] if len(time) == 1 else time,
        "horizon": int(_HORIZON.required(given.get("forecast-horizon"))),
        "group": given.get("forecast-group"),
        "known": given.get("forecast-known", []),
    }
    named = {given["target"], *time, settings["group"], *settings["known"]}
    return {
        "model": "forecast",
        "target": given["target"],
        "settings": settings,
        "drop": [column.name for column in dataset.columns if column.name not in used | named],
        "split": {"kind": "time", "column": time[0], "share": held_out_share(given)},
    }


def filled_for(run: Run) -> dict[str, Any]:
    time = run.settings["time"]
    time, hour, *_ = [*time, None] if isinstance(time, list) else [time, None]
    return {"forecast-time": time, "forecast-hour": hour, "forecast-group": run.settings.get("group")}
