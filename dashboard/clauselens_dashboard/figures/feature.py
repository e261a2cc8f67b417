"""A feature's effect curve over its histogram."""

import numpy as np

from clauselens.arrays import Floats
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, hover, name_axis
from clauselens_dashboard.figures.ranges import bin_name
from clauselens_dashboard.palette import ACCENT, INK, NEUTRAL, translucent
from clauselens_dashboard.text import count, escape, number
from clauselens_server.views.feature import Spread
from clauselens_server.views.ranges import RangeBar

MOST_LEVELS = 40  # more names than this do not fit along the axis
GREY = {"color": translucent(NEUTRAL, 0.35), "line": {"width": 0}}


def feature_figure(bar: RangeBar, spread: Spread, effect_title: str, value: float | None = None) -> Figure:
    """`value` is the selected row's, if the field is a scale."""
    on_a_scale = spread.histogram is not None
    counts, effects, across = _scale(bar, spread) if on_a_scale else _levels(bar, spread)
    marker = {
        "type": "line",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": INK, "width": 1.5, "dash": "dot"},
    }
    marked = [] if value is None or np.isnan(value) or not on_a_scale else _on_axis(bar, np.array([value]))
    return figure(
        [counts | {"type": "bar", "marker": GREY}, effects | {"type": "scatter", "yaxis": "y2"}],
        xaxis=across,
        yaxis=axis(
            "rows", side="right", showgrid=False, zeroline=False, range=[0, 2.2 * max([1, *counts["y"]])]
        ),
        yaxis2=axis(effect_title, overlaying="y", side="left", zerolinecolor=NEUTRAL, tickmode="auto"),
        shapes=[marker | {"x0": x, "x1": x} for x in marked],
        bargap=0.08,
    )


def _scale(bar: RangeBar, spread: Spread) -> tuple[Part, Part, Part]:
    bins = bar.field.bins
    assert bins is not None and spread.histogram is not None
    heights, edges = spread.histogram
    codes = list(bins.scale)
    cuts = np.array(bins.cuts)
    if bins.whole and bins.is_quantity:
        cuts = np.ceil(cuts) - 0.5  # a whole number's bar is centred on it, so its step begins early
    steps = np.array([min(bins.low, edges[0]), *cuts, max(bins.high, edges[-1])])
    counts = {"x": _on_axis(bar, (edges[1:] + edges[:-1]) / 2), "y": heights.tolist()}
    effects = {
        "mode": "lines",
        "x": _on_axis(bar, steps),
        "y": [bar.effects[code] for code in [*codes, codes[-1]]],
        "line": {"color": ACCENT, "width": 2.5, "shape": "hv"},
    }
    across = axis(bins.name, range=_on_axis(bar, edges[[0, -1]]), showgrid=False, zeroline=False)
    heights_hover = hover([count(height, "row") for height in counts["y"]])
    return counts | heights_hover, effects | _hover(bar, spread, [*codes, codes[-1]]), across


def _levels(bar: RangeBar, spread: Spread) -> tuple[Part, Part, Part]:
    commonest = set(sorted(bar.effects, key=lambda code: -spread.by_code[code])[:MOST_LEVELS])
    codes = [code for code in bar.effects if code in commonest]
    if not bar.field.scale:
        codes.sort(key=bar.effects.__getitem__)
    shared = {"x": list(range(len(codes)))} | _hover(bar, spread, codes)
    effects = {
        "mode": "markers",
        "y": [bar.effects[code] for code in codes],
        "marker": {"color": ACCENT, "size": 11},
    }
    across = name_axis([bin_name(bar.field, code) for code in codes], 18, downward=False)
    across |= {"title": axis(bar.field.name)["title"]}
    return shared | {"y": spread.by_code[codes].tolist()}, shared | effects, across


def _hover(bar: RangeBar, spread: Spread, codes: list[int]) -> Part:
    return hover(
        [
            f"{escape(bin_name(bar.field, code))}<br>effect {number(bar.effects[code], signed=True)}"
            f"<br>{count(int(spread.by_code[code]), 'row')}"
            for code in codes
        ]
    )


def _on_axis(bar: RangeBar, values: Floats) -> list[float] | list[str]:
    if bar.field.bins and bar.field.bins.is_time:
        return [str(time) for time in values.astype(np.int64).astype("datetime64[s]")]
    return [float(value) for value in values]
