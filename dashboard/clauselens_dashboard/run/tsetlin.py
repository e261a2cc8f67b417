"""The first screen of a Tsetlin Machine's run."""

from dash import html
from dash.development.base_component import Component

from clauselens_dashboard.run import clusters, curve, importance, learnt, ranges, row, what_if
from clauselens_dashboard.run.parts import LiveView
from clauselens_dashboard.run.viewer import Viewer


def layout(viewer: Viewer) -> Component:
    panels = [importance.layout(viewer), ranges.layout(viewer), clusters.layout(viewer), curve.layout(viewer)]
    live = html.Div(panels, className="live live-tsetlin")
    return html.Div([learnt.sentences_layout(), live], className="first-screen")


def aside(viewer: Viewer) -> Component:
    return html.Div([learnt.curves_layout(), row.layout(viewer)], className="aside-stack")


PAINTERS = [importance.PAINTER, ranges.PAINTER, clusters.PAINTER, curve.PAINTER, row.PAINTER, what_if.PAINTER]
LIVE_VIEW = LiveView(layout, [*PAINTERS, *learnt.PAINTERS], aside)
