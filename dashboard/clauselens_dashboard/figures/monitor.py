"""A version in service: its scores against those in training, their shift over time, and its calibration."""

from collections.abc import Sequence

from clauselens.evaluate.bands import BandMeans
from clauselens.monitor.shift import NOTABLE_PSI, Shift
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, hover, message
from clauselens_dashboard.palette import ACCENT, NEUTRAL, WRONG
from clauselens_dashboard.text import count, escape, number
from clauselens_server.versions.monitor import Period

_GUIDE = {"type": "line", "line": {"color": NEUTRAL, "width": 1, "dash": "dot"}}


def scores_figure(found: Shift, unit: str) -> Figure:
    """The bins are the training rows' deciles. Those that ties have left empty are not drawn."""
    edges = [number(edge, 2) for edge in found.score_edges]
    names = [*(f"≤ {edge}" for edge in edges), f"> {edges[-1]}"]
    used = [at for at, share in enumerate(found.score_shares) if share or found.score_shares_before[at]]
    sides = (("In training", found.score_shares_before, NEUTRAL), ("Now", found.score_shares, ACCENT))
    bars = [
        {"type": "bar", "name": name, "y": [shares[at] for at in used], "marker": {"color": colour}}
        | hover([f"{name}: {shares[at]:.1%} of the rows" for at in used])
        for name, shares, colour in sides
    ]
    ticks: Part = {
        "tickvals": list(range(len(used))),
        "ticktext": [names[at] for at in used],
        "tickangle": -45,  # ten of them do not fit level on a phone
        "showgrid": False,
    }
    return figure(bars, showlegend=True, xaxis=axis(unit, **ticks), yaxis=axis(tickformat=".0%", nticks=5))


def periods_figure(periods: Sequence[Period], names: Sequence[str]) -> Figure:
    texts = [
        f"{name}: {count(period.rows, 'row')}<br>scores {number(period.score_change, 2, signed=True)}, "
        f"PSI {period.score_psi:.2f}<br>{escape(period.feature)}: PSI {period.psi:.2f}"
        for name, period in zip(names, periods, strict=True)
    ]
    sides = (
        ("Scores", [period.score_psi for period in periods], ACCENT),
        ("The column that shifted most", [period.psi for period in periods], WRONG),
    )
    lines = [
        {"type": "scatter", "mode": "lines+markers", "name": name, "y": values, "line": {"color": colour}}
        | hover(texts)
        for name, values, colour in sides
    ]
    short = [name[5:] for name in names]  # without the year
    every = slice(None, None, -(-len(names) // 5))
    ticks: Part = {"tickvals": list(range(len(names)))[every], "ticktext": short[every], "showgrid": False}
    limit = _GUIDE | {"xref": "paper", "x0": 0, "x1": 1, "y0": NOTABLE_PSI, "y1": NOTABLE_PSI}
    across, up = axis(zeroline=False, **ticks), axis("PSI", rangemode="tozero", nticks=5)
    return figure(lines, showlegend=True, xaxis=across, yaxis=up, shapes=[limit])


def bands_figure(bands: Sequence[BandMeans]) -> Figure:
    if not bands:
        return message("No label has been joined yet.")
    predicted, observed = [band.predicted for band in bands], [band.observed for band in bands]
    texts = [
        f"{count(band.rows, 'row')}: predicted {number(band.predicted)}, observed {number(band.observed)}"
        for band in bands
    ]
    marker = {"color": ACCENT, "size": 8}
    dots = {"type": "scatter", "mode": "markers", "x": predicted, "y": observed, "marker": marker}
    low, high = min(*predicted, *observed), max(*predicted, *observed)
    diagonal = _GUIDE | {"x0": low, "y0": low, "x1": high, "y1": high}
    return figure([dots | hover(texts)], xaxis=axis("predicted"), yaxis=axis("observed"), shapes=[diagonal])
