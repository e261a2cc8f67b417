"""The Stream section: feed more rows, and see how the model fares on them and what has changed."""

from dash import html
from dash.development.base_component import Component

from clauselens.evaluate import Change, Coverage
from clauselens.evaluate.stream_record import ROLLING_ROWS
from clauselens_dashboard import text
from clauselens_dashboard.figures.drift import rolling_figure, shares_figure
from clauselens_dashboard.run.controls import chooser
from clauselens_dashboard.run.parts import Painter, Props, Section, is_tsetlin
from clauselens_dashboard.run.tabs import feeding
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import Children, graph, notice, panel, state
from clauselens_server.views.drift import DriftView, coverage, drift

NEWEST_CHANGES = 8


def layout(viewer: Viewer) -> Component:
    run = viewer.run
    name = text.METRIC_NAMES[f"rolling_{run.predicts.task.rolling}"]
    over_time = panel(
        "drift",
        "Drift",
        "Has the world changed since the model began to learn?",
        html.Div(id="changes", className="stack"),
        html.H3(f"{name}: the last {ROLLING_ROWS:,} rows, each scored before it was learnt"),
        graph("rolling", height=160),
        html.H3("Each feature's share of the importance: click to go back to a moment"),
        graph("shares", height=240),
    )
    return html.Div([over_time, feeding.layout(viewer)], className="stream")


def paint_drift(viewer: Viewer) -> Props:
    run, history = viewer.run, viewer.workspace.history
    if not run.learnt_rows:
        waiting = state("Fed rows are waiting", "They are learnt once the first table is.", kind="busy")
        none = state("No rows have been fed", "Feed some, and the model goes on learning from them.")
        return {"drift-note": {"children": waiting if run.fed_rows else none}}
    found = drift(run, history.moments(run.id), history.stream_record(run.id))
    at = None if viewer.selection.at is None else run.table_rows + viewer.scene.moment.learnt_rows
    marks = [_mark(change, found) for change in found.changes[-NEWEST_CHANGES:]]
    calm = html.P(f"No change has been found in {text.count(run.learnt_rows, 'fed row')}.", className="muted")
    return {
        "changes": {"children": [*(marks or [calm]), _outside(coverage(viewer.rows, viewer.model.encoder))]},
        "rolling": {"figure": rolling_figure(found, at)},
        "shares": {"figure": shares_figure(found, run.features, at)},
    }


def _mark(change: Change, found: DriftView) -> Component:
    before = found.seqs[max(0, int(found.rows.searchsorted(change.row, side="right")) - 1)]
    ways = [chooser("See the model before", at=before), chooser("Compare", tab="moments", first=str(before))]
    return html.Div(
        [html.Span(change.words), html.Span(ways, className="controls")], className="notice change"
    )


def _outside(covered: Coverage) -> Children:
    if not covered.features:
        return None
    worst = ", ".join(f"“{name}” {text.percent(share)}" for name, share in list(covered.features.items())[:3])
    return notice(
        f"{text.percent(covered.outside)} of the newest {text.count(covered.rows, 'row')} lie outside what "
        f"the bins cover ({worst}). They count as the nearest bin. A new run on newer rows gets new bins.",
        "warning",
    )


PAINTERS = [Painter("drift", paint_drift), feeding.PAINTER]
SECTION = Section("stream", layout, PAINTERS, lambda run: is_tsetlin(run) and run.event is None)
