"""Cost against cut-off, and lift."""

from clauselens.evaluate import CostCurve, Lift
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, hover
from clauselens_dashboard.figures.errors import DOTTED
from clauselens_dashboard.palette import INK

PERCENT = {"range": [0, 1], "tickformat": ".0%"}


def cost_figure(curve: CostCurve, cutoff: float, colour: str) -> Figure:
    """The dotted line is the cheaper of flagging every row and flagging none."""
    line = _line(curve.cutoffs, curve.costs, colour, "from %{x:.1%} up: %{y:.3g} a row")
    point = {"x": [cutoff], "y": [curve.now], "marker": {"color": INK, "size": 9}}
    now = {"type": "scatter", "mode": "markers", **point, **hover(["the cut-off in force"])}
    traces = [_level(min(curve.flag_all, curve.flag_none)), line, now]
    return figure(traces, xaxis=axis("cut-off", **PERCENT), yaxis=axis("cost a row", rangemode="tozero"))


def lift_figure(lift: Lift, colour: str) -> Figure:
    words = "the likeliest %{x:.0%} hold %{customdata:.0%} of the class: %{y:.2f} times chance"
    line = _line(lift.shares, lift.lift, colour, words) | {"customdata": lift.caught}
    across = axis("share of rows, likeliest first", **PERCENT)
    return figure([_level(1), line], xaxis=across, yaxis=axis("times chance", rangemode="tozero"))


def _line(x: list[float], y: list[float], colour: str, words: str) -> Part:
    style = {"line": {"color": colour, "width": 2}, "hovertemplate": f"{words}<extra></extra>"}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, **style}


def _level(y: float) -> Part:
    return {"type": "scatter", "mode": "lines", "x": [0, 1], "y": [y, y], "line": DOTTED, "hoverinfo": "skip"}
