"""The Feature section: one feature's effect curve over its histogram."""

from dash import html
from dash.development.base_component import Component

from clauselens.encoding import MISSING
from clauselens_dashboard import text
from clauselens_dashboard.figures.feature import feature_figure
from clauselens_dashboard.run import retrain
from clauselens_dashboard.run.controls import painted_choice, select
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import graph, panel
from clauselens_server.views.feature import Spread, feature_effects
from clauselens_server.views.importance import importance
from clauselens_server.views.outcomes import class_names, clause_set
from clauselens_server.views.ranges import RangeBar


def layout(viewer: Viewer) -> Component:
    names = {name: name for name in viewer.run.features}
    choice = select("feature", "Feature", names, viewer.selection.feature, searchable=True, w=220)
    question = "How does the score move as this feature alone changes? Grey bars count the rows."
    return panel(
        "feature",
        "Feature",
        question,
        html.Div(id="feature-plots", className="columns"),
        controls=[html.Div(id="feature-retrain"), choice],
    )


def paint(viewer: Viewer) -> Props:
    rows, model = viewer.rows, clause_set(viewer.model)
    feature = viewer.selection.feature or importance(rows, model).features[0]
    fields = feature_effects(rows, model, feature, viewer.output)
    plots = [_plot(viewer, bar, spread, 440 if len(fields) == 1 else 260) for bar, spread in fields]
    return {
        "feature-title": {"children": feature},
        "feature-retrain": {"children": retrain.button(viewer.run, feature)},
        "feature-plots": {"children": plots},
        painted_choice("feature"): {"value": feature},
    }


def _plot(viewer: Viewer, bar: RangeBar, spread: Spread, height: int) -> Component:
    names, row, field = class_names(viewer.model.target), viewer.row_values, bar.field
    title = f"push toward {names[viewer.output]}" if names else f"change in {viewer.run.target}"
    value = None
    if row is not None and field.bins:
        value = float(field.bins.measure(row[field.feature])[0])
    plot = graph(f"effect-of-{field.part_name or 'value'}", feature_figure(bar, spread, title, value), height)
    off_curve = [] if spread.histogram is None else [code for code in bar.effects if code not in field.scale]
    return html.Div([plot, *(_remark(bar, spread, code) for code in off_curve)], className="stack")


def _remark(bar: RangeBar, spread: Spread, code: int) -> Component:
    """For a code that has no place on the curve."""
    subject = "Missing" if code == MISSING else f"The code {bar.field.label(code)} is"
    rows = text.count(int(spread.by_code[code]), "row")
    effect = text.number(bar.effects[code], signed=True)
    return html.P(f"{subject} in {rows}, with an effect of {effect}.", className="muted")


SECTION = Section("feature", layout, [Painter("feature", paint)], is_tsetlin)
