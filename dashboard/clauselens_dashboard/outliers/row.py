"""One row: its reasons, and every value with its surprise."""

from dash import html
from dash.development.base_component import Component

from clauselens.outliers.model import OutlierModel
from clauselens_dashboard import text
from clauselens_dashboard.outliers.parts import colour_of, reason_lines
from clauselens_dashboard.palette import NEUTRAL
from clauselens_dashboard.run.controls import scrolling
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import Children, clipped, panel, table
from clauselens_server.records.rows import RunRows
from clauselens_server.views import outliers
from clauselens_server.views.outliers import RowSurprise

QUESTION = "What makes it unusual? Click another row or point to see its reasons."
_VALUES_LISTED = 100


def layout(viewer: Viewer) -> Component:
    body = scrolling("The row's reasons", html.Div(id="odd-row", className="stack"))
    return html.Div(panel("row", "Row", QUESTION, body), id="explanation")


def paint(viewer: Viewer) -> Props:
    """Until a row is selected, the oddest is shown."""
    rows, model, number = viewer.rows, outliers.outlier_model(viewer.model), viewer.selection.row
    if number is None:
        [oddest] = outliers.odd_rows(rows, model, outliers.chosen(rows, model)[:1])
        number = oddest.row
    why = outliers.oddness(rows, model, number)
    standing = (
        f"Its surprise is {why.surprise:.1f}, and rows above {model.facts.cutoff:.1f} count as odd. "
        f"It ranks {why.rank:,} of {len(outliers.ranked(rows, model).positions):,}."
    )
    reasons = [
        html.Li(line, style={"borderLeftColor": colour_of(model, reason.feature)})
        for reason, line in zip(why.reasons, reason_lines(why.reasons), strict=True)
    ]
    body = [
        html.Ul(reasons, className="odd-why"),
        html.P(standing, className="muted"),
        _values(rows, model, number, why),
    ]
    title = f"Row {number} is {'odd' if why.odd else 'not odd'}"
    return {"row-title": {"children": title}, "odd-row": {"children": body}}


def _values(rows: RunRows, model: OutlierModel, number: int, why: RowSurprise) -> Component:
    """The columns that were left out come last: an identifier says which row this is."""
    cells, named = rows.table.iloc[[rows.position(number)]], {reason.feature for reason in why.reasons}
    largest = max(*why.surprises.values(), model.facts.cutoff / 4, 1)
    lines: list[list[Children]] = []
    for feature, surprise in list(why.surprises.items())[:_VALUES_LISTED]:
        colour = colour_of(model, feature) if feature in named else NEUTRAL
        bar = html.Span(
            className="odd-bar", style={"width": f"{surprise / largest:.0%}", "background": colour}
        )
        lines.append([clipped(feature), clipped(text.cell(cells[feature].iloc[0])), bar, f"{surprise:.1f}"])
    for name in [name for name in cells if name not in why.surprises][:_VALUES_LISTED]:
        left_out = html.Span("left out", className="muted")
        lines.append([clipped(name), clipped(text.cell(cells[name].iloc[0])), left_out, ""])
    return table(
        ["Column", "Value", "Surprise", html.Span("Amount", className="odd-unseen")], lines, numeric=[3]
    )


PAINTER = Painter("row", paint)
