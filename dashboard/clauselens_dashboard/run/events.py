"""The feed of events: which curves and rules came or went, each moment's with a link to it."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from clauselens_dashboard import text
from clauselens_dashboard.run.controls import chooser, more_button, scrolling
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.shell.blocks import panel
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import EventRecord, Moment, Run


class EventChoices(Choices):
    events: int = 12
    """How many moments are listed."""


def layout(viewer: Viewer) -> Component:
    question = "What came and went, newest first? A count of rows takes every panel to that moment."
    feed = scrolling("Events", html.Div(id="events", className="events"))
    return panel("events", "Events", question, feed)


def paint(viewer: Viewer) -> Props:
    moments = [moment for moment in viewer.workspace.history.moments(viewer.run.id) if moment.events]
    if not moments:
        return {"events": {"children": html.P("No curve or rule has come or gone.", className="muted")}}
    shown = moments[::-1][: max(1, viewer.choices(EventChoices).events)]
    more = more_button("events", len(shown), len(moments))
    return {"events": {"children": [html.Ol([_entry(moment, viewer.run) for moment in shown]), more]}}


def latest(moments: Sequence[Moment], run: Run) -> list[Component]:
    """The newest moment's first event in one line, which links to that moment."""
    eventful = [moment for moment in moments if moment.events]
    if not eventful:
        return []
    first = eventful[-1].events[0]
    return [
        chooser(f"{_when(first, run)}:", at=first.moment),
        html.Span(first.text, title=first.text, className="clipped"),
        html.Span(_change(first), className="muted"),
        chooser("All events", tab="events"),
    ]


def _entry(moment: Moment, run: Run) -> Component:
    first = moment.events[0]
    lines = [html.P(_line(event)) for event in moment.events]
    change = html.Span(_change(first), className="numeric muted")
    return html.Li([chooser(_when(first, run), at=moment.seq), html.Div(lines), change])


def _line(event: EventRecord) -> list[Component | str]:
    if event.clause is None:
        return [event.text]
    link = chooser("Its automata", at=event.moment, clause=event.clause, tab="automata")
    return [f"{event.text} ", link]


def _when(event: EventRecord, run: Run) -> str:
    return f"After {text.count(event.rows_seen, kind_of(run).counted)}"


def _change(event: EventRecord) -> str:
    if event.change is None:
        return ""
    if event.metric.endswith("accuracy"):
        amount = f"{round(100 * event.change, 1) + 0.0:+.1f} points"
    elif event.metric == "auc":
        amount = f"{round(event.change, 3) + 0.0:+.3f}"  # adding 0 drops the sign of -0
    else:
        amount = text.number(event.change, 2, signed=True)
    return f"{text.METRIC_NAMES[event.metric]} {amount.replace('-', '−', 1)}"


SECTION = Section("events", layout, [Painter("events", paint)], is_tsetlin)
