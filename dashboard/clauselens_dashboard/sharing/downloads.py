"""The report, and a line for any file to download."""

from dash import html
from dash.development.base_component import Component

from clauselens_dashboard.run.parts import Action
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.routing import link


def offer(title: str, words: str, address: str) -> Component:
    """A line of a list of files to download."""
    about = html.Div([html.Strong(title), html.P(words, className="muted")])
    anchor = html.A([about, html.Span("Download", className="offer-mark")], href=address, download="")
    return html.Li(anchor, key=address)  # only a new element is pointed at the moment shown


def _report_dialog(viewer: Viewer) -> Component:
    path = f"/api/runs/{viewer.run.id}/report"
    offers = [
        offer(
            "With rows",
            "Contains values from up to 2,000 of your rows, so that a click explains one.",
            link(path),
        ),
        offer(
            "Without rows",
            "Leaves those out. Cut points, extremes and level names remain.",
            link(path, rows="false"),
        ),
    ]
    words = html.P("One HTML file that opens in any browser, with no network.", className="muted")
    return html.Div([words, html.Ul(offers, className="offers")], className="stack")


REPORT = Action("report", "Download a report", dialog=_report_dialog)
