"""The learning curve, and the slider that takes every panel back in time."""

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from clauselens_dashboard.figures.curve import curve_figure
from clauselens_dashboard.kinds import KINDS
from clauselens_dashboard.run.controls import choice_id, chooser, painted_choice
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import graph, panel
from clauselens_dashboard.shell.routing import link
from clauselens_dashboard.text import METRIC_NAMES


def layout(viewer: Viewer) -> Component:
    slider = dmc.Slider(
        id=choice_id("at"), value=0, label=None, thumbLabel="Moment", size="xs", restrictToMarks=True
    )
    controls = html.Div(id="moment", className="controls")
    return panel(
        "curve", "Learning curve", None, graph("curve"), html.Div(slider, className="time"), controls=controls
    )


def paint(viewer: Viewer) -> Props:
    run, shown = viewer.run, viewer.scene.moment
    moments = viewer.workspace.history.moments(run.id)
    earlier = viewer.selection.at is not None and (shown.seq < moments[-1].seq or run.state.wants_worker)
    name = _headline(viewer)
    slider = {"min": moments[0].seq, "max": moments[-1].seq, "marks": [{"value": m.seq} for m in moments]}
    measured = "Rolling score" if run.replay else f"Held-out {METRIC_NAMES[name].replace('Acc', 'acc')}"
    along = "during the search" if KINDS[run.model].is_searched else "by rows learnt"
    return {
        "curve": {"figure": curve_figure(moments, name, shown.seq if earlier else None)},
        "curve-subtitle": {"children": f"Is it still improving? {measured} {along}. Slide to look back."},
        painted_choice("at"): slider | {"value": shown.seq, "disabled": len(moments) < 2},
        "moment": {"children": _past(viewer) if earlier else None},
    }


def _headline(viewer: Viewer) -> str:
    if viewer.run.task == "regression":
        return "rmse"
    has_scores = KINDS[viewer.run.model].has_clauses
    ranked = has_scores and viewer.model.target.task.name == "binary" and not viewer.run.fed_rows
    return "auc" if ranked and viewer.scene.moment.metrics.get("auc") is not None else "accuracy"


def _past(viewer: Viewer) -> list[Component]:
    seq = viewer.scene.moment.seq
    return [
        chooser("Compare", tab="moments", first=str(seq)),
        html.A("Download this model", href=link(f"/api/runs/{viewer.run.id}/model", at=seq), download=""),
        chooser("Back to now", "pill-button", at=None),
    ]


PAINTER = Painter("curve", paint)
