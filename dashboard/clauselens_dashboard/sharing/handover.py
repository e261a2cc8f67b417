"""The section that takes a model elsewhere: the report, and the model as code."""

from dash import html
from dash.development.base_component import Component

from clauselens_dashboard.run.parts import Section
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.sharing import downloads, exports
from clauselens_dashboard.shell.blocks import panel


def layout(viewer: Viewer) -> Component:
    questions = [
        ("Report", "What do I hand to whoever signs?", downloads.REPORT),
        ("Code", "How do I use it without ClauseLens?", exports.CODE),
    ]
    panels = [
        panel(f"take-{action.key}", title, question, action.dialog(viewer))
        for title, question, action in questions
        if action.dialog and action.suits(viewer.run)
    ]
    return html.Div(panels, className="columns")


SECTION = Section("handover", layout)
