"""The section that leads to a second run: set up anew, or compared with this one."""

from dash import dcc, html
from dash.development.base_component import Component

from clauselens_dashboard.run.parts import Section
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import panel
from clauselens_dashboard.shell.routing import link


def layout(viewer: Viewer) -> Component:
    run = viewer.run
    ways = [
        dcc.Link("Set up another run on this table", href=link(f"/datasets/{run.dataset_id}", like=run.id)),
        # A dcc.Link would not follow moment.js to the moment shown.
        html.A("Compare with another run", href=link("/compare", a=run.id)),
    ]
    question = "Would other columns, or another kind of model, do better?"
    return panel("again", "Train again", question, html.Div(ways, className="stats"))


SECTION = Section("again", layout, suits=lambda run: run.dataset_id is not None)
