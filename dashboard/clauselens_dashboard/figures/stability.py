"""Each feature's importance with several seeds."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from clauselens_dashboard.figures.base import Figure, axis, figure, hover, name_axis
from clauselens_dashboard.palette import ACCENT, translucent
from clauselens_dashboard.text import escape, number

FEATURES_DRAWN = 15


def stability_figure(importance: Mapping[str, Sequence[float]], measure: str) -> Figure:
    """A dot for each seed, on a bar to their mean."""
    names = sorted(importance, key=lambda name: -fmean(importance[name]))[:FEATURES_DRAWN]
    means = [fmean(importance[name]) for name in names]
    bars = hover(
        [f"{escape(name)}: mean {number(mean)}" for name, mean in zip(names, means, strict=True)]
    ) | {
        "type": "bar",
        "orientation": "h",
        "x": means,
        "y": list(range(len(names))),
        "marker": {"color": translucent(ACCENT, 0.2)},
    }
    found = [(y, seed, value) for y, name in enumerate(names) for seed, value in enumerate(importance[name])]
    dots = hover([f"{escape(names[y])}, seed {seed}: {number(value)}" for y, seed, value in found]) | {
        "type": "scatter",
        "mode": "markers",
        "x": [value for _, _, value in found],
        "y": [y for y, _, _ in found],
        "marker": {"color": translucent(ACCENT, 0.75), "size": 7},
    }
    return figure([bars, dots], xaxis=axis(measure), yaxis=name_axis(names), bargap=0.35)
