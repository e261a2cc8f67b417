"""Feature importance: now, over the course of training, and at two moments."""

from collections.abc import Mapping, Sequence

from clauselens.model.target import Target
from clauselens_dashboard.figures.base import Figure, Part, axis, figure, hover, message, name_axis
from clauselens_dashboard.palette import ACCENT, NEUTRAL, class_colours, series_colour, translucent
from clauselens_dashboard.text import escape, in_column, number, shorten, shorten_all
from clauselens_server.records.runs import Moment
from clauselens_server.views.importance import Importance
from clauselens_server.views.outcomes import class_names

NOTHING_LEARNT = "The model does not use any feature yet."
STACKED_PARTS = 4
NAME_LETTERS = 24  # on each of a name's two lines
LABEL_GAP = 0.012  # of the longest bar: about a space
TO_FEATURE_TAB = {"tab": "feature"}


def importance_figure(importance: Importance, target: Target, limit: int = 20) -> Figure:
    """A bar for each of the strongest features, stacked from its parts."""
    features, values = importance.features[:limit], importance.values[:limit]
    if not values.any():
        return message(NOTHING_LEARNT)
    parts, colours = importance.parts, [ACCENT, translucent(ACCENT, 0.42)]
    if len(parts) > STACKED_PARTS:
        parts, values = ["all classes"], values.sum(axis=1, keepdims=True)
    elif parts == class_names(target):
        colours = class_colours(target)
    bars = [
        _bars(features, column.tolist(), part, colour)
        for part, column, colour in zip(parts, values.T, colours, strict=False)
    ]
    totals = values.sum(axis=1).tolist()
    return figure(
        [*bars, _totals(totals)],
        chooses="feature",
        also=TO_FEATURE_TAB,
        barmode="stack",
        bargap=0.38,
        showlegend=len(bars) > 1,
        legend={
            "orientation": "h",
            "x": 1,
            "xanchor": "right",
            "y": 1,
            "yanchor": "bottom",
            "traceorder": "normal",
        },
        margin={"l": 8, "r": 42, "t": 2, "b": 2},
        xaxis=axis(visible=False, range=[0, (1 + 2 * LABEL_GAP) * max(totals)]),  # a label off it is hidden
        yaxis=name_axis(features, NAME_LETTERS, lines=2),
    )


def importance_history(moments: Sequence[Moment], limit: int = 6) -> Figure:
    """A line for each of the features that lead in the end."""
    last = moments[-1].importance
    if not any(last.values()):
        return message(NOTHING_LEARNT)
    leaders = set(sorted(last, key=lambda feature: -last[feature])[:limit])
    progress, along = (
        [moment.rows_seen for moment in moments],
        axis("rows learnt", showgrid=False, zeroline=False),
    )
    lines = []
    names = shorten_all(sorted(leaders), 16)
    for position, feature in enumerate(sorted(leaders)):
        values = [moment.importance.get(feature, 0.0) for moment in moments]
        style = {
            "mode": "lines",
            "name": escape(names[position]),
            "line": {"color": series_colour(position)},
        }
        texts = hover([f"{escape(feature)}: {number(value)}" for value in values])
        lines.append(
            {"type": "scatter", "x": progress, "y": values, "customdata": [m.seq for m in moments]}
            | style
            | texts
        )
    return figure(lines, chooses="at", showlegend=True, xaxis=along, yaxis=axis(rangemode="tozero"))


def importance_change(
    before: Mapping[str, float], after: Mapping[str, float], measure: str, limit: int = 12
) -> Figure:
    """Paired bars, for the features that are strongest at either moment."""
    features = sorted(after, key=lambda name: -max(after[name], before.get(name, 0.0)))[:limit]
    bars = [
        _bars(features, [values.get(name, 0.0) for name in features], label, colour)
        for label, values, colour in (("first", before, NEUTRAL), ("second", after, ACCENT))
    ]
    return figure(bars, showlegend=True, bargap=0.3, yaxis=name_axis(features), xaxis=axis(measure))


def _totals(totals: list[float]) -> Part:
    """A trace of their own, since plotly measures each label of a bar at every frame."""
    longest = max(totals)
    return {
        "type": "scatter",
        "mode": "text",
        "x": [total + LABEL_GAP * longest for total in totals],
        "y": list(range(len(totals))),
        "text": [in_column(total, longest) for total in totals],
        "textposition": "middle right",
        "cliponaxis": False,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _bars(features: list[str], values: list[float], name: str, colour: str) -> Part:
    texts = [
        f"{escape(f)}<br>{escape(name)}: {number(value)}" for f, value in zip(features, values, strict=True)
    ]
    return hover(texts) | {
        "type": "bar",
        "orientation": "h",
        "name": escape(shorten(name, 14)),
        "x": values,
        "y": list(range(len(features))),
        "customdata": features,
        "marker": {"color": colour, "line": {"width": 0}},
    }
