"""The Feature section: one feature's effect, beside the outcomes and the rows behind it."""

from dash import html
from dash.development.base_component import Component

from clauselens.explain.bands import band_name
from clauselens.explain.evidence import Evidence
from clauselens_dashboard import text, units
from clauselens_dashboard.figures.feature import feature_figure
from clauselens_dashboard.run import retrain
from clauselens_dashboard.run.controls import painted_choice, scrolling, select
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.run.words import word_table
from clauselens_dashboard.shell.blocks import Children, graph, panel, table
from clauselens_server.views.feature import Histogram, feature_effects
from clauselens_server.views.importance import importance
from clauselens_server.views.outcomes import clause_set
from clauselens_server.views.ranges import RangeBar

PLOT_PIXELS = 440


def layout(viewer: Viewer) -> Component:
    names = {name: name for name in viewer.run.features}
    choice = select("feature", "Feature", names, viewer.selection.feature, searchable=True, w=220)
    question = "What does the model make of this feature alone, and what happened in those rows?"
    return panel(
        "feature",
        "Feature",
        question,
        html.Div(id="feature-plots", className="stack"),
        controls=[html.Div(id="feature-retrain"), choice],
    )


def paint(viewer: Viewer) -> Props:
    rows, model = viewer.rows, clause_set(viewer.model)
    feature = viewer.selection.feature or importance(rows, model).features[0]
    if feature in model.encoder.text_features:
        plots = [word_table(viewer, model, feature)]
    else:
        fields = feature_effects(rows, model, feature, viewer.output)
        unit = units.score_name(model, viewer.output)
        plots = [_field(viewer, bar, histogram, unit) for bar, histogram in fields]
    return {
        "feature-title": {"children": feature},
        "feature-retrain": {"children": retrain.button(viewer.run, feature)},
        "feature-plots": {"children": plots},
        painted_choice("feature"): {"value": feature},
    }


def _field(viewer: Viewer, bar: RangeBar, histogram: Histogram | None, unit: str) -> Component:
    row, field = viewer.row_values, bar.field
    value = None
    if row is not None and field.bins:
        value = float(field.bins.measure(row[field.feature])[0])
    name = f"effect-of-{field.part_name or 'value'}"
    plot = graph(name, feature_figure(bar, histogram, unit, value), PLOT_PIXELS)
    return html.Div([plot, scrolling(f"The curve of {field.name}", _bands(bar))], className="feature-field")


def _bands(bar: RangeBar) -> Component:
    """Every band in figures, with those that lie beyond the plot or off its scale."""
    bands = bar.bands
    if not bar.field.scale:
        bands = sorted(bands, key=lambda band: band.effect)
    largest = max((abs(band.effect) for band in bands), default=0.0)
    lines: list[list[Children]] = [
        [
            band_name(bar.field, band.codes),
            text.in_column(band.effect, largest, signed=True),
            f"{band.observed.rows:,}",
            units.outcome(bar.target, band.observed.mean),
            units.interval(bar.target, band.observed),
            *([] if band.evidence is None else _beside_it(band.evidence, largest)),
        ]
        for band in bands
    ]
    observed = html.Span("Observed", title=units.outcome_name(bar.target, bar.output))
    head: list[Children] = ["Values", "Effect", bar.counted.capitalize(), observed, "95% interval"]
    if any(band.evidence for band in bands):
        head += ["Rules add", "Other columns add", "Mainly"]
    return table(head, lines, [1, 2, 3, 4, 5, 6])


def _beside_it(own: Evidence, largest: float) -> list[Children]:
    """The column is in bold where it makes the outcome belie the effect."""
    if not own.rows:
        return ["–", "–", ""]
    rules, others = (
        text.in_column(part, largest or abs(part), signed=True) for part in (own.rules, own.others)
    )
    return [rules, others, html.Strong(own.mainly) if own.disagrees else own.mainly or ""]


SECTION = Section("feature", layout, [Painter("feature", paint)], is_tsetlin)
