"""A list of rows with their reasons, in which a click selects one."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from clauselens.outliers.model import OutlierModel
from clauselens_dashboard.outliers.parts import colour_of, reason_lines
from clauselens_dashboard.palette import NEUTRAL
from clauselens_dashboard.run.controls import chooser
from clauselens_server.views.outliers import OddRow


def row_list(listed: Sequence[OddRow], model: OutlierModel, selected: int | None) -> Component:
    entries = []
    for row in listed:
        remarks = [f"surprise {row.surprise:.0f}"]
        if row.fed:
            remarks.append("fed")
        if not row.odd:
            remarks.append("not odd")
        name = [html.Strong(f"Row {row.row}"), html.Small(" · ".join(remarks), className="muted")]
        parts = [html.Span(name, className="odd-name"), html.Span(reason_lines(row.reasons))]
        button = chooser(parts, "odd-row chosen" if row.row == selected else "odd-row", row=row.row)
        colour = colour_of(model, row.reasons[0].feature) if row.odd else NEUTRAL
        entries.append(html.Li(button, style={"borderLeftColor": colour}))
    return html.Ol(entries, className="odd-list")
