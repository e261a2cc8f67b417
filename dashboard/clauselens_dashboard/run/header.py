"""The bar above a run: its name, state and metrics, and the controls for training."""

from collections.abc import Sequence

import dash_mantine_components as dmc
from dash import ALL, MATCH, Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from clauselens.evaluate.diagnosis import judging_metric
from clauselens.evaluate.slices import natural_order
from clauselens_dashboard import text
from clauselens_dashboard.names import run_name
from clauselens_dashboard.run import reading_cost
from clauselens_dashboard.run.controls import as_button, chooser, options, painted_choice, select
from clauselens_dashboard.run.parts import Action, Painter, Props, is_tsetlin
from clauselens_dashboard.run.retrain import leak_notices
from clauselens_dashboard.run.tabs.cutoff import moved_cutoff
from clauselens_dashboard.run.viewer import Viewer
from clauselens_dashboard.shell.blocks import Children, attributes, notice, stat
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.components import Holder
from clauselens_dashboard.shell.markup import markup
from clauselens_dashboard.shell.routing import link
from clauselens_server.models.kinds import kind_of
from clauselens_server.records import runs as records
from clauselens_server.records.runs import Pace, Run
from clauselens_server.views.machine import does_no_better
from clauselens_server.views.outcomes import class_names
from clauselens_server.workspace import Workspace

COMMANDS = {"hurry": "Full speed", "pause": "Pause", "resume": "Resume", "stop": "Stop"}
ALL_CLASSES = "(all)"  # as it names no class, it chooses none
HEADLINE = (
    "rolling_accuracy",
    "rolling_rmse",
    "auc",
    "accuracy",
    "rmse",
    "r2",
    "concordance",
    "deviance",
    "actual_to_expected",
    "lift",
)


def layout(viewer: Viewer, actions: Sequence[Action]) -> Component:
    run, chosen = viewer.run, viewer.selection.output
    title = run.title
    buttons = [
        dmc.Button(label, id={"command": key}, size="xs", variant="default", display="none")
        for key, label in COMMANDS.items()
    ]
    output = select(
        "output",
        "Class",
        {chosen: chosen} if chosen else {},
        chosen,
        leftSection="Class",
        leftSectionWidth=50,
        w=170,
    )
    controls = [*buttons, html.Div(output, hidden=not run.classes), *_menu(viewer, actions)]
    bar = [
        html.Div(
            [html.H1(title, title=title, className="clipped"), Holder(id="status")], className="run-name"
        ),
        Holder(id="metrics", className="stats"),
        html.Div(controls, className="controls"),
    ]
    lost = notice("The server does not answer. This page carries on by itself once it is back.", "warning")
    gone = notice("This run has been deleted.", "error", dcc.Link("Go to your runs", href=link("/")))
    notices = [html.Div([lost, gone], id="connection", className="connection"), html.Div(id="run-notices")]
    leaks = leak_notices(run)
    return html.Div(
        [
            html.Div(bar, className="run-bar"),
            *notices,
            *leaks,
            reading_cost.layout(),
            html.Div(id="header-note"),
        ],
        id="header-panel",
    )


def paint(viewer: Viewer) -> Props:
    run = viewer.run
    props: Props = {
        "status": {"markup": markup(_status(viewer))},
        "earlier-moment": {"data": viewer.earlier},
        "run-notices": {"children": _notices(run) + _no_better(viewer)},
    }
    props |= reading_cost.paint(viewer)
    for key, offered in _offered(run).items():
        props[f'{{"command": "{key}"}}'] = {"display": "block" if offered else "none"}
    if run.moment is not None:
        props["metrics"] = {"markup": markup(_stats(viewer))}
        if names := class_names(viewer.model.target):
            labels = {names[k]: names[k] for k in natural_order(names)}
            shown = names[viewer.output]
            if len(names) > 2:
                labels = {ALL_CLASSES: "All classes"} | labels
                shown = shown if viewer.selection.output in names else ALL_CLASSES
            props[painted_choice("output")] = {"data": options(labels), "value": shown}
    return props


def wire(app: Dash, workspace: Workspace) -> None:
    runs = workspace.runs
    reading_cost.wire(app, workspace)

    @callback(app, Input({"command": ALL}, "n_clicks"), State("run-id", "data"))
    def command(clicks: list[int | None], run_id: str) -> None:
        if any(clicks):
            orders = {"pause": runs.pause, "resume": runs.resume, "stop": runs.stop, "hurry": hurry}
            orders[ctx.triggered_id["command"]](run_id)

    def hurry(run_id: str) -> Run:
        return runs.set_pace(run_id, Pace())

    app.clientside_callback(
        "Boolean",
        Output({"dialog": MATCH}, "opened"),
        Input({"dialog": MATCH, "part": "opener"}, "n_clicks"),
        prevent_initial_call=True,
    )


