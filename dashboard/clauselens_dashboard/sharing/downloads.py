"""The report, and the model as SQL or Python."""

from pathlib import PurePosixPath
from typing import Literal

from dash import Dash, html
from dash.development.base_component import Component
from fastapi import Response

from clauselens.export.python import to_python
from clauselens.export.sql import to_sql
from clauselens.model.checklist import Checklist
from clauselens_dashboard.report import report_of_run
from clauselens_dashboard.run.parts import Action
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.routing import link
from clauselens_server.api.context import Work, download
from clauselens_server.records import Run
from clauselens_server.views.outcomes import clause_set
from clauselens_server.workspace import Workspace


def report(run_id: str, work: Work, rows: bool = True, at: int | None = None) -> Response:
    """One HTML file that works offline. It holds a sample of the table's rows unless `rows` is false."""
    scene = work.history.scene(run_id, at)
    moments = [moment for moment in work.history.moments(run_id) if moment.seq <= scene.moment.seq]
    name = f"{_stem(scene.run)}-report{'' if rows else '-without-rows'}.html"
    return download(report_of_run(scene, moments, with_rows=rows), name, "text/html")


def export(
    run_id: str, work: Work, format: Literal["sql", "python"], table: str | None = None, at: int | None = None
) -> Response:
    """The model as code. The query reads from `table`, which by default is named after the run's file."""
    scene = work.history.scene(run_id, at)
    model, stem = scene.snapshot.model, _stem(scene.run)
    exportable = model if isinstance(model, Checklist) else clause_set(model)
    if format == "sql":
        return download(to_sql(exportable, table or stem), f"{stem}.sql", "application/sql")
    return download(to_python(exportable), f"{stem}_model.py", "text/x-python")


def offer(title: str, words: str, address: str) -> Component:
    """A line of a list of files to download."""
    about = html.Div([html.Strong(title), html.P(words, className="muted")])
    return html.Li(html.A([about, html.Span("Download", className="offer-mark")], href=address, download=""))


def _stem(run: Run) -> str:
    return PurePosixPath(run.name).name.split(".")[0] or "model"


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
    path, table = f"/api/runs/{viewer.run.id}/export", _stem(viewer.run)
    offers = [
        offer(
            "SQL",
            f"A query on the table “{table}”, for SQLite, DuckDB or PostgreSQL.",
            link(path, format="sql"),
        ),
        offer(
            "Python", "A module with predict(row) that needs nothing installed.", link(path, format="python")
        ),
    ]
    words = html.P("Both give the same predictions as the newest model.", className="muted")
    return html.Div([words, html.Ul(offers, className="offers")], className="stack")


def wire(app: Dash, workspace: Workspace) -> None:
    app.server.add_api_route("/api/runs/{run_id}/report", report, tags=["results"])
    app.server.add_api_route("/api/runs/{run_id}/export", export, tags=["results"])


REPORT = Action("report", "Download a report", dialog=_report_dialog)
CODE = Action("code", "Export as SQL or Python", dialog=_code_dialog)
