"""The tabs of a run that finds unusual rows: how each column is judged, and the rows fed since."""

from dash import html
from dash.development.base_component import Component

from clauselens.outliers.summary import notes
from clauselens_dashboard import text
from clauselens_dashboard.outliers.listing import row_list
from clauselens_dashboard.outliers.parts import METHOD, columns_table, odd_row_count
from clauselens_dashboard.run.controls import scrolling
from clauselens_dashboard.run.parts import Painter, Props, Section, Tab
from clauselens_dashboard.run.tabs import feeding
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import notice, panel, state
from clauselens_server.views import outliers

_FED_LISTED = 50


def columns_layout(viewer: Viewer) -> Component:
    body = scrolling("Columns", html.Div(id="odd-columns", className="stack"))
    return panel("columns", "Columns", "What is each value compared with?", html.P(METHOD), body)


def paint_columns(viewer: Viewer) -> Props:
    model = outliers.outlier_model(viewer.model)
    return {"odd-columns": {"children": [*map(notice, notes(model)), columns_table(viewer.rows, model)]}}


def fed_layout(viewer: Viewer) -> Component:
    controls = feeding.feed_controls(viewer.run)
    listed = scrolling("The oddest fed rows", html.Div(id="odd-fed"))
    panels = [
        panel("fed", "Oddest fed rows", "Which of the rows that came later are unusual?", listed),
        panel("feeding", "Feed", "Rows are scored as they arrive. They change no model.", controls),
    ]
    return html.Div(panels, className="stream")


def paint_fed(viewer: Viewer) -> Props:
    rows, model = viewer.rows, outliers.outlier_model(viewer.model)
    listed = outliers.odd_rows(rows, model, outliers.chosen(rows, model, fed=True)[:_FED_LISTED])
    if not listed:
        return {"odd-fed": {"children": state("No rows have been fed", "Drop a file, or send rows.")}}
    return {"odd-fed": {"children": row_list(listed, model, viewer.selection.row)}}


def what_it_found(viewer: Viewer) -> str:
    return odd_row_count(viewer.rows, outliers.outlier_model(viewer.model))


def what_arrived(viewer: Viewer) -> str:
    found = outliers.ranked(viewer.rows, outliers.outlier_model(viewer.model))
    if not found.is_fed.any():
        return "Feed more rows, and they are judged against this table."
    fed, first = found.is_odd[found.is_fed], found.is_odd[~found.is_fed]
    return (
        f"Of the newest {text.count(len(fed), 'fed row')}, {fed.sum():,} ({text.percent(fed.mean(), 1)}) "
        f"stood out as odd, against {text.percent(first.mean(), 1)} of the table."
    )


TABS = [
    Tab(
        "model",
        "Model",
        what_it_found,
        [Section("columns", columns_layout, [Painter("columns", paint_columns)])],
    ),
    Tab(
        "time",
        "Over time",
        what_arrived,
        [
            Section(
                "stream", fed_layout, [Painter("fed", paint_fed), Painter("feeding", feeding.paint_last_feed)]
            )
        ],
    ),
]
