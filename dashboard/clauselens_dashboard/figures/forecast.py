"""A series over time: what happened, what was forecast for it, and the next steps with their interval."""

from typing import Any

import numpy as np
import pandas as pd

from clauselens.forecast.series import SeriesLayout, say_time
from clauselens_dashboard import text
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, floats, hover
from clauselens_dashboard.palette import ACCENT, INK, MUTED, NEUTRAL, SERIES, SURFACE, translucent
from clauselens_server.views.forecast import FORECAST

_NEXT = SERIES[1]
_MOST_MARKERS = 200  # more would run together


def forecast_figure(steps: pd.DataFrame, layout: SeriesLayout, selected: int | None = None) -> Figure:
    """`steps` are one series' forecasts in order of time, with the row numbers as their index."""
    is_next = steps["role"] == FORECAST
    earlier, later = steps[~is_next], steps[is_next]
    truth = _line(earlier, "truth", text.shorten(layout.target, 30), INK, 1.2)
    traces = [
        *_band(earlier, ACCENT),
        *_band(later, _NEXT),
        _baseline(earlier),
        _line(earlier, "prediction", "forecast at the time", ACCENT, 1.5),
        truth,
        _line(later, "prediction", "next steps", _NEXT, 2.2),
    ]
    if len(later) <= _MOST_MARKERS:
        traces[-1] |= {"mode": "lines+markers", "marker": {"size": 5, "color": _NEXT}}
    if len(later) == 1:  # a band needs two ends
        point = later.iloc[0]
        spans = {
            "array": [point["high"] - point["prediction"]],
            "arrayminus": [point["prediction"] - point["low"]],
        }
        if np.isfinite(point["low"]):
            traces[-1]["error_y"] = spans | {"color": _NEXT, "width": 4}
    if selected in steps.index:
        traces.append(_ring(steps.loc[[selected]]))
    starts = steps[(steps["role"] != steps["role"].shift()) & steps["role"].isin(["held out", "fed"])].iloc[
        :2
    ]
    starts = starts[starts.index != steps.index[0]]
    return figure(
        traces,
        chooses="row",
        showlegend=True,
        shapes=[_border(x) for x in _times(starts)],
        annotations=[_label(x, role) for x, role in zip(_times(starts), starts["role"], strict=True)],
        xaxis=axis(showgrid=False, zeroline=False, rangebreaks=_closed(steps) if layout.openings else []),
        yaxis=axis(nticks=5, ticklabelstandoff=4),
        hoverdistance=60,
    )


def _closed(steps: pd.DataFrame) -> list[Part]:
    """The stretches without a step, which a line would otherwise cross as if they had values."""
    if steps["time"].dtype.kind != "M":
        return []
    times = steps["time"].dt.tz_localize(None)
    gaps = times.diff()
    step = gaps[gaps > pd.Timedelta(0)].min()
    after = gaps > 1.5 * step  # months differ a little in length
    return [
        {"bounds": [str(end - gap + step), str(end)]}
        for end, gap in zip(times[after], gaps[after], strict=True)
    ]


def _times(steps: pd.DataFrame) -> list[object]:
    if steps["time"].dtype.kind == "M":
        return [time.isoformat(" ") for time in steps["time"].dt.tz_localize(None)]
    return list(steps["time"].tolist())


def _line(steps: pd.DataFrame, column: str, name: str, colour: str, width: float) -> Part:
    return hover([_words(step) for step in steps.to_dict("records")]) | {
        "type": "scatter",
        "mode": "lines",
        "name": text.escape(name),
        "x": _times(steps),
        "y": floats(steps[column]),
        "customdata": steps.index.tolist(),
        "line": {"color": colour, "width": width},
    }


def _baseline(steps: pd.DataFrame) -> Part:
    """The naive forecast, which the metrics are set beside."""
    line = {"color": NEUTRAL, "width": 1, "dash": "dot"}
    look = {"type": "scatter", "mode": "lines", "name": "baseline", "line": line, "hoverinfo": "skip"}
    return look | {"x": _times(steps), "y": floats(steps.get("baseline", []))}


def _band(steps: pd.DataFrame, colour: str) -> list[Part]:
    steps = steps.dropna(subset="low")
    edge: Part = {"type": "scatter", "mode": "lines", "x": _times(steps), "line": {"width": 0}}
    edge |= {"hoverinfo": "skip", "showlegend": False}
    fill = {"fill": "tonexty", "fillcolor": translucent(colour, 0.18)}
    return [edge | {"y": floats(steps["low"])}, edge | fill | {"y": floats(steps["high"])}]


def _ring(step: pd.DataFrame) -> Part:
    marker = {"size": 11, "color": SURFACE, "line": {"color": INK, "width": 2}}
    place = {"x": _times(step), "y": floats(step["prediction"])}
    return place | {
        "type": "scatter",
        "mode": "markers",
        "marker": marker,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _border(x: object) -> Part:
    line = {"color": NEUTRAL, "width": 1, "dash": "dot"}
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": line}


def _label(x: object, role: str) -> Part:
    place = {"x": x, "y": 1, "yref": "paper", "xanchor": "left", "yanchor": "top"}
    return place | {"text": f"{role} →", "showarrow": False, "font": {"color": MUTED}}


def _words(step: dict[Any, Any]) -> str:
    lines = [say_time(step["time"]), f"forecast {text.number(step['prediction'])}{interval_words(step)}"]
    if step["role"] != FORECAST:
        lines.append(f"truly {text.number(step['truth'])} ({step['role']})")
    elif step["note"]:
        lines.append(text.escape(step["note"]))
    return "<br>".join(lines)


def interval_words(step: Any) -> str:
    """Such as " (12 to 30)", or nothing while the model has no interval yet."""
    if np.isnan(step["low"]):
        return ""
    return f" ({text.number(step['low'])} to {text.number(step['high'])})"
