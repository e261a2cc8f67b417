"""A Tsetlin Machine's automata, and its vital signs."""

import base64
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from clauselens.evaluate.vital_signs import Span
from clauselens.explain.bank import BankPicture
from clauselens.model.automata import FIRST_INCLUDING, N_STATES
from clauselens.model.target import Target
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, message
from clauselens_dashboard.palette import ACCENT, GRID, INK, NEUTRAL, series_colour, translucent
from clauselens_dashboard.text import escape, shorten
from clauselens_server.timeline.machine import LiteralHistory, VitalSigns
from clauselens_server.views.outcomes import class_names

_SLANT = 45  # degrees: level labels would run together on a phone
_MOST_LABELS = 16  # more would run together on a phone
_MOST_BORDERS = 60  # between features: more would hide the cells
# Grey grows toward the middle, where a literal is about to be included. Colour begins there.
STATE_SHADES = [
    [0, translucent(NEUTRAL, 0)],
    [0.499, translucent(NEUTRAL, 0.3)],
    [0.5, translucent(ACCENT, 0.45)],
    [1, translucent(ACCENT, 1)],
]


def bank_figure(picture: BankPicture, target: Target, chosen: int) -> Figure:
    """A click on a line chooses its clause, and zooms in on it."""
    n_lines, n_columns = picture.cells.shape
    # Plotly would merge columns of the same name, so each repeat gets more spaces of no width.
    names = [
        escape(text) + "\u200b" * picture.literals[:i].count(text) for i, text in enumerate(picture.literals)
    ]
    is_pooled = (n_lines, n_columns) != (picture.n_clauses, picture.n_literals)
    cells = {"dtype": "u1", "bdata": base64.b64encode(picture.cells.tobytes()).decode()}
    heatmap = {
        "type": "heatmap",
        "x": names,
        "z": cells | {"shape": f"{n_lines}, {n_columns}"},
        "zmin": 0,
        "zmax": N_STATES - 1,
        "colorscale": STATE_SHADES,
        "showscale": False,
        "hovertemplate": ("%{x}" if is_pooled else "%{x}<br>state %{z}") + "<extra></extra>",
        "meta": {"lines": picture.clauses},
    }
    outputs = class_names(target) or [target.name]
    sides = [
        (f"{'for' if is_for else 'against'} {shorten(outputs[output], 16)}", count)
        for output, is_for, count in picture.banks
    ]
    columns = [(text, 1) for text in picture.literals] if n_columns <= _MOST_LABELS else picture.features
    shapes = [_border("y", edge, INK) for edge in _edges(sides)]
    if len(picture.features) <= _MOST_BORDERS:
        shapes += [_border("x", edge, GRID) for edge in _edges(picture.features)]
    if n_lines == picture.n_clauses and chosen in picture.clauses:
        line = picture.clauses.index(chosen)
        frame = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": line - 0.5, "y1": line + 0.5}
        shapes.append(frame | {"line": {"color": series_colour(1), "width": 1.5}})
    return figure(
        [heatmap],
        chooses="machine_clause",
        also={"zoom": "near"},
        shapes=shapes,
        xaxis=_runs_axis(columns, type="category", range=[-0.5, n_columns - 0.5], tickangle=_SLANT),
        yaxis=_runs_axis(sides, range=[n_lines - 0.5, -0.5]),
    )


def literals_figure(history: LiteralHistory) -> Figure:
    if not history.states:
        return message("It has included no literal at any kept moment.")
    lines = [
        _line(history.seqs, escape(shorten(text, 36)), states, series_colour(position))
        for position, (text, states) in enumerate(history.states.items())
    ]
    known = [state for states in history.states.values() for state in states if state is not None]
    reach = max(abs(state - FIRST_INCLUDING) for state in known) + 4
    span = [FIRST_INCLUDING - reach, FIRST_INCLUDING + reach]
    return _over_time(
        lines,
        history.seqs,
        history.rows_seen,
        axis("State: included from 128 up", range=span, showgrid=False, zeroline=False, nticks=5),
        shapes=[_border("y", FIRST_INCLUDING - 0.5, NEUTRAL)],
        legend={"font": {"color": INK}},
    )


def lines_figure(
    signs: Sequence[VitalSigns], lines: Mapping[str, Sequence[float | None]], **y_axis: Any
) -> Figure:
    seqs = [sign.seq for sign in signs]
    traces = [_line(seqs, name, values, series_colour(i)) for i, (name, values) in enumerate(lines.items())]
    return _signs_over_time(traces, signs, axis(rangemode="tozero", nticks=4, **y_axis))


def spans_figure(
    signs: Sequence[VitalSigns], spans: Mapping[str, Sequence[Span | None]], y_axis: Part | None = None
) -> Figure:
    """Each middle is a line, in a band from the low to the high value."""
    traces = []
    for position, (name, own) in enumerate(spans.items()):
        known = {sign.seq: span for sign, span in zip(signs, own, strict=True) if span is not None}
        seqs, colour = list(known), series_colour(position)
        outline = [span.low for span in known.values()] + [span.high for span in known.values()][::-1]
        band: Part = {
            "type": "scatter",
            "mode": "none",
            "x": seqs + seqs[::-1],
            "y": outline,
            "fill": "toself",
        }
        band |= {"fillcolor": translucent(colour, 0.15), "hoverinfo": "skip", "showlegend": False}
        traces += [band, _line(seqs, name, [span.middle for span in known.values()], colour)]
    return _signs_over_time(traces, signs, y_axis or axis(rangemode="tozero", nticks=4))


