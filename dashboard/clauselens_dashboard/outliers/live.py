"""The first screen: the oddest rows, their reasons, the rows as points, and one row in full."""

from typing import Annotated

from dash import html
from dash.development.base_component import Component
from pydantic import Field

from clauselens.outliers.model import OutlierModel
from clauselens_dashboard import text
from clauselens_dashboard.figures.outliers import reasons_figure
from clauselens_dashboard.outliers import row, tabs
from clauselens_dashboard.outliers.listing import row_list
from clauselens_dashboard.outliers.parts import colour_of
from clauselens_dashboard.run import header
from clauselens_dashboard.run.clusters import ClusterChoices
from clauselens_dashboard.run.controls import chooser, more_button, painted_choice, scrolling, switch
from clauselens_dashboard.run.parts import LiveView, Painter, Props
from clauselens_dashboard.run.viewer import Choices, Viewer
from clauselens_dashboard.sharing import downloads, scoring
from clauselens_dashboard.shell.blocks import clipped, graph, panel, state
from clauselens_dashboard.shell.routing import link
from clauselens_server.views import outliers


class OddChoices(Choices):
    reason: str | None = None
    listed: Annotated[int, Field(ge=1, le=10_000)] = 25


def layout(viewer: Viewer) -> Component:
    space = switch("space", "Dimensions", {"3d": "3D", "2d": "2D"}, viewer.choices(ClusterChoices).space)
    download = html.A("Download the odd rows", id="odd-download", download="", className="text-button")
    ranking = scrolling("The oddest rows", html.Div(id="odd-rows"), html.Div(id="odd-more"))
    bars = scrolling("Odd rows by their main reason", html.Div(id="odd-reasons"))
    sample = html.Div(html.Span(id="clusters-sample", className="muted"), className="panel-footer")
    grouping = "Which rows are odd in the same way? Further out is odder."
    panels = [
        panel("odd", "Oddest rows", None, ranking, controls=download),
        panel("clusters", "Rows by reason", grouping, graph("clusters"), sample, controls=space),
        panel("reasons", "Main reasons", "Which columns make rows odd? Click one to list its rows.", bars),
    ]
    return html.Div(panels, className="live live-outliers")


def paint_rows(viewer: Viewer) -> Props:
    rows, model = viewer.rows, outliers.outlier_model(viewer.model)
    reason, most = _reason(viewer, model), viewer.choices(OddChoices).listed
    places = outliers.chosen(rows, model, reason)
    subtitle: list[object] = ["Which rows are least like the rest, and why?"]
    if reason is not None:
        subtitle = [f"{text.count(len(places), 'odd row')} whose main reason is {text.shorten(reason, 40)}. "]
        subtitle.append(chooser("Show all", reason=None, listed=None))
    listed = row_list(outliers.odd_rows(rows, model, places[:most]), model, viewer.selection.row)
    address = link(f"/api/runs/{viewer.run.id}/outliers.csv", reason=reason, at=viewer.selection.at)
    return {
        "odd-subtitle": {"children": subtitle},
        "odd-rows": {"children": listed},
        "odd-more": {"children": more_button("listed", min(most, len(places)), len(places))},
        "odd-download": {"href": address},
    }


def paint_reasons(viewer: Viewer) -> Props:
    model = outliers.outlier_model(viewer.model)
    by_reason, chosen = (
        outliers.ranked(viewer.rows, model).ranking.odd_by_reason(model),
        _reason(viewer, model),
    )
    bars = []
    for feature, count in by_reason.items():
        style = {"width": f"{count / max(by_reason.values()):.0%}", "background": colour_of(model, feature)}
        parts = [clipped(feature), html.Span(className="odd-bar", style=style), html.Span(f"{count:,}")]
        if feature == chosen:
            bars.append(chooser(parts, "odd-count chosen", reason=None, listed=None))
        else:
            bars.append(chooser(parts, "odd-count", reason=feature, listed=None))
    nothing = state("No row stands apart", "The list still shows the least usual ones.")
    return {"odd-reasons": {"children": bars or nothing}}


def paint_points(viewer: Viewer) -> Props:
    rows, model, choices = viewer.rows, outliers.outlier_model(viewer.model), viewer.choices(ClusterChoices)
    solid, number = choices.space == "3d" and choices.webgl, viewer.selection.row
    cloud = outliers.reason_cloud(rows, model, 3 if solid else 2, number)
    colours = {feature: colour_of(model, feature) for feature in model.encoder.features}
    total = viewer.run.table_rows + viewer.scene.moment.learnt_rows
    sample = text.count(total, "row")
    if len(cloud.numbers) < total:
        sample = f"{len(cloud.numbers):,} of {sample}, the oddest first"
    return {
        "clusters": {
            "figure": reasons_figure(cloud, colours, _reason(viewer, model), number),
        },
        "clusters-sample": {"children": f"{sample}. Usual rows are grey."},
        painted_choice("space"): {"value": "3d" if solid else "2d", "disabled": not choices.webgl},
    }


def _reason(viewer: Viewer, model: OutlierModel) -> str | None:
    reason = viewer.choices(OddChoices).reason
    return reason if reason in model.encoder.features else None


PAINTERS = [
    Painter("odd", paint_rows),
    Painter("reasons", paint_reasons),
    Painter("clusters", paint_points),
    row.PAINTER,
]
ACTIONS = [downloads.REPORT, header.DOWNLOAD_MODEL, scoring.ACTION]
LIVE_VIEW = LiveView(layout, PAINTERS, row.layout, tabs.TABS, ACTIONS)
