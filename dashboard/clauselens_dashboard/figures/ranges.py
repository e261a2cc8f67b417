"""Range bars: each field's bands shaded by their effect, with the outcome observed in each."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from clauselens.encoding import MISSING
from clauselens.explain.bands import Band, single_value
from clauselens_dashboard import units
from clauselens_dashboard.figures.band_words import band_hover
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, hover, message, name_axis
from clauselens_dashboard.figures.importance import TO_FEATURE_TAB
from clauselens_dashboard.figures.strips import APART_CELL, Cell, Strip, strip_of
from clauselens_dashboard.palette import INK, MUTED, NEUTRAL, translucent
from clauselens_dashboard.text import cell, escape
from clauselens_server.views.ranges import RangeBar

ROW_PIXELS = 54
HALF_HEIGHT = 0.26  # of a bar, in rows
_RULES_HEIGHT = 0.07  # of the strip under a bar
_DOT_REACH = 0.22  # from a bar's middle, so that a dot stays inside it
_DOTTED_WIDTH = 0.018  # a narrower band has no room for a dot

Shading = Callable[[list[float]], list[str]]


def ranges_figure(
    bars: Sequence[RangeBar],
    colours: tuple[str, str],
    row: pd.DataFrame | None = None,
    linear: bool = False,
    unit: str = "the score",
    importance: float = 0.0,
) -> Figure:
    """`colours` are toward the output and away, and `unit` is the effects'. `row` gets ticks.

    A band is as wide as its share of the rows, unless `linear`. No effect below the largest `importance`
    gets the full colour, or columns that count only together would each look decisive.
    """
    if not bars:
        return message("The model has no features to show.")
    strips = [strip_of(bar, linear) for bar in bars]
    apart = {c.band.codes[0] for strip in strips for c in strip.cells if c.left >= APART_CELL[0]}
    shading = partial(_shades, colours, max(_largest(strips), importance))
    traces = [
        _cells(strips, shading, unit),
        _brackets(strips),
        _captions(strips),
        _ticks(strips, row),
        *_dots(strips, dot_scale(bars)),
    ]
    if any(bar.has_rules for bar in bars):
        traces.append(_rule_cells(strips, shading, unit))
    across = axis(
        range=[-0.02, APART_CELL[1] + 0.05 if apart else 1.02],
        tickvals=[sum(APART_CELL) / 2] if apart else [],
        ticktext=["no value" if apart - {MISSING} else "missing"],
        tickfont={"size": 10},
        side="top",
        tickangle=0,
        ticklabeloverflow="allow",
        showgrid=False,
        zeroline=False,
    )
    down = name_axis([bar.field.name for bar in bars], 16, lines=3, range=[len(bars) - 0.4, -0.42])
    margin = {"l": 8, "r": 4, "t": 2, "b": 2}
    return figure(
        traces,
        chooses="feature",
        also=TO_FEATURE_TAB,
        xaxis=across,
        yaxis=down,
        barmode="overlay",
        margin=margin,
    )


def dot_scale(bars: Sequence[RangeBar]) -> tuple[float, float]:
    """The outcomes at the foot and at the top of every bar. A band of a few rows does not set them."""
    means = [
        band.observed.mean for bar in bars for band in bar.bands if band.observed.rows > bar.n_rows / 200
    ]
    if not means:
        return 0.0, 1.0
    return units.of(bars[0].target).outcome_range(means)


def _cells(strips: list[Strip], shading: Shading, unit: str) -> Part:
    cells = [(y, strip.bar, placed) for y, strip in enumerate(strips) for placed in strip.cells]
    shades = shading([placed.band.effect for *_, placed in cells])
    return _bars(cells, shades, unit) | {"width": 2 * HALF_HEIGHT, "offset": -HALF_HEIGHT}


def _rule_cells(strips: list[Strip], shading: Shading, unit: str) -> Part:
    """A thin strip under each bar: what rules add on the band's own rows."""
    cells = [
        (y, strip.bar, placed)
        for y, strip in enumerate(strips)
        if strip.bar.has_rules
        for placed in strip.cells
    ]
    shades = shading([_by_rules(placed.band) for *_, placed in cells])
    return _bars(cells, shades, unit) | {"width": _RULES_HEIGHT, "offset": HALF_HEIGHT + 0.015}


