"""The report, and the model as code."""

from dash import html
from dash.development.base_component import Component

from clauselens.export import EXPORTS
from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens_dashboard.run.parts import Action, is_scorecard, takes_rows_alone
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import notice
from clauselens_dashboard.shell.routing import link
from clauselens_server.api.downloads import file_stem
from clauselens_server.records.runs import Run


def offer(title: str, words: str, address: str) -> Component:
    """A line of a list of files to download."""
    about = html.Div([html.Strong(title), html.P(words, className="muted")])
    return html.Li(html.A([about, html.Span("Download", className="offer-mark")], href=address, download=""))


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


def _code_dialog(viewer: Viewer) -> Component:
    path, table = f"/api/runs/{viewer.run.id}/export", file_stem(viewer.run)
    has_ranges = viewer.run.predicts.task.has_intervals and is_scorecard(viewer.run)
    offers = []
    for name, export in EXPORTS.items():
        if export.refusal(viewer.model):
            continue
        offers.append(offer(export.title, export.about.format(table=table), link(path, format=name)))
        if has_ranges and export.interval:
            address = link(path, format=name, coverage=str(DEFAULT_COVERAGE))
            title = f"{export.title}, with {DEFAULT_COVERAGE:.0%} ranges"
            offers.append(offer(title, f"Adds {export.interval}. Training must have ended.", address))
    words = html.P(
        "They give the predictions of the model shown, for rows that are written as in the Rows tab. "
        "They do not tidy cells as the reader does, so another spelling of a level counts as an unknown one.",
        className="muted",
    )
    return html.Div([words, _tidying(viewer.run), html.Ul(offers, className="offers")], className="stack")


def _tidying(run: Run) -> Component | None:
    guesses = [html.Li(note.message) for note in run.notes if note.kind == "guess"]
    if not guesses:
        return None
    return notice(
        html.Div(["Your file was not taken as it stands. Do the same first:", html.Ul(guesses)]), "warning"
    )


REPORT = Action("report", "Download a report", dialog=_report_dialog)
CODE = Action("code", "Export the model", dialog=_code_dialog, suits=takes_rows_alone)
