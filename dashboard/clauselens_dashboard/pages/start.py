"""The Start page: a drop zone, the examples, and the runs and tables so far."""

import hashlib
from datetime import UTC, datetime
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from clauselens.tables import ReadOptions
from clauselens_dashboard import text
from clauselens_dashboard.names import run_name
from clauselens_dashboard.pages import databases, overrides
from clauselens_dashboard.pages.examples import EXAMPLES
from clauselens_dashboard.run.header import HEADLINE
from clauselens_dashboard.shell.blocks import Children, attributes, page, panel, state
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.routing import Page, Visit, link, navigate
from clauselens_dashboard.shell.upload import drop_zone
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.runs import Run, RunRequest
from clauselens_server.workspace import Workspace

_FORMATS = (
    "CSV, Excel, ODS, Parquet or JSON Lines, also zipped, or a zip with a folder of pictures for each class"
)


def layout(visit: Visit) -> Component:
    workspace = visit.workspace
    options = html.Details(
        [html.Summary("Reading options"), overrides.controls("upload-option", ReadOptions(), ReadOptions())],
        className="fold",
    )
    zone = drop_zone("upload", link("/api/datasets"), "Drop a table here, or click to choose one", _FORMATS)
    runs, tables = _lists(workspace)
    return page(
        "What drives your data?",
        "Choose a table and a column to predict. A model of plain rules learns it while you watch.",
        html.Div([zone, options], className="stack"),
        databases.form(workspace),
        html.Section([html.H2("Or try an example"), _examples()], className="stack"),
        html.Div(
            [
                panel("runs", "Runs", "What has been trained so far?", html.Div(runs, id="run-list")),
                panel("tables", "Tables", "What is ready to train on?", html.Div(tables, id="table-list")),
            ],
            className="start-lists",
        ),
        _confirmation(),
        dcc.Interval(id="start-clock", interval=2000),
        dcc.Store(id="start-shown", data=_fingerprint(workspace)),
    )


PAGE = Page("/", layout)


def _examples() -> Component:
    cards = [
        html.Button(
            [html.Strong(example.title), html.Span(example.question), html.Small(example.facts)],
            id={"example": at},
            className="example",
        )
        for at, example in enumerate(EXAMPLES)
    ]
    return html.Div(cards, className="examples")


def _lists(workspace: Workspace) -> tuple[Children, Children]:
    runs = [_run(run) for run in workspace.runs.all()]
    tables = [_table(dataset) for dataset in workspace.datasets.all()]
    return (
        html.Ul(runs, className="entries")
        if runs
        else state("No runs yet", "Drop a table, or try an example."),
        html.Ul(tables, className="entries") if tables else state("No tables yet", "Uploads are kept here."),
    )


def _fingerprint(workspace: Workspace) -> list[str]:
    """What the lists show. They are drawn again only when it changes, so the focus stays where it is."""
    runs = [f"{run.id} {run.state} {_result(run)} {_age(run.created)}" for run in workspace.runs.all()]
    return runs + [f"{dataset.id} {_age(dataset.created)}" for dataset in workspace.datasets.all()]


def _run(run: Run) -> Component:
    kind = run_name(run) + (" · Stream" if run.fed_rows else "")
    facts = f"{kind} · {text.count(len(run.features), 'column')} · {_age(run.created)}"
    status = html.Span(run.state.value, className=f"tag run-{run.state.value}", title=run.error or "")
    result = html.Span(_result(run), className="numeric")
    return _entry("run", run.id, run.title, link(f"/runs/{run.id}"), facts, result, status)


def _table(dataset: Dataset) -> Component:
    shape = f"{text.count(dataset.rows, 'row')} · {text.count(len(dataset.columns), 'column')}"
    address = link(f"/datasets/{dataset.id}")
    return _entry("table", dataset.id, dataset.name, address, f"{shape} · {_age(dataset.created)}")


def _entry(kind: str, key: str, title: str, address: str, facts: str, *extras: Component) -> Component:
    name = [dcc.Link(title, href=address, title=title, className="clipped"), html.Small(facts)]
    delete = html.Button(
        "Delete",
        id={"delete": kind, "key": key},
        className="text-button quiet",
        **attributes(aria_label=f"Delete the {kind} {title}"),
    )
    return html.Li([html.Div(name, className="entry-name"), *extras, delete], key=key)