def _by_rules(band: Band) -> float:
    return band.evidence.rules if band.evidence and band.evidence.rows else 0.0


def _largest(strips: list[Strip]) -> float:
    """What gets the full colour. A few rows with a huge effect must not leave all the others pale."""
    sizes = [
        (max(abs(band.effect), abs(_by_rules(band))), band.observed.rows >= strip.bar.n_rows / 50)
        for strip in strips
        for band in strip.bar.bands
    ]
    return max((size for size, is_common in sizes if is_common), default=0.0) or max(sizes, default=(0,))[0]


def _shades(colours: tuple[str, str], largest: float, effects: list[float]) -> list[str]:
    def shade(effect: float) -> str:
        depth = min(abs(effect) / largest, 1) ** 0.6 if largest else 0.0
        if depth <= 0.02:
            return translucent(NEUTRAL, 0.12)
        return translucent(colours[effect < 0], 0.1 + 0.8 * depth)

    return list(map(shade, effects))


def _bars(cells: list[tuple[int, RangeBar, Cell]], shades: list[str], unit: str) -> Part:
    return hover([band_hover(bar, placed.band, unit) for _, bar, placed in cells]) | {
        "type": "bar",
        "orientation": "h",
        "y": [y for y, _, _ in cells],
        "base": [round(placed.left, 5) for _, _, placed in cells],
        "x": [round(placed.right - placed.left, 5) for _, _, placed in cells],
        "customdata": [bar.field.feature for _, bar, _ in cells],
        "marker": {"color": shades, "line": {"width": 0}},
    }


def _dots(strips: list[Strip], scale: tuple[float, float]) -> list[Part]:
    """The observed outcomes, and a line through each for its interval."""
    dotted = [
        (y, placed.middle, placed.band.observed)
        for y, strip in enumerate(strips)
        for placed in strip.cells
        if placed.band.observed.rows and placed.right - placed.left >= _DOTTED_WIDTH
    ]
    foot, top = scale
    outcomes = np.array([[seen.low, seen.mean, seen.high] for _, _, seen in dotted]).reshape(-1, 3)
    outcomes = np.where(np.isnan(outcomes), [foot, foot, top], outcomes)  # one row rules nothing out
    heights = np.clip((outcomes - foot) / (top - foot or 1), 0, 1)
    rows = np.array([y for y, _, _ in dotted]).reshape(-1, 1)
    places = (rows + _DOT_REACH * (1 - 2 * heights)).round(4).tolist()
    xs = [round(x, 4) for _, x, _ in dotted]
    shared = {"type": "scatter", "hoverinfo": "skip"}
    # Plotly's own error bars are an element each, and slow to redraw. This is one path.
    intervals = {
        "mode": "lines",
        "x": [value for x in xs for value in (x, x, None)],
        "y": [value for low, _, high in places for value in (low, high, None)],
        "line": {"color": INK, "width": 1},
    }
    means = {"mode": "markers", "x": xs, "y": [y for _, y, _ in places], "marker": {"color": INK, "size": 4}}
    return [shared | intervals, shared | means]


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
            ys += [y - 0.28, y - 0.35, y - 0.35, y - 0.28, None]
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
        "y": [y + 0.43 for y, _ in captions],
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
        for placed in strip.cells:
            if code not in placed.band.codes:
                continue
            x = placed.middle
            if field.bins and code in field.scale and single_value(field, placed.band.codes) is None:
                x = strip.place(field.bins.measure(column)[0])
            ticks.append((x, y - HALF_HEIGHT - 0.04, f"this row: {escape(cell(column.iloc[0]))}"))
    return hover([text for *_, text in ticks]) | {
        "type": "scatter",
        "mode": "markers",
        "x": [x for x, _, _ in ticks],
        "y": [y for _, y, _ in ticks],
        "marker": {"symbol": "triangle-down", "size": 9, "color": INK},
    }
