"""A curve of many steps at a glance: its straight pieces, over the steps themselves, to scale."""

import numpy as np
from markupsafe import Markup

from clauselens.explain.page.sheet import Sheet
from clauselens.explain.page.tags import tag
from clauselens.model.terms.curve import CurveTerm

_END_WIDTH = 0.03  # of the plot, for each outer step: a far extreme would leave no room for the others


def sketch(sheet: Sheet, term: CurveTerm) -> Markup:
    """The table that follows has the same numbers for a screen reader."""
    edges = term.edges
    weights = term.weight[: len(edges) - 1]
    inner = (edges[1:-1] - edges[1]) / (edges[-2] - edges[1])
    stops = 100 * np.concatenate([[0], _END_WIDTH + (1 - 2 * _END_WIDTH) * inner, [1]])
    middles = (stops[:-1] + stops[1:]) / 2
    top, bottom = max(weights.max(), 0), min(weights.min(), 0)
    heights, zero = 100 * (top - weights) / (top - bottom), 100 * top / (top - bottom)

    corners = "".join(f"V{y:.1f}H{x:.2f}" for y, x in zip(heights, stops[1:], strict=True))
    marks = [tag("path", "sc-steps", d=f"M0 {zero:.1f}{corners}V{zero:.1f}Z")]
    for piece in term.pieces:
        first, last = piece.lines[0], piece.lines[-1]
        if last < len(weights):
            left, right = stops[first : first + 2] if first == last else middles[[first, last]]
            ends = f"M{left:.2f} {heights[first]:.1f}L{right:.2f} {heights[last]:.1f}"
            marks.append(tag("path", "sc-piece", d=ends))
    plot = tag("svg", "", *marks, aria_hidden="true", viewBox="0 0 100 100", preserveAspectRatio="none")
    up = tag("div", "sc-heights", tag("span", "", sheet.weight(top)), tag("span", "", sheet.weight(bottom)))
    labels = term.labels()
    named = (0, int(stops.searchsorted(50)) - 1, len(weights) - 1)
    along = tag("div", "sc-axis", *(tag("span", "", labels[line]) for line in named))
    return tag("div", "sc-sketch", up, plot, along)
