"""What the page and the report both say of odd rows."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from clauselens.outliers.model import OutlierModel
from clauselens.outliers.reasons import OutlierReason
from clauselens_dashboard import text
from clauselens_dashboard.palette import series_colour
from clauselens_dashboard.shell.blocks import clipped, swatch, table
from clauselens_server.records.rows import RunRows
from clauselens_server.views.outliers import ranked

METHOD = (
    "Each column is predicted from the others by a scorecard that has not seen the row. A value's surprise "
    "grows with how rarely that prediction misses by so much, and with how rare the value is in itself. "
    "A row's surprise is the sum over its values. “Most rows” are the middle nine tenths. "
    "An odd row need not be a wrong one."
)


def colour_of(model: OutlierModel, feature: str) -> str:
    """A column keeps its colour as training goes on."""
    return series_colour(model.encoder.features.index(feature))


def odd_row_count(rows: RunRows, model: OutlierModel) -> str:
    found = ranked(rows, model)
    by_reason, scored = found.ranking.odd_by_reason(model), text.count(len(found.positions), "row")
    if not by_reason:
        return f"None of {scored} stands apart from the rest."
    n_odd, commonest = sum(by_reason.values()), next(iter(by_reason))
    return f"{n_odd:,} of {scored} {'is' if n_odd == 1 else 'are'} odd, most often for {commonest}."


def reason_lines(reasons: Sequence[OutlierReason]) -> list[Component]:
    """The value stands out from the evidence against it."""
    lines: list[Component] = []
    for reason in reasons:
        value = reason.text.removesuffix(f"; {reason.evidence}")
        lines.append(html.Span([html.Strong(value), f"; {reason.evidence}"], className="odd-reason"))
    return lines


def columns_table(rows: RunRows, model: OutlierModel) -> Component:
    by_reason = ranked(rows, model).ranking.odd_by_reason(model)
    lines = []
    for position, feature in enumerate(model.encoder.features):
        sources = "only on its own"
        if position in model.scorecards:
            sources = ", ".join(model.predictors(position)) or "no other column tells of it"
        elif position in model.facts.modelled:
            sources = "still to be learnt"
        name = html.Span([swatch(colour_of(model, feature)), clipped(feature)], className="odd-column")
        lines.append([name, sources, f"{by_reason.get(feature, 0):,}"])
    return table(["Column", "Judged mainly against", "Main reason of odd rows"], lines, numeric=[2])
