"""The learning curve, and the slider that takes every panel back in time."""

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from clauselens.evaluate.outlook import Outlook
from clauselens.model.task.protocol import LOWER_IS_BETTER
from clauselens_dashboard.figures.curve import curve_figure
from clauselens_dashboard.run import events
from clauselens_dashboard.run.controls import choice_id, chooser, painted_choice
from clauselens_dashboard.run.machine.settings import changes_by_rows
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import graph, panel
from clauselens_dashboard.shell.components import Holder
from clauselens_dashboard.shell.markup import markup
from clauselens_dashboard.shell.routing import link
from clauselens_dashboard.text import METRIC_NAMES, number
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import Moment
from clauselens_server.views.learning import headline, outlook
from clauselens_server.views.machine import repeats_rows


def layout(viewer: Viewer) -> Component:
    slider = dmc.Slider(
        id=choice_id("at"), value=0, label=None, thumbLabel="Moment", size="xs", restrictToMarks=True
    )
    controls = html.Div(id="moment", className="controls")
    body = [
        graph("curve"),
        html.Div(slider, className="time"),
        Holder(id="curve-event", className="curve-line"),
        html.P(id="curve-outlook", className="muted"),
    ]
    return panel("curve", "Learning curve", None, *body, controls=controls)


def paint(viewer: Viewer) -> Props:
    run, shown = viewer.run, viewer.scene.moment
    moments = viewer.workspace.history.moments(run.id)
    earlier = viewer.selection.at is not None and (shown.seq < moments[-1].seq or run.state.wants_worker)
    name = headline(run, shown.metrics)
    slider = {"min": moments[0].seq, "max": moments[-1].seq, "marks": [{"value": m.seq} for m in moments]}
    measured = "Rolling score" if run.replay else f"Held-out {_in_a_sentence(name)}"
    along, marked = kind_of(run).progress, shown.seq if earlier else None
    return {
        "curve": {"figure": curve_figure(moments, name, marked, changes_by_rows(run))},
        "curve-subtitle": {"children": f"Is it still improving? {measured} {along}. Slide to look back."},
        "curve-event": {"markup": markup(events.latest([m for m in moments if m.seq <= shown.seq], run))},
        "curve-outlook": {"children": _remarks(viewer, moments, name)},
        painted_choice("at"): slider | {"value": shown.seq, "disabled": len(moments) < 2},
        "moment": {"children": _past(viewer) if earlier else None},
    }


def _remarks(viewer: Viewer, moments: list[Moment], name: str) -> str:
    """What the curve says of more rows, and what its early part cannot be trusted for."""
    run = viewer.run
    if kind_of(run).is_searched or run.replay:
        return ""
    remarks = []
    if found := outlook(run, viewer.rows, moments):
        remarks.append(_outlook_words(found, name))
    elif run.fraction == 1 and repeats_rows(run, viewer.rows):
        remarks.append("Epochs repeat rows: it cannot tell if more would help.")
    if run.recipe in ("cascade", "paper"):
        remarks.append("Early points flatter: cuts and baseline come from all training rows.")
    return " ".join(remarks)


def _outlook_words(found: Outlook, name: str) -> str:
    if found.trend == "level":
        return "More rows would hardly help: the curve has levelled off."
    if found.trend == "unclear":
        return "The curve is too uneven to say whether more rows would help."
    amount = f"{number(100 * found.gain, 1)} points" if name == "accuracy" else number(found.gain, 1)
    verb = "lower" if name in LOWER_IS_BETTER else "raise"
    return f"More rows would still help: twice as many may {verb} {_in_a_sentence(name)} by about {amount}."


def _in_a_sentence(name: str) -> str:
    return METRIC_NAMES[name].replace("Acc", "acc")


def _past(viewer: Viewer) -> list[Component]:
    seq = viewer.scene.moment.seq
    return [
        chooser("Compare", tab="moments", first=str(seq)),
        html.A("Download this model", href=link(f"/api/runs/{viewer.run.id}/model", at=seq), download=""),
        chooser("Back to now", "pill-button", at=None),
    ]


PAINTER = Painter("curve", paint)
