"""Range bars: each field's bins shaded by their effect, under a bracket for the published range."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from clauselens.arrays import Floats
from clauselens.encoding import MISSING, Bins, Field
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, hover, message, name_axis
from clauselens_dashboard.figures.importance import TO_FEATURE_TAB
from clauselens_dashboard.palette import INK, MUTED, NEUTRAL, translucent
from clauselens_dashboard.text import cell, escape, number, shorten
from clauselens_server.views.ranges import RangeBar

ROW_PIXELS = 40
NAMED_LEVELS = 8  # more captions than this overprint
CAPTION_LETTERS = 42  # what fits under a bar
APART_CELL = (1.04, 1.11)  # beyond the bar's end: "missing" and special codes share it


class Caption(NamedTuple):
    x: float
    text: str
    side: str


@dataclass(frozen=True)
class Strip:
    """One bar laid out from 0 to 1."""

    bar: RangeBar
    cells: dict[int, tuple[float, float]]
    captions: list[Caption]
    scale: tuple[Floats, Floats] | None
    """The bins' edges in the data's units and on the bar, if the field is a scale."""

    def place(self, value: float) -> float:
        assert self.scale is not None
        return float(np.interp(value, *self.scale))


def ranges_figure(
    bars: Sequence[RangeBar], colours: tuple[str, str], row: pd.DataFrame | None = None, linear: bool = False
) -> Figure:
    """`colours` are toward the output and away. Bins are equally wide unless `linear`. `row` gets ticks."""
    if not bars:
        return message("The model has no features to show.")
    strips = [_strip(bar, linear) for bar in bars]
    apart = {code for strip in strips for code, (left, _) in strip.cells.items() if left >= APART_CELL[0]}
    traces = [_cells(strips, colours), _brackets(strips), _captions(strips), _ticks(strips, row)]
    across = axis(
        range=[-0.01, APART_CELL[1] + 0.04 if apart else 1.01],
        tickvals=[sum(APART_CELL) / 2] if apart else [],
        ticktext=["no value" if apart - {MISSING} else "missing"],
        tickfont={"size": 10},
        side="top",
        showgrid=False,
        zeroline=False,
    )
    down = name_axis([bar.field.name for bar in bars], 21, range=[len(bars) - 0.35, -0.38])
    margin = {"l": 8, "r": 4, "t": 2, "b": 2}
    return figure(traces, chooses="feature", also=TO_FEATURE_TAB, xaxis=across, yaxis=down, margin=margin)


def bin_name(field: Field, code: int) -> str:
    """A code's label; a bin that holds one whole number goes by that number."""
    bins = field.bins
    if bins and bins.whole and code in bins.scale:
        first, last = np.ceil(bins.bounds(code))
        if code != bins.scale[-1]:
            last -= 1  # only the last bin includes its upper edge
        if first == last:
            return bins.spell(first)
    return field.label(code)


def _strip(bar: RangeBar, linear: bool) -> Strip:
    field, bins = bar.field, bar.field.bins
    apart = [code for code in bar.effects if code == MISSING or (bins and code not in bins.scale)]
    codes = [code for code in bar.effects if code not in apart]
    stops, scale = np.linspace(0, 1, len(codes) + 1), None
    if bins:
        edges = np.array(bins.edges)
        if linear and bins.high > bins.low:
            widths = np.maximum(np.diff(edges) / (bins.high - bins.low), 0)
            widths[-1] = widths[-1] or widths.mean()  # the last cut may be the largest value
            stops = np.append(0, widths.cumsum() / widths.sum())
        scale = (edges, stops)
    elif not field.scale and len(codes) > 3:
        codes.sort(key=bar.effects.__getitem__)
    cells = _spans(codes, stops) | _spans(apart, np.linspace(*APART_CELL, len(apart) + 1))
    names = [bin_name(field, code) for code in codes]
    if bins and scale and (len(codes) > NAMED_LEVELS or any("<" in name for name in names)):
        return Strip(bar, cells, _scale_captions(bins, *scale), scale)
    return Strip(bar, cells, _level_captions(names, stops), scale)


def _spans(codes: list[int], stops: Floats) -> dict[int, tuple[float, float]]:
    return {code: (float(stops[i]), float(stops[i + 1])) for i, code in enumerate(codes)}


