"""A stream's rolling metric, and each feature's importance over time. Both mark the changes."""

from typing import Any

from clauselens_dashboard.figures.base import Figure, Part, axis, figure, hover, message
from clauselens_dashboard.palette import ACCENT, INK, WRONG, series_colour
from clauselens_dashboard.text import escape, metric, percent, shorten
from clauselens_server.views.drift import DriftView

FEATURES_DRAWN = 6
_MARGIN = {"l": 48, "r": 12, "t": 6, "b": 8}


def rolling_figure(drift: DriftView, at: int | None = None) -> Figure:
    """`at` is the row of an earlier moment that is being shown."""
    if not len(drift.rolling):
        return message("No fed row has had a label yet.")
    rows, values = drift.metric_rows.tolist(), drift.rolling.tolist()
    labels = [
        f"{metric(drift.metric, value)} up to row {row:,}" for row, value in zip(rows, values, strict=True)
    ]
    line = _line(rows, values, labels, ACCENT)
    scale = axis(nticks=5, **({"tickformat": ".3~%"} if drift.metric == "accuracy" else {}))
    return figure([line], yaxis=scale, hoverdistance=40, **_timeline(drift, at))


def shares_figure(drift: DriftView, all_features: tuple[str, ...], at: int | None = None) -> Figure:
    """A click goes to that moment. Colours go by the table's order, so they hold still as shares cross."""
    rows, lines = drift.rows.tolist(), []
    for position, name in enumerate(sorted(drift.features[:FEATURES_DRAWN], key=all_features.index)):
        shares = drift.shares[:, drift.features.index(name)].tolist()
        labels = [f"{escape(name)}: {percent(s)} at row {row:,}" for row, s in zip(rows, shares, strict=True)]
        named = {"name": escape(shorten(name)), "customdata": drift.seqs}
        lines.append(_line(rows, shares, labels, series_colour(position)) | named)
    scale = axis(nticks=5, tickformat=".0%", rangemode="tozero")
    return figure(lines, chooses="at", showlegend=True, yaxis=scale, hoverdistance=40, **_timeline(drift, at))


def _line(rows: list[int], values: list[float], labels: list[str], colour: str) -> Part:
    mode, stroke = "lines" if len(rows) > 1 else "markers", {"color": colour, "width": 2}
    return hover(labels) | {"type": "scatter", "mode": mode, "x": rows, "y": values, "line": stroke}


def _timeline(drift: DriftView, at: int | None) -> dict[str, Any]:
    """The same rows and marks in both figures, so that they line up."""
    upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1}
    strokes = [(change.row, {"color": WRONG, "width": 1.2, "dash": "dash"}) for change in drift.changes]
    strokes += [] if at is None else [(at, {"color": INK, "width": 1})]
    ends = [int(drift.rows[0]), int(drift.rows[-1])] if len(drift.rows) > 1 else None
    return {
        "xaxis": axis("row", range=ends, tickformat=",d", showgrid=False, zeroline=False),
        "shapes": [upright | {"x0": row, "x1": row, "line": stroke} for row, stroke in strokes],
        "margin": _MARGIN,
    }
