"""The parts of a figure. Plain dicts cost a fiftieth of `go.Figure`, which validates them in the tests."""

import base64
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clauselens_dashboard.palette import GRID, INK, MUTED
from clauselens_dashboard.text import escape, shorten, shorten_all

Figure = dict[str, Any]
Part = dict[str, Any]
"""A trace, an axis, a shape or an annotation."""

FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"
CONFIG = {"displayModeBar": False, "displaylogo": False, "showSendToCloud": False, "showTips": False}


def figure(
    traces: Sequence[Part], chooses: str | None = None, also: Mapping[str, str] | None = None, **layout: Any
) -> Figure:
    """A figure in the house style.

    With `chooses`, a click on a mark sets that key of the Run page's selection to the mark's `customdata`,
    and the keys in `also` with it.
    """
    style = {
        "font": {"family": FONT, "size": 11, "color": MUTED},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 8, "r": 12, "t": 6, "b": 8},
        "showlegend": False,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"color": INK}},
        "hovermode": "closest",
        "hoverlabel": {
            "bgcolor": "#1d232d",
            "bordercolor": "#4a5362",
            "align": "left",
            "font": {"family": FONT, "size": 12, "color": "#ffffff"},
        },
        "dragmode": False,
        "xaxis": axis(),
        "yaxis": axis(),
        "meta": {"chooses": chooses, "also": also},
    }
    return {"data": list(traces), "layout": style | layout}


def axis(title: str | None = None, **options: Any) -> Part:
    style: Part = {"gridcolor": GRID, "zerolinecolor": GRID, "automargin": True, "fixedrange": True}
    if title:
        style["title"] = {"text": escape(shorten(title, 60)), "standoff": 6, "font": {"size": 11}}
    return style | options


def name_axis(
    names: Sequence[object], limit: int = 22, downward: bool = True, lines: int = 1, **options: Any
) -> Part:
    """An axis with users' names at 0, 1, 2...

    Marks are placed by position, so names may look like numbers, or alike once shortened. A name takes up
    to `lines` lines of `limit` letters.
    """
    ends = [-0.5, max(len(names), 1) - 0.5]
    style = {
        "tickmode": "array",
        "tickvals": list(range(len(names))),
        "ticktext": [_on_lines(name, limit) for name in shorten_all(names, lines * limit)],
        "tickfont": {"color": INK},
        "ticklabelstandoff": 6,
        "ticklabeloverflow": "allow",  # or plotly measures every label at every frame
        "range": ends[::-1] if downward else ends,
        "showgrid": False,
        "zeroline": False,
    }
    return axis() | style | options


def _on_lines(name: str, limit: int) -> str:
    """Broken between words, unless that takes a line more."""
    if len(name) <= limit:
        return escape(name)
    by_letters = [name[start : start + limit] for start in range(0, len(name), limit)]
    by_words = textwrap.wrap(name, limit)
    lines = by_words if len(by_words) <= len(by_letters) else by_letters
    return "<br>".join(map(escape, lines))


def floats(values: ArrayLike) -> Part:
    """Numbers as packed float32: for many points, where seven digits are enough."""
    return {"dtype": "f4", "bdata": base64.b64encode(np.asarray(values, "<f4").tobytes()).decode()}


def hover(lines: Sequence[str]) -> Part:
    """The keys that give each mark of a trace its own hover text, which must be escaped already."""
    return {"hovertext": list(lines), "hoverinfo": "text"}


def message(text: str) -> Figure:
    """A figure that only says why there is nothing to draw."""
    note = {"text": escape(text), "x": 0.5, "y": 0.5, "xref": "paper", "yref": "paper", "showarrow": False}
    hidden = {"visible": False}
    return figure([], xaxis=hidden, yaxis=hidden, annotations=[note | {"font": {"size": 12}}])
