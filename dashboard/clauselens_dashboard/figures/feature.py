"""A feature in three plots over one axis: its effect, the outcome observed, and the number of rows."""

from typing import NamedTuple

import numpy as np

from clauselens.arrays import Floats
from clauselens.explain.bands import Band, band_name
from clauselens_dashboard import units
from clauselens_dashboard.figures.band_words import band_hover
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, hover, name_axis
from clauselens_dashboard.palette import ACCENT, INK, NEUTRAL, translucent
from clauselens_dashboard.text import escape
from clauselens_dashboard.units import outcome_name
from clauselens_server.views.feature import Histogram
from clauselens_server.views.ranges import RangeBar

MOST_LEVELS = 40  # more names than this do not fit along the axis
GREY = {"color": translucent(NEUTRAL, 0.5), "line": {"width": 0}}


class Plots(NamedTuple):
    """What differs between a scale and levels."""

    counts: Part
    effects: Part
    across: Part
    bands: list[Band]
    places: list[float] | list[str]
    """Of each band, along the axis."""


def feature_figure(
    bar: RangeBar, histogram: Histogram | None, unit: str, value: float | None = None
) -> Figure:
    """`unit` is the effect's. `value` is the selected row's, if the field is a scale."""
    plots = _levels(bar, unit) if histogram is None else _scale(bar, histogram, unit)
    shapes = []
    if histogram is not None and value is not None and not np.isnan(value):
        (x,) = _on_axis(bar, np.array([value]))
        line = {"color": INK, "width": 1.5, "dash": "dot"}
        shapes.append({"type": "line", "yref": "paper", "x0": x, "x1": x, "y0": 0, "y1": 1, "line": line})
    as_shares = units.of(bar.target).outcome_axis()
    traces = [
        plots.counts | {"type": "bar", "marker": GREY},
        plots.effects | {"type": "scatter", "yaxis": "y2"},
        _observed(bar, plots, unit) | {"type": "scatter", "yaxis": "y3"},
    ]
    titles = [
        (0.17, bar.counted),
        (0.55, f"observed {outcome_name(bar.target, bar.output)}"),
        (1, f"effect, in {unit}"),
    ]
    return figure(
        traces,
        xaxis=plots.across,
        yaxis=axis(domain=[0, 0.17], showgrid=False, nticks=3),
        yaxis2=axis(domain=[0.64, 1], zerolinecolor=NEUTRAL),
        yaxis3=axis(domain=[0.26, 0.55], **as_shares),
        annotations=[_title(*title) for title in titles],
        margin={"l": 8, "r": 12, "t": 22, "b": 8},
        shapes=shapes,
        bargap=0.08,
    )


def _title(height: float, words: str) -> Part:
    place = {"xref": "paper", "yref": "paper", "x": 0, "y": height, "xanchor": "left", "yanchor": "bottom"}
    return place | {"text": escape(words), "showarrow": False, "font": {"color": INK}}


def _scale(bar: RangeBar, histogram: Histogram, unit: str) -> Plots:
    bins, edges = bar.field.bins, histogram.edges
    assert bins is not None
    cuts = np.array(bins.cuts)
    if bins.whole and bins.is_quantity:
        cuts = np.ceil(cuts) - 0.5  # a whole number's bar is centred on it, so its step begins early
    steps = np.array([min(bins.low, edges[0]), *cuts, max(bins.high, edges[-1])])
    heights = [bar.effects[code] for code in [*bins.scale, bins.scale[-1]]]
    effects = {
        "mode": "lines",
        "x": _on_axis(bar, steps),
        "y": heights,
        "line": {"color": ACCENT, "width": 2.5, "shape": "hv"},
    }
    on_scale = [band for band in bar.bands if band.codes[0] in bins.scale]
    hovers = [text for band in on_scale for text in [band_hover(bar, band, unit)] * len(band.codes)]
    in_sight = steps.clip(edges[0], edges[-1])
    spans = [(band, in_sight[band.codes[0] - 1], in_sight[band.codes[-1]]) for band in on_scale]
    middles = {band: (left + right) / 2 for band, left, right in spans if left < right}
    counts = {"x": _on_axis(bar, (edges[1:] + edges[:-1]) / 2), "y": histogram.counts.tolist()}
    return Plots(
        counts | hover([f"{count:,} {bar.counted}" for count in histogram.counts]),
        effects | hover([*hovers, hovers[-1]]),
        axis(bins.name, range=_on_axis(bar, edges[[0, -1]]), showgrid=False, zeroline=False),
        list(middles),
        _on_axis(bar, np.array(list(middles.values()))),
    )


def _levels(bar: RangeBar, unit: str) -> Plots:
    commonest = sorted(bar.bands, key=lambda band: -band.observed.rows)[:MOST_LEVELS]
    bands = [band for band in bar.bands if band in commonest]
    if not bar.field.scale:
        bands.sort(key=lambda band: band.effect)
    places = np.arange(len(bands), dtype=float).tolist()
    shared = {"x": places} | hover([band_hover(bar, band, unit) for band in bands])
    effects = {
        "mode": "markers",
        "y": [band.effect for band in bands],
        "marker": {"color": ACCENT, "size": 10},
    }
    across = name_axis([band_name(bar.field, band.codes) for band in bands], 18, downward=False)
    across |= {"title": axis(bar.field.name)["title"]}
    counts = {"y": [band.observed.rows for band in bands]}
    return Plots(shared | counts, shared | effects, across, bands, places)


def _observed(bar: RangeBar, plots: Plots, unit: str) -> Part:
    """A dot for each band that has rows, on a line for its 95% interval."""
    pairs = [(band, x) for band, x in zip(plots.bands, plots.places, strict=True) if band.observed.rows]
    seen = [band.observed for band, _ in pairs]
    intervals = {
        "array": np.nan_to_num([one.high - one.mean for one in seen]).tolist(),
        "arrayminus": np.nan_to_num([one.mean - one.low for one in seen]).tolist(),
        "color": NEUTRAL,
        "thickness": 1.5,
        "width": 0,
    }
    return hover([band_hover(bar, band, unit) for band, _ in pairs]) | {
        "mode": "markers",
        "x": [x for _, x in pairs],
        "y": [one.mean for one in seen],
        "error_y": intervals,
        "cliponaxis": False,
        "marker": {"color": INK, "size": 6},
    }


def _on_axis(bar: RangeBar, values: Floats) -> list[float] | list[str]:
    if bar.field.bins and bar.field.bins.is_time:
        return [str(time) for time in values.astype(np.int64).astype("datetime64[s]")]
    return [float(value) for value in values]
