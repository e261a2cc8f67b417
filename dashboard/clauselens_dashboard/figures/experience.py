"""Actual against expected by tenth, and survival curves."""

from collections.abc import Sequence

import numpy as np

from clauselens.evaluate.experience import SurvivalCurve
from clauselens.model.target import Target
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, message
from clauselens_dashboard.palette import ACCENT, INK, series_colour, translucent
from clauselens_dashboard.text import escape, shorten_all
from clauselens_server.views.experience import Experience

_HOVER = "%{y:.1%} at %{x:.4g}<extra></extra>"


def tenths_figure(tenths: Sequence[Experience], target: Target) -> Figure:
    """Rates: a bar for the expected one, and a dot with its interval for the actual one."""
    places = [int(tenth.text) for tenth in tenths]
    expected = np.array([tenth.expected / tenth.exposure for tenth in tenths])
    ratios = np.array([(tenth.ratio, tenth.low, tenth.high) for tenth in tenths], float).reshape(-1, 3)
    actual, low, high = np.nan_to_num(ratios.T * expected)
    reach = {"array": (high - actual).clip(0).tolist(), "arrayminus": (actual - low).tolist(), "thickness": 1}
    common = {"x": places, "hovertemplate": "%{y:.4g}"}
    bars = {
        "type": "bar",
        "name": "expected",
        "y": expected.tolist(),
        "marker": {"color": translucent(ACCENT, 0.45)},
    }
    dots = {
        "type": "scatter",
        "mode": "markers",
        "name": "actual",
        "y": actual.tolist(),
        "marker": {"color": INK},
    }
    return figure(
        [common | bars, common | dots | {"error_y": reach}],
        showlegend=True,
        xaxis=axis("tenth, from the lowest predictions up", dtick=1, showgrid=False),
        yaxis=axis(target.wording().outcome, rangemode="tozero"),
    )


def survival_figure(curves: Sequence[SurvivalCurve], target: Target) -> Figure:
    """Kaplan and Meier's curves are solid, and the model's dotted."""
    if not curves:
        return message("This column has no curve.")
    traces = []
    for number, name in enumerate(shorten_all([curve.name for curve in curves], 32)):
        curve, colour = curves[number], series_colour(number)
        named = {"name": escape(f"{name} ({curve.rows:,} rows)")}
        traces.append(_line(curve.times, curve.observed, color=colour, shape="hv") | named)
        traces.append(_line(curve.times, curve.predicted, color=colour, dash="dot") | {"showlegend": False})
    return _over_time(traces, target)


def row_survival_figure(target: Target, score: float) -> Figure:
    times = np.array(target.hazard.times)
    own, usual = target.hazard.survival(np.array([score, 0.0]), times).tolist()
    traces = [
        _line(times.tolist(), own, color=ACCENT) | {"name": "this row"},
        _line(times.tolist(), usual, color=INK, dash="dot") | {"name": "hazard ratio 1"},
    ]
    return _over_time(traces, target)


def _line(x: list[float], y: list[float], **stroke: str) -> Part:
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": stroke, "hovertemplate": _HOVER}


def _over_time(traces: list[Part], target: Target) -> Figure:
    share = axis(f"without {target.event}", tickformat=".0%", range=[0, 1.02])
    return figure(traces, showlegend=True, xaxis=axis(target.name), yaxis=share)
