"""The first screen of a checklist's run: the card, accuracy against size, the search, and a row's ticks."""

import dash_mantine_components as dmc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from clauselens.model.checklist import Checklist
from clauselens_dashboard import text
from clauselens_dashboard.checklist import sizes
from clauselens_dashboard.checklist.card import blank_card, ticked_card
from clauselens_dashboard.figures.checklist import objective_figure, size_figure
from clauselens_dashboard.figures.curve import curve_figure
from clauselens_dashboard.run import curve
from clauselens_dashboard.run.controls import choice_id, chooser, painted_choice, print_button, scrolling
from clauselens_dashboard.run.parts import LiveView, Painter, Props
from clauselens_dashboard.run.predictions import predicted, truly
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import Children, graph, panel, state
from clauselens_dashboard.shell.callbacks import callback, notify
from clauselens_server.records import runs as records
from clauselens_server.views.checklist import size_curve
from clauselens_server.views.row import find_row
from clauselens_server.views.samples import judged
from clauselens_server.workspace import Workspace

SOLVERS = {"anneal": "Annealing", "ilp": "The integer program", "incremental": "The incremental method"}
AT_REST = (records.State.FINISHED, records.State.STOPPED)


def layout(viewer: Viewer) -> Component:
    use = dmc.Button("Use this rule", id="use-rule", size="compact-xs")
    offer = html.Div([html.Span(id="preview-text"), use], id="preview", className="notice", hidden=True)
    body = scrolling("The checklist", html.Div(id="card"))
    question = "How much accuracy does each item buy? Click a point to see its rule."
    panels = [
        panel(
            "card",
            "Checklist",
            "Which rule can be applied by hand?",
            offer,
            body,
            controls=print_button(),
        ),
        panel("sizes", "Accuracy against size", question, graph("sizes"), controls=sizes.size_select()),
        panel("objective", "Search", None, graph("objective")),
        curve.layout(viewer),
    ]
    return html.Div(panels, className="live live-checklist")


def aside(viewer: Viewer) -> Component:
    return html.Div(
        panel("row", "Row", None, scrolling("The row's ticks", html.Div(id="ticks"))), id="explanation"
    )


def paint_card(viewer: Viewer) -> Props:
    run, in_use = viewer.run, _checklist(viewer)
    model = sizes.shown(viewer, in_use)
    [point] = (point for point in size_curve(viewer.rows, in_use) if point.size == model.size)
    sample = judged(viewer.rows)
    record = f"Right on {text.percent(point.accuracy, 1)} of {len(sample):,} {sample.words} of {run.name}."
    usable = run.state in AT_REST and viewer.scene.moment.seq == run.moment
    words = f"Predictions use the rule with {text.count(in_use.size, 'item')}."
    if not usable:
        words = "A rule can be picked from the newest moment, once the search is over."
    return {
        "card": {"children": blank_card(model, run.target, [record])},
        "preview": {"hidden": model.size == in_use.size},
        "preview-text": {"children": f"A preview. {words}"},
        "use-rule": {"disabled": not usable},
    }


def paint_sizes(viewer: Viewer) -> Props:
    in_use = _checklist(viewer)
    points, size = size_curve(viewer.rows, in_use), sizes.shown(viewer, in_use).size
    return {
        "sizes": {"figure": size_figure(points, size, sizes.KEY, judged(viewer.rows).words)},
        painted_choice(sizes.KEY): sizes.painted_select(points, size),
    }


def paint_objective(viewer: Viewer) -> Props:
    search = _checklist(viewer).search
    words = f"{SOLVERS.get(search.solver, 'The search')} lowers errors + {search.penalty:g} × items."
    if search.gap is not None:
        words += (
            f" The optimum may be {text.percent(search.gap)} lower."
            if search.gap
            else " It is proven optimal."
        )
    if search.timed_out:
        words += " It met its time limit."
    best = (
        f": best objective {text.number(search.improvements[-1].objective, 5)}" if search.improvements else ""
    )
    return {
        "objective": {"figure": objective_figure(search.improvements, viewer.scene.moment.fraction)},
        "objective-title": {"children": f"Search{best}"},
        "objective-subtitle": {"children": f"Is a better rule still turning up? {words}"},
    }


def paint_curve(viewer: Viewer) -> Props:
    """A search goes through all rows at every step, so its moments are labelled by the share that is done."""
    moments = [m.model_copy(update={"rows_seen": 0}) for m in viewer.workspace.history.moments(viewer.run.id)]
    at = None if viewer.selection.at is None else viewer.scene.moment.seq
    return curve.paint(viewer) | {"curve": {"figure": curve_figure(moments, "accuracy", at)}}


def paint_row(viewer: Viewer) -> Props:
    question = "Which items does one row tick?"
    if viewer.selection.row is None:
        hint = state(
            "No row is selected", "Click a row of the table below.", chooser("Tick the first row", row=0)
        )
        return _row("Row", question, hint)
    model = sizes.shown(viewer, _checklist(viewer))
    row = find_row(viewer.rows, model, viewer.selection.row)
    said, truth = predicted(row.outcome, model.target), truly(row.table, model.target, row.outcome)
    subtitle = [html.Span(row.role.words, className="tag"), " Which items does it tick?"]
    return _row(
        [f"Row {row.number}: predicted ", *said, ", ", *truth], subtitle, ticked_card(model, row.table)
    )


def wire(app: Dash, workspace: Workspace) -> None:
    sizes.wire(app)

    @callback(
        app, Input("use-rule", "n_clicks"), State(choice_id(sizes.KEY), "value"), State("run-id", "data")
    )
    def use_rule(clicks: int | None, size: str, run_id: str) -> None:
        if clicks:
            workspace.runs.pick(run_id, int(size))
            notify(f"Predictions and downloads now use the rule with {text.count(int(size), 'item')}.")


def _checklist(viewer: Viewer) -> Checklist:
    assert isinstance(viewer.model, Checklist)
    return viewer.model


def _row(title: Children, subtitle: Children, body: Children) -> Props:
    return {
        "row-title": {"children": title},
        "row-subtitle": {"children": subtitle},
        "ticks": {"children": body},
    }


PAINTERS = [
    Painter("card", paint_card),
    Painter("sizes", paint_sizes),
    Painter("objective", paint_objective),
    Painter("row", paint_row),
    Painter("curve", paint_curve),
]
LIVE_VIEW = LiveView(layout, PAINTERS, aside=aside)