def _menu(viewer: Viewer, actions: Sequence[Action]) -> list[Component]:
    items = [
        dmc.MenuItem(action.label, href=action.address(viewer.run), refresh=True)
        if action.address
        else dmc.MenuItem(action.label, id={"dialog": action.key, "part": "opener"})
        for action in actions
    ]
    dialogs = [
        dmc.Modal(action.dialog(viewer), id={"dialog": action.key}, title=action.label, size="lg")
        for action in actions
        if action.dialog
    ]
    button = dmc.MenuTarget(html.Span("Actions"), boxWrapperProps=as_button("menu-button"))
    return [dmc.Menu([button, dmc.MenuDropdown(items)], position="bottom-end"), *dialogs]


def _offered(run: Run) -> dict[str, bool]:
    going, paused = run.state.wants_worker, run.state == records.State.PAUSED
    resumable = paused or run.state == records.State.FAILED
    return {
        "hurry": going and run.pace != Pace(),
        "pause": going,
        "resume": resumable,
        "stop": going or paused,
    }


def _status(viewer: Viewer) -> Children:
    run = viewer.run
    facts = [run_name(run)]
    if run.fed_rows:
        facts.append(_fed_rows(run))
    elif run.moment is not None and run.state != records.State.FINISHED:
        progress = viewer.workspace.history.scene(run.id).snapshot.progress
        epoch = f"epoch {min(max(progress.epoch, 1), progress.epochs)}/{progress.epochs}"
        has_epochs = progress.epochs > 1 and not kind_of(run).is_searched
        if progress.rows_seen and not kind_of(run).is_searched and not has_epochs:
            facts.append(f"{text.count(progress.rows_seen, 'row')} learnt")
        facts.append(epoch if has_epochs else text.percent(run.fraction))
    else:
        facts.append(f"{text.count(run.table_rows, 'row')}, {text.count(len(run.features), 'feature')}")
    if run.state.wants_worker and run.rows_per_second:
        facts.append(f"paced at {text.number(run.rows_per_second)} rows a second")
    elif run.state.wants_worker and run.pace_seconds and not run.fed_rows:
        facts.append(f"paced to last about {run.pace_seconds:g} s, so that you can watch")
    badge = html.Span(run.state.value, className=f"run-state is-{run.state}")
    if viewer.earlier is None:
        return [badge, " " + " · ".join(facts)]
    return [badge, " ", html.Span(_earlier_moment(viewer), **attributes(data_earlier=str(viewer.earlier)))]


def _fed_rows(run: Run) -> str:
    fed = text.count(run.fed_rows, "fed row")
    if not kind_of(run).has_target:
        return f"{run.learnt_rows:,} of {fed} scored"
    learnt = f"{run.learnt_rows - run.only_scored_rows:,} of {fed} learnt"
    return f"{learnt}, {run.only_scored_rows:,} only scored" if run.only_scored_rows else learnt


def _earlier_moment(viewer: Viewer) -> str:
    moment = viewer.scene.moment
    words = f"showing an earlier moment: {moment.seq}"
    if moment.learnt_rows:
        words += f", after {text.count(moment.learnt_rows, 'fed row')}"
    elif not kind_of(viewer.run).is_searched:
        words += f", after {text.count(moment.rows_seen, kind_of(viewer.run).counted)}"
    if viewer.selection.at != moment.seq:
        words += f" ({viewer.selection.at} is not kept)"
    return words


def _stats(viewer: Viewer) -> list[Component]:
    metrics = viewer.scene.moment.metrics
    if n_scored := metrics.get("scored_rows"):
        return [stat("Odd rows", f"{metrics['odd_rows']:,.0f}", f"of {n_scored:,.0f} scored")]
    stats = []
    for name in [name for name in HEADLINE if metrics.get(name) is not None][:3]:
        baseline = metrics.get(f"baseline_{name}")
        remark = "" if baseline is None else f"baseline {text.metric(name, baseline)}"
        label = text.METRIC_NAMES[name] + ("" if name.startswith("rolling") else ", held out")
        if name == "accuracy" and (cutoff := moved_cutoff(viewer)):
            label += f", at cut-off {cutoff}"
        stats.append(stat(label, text.metric(name, metrics[name]), remark))
    return stats


def _notices(run: Run) -> list[Component]:
    again = (
        dcc.Link("Back to the set-up", href=link(f"/datasets/{run.dataset_id}", like=run.id))
        if run.dataset_id
        else None
    )
    failure = [notice(f"The run failed. {run.error}", "error", again)] if run.error else []
    return failure + ([notice(run.notice, "warning")] if run.notice else [])


def _no_better(viewer: Viewer) -> list[Component]:
    """Every model is that at first, so it is said only once the fit has ended or is paused."""
    run = viewer.run
    if run.moment is None or (run.state.wants_worker and run.fraction < 1):
        return []
    if not does_no_better(run, viewer.rows, viewer.scene.moment):
        return []
    metrics = viewer.scene.moment.metrics
    name = judging_metric(metrics)
    own, baseline = (text.metric(name, metrics[key]) for key in (name, f"baseline_{name}"))
    words = (
        f"This model is no better than its baseline. {text.METRIC_NAMES[name]}: {own}, against {baseline}."
    )
    return [notice(words, "warning", chooser("See why", tab="machine") if is_tsetlin(run) else None)]


DOWNLOAD_MODEL = Action("model", "Download the model", lambda run: link(f"/api/runs/{run.id}/model"))
PAINTER = Painter("header", paint, needs_model=False)
