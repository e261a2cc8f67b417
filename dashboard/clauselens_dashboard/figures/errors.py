"""Curves over cut-offs for a classifier, and predicted against true for a regression."""

from collections.abc import Sequence

import numpy as np

from clauselens.arrays import Array, Ints
from clauselens.evaluate import Outcomes
from clauselens.evaluate.cutoff import Calibration, Curve, Curves, Rates
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, hover, name_axis
from clauselens_dashboard.palette import ACCENT, INK, NEUTRAL, translucent
from clauselens_dashboard.text import amount, count, escape
from clauselens_server.views.samples import PLOTTED, draw

DOTTED = {"color": NEUTRAL, "width": 1, "dash": "dot"}
SMALLEST_DOT, LARGEST_DOT = 4, 14  # pixels across


def roc_figure(curves: Curves, now: Rates, colour: str) -> Figure:
    traces = [_guide([0, 1], [0, 1]), _curve(curves.roc, colour), _dot(now.false_alarms, now.recall)]
    return _unit_square(traces, "false alarms", "recall")


def precision_recall_figure(curves: Curves, now: Rates, colour: str) -> Figure:
    chance = _guide([0, 1], [curves.prevalence] * 2)
    traces = [chance, _curve(curves.precision_recall, colour), _dot(now.recall, now.precision)]
    return _unit_square(traces, "recall", "precision")


def calibration_figure(bands: Calibration, colour: str) -> Figure:
    """A dot for each band, growing with its rows: a band of a few rows strays far by chance alone."""
    diameters = SMALLEST_DOT + (LARGEST_DOT - SMALLEST_DOT) * np.sqrt(np.divide(bands.rows, max(bands.rows)))
    texts = [
        f"{count(rows, 'row')}: stated {stated:.1%}, observed {observed:.1%}"
        for rows, stated, observed in zip(bands.rows, bands.stated, bands.observed, strict=True)
    ]
    marker = {"color": colour, "size": diameters.tolist(), "opacity": 1}
    dots = {"type": "scatter", "mode": "markers", "x": bands.stated, "y": bands.observed, "marker": marker}
    return _unit_square([_guide([0, 1], [0, 1]), dots | hover(texts)], "stated probability", "observed share")


def confusion_figure(matrix: Array, names: Sequence[str], groups: Sequence[Sequence[str]]) -> Figure:
    """For more classes than a table has room for. A click chooses the cell's entry of `groups`."""
    texts = [
        [
            f"truly {escape(true)}<br>predicted {escape(said)}<br>{amount(n)}"
            for said, n in zip(names, line, strict=True)
        ]
        for true, line in zip(names, matrix.tolist(), strict=True)
    ]
    shades = [[0, translucent(ACCENT, 0.03)], [0.001, translucent(ACCENT, 0.2)], [1, ACCENT]]
    cells = {
        "type": "heatmap",
        "z": matrix.tolist(),
        "colorscale": shades,
        "showscale": False,
        "customdata": groups,
    }
    return figure(
        [cells | {"hovertext": texts, "hoverinfo": "text"}],
        chooses="group",
        xaxis=name_axis(names, 10, downward=False),
        yaxis=name_axis(names, 10),
    )


def fit_figure(seen: Outcomes, name: str) -> Figure:
    ends = [float(seen.truth.min()), float(seen.truth.max())]
    shown = draw(np.arange(len(seen.truth)), PLOTTED)
    traces = [
        _guide(ends, ends),
        _rows(seen, shown, seen.truth[shown].tolist(), seen.predicted[shown].tolist()),
    ]
    return figure(traces, chooses="row", xaxis=axis(f"true {name}"), yaxis=axis("predicted"))


def residual_figure(seen: Outcomes) -> Figure:
    shown = draw(np.arange(len(seen.truth)), PLOTTED)
    points = _rows(seen, shown, seen.predicted[shown].tolist(), (seen.truth - seen.predicted)[shown].tolist())
    return figure(
        [points],
        chooses="row",
        xaxis=axis("predicted"),
        yaxis=axis("true less predicted", zerolinecolor=NEUTRAL),
    )


def _rows(seen: Outcomes, shown: Ints, x: list[float], y: list[float]) -> Part:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "customdata": seen.numbers[shown].tolist(),
        "hovertemplate": "Row %{customdata}<br>%{x:.4g}, %{y:.4g}<extra></extra>",
        "marker": {"color": translucent(ACCENT, 0.4), "size": 5},
    }


def _unit_square(traces: list[Part], across: str, up: str) -> Figure:
    unit = {"range": [-0.03, 1.03], "tickformat": ".0%", "dtick": 0.5}
    return figure(traces, xaxis=axis(across, **unit), yaxis=axis(up, **unit))


def _curve(curve: Curve, colour: str) -> Part:
    x, y = (values.round(5).tolist() for values in curve)
    line = {"color": colour, "width": 2}
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "line": line,
        "hovertemplate": "%{x:.1%}, %{y:.1%}<extra></extra>",
    }


def _guide(x: list[float], y: list[float]) -> Part:
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": DOTTED, "hoverinfo": "skip"}


def _dot(x: float | None, y: float | None) -> Part:
    marker = {"color": INK, "size": 8}
    return {"type": "scatter", "mode": "markers", "x": [x], "y": [y], "marker": marker} | hover(
        ["at this cut-off"]
    )
