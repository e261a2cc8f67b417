"""The learning curve."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence

from clauselens.model.task.protocol import LOWER_IS_BETTER
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, hover, message
from clauselens_dashboard.palette import ACCENT, INK, NEUTRAL, SERIES
from clauselens_dashboard.text import METRIC_NAMES, metric
from clauselens_server.records.runs import Moment


def curve_figure(
    moments: Sequence[Moment], name: str, at: int | None = None, changes: Mapping[int, str] | None = None
) -> Figure:
    """One held-out metric over its baseline, with a stream's rolling one. `at` marks a moment.

    A fit stands by its rows, on a log axis; a scorecard's rounds of rules share one count, and rise from it.
    `changes` has the words for each change of settings, by the rows that were learnt before it.
    """
    counts_rows = any(moment.rows_seen for moment in moments)  # a search goes by its share of the work
    progress = [f"{m.rows_seen:,}" if counts_rows else f"{m.fraction:.0%}" for m in moments]
    is_fit = all(moment.rows_seen and not moment.learnt_rows for moment in moments)
    places = {moment.seq: moment.rows_seen if is_fit else moment.seq for moment in moments}
    strokes = {
        f"baseline_{name}": {"color": NEUTRAL, "width": 1.2, "dash": "dot"},
        name: {"color": ACCENT, "width": 2},
        "rolling_rmse" if name == "rmse" else "rolling_accuracy": {"color": SERIES[2], "width": 2},
    }
    lines = [_line(moments, places, progress, key) | {"line": stroke} for key, stroke in strokes.items()]
    lines = [line for line in lines if line["x"]]
    if not lines:
        return message("No rows are held out, so there is nothing to score.")
    marker = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": INK, "width": 1}}
    shapes = [marker | {"x0": places[at], "x1": places[at]}] if at in places else []
    for rows, words in (changes or {}).items():
        before = [places[moment.seq] for moment in moments if moment.rows_seen <= rows]
        if before:
            label = {
                "text": words,
                "textposition": "start",
                "textangle": 0,
                "xanchor": "right",
                "yanchor": "bottom",
            }
            dashed = {"line": {"color": SERIES[1], "width": 1.2, "dash": "dash"}, "label": label}
            shapes.append(marker | dashed | {"x0": before[-1], "x1": before[-1]})
    return figure(
        lines,
        chooses="at",
        showlegend=len(lines) > 2,
        shapes=shapes,
        xaxis=_rows_axis(moments) if is_fit else _slider_axis(moments, progress),
        yaxis=axis(
            nticks=4,
            range=_window(lines, ceiling=math.inf if name in LOWER_IS_BETTER else 1),
            tickformat=".3~%" if name == "accuracy" else "",
            ticklabelstandoff=4,
        ),
        margin={"l": 48, "r": 8, "t": 4, "b": 20},
        hoverdistance=40,
    )


def _rows_axis(moments: Sequence[Moment]) -> Part:
    """While the fit is young the axis reaches ahead, so that the curve is seen to grow along it."""
    first, last = moments[0].rows_seen, moments[-1].rows_seen
    if moments[-1].fraction < 1:
        last = 10 ** math.ceil(math.log10(last))
    ticks = [digit * 10**power for power in range(12) for digit in (1, 3) if digit * 10**power <= last]
    span = [math.log10(first) - 0.03, math.log10(last) + 0.03]
    labels = {"tickvals": ticks, "ticktext": [f"{tick:,}" for tick in ticks]}
    return axis(None, type="log", range=span, showgrid=False, zeroline=False, tickangle=0, **labels)


def _slider_axis(moments: Sequence[Moment], progress: list[str]) -> Part:
    """Moments stand by their seq, as on the slider below, and are labelled by their progress."""
    seqs = [moment.seq for moment in moments]
    marked = sorted({bisect_left(seqs, seqs[0] + (seqs[-1] - seqs[0]) * step / 4) for step in range(4)})
    span = {"range": [seqs[0], seqs[-1]]} if len(seqs) > 1 else {}
    labels = {"tickvals": [seqs[i] for i in marked], "ticktext": [progress[i] for i in marked]}
    return axis(None, showgrid=False, zeroline=False, tickangle=0, **span | labels)


def _window(lines: list[Part], ceiling: float) -> list[float]:
    """The span of the model's own lines. A far baseline would flatten them, and only sets the margin."""
    every = [y for line in lines for y in line["y"]]
    own = [y for line in lines if line["name"] != "baseline" for y in line["y"]] or every
    margin = max(0.15 * (max(own) - min(own)), 0.03 * (max(every) - min(every))) or 0.1 * abs(own[0]) or 0.1
    return [min(own) - margin, min(max(own) + margin, ceiling + margin / 8)]


def _line(moments: Sequence[Moment], places: dict[int, int], progress: list[str], key: str) -> Part:
    known = [
        (x, m.seq, m.metrics[key])
        for x, m in zip(progress, moments, strict=True)
        if m.metrics.get(key) is not None
    ]
    label = METRIC_NAMES.get(key, "baseline")
    return hover([f"{label} {metric(key, value)} at {x}" for x, _, value in known]) | {
        "type": "scatter",
        "mode": "lines" if len(known) > 1 else "markers",
        "name": label,
        "x": [places[seq] for _, seq, _ in known],
        "y": [value for _, _, value in known],
        "customdata": [seq for _, seq, _ in known],
    }