def _scale_captions(field: Bins, edges: Floats, stops: Floats) -> list[Caption]:
    """The ends, and the cuts that are nearest to even steps between them."""

    def spell(value: float) -> str:
        return number(value) if field.is_quantity else field.spell(value).split(" ")[0]

    steps = [0.25, 0.5, 0.75] if field.is_quantity else [0.5]
    nearest = {i for step in steps if abs(stops[i := int(np.abs(stops - step).argmin())] - step) < 0.1}
    inner = [Caption(float(stops[i]), spell(edges[i]), "center") for i in sorted(nearest)]
    return [Caption(0, spell(edges[0]), "right"), *inner, Caption(1, spell(edges[-1]), "left")]


def _level_captions(names: list[str], stops: Floats) -> list[Caption]:
    """Every level if there is room, or else the two at the ends."""
    if len(names) > NAMED_LEVELS or (len(names) > 3 and max(map(len, names)) > CAPTION_LETTERS // len(names)):
        return [Caption(0, shorten(names[0], 20), "right"), Caption(1, shorten(names[-1], 20), "left")]
    middles = (stops[1:] + stops[:-1]) / 2
    return [
        Caption(float(x), shorten(name, CAPTION_LETTERS // len(names)), "center")
        for x, name in zip(middles, names, strict=True)
    ]


def _cells(strips: list[Strip], colours: tuple[str, str]) -> Part:
    cells = [
        (y, strip.bar, code, span) for y, strip in enumerate(strips) for code, span in strip.cells.items()
    ]
    effects = [bar.effects[code] for _, bar, code, _ in cells]
    largest = max(map(abs, effects), default=0.0)

    def shade(effect: float) -> str:
        depth = (abs(effect) / largest) ** 0.6 if largest else 0.0
        return (
            translucent(colours[effect < 0], 0.1 + 0.9 * depth)
            if depth > 0.02
            else translucent(NEUTRAL, 0.12)
        )

    texts = [
        escape(f"{bar.field.name}: {bin_name(bar.field, code)}") + f"<br>effect {number(effect, signed=True)}"
        for (_, bar, code, _), effect in zip(cells, effects, strict=True)
    ]
    return hover(texts) | {
        "type": "bar",
        "orientation": "h",
        "y": [y for y, *_ in cells],
        "base": [round(left, 5) for *_, (left, _) in cells],
        "x": [round(right - left, 5) for *_, (left, right) in cells],
        "width": 0.34,
        "offset": -0.17,
        "customdata": [bar.field.feature for _, bar, _, _ in cells],
        "marker": {"color": [shade(effect) for effect in effects], "line": {"width": 0}},
    }


def _brackets(strips: list[Strip]) -> Part:
    xs: list[float | None] = []
    ys: list[float | None] = []
    texts: list[str] = []
    for y, strip in enumerate(strips):
        bins = strip.bar.field.bins
        if bins and strip.bar.published:
            left, right = map(strip.place, strip.bar.published)
            low, high = map(bins.spell, strip.bar.published)
            xs += [left, left, right, right, None]
            ys += [y - 0.19, y - 0.28, y - 0.28, y - 0.19, None]
            remark = " (inverted)" if strip.bar.inverted else ""
            texts += [f"published range: {low} to {high}{remark}"] * 5
    return hover(texts) | {
        "type": "scatter",
        "mode": "lines",
        "x": xs,
        "y": ys,
        "line": {"color": MUTED, "width": 1},
    }


def _captions(strips: list[Strip]) -> Part:
    captions = [(y, caption) for y, strip in enumerate(strips) for caption in strip.captions]
    return {
        "type": "scatter",
        "mode": "text",
        "x": [caption.x for _, caption in captions],
        "y": [y + 0.36 for y, _ in captions],
        "text": [escape(caption.text) for _, caption in captions],
        "textposition": [f"middle {caption.side}" for _, caption in captions],
        "textfont": {"size": 10},
        "hoverinfo": "skip",
        "cliponaxis": False,
    }


def _ticks(strips: list[Strip], row: pd.DataFrame | None) -> Part:
    ticks = []
    for y, strip in enumerate(strips if row is not None else []):
        assert row is not None
        field, column = strip.bar.field, row[strip.bar.field.feature]
        code = int(field.encode(column)[0])
        if code in strip.cells:
            x = sum(strip.cells[code]) / 2
            if field.bins and code in field.scale and bin_name(field, code) == field.label(code):
                x = strip.place(field.bins.measure(column)[0])
            ticks.append((x, y, f"this row: {escape(cell(column.iloc[0]))}"))
    return hover([text for *_, text in ticks]) | {
        "type": "scatter",
        "mode": "markers",
        "x": [x for x, _, _ in ticks],
        "y": [y for _, y, _ in ticks],
        "marker": {"symbol": "line-ns", "size": 12, "color": INK, "line": {"color": INK, "width": 2.5}},
    }
