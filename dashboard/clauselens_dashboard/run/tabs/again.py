"""The section that leads to a second run: set up anew, or compared with this one."""

from dash import dcc, html
from dash.development.base_component import Component

from clauselens_dashboard.run.parts import Section
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import panel
from clauselens_dashboard.shell.routing import link
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.runs import Run


def _setup_link(run: Run) -> str:
    """The set-up of a run's table, with the run's target and without the columns that it left out."""
    path = f"/datasets/{run.dataset_id}"
    if not (kind_of(run).has_target and kind_of(run).scores_rows_alone):
        return link(path)
    return link(path, target=run.imitates or run.target, task=run.task, drop=run.drop or None)


def layout(viewer: Viewer) -> Component:
    run = viewer.run
    ways = [
        dcc.Link("Set up another run on this table", href=_setup_link(run)),
        dcc.Link("Compare with another run", href=link("/compare", a=run.id)),
    ]
    question = "Would other columns, or another kind of model, do better?"
    return panel("again", "Train again", question, html.Div(ways, className="stats"))


SECTION = Section("again", layout, suits=lambda run: run.dataset_id is not None)
