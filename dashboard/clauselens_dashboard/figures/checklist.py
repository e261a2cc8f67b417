"""A checklist's accuracy against its size, and its search's objective."""

from collections.abc import Sequence

from clauselens.model.checklist import Improvement
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, hover, message
from clauselens_dashboard.palette import ACCENT, INK, NEUTRAL, SERIES
from clauselens_dashboard.text import count, number, percent
from clauselens_server.views.checklist import ChecklistPoint


def size_figure(
    points: Sequence[ChecklistPoint],
    shown: int,
    key: str,
    judged_on: str,
    model_accuracy: float | None = None,
) -> Figure:
    """A click on a point sets `key` to its size. With `model_accuracy` the rules imitate that model."""
    accuracy = [point.accuracy for point in points]
    if model_accuracy is None:
        training = _line(points, [point.training for point in points], "training rows", NEUTRAL, 4)
        lines = [training, _line(points, accuracy, judged_on, ACCENT, 8)]
    else:
        agreement = _line(points, [point.agreement or 0.0 for point in points], "agreement", SERIES[2], 8)
        level: Part = {
            "type": "scatter",
            "mode": "lines",
            "name": "the model's accuracy",
            "hoverinfo": "skip",
        }
        level |= {"x": [0, points[-1].size], "y": [model_accuracy] * 2}
        dotted = {"color": NEUTRAL, "width": 1.2, "dash": "dot"}
        lines = [level | {"line": dotted}, agreement, _line(points, accuracy, "accuracy", ACCENT, 8)]
    ring = {
        "type": "scatter",
        "mode": "markers",
        "x": [shown],
        "y": [point.accuracy for point in points if point.size == shown],
        "marker": {"symbol": "circle-open", "size": 17, "color": INK, "line": {"width": 1.5}},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    most = points[-1].size
    sizes = axis(
        "items on the card", showgrid=False, zeroline=False, tickvals=list(range(0, most + 1, 1 + most // 11))
    )
    shares = axis(tickformat=".3~%", nticks=6)
    return figure([*lines, ring], chooses=key, showlegend=True, xaxis=sizes, yaxis=shares, hoverdistance=30)


def objective_figure(improvements: Sequence[Improvement], fraction: float) -> Figure:
    """The best objective so far, as steps up to the share of the search that is done."""
    if not improvements:
        return message("The search has found no rule yet.")
    steps = [*improvements, Improvement(max(fraction, improvements[-1].fraction), improvements[-1].objective)]
    line = hover([f"{number(step.objective, 5)} at {percent(step.fraction)}" for step in steps]) | {
        "type": "scatter",
        "mode": "lines+markers",
        "x": [step.fraction for step in steps],
        "y": [step.objective for step in steps],
        "line": {"color": ACCENT, "width": 2, "shape": "hv"},
        "marker": {"size": [5] * len(improvements) + [0], "opacity": 1, "line": {"width": 0}},
    }
    done = axis(range=[-0.02, 1.02], tickformat=".0%", showgrid=False, zeroline=False)
    return figure([line], xaxis=done, yaxis=axis(nticks=3), margin={"l": 48, "r": 16, "t": 4, "b": 20})


def _line(points: Sequence[ChecklistPoint], shares: list[float], name: str, colour: str, dot: int) -> Part:
    labels = [
        f"{count(p.size, 'item')}, {name}: {percent(s, 1)}" for p, s in zip(points, shares, strict=True)
    ]
    return hover(labels) | {
        "type": "scatter",
        "mode": "lines+markers",
        "name": name,
        "x": [point.size for point in points],
        "y": shares,
        "customdata": [str(point.size) for point in points],
        "line": {"color": colour, "width": dot / 4},
        "marker": {"size": dot},
    }