def _result(run: Run) -> str:
    if (n_odd := run.metrics.get("odd_rows")) is not None:
        return text.count(int(n_odd), "odd row")
    name = next((name for name in HEADLINE if run.metrics.get(name) is not None), None)
    return f"{text.METRIC_NAMES[name]} {text.metric(name, run.metrics[name])}" if name else ""


def _age(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{text.count(int(seconds // length), unit)} ago"
    return "just now"


def _confirmation() -> Component:
    buttons = [
        dmc.Button("Cancel", id="delete-cancel", variant="default", size="xs"),
        dmc.Button("Delete for good", id="delete-confirm", color="red.9", size="xs"),
    ]
    body = [html.P(id="delete-question"), dmc.Group(buttons, justify="flex-end", mt="md", gap="xs")]
    dialog = dmc.Modal(body, id="delete-dialog", title="Delete?", centered=True)
    return html.Div([dialog, dcc.Store(id="delete-subject")], hidden=True)


def wire(app: Dash, workspace: Workspace) -> None:
    _wire_opening(app, workspace)
    databases.wire(app, workspace)
    _wire_deleting(app, workspace)

    @callback(
        app,
        [Output("run-list", "children"), Output("table-list", "children"), Output("start-shown", "data")],
        [Input("start-clock", "n_intervals"), Input("delete-dialog", "opened")],
        State("start-shown", "data"),
    )
    def refresh(_ticks: int, _opened: bool, shown: list[str]) -> Any:
        now = _fingerprint(workspace)
        return no_update if now == shown else (*_lists(workspace), now)


def _wire_opening(app: Dash, workspace: Workspace) -> None:
    @callback(app, Input("upload-result", "data"))
    def open_upload(result: dict[str, Any]) -> None:
        navigate(f"/datasets/{result['answer']['id']}")

    @callback(app, Output("upload", "data-upload"), Input({"upload-option": ALL}, "value"))
    def set_options(_values: list[object]) -> str:
        given = {each["id"]["upload-option"]: each.get("value") for each in ctx.inputs_list[0]}
        asked = {name: overrides.asked(name, value) or None for name, value in given.items()}
        return link("/api/datasets", **asked)

    @callback(app, Input({"example": ALL}, "n_clicks"))
    def open_example(clicks: list[int | None]) -> None:
        if any(clicks):
            example = EXAMPLES[ctx.triggered_id["example"]]
            content = example.table().to_csv(index=False).encode()
            known = (d for d in workspace.datasets.all() if d.sha256 == hashlib.sha256(content).hexdigest())
            dataset = next(known, None) or workspace.datasets.add(example.file_name, content)
            if example.run is None:
                navigate(f"/datasets/{dataset.id}", **example.query)
            else:
                run = workspace.runs.create(RunRequest(dataset_id=dataset.id, **example.run))
                navigate(f"/runs/{run.id}", tab="bank")


def _wire_deleting(app: Dash, workspace: Workspace) -> None:
    @callback(
        app,
        [Output("delete-dialog", "opened"), Output("delete-question", "children")],
        Output("delete-subject", "data"),
        Input({"delete": ALL, "key": ALL}, "n_clicks"),
    )
    def ask(_clicks: list[int | None]) -> Any:
        if len(ctx.triggered) != 1 or not ctx.triggered[0]["value"]:
            return no_update
        kind, key = ctx.triggered_id["delete"], ctx.triggered_id["key"]
        if kind == "run":
            run = workspace.runs.get(key)
            what = f"The run “{run.title}”, with its model and history,"
        else:
            runs = sum(run.dataset_id == key for run in workspace.runs.all())
            what = f"The table “{workspace.datasets.get(key).name}”"
            what += f" and its {text.count(runs, 'run')}" if runs else ""
        return True, f"{what} will be removed from the disk. This cannot be undone.", [kind, key]

    @callback(
        app,
        Output("delete-dialog", "opened", allow_duplicate=True),
        [Input("delete-confirm", "n_clicks"), Input("delete-cancel", "n_clicks")],
        State("delete-subject", "data"),
    )
    def answer(confirmed: int | None, _cancelled: int | None, subject: list[str]) -> bool:
        if confirmed and ctx.triggered_id == "delete-confirm":
            kind, key = subject
            (workspace.runs if kind == "run" else workspace.datasets).delete(key)
        return False
