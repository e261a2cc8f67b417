"""One row's Shapley values as steps from the base value to its score, for use outside the page."""

import pandas as pd

from clauselens_dashboard.figures.base import Figure, axis, figure, name_axis
from clauselens_dashboard.palette import NEUTRAL
from clauselens_dashboard.text import cell, number
from clauselens_server.views.row import Explanation


def waterfall_figure(
    why: Explanation, row: pd.DataFrame, colours: tuple[str, str], limit: int = 10
) -> Figure:
    """`colours` are toward the output and away."""
    steps = [(f"{c.feature} = {cell(row[c.feature].iloc[0])}", c.shapley) for c in why.contributions[:limit]]
    if rest := why.contributions[limit:]:
        steps.append((f"{len(rest)} more", sum(c.shapley for c in rest)))
    names, sizes = [name for name, _ in steps], [size for _, size in steps]
    trace = {
        "type": "waterfall",
        "orientation": "h",
        "base": why.base_value,
        "x": sizes,
        "y": list(range(len(steps))),
        "text": [number(size, signed=True) for size in sizes],
        "textposition": "auto",
        "hoverinfo": "text",
        "increasing": {"marker": {"color": colours[0]}},
        "decreasing": {"marker": {"color": colours[1]}},
        "connector": {"line": {"color": NEUTRAL, "width": 1}},
    }
    title = f"score, from a base value of {number(why.base_value)} to {number(why.score)}"
    return figure([trace], xaxis=axis(title), yaxis=name_axis(names, 36))