def votes_figure(signs: Sequence[VitalSigns], names: tuple[str, str]) -> Figure:
    wanted, unwanted = [s.activity.votes_for for s in signs], [s.activity.votes_against for s in signs]
    reach = max([1.0, *(abs(end) for span in wanted + unwanted if span for end in span)])
    y_axis = axis(tickvals=[-1, 0, 1], ticktext=["−T", "0", "+T"], range=[-1.1 * reach, 1.1 * reach])
    return spans_figure(signs, dict(zip(names, (wanted, unwanted), strict=True)), y_axis)


def spread_figure(signs: Sequence[VitalSigns]) -> Figure:
    """The root of each share is shaded, or the few included literals would not show."""
    n_bins = len(signs[-1].spread)
    alike = [sign for sign in signs if len(sign.spread) == n_bins]
    shares = np.array([sign.spread for sign in alike]).T
    heatmap = {
        "type": "heatmap",
        "x": [sign.seq for sign in alike],
        "y": ((np.arange(n_bins) + 0.5) * N_STATES / n_bins).tolist(),
        "z": np.sqrt(shares).round(3).tolist(),
        "text": [[f"{share:.1%} of the automata" for share in line] for line in shares],
        "hoverinfo": "text",
        "zmin": 0,
        "colorscale": [[0, translucent(ACCENT, 0)], [1, translucent(ACCENT, 1)]],
        "showscale": False,
    }
    y_axis = axis(tickvals=[0, FIRST_INCLUDING, N_STATES - 1], range=[0, N_STATES], showgrid=False)
    return _signs_over_time([heatmap], signs, y_axis, shapes=[_border("y", FIRST_INCLUDING, NEUTRAL)])


def _signs_over_time(traces: list[Part], signs: Sequence[VitalSigns], y_axis: Part, **layout: Any) -> Figure:
    if not any(y is not None for trace in traces for y in trace["y"]):
        return message("Not known at this moment.")
    seqs, rows_seen = [sign.seq for sign in signs], [sign.rows_seen for sign in signs]
    return _over_time(traces, seqs, rows_seen, y_axis, margin={"l": 40, "r": 24, "t": 22, "b": 8}, **layout)


def _over_time(
    traces: list[Part], seqs: list[int], rows_seen: list[int], y_axis: Part, **layout: Any
) -> Figure:
    """Moments stand by their seq, as on the slider, and are labelled with the rows learnt."""
    marked = sorted({round(step * (len(seqs) - 1) / 3) for step in range(4)})
    ticks: Part = {"tickvals": [seqs[i] for i in marked], "ticktext": [f"{rows_seen[i]:,}" for i in marked]}
    x_axis = axis(showgrid=False, zeroline=False, tickangle=0, ticklabeloverflow="allow", **ticks)
    has_names = any(trace.get("name") for trace in traces)
    return figure(traces, chooses="at", showlegend=has_names, xaxis=x_axis, yaxis=y_axis, **layout)


def _line(seqs: list[int], name: str, values: Sequence[float | None], colour: str) -> Part:
    return {
        "type": "scatter",
        "mode": "lines" if sum(value is not None for value in values) > 1 else "markers",
        "name": name,
        "x": seqs,
        "y": list(values),
        "customdata": seqs,
        "connectgaps": True,
        "line": {"color": colour, "width": 1.8},
        "hovertemplate": f"{name} %{{y:.3~g}}<extra></extra>",
    }


def _edges(runs: Sequence[tuple[str, int]]) -> list[float]:
    return [end - 0.5 for end in accumulate(count for _, count in runs[:-1])]


def _border(along: str, place: float, colour: str) -> Part:
    across = "y" if along == "x" else "x"
    ends = {f"{along}0": place, f"{along}1": place, f"{across}ref": "paper", f"{across}0": 0, f"{across}1": 1}
    return {"type": "line", "line": {"color": colour, "width": 1}} | ends


def _runs_axis(runs: Sequence[tuple[str, int]], **options: Any) -> Part:
    """Each run is named at its middle, unless that is too near the last name."""
    ends = list(accumulate(count for _, count in runs))
    labels: dict[float, str] = {}
    for (name, count), end in zip(runs, ends, strict=True):
        middle = end - (count + 1) / 2
        if not labels or middle - max(labels) >= ends[-1] / _MOST_LABELS:
            labels[middle] = escape(shorten(name, 24))
    ticks: Part = {"tickmode": "array", "tickvals": list(labels), "ticktext": list(labels.values())}
    return axis(showgrid=False, zeroline=False, tickfont={"color": INK}, **ticks, **options)
