"""The Set-up page's layout and callbacks. A column is known to the browser by its position."""

import json
import uuid
from functools import lru_cache
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, set_props
from dash.development.base_component import Component

from clauselens.errors import ClauseLensError, DataError
from clauselens.schema import TargetKind
from clauselens.tables.notes import quoted
from clauselens_dashboard import text
from clauselens_dashboard.pages import databases, overrides
from clauselens_dashboard.pages.setup import columns, form, memory, rehearsal, steering
from clauselens_dashboard.shell.blocks import Children, attributes, notice, page, panel
from clauselens_dashboard.shell.callbacks import callback, notify
from clauselens_dashboard.shell.fields import field, names
from clauselens_dashboard.shell.routing import Page, Query, Visit, navigate
from clauselens_server.records.datasets import Dataset
from clauselens_server.workspace import Workspace

DATASET = State("setup-dataset", "data")
_ROLE_FIELDS = [Input(field(name), "value") for name in ("number", "exposure", "event")]

# In the browser, so that a click on Train just after a remedy cannot overtake it.
_TOGGLE = """(clicks, used) => {
  const { triggered, triggered_id: id } = dash_clientside.callback_context;
  if (triggered.length !== 1 || !triggered[0].value) return dash_clientside.no_update;
  const others = used.filter((column) => column !== id.column);
  return id.toggle === "keep" ? [...others, id.column] : others;
}"""


def layout(visit: Visit) -> Component:
    dataset, table = visit.workspace.datasets.with_table(visit.parts["dataset_id"])
    query, filled = _asked(visit)
    replay = replay if isinstance(replay := query.get("replay"), str) else None
    dataset = memory.with_target_of(query, dataset, table)
    ticks = memory.ticks_of(query)
    first_page = columns.matching(dataset, "")[: columns.PAGE_SIZE]
    roles = steering.roles({**filled, "task": dataset.task})
    pages = -(-len(dataset.columns) // columns.PAGE_SIZE)
    body = [
        html.Div(columns.general_warnings(dataset), id="general-warnings", className="stack"),
        dmc.CheckboxGroup(
            steering.special_codes_group(
                html.Div(columns.column_table(dataset, table, first_page, roles), id="column-table")
            ),
            id="used",
            value=memory.used(dataset, ticks),
        ),
        dmc.Pagination(
            id="column-page", total=pages, value=1, size="sm", withControls=False, hideWithOnePage=True
        ),
    ]
    search = dmc.TextInput(
        id="column-search",
        placeholder="Find a column",
        size="xs",
        debounce=250,
        **attributes(aria_label="Find a column"),
    )
    main = [
        databases.origin(visit.workspace, dataset),
        panel(
            "reading",
            "How the file was read",
            None,
            html.Div(_reading(dataset), id="reading", className="stack"),
        ),
        panel("columns", "Columns", "Which columns may the model learn from?", *body, controls=search),
        panel(
            "preview",
            "First rows",
            "Do the values look right?",
            html.Div(columns.first_rows(table), id="preview"),
        ),
    ]
    aside = panel("choices", "What should it learn?", None, form.layout(dataset, table, replay, filled))
    memory.fill(body, filled)
    return page(
        dataset.name,
        html.Span(_shape(dataset), id="setup-shape"),
        html.Div([html.Div(main, className="stack"), aside], className="setup"),
        dcc.Store(id="setup-revision", data=dataset.revision),
        dcc.Store(id="rehearsal", data=rehearsal.figures()),
        dcc.Store(id="rehearsed"),
        *memory.stores(dataset, table, ticks, filled),
    )


PAGE = Page("/datasets/{dataset_id}", layout)


def _asked(visit: Visit) -> tuple[Query, dict[str, Any]]:
    """The address and the fields' values. `like` names a run whose choices stand wherever it is silent."""
    query, filled = visit.query, {}
    if run := next((run for run in visit.workspace.runs.all() if run.id == query.get("like")), None):
        filled = form.filled_for(run)
        query = query if "target" in query else {**memory.columns_of(run), **query}
    checked_apart = ("target", "task")
    return query, filled | {name: value for name, value in query.items() if name not in checked_apart}


def _shape(dataset: Dataset) -> str:
    return f"{text.count(dataset.rows, 'row')} · {text.count(len(dataset.columns), 'column')}"


def _reading(dataset: Dataset, is_open: bool = False) -> Children:
    notes = [columns.warning(note, f"note-{n}") for n, note in enumerate(dataset.notes)]
    if len(dataset.columns) == 1:
        notes.insert(0, _one_column(dataset.columns[0].name))
        is_open = True
    controls = [overrides.controls("override", dataset.options, dataset.found, dataset.sheets)]
    if dataset.options.model_dump(exclude_defaults=True):
        undo = json.dumps(dict.fromkeys(dataset.options.model_dump()))
        controls.append(
            html.Button("Undo all changes", id={"remedy": "undo"}, value=undo, className="remedy")
        )
    return [
        html.Div(
            notes or html.P("A plain table: nothing was guessed or dropped.", className="muted"),
            className="notes",
        ),
        html.Details([html.Summary("Change how it is read"), *controls], open=is_open, className="fold"),
    ]


def _one_column(name: str) -> Component:
    words = (
        f"This table has only one column, {quoted(name)}, so there is nothing to predict it from. "
        "If the file has more, change how it is read."
    )
    return notice(words, "warning")


def wire(app: Dash, workspace: Workspace) -> None:
    app.clientside_callback(
        _TOGGLE,
        Output("used", "value"),
        Input({"toggle": ALL, "column": ALL, "key": ALL}, "n_clicks"),
        State("used", "value"),
        prevent_initial_call=True,
    )
    app.clientside_callback(
        "figures => { requestIdleCallback(() => lens.rehearse(figures)); }",
        Output("rehearsed", "data"),
        Input("rehearsal", "data"),
    )
    _wire_columns(app, workspace)
    _wire_rereading(app, workspace)
    _wire_form(app, workspace)
    memory.wire(app, workspace)
    steering.wire(app, workspace)


def _wire_columns(app: Dash, workspace: Workspace) -> None:
    @lru_cache(16)
    def checked(dataset_id: str, _revision: int, target: str, task: TargetKind) -> Dataset:
        return workspace.datasets.for_target(dataset_id, target, task)

    @callback(
        app,
        [Output(name, "children") for name in ("column-table", "general-warnings", "train-error")],
        Output("column-page", "total"),
        [Input(field("target"), "value"), Input(field("task"), "value"), Input("setup-revision", "data")],
        [Input("column-search", "value"), Input("column-page", "value")],
        [Input(field("goal"), "value"), *_ROLE_FIELDS, DATASET],
    )
    def show_columns(
        target: str | None,
        task: TargetKind,
        _: object,
        search: str | None,
        number: int,
        goal: str,
        *rest: str,
    ) -> Any:
        key = rest[-1]
        dataset, table = workspace.datasets.with_table(key)
        error = None
        if not form.has_target(goal):
            target = None
        try:
            dataset = checked(key, dataset.revision, target, task) if target else dataset.without_target(None)
        except DataError as refusal:
            dataset, error = dataset.without_target(target), notice(str(refusal), "error")
        found = columns.matching(dataset, search or "")
        pages = max(1, -(-len(found) // columns.PAGE_SIZE))
        first = (min(number or 1, pages) - 1) * columns.PAGE_SIZE
        shown = columns.column_table(dataset, table, found[first : first + columns.PAGE_SIZE], _roles())
        return shown, columns.general_warnings(dataset), error, pages


def _roles() -> dict[str, str]:
    """By the fields among the inputs of the running callback."""
    fields = [each for each in ctx.inputs_list if isinstance(each["id"], dict)]
    given = {each["id"]["field"]: each.get("value") for each in fields}
    return steering.roles(given) if form.has_target(given["goal"]) else {}


def _wire_rereading(app: Dash, workspace: Workspace) -> None:
    @callback(
        app,
        [
            Input({"override": ALL}, "value"),
            Input({"kind": ALL}, "value"),
            Input({"remedy": ALL}, "n_clicks"),
        ],
        [State({"remedy": ALL}, "value"), memory.TICKS],
        [State(field("target"), "value"), State(field("goal"), "value"), memory.FILLED, DATASET],
    )
    def reread(*values: Any) -> None:
        *_, ticks, target, goal, filled, key = values
        before = after = workspace.datasets.get(key)
        changes = _changes(before)
        if not changes:
            return
        try:
            after = _reread(workspace, before, changes)
        except ClauseLensError as error:
            notify(str(error), error=True)
        memory.show_ticks(after, ticks)
        _show_reading(workspace, after, target, goal, filled)


def _changes(dataset: Dataset) -> dict[str, Any]:
    """What the user has just asked for. A control also fires when it is drawn, but with nothing new."""
    if len(ctx.triggered) != 1 or ctx.triggered_id is None:
        return {}
    (group, name), value = next(iter(ctx.triggered_id.items())), ctx.triggered[0]["value"]
    if group == "remedy":
        given = next(state["value"] for state in ctx.states_list[0] if state["id"] == ctx.triggered_id)
        return dict(json.loads(given)) if value else {}
    if group == "kind":
        column = dataset.columns[min(name, len(dataset.columns) - 1)]
        return {} if value in (None, column.kind) else {"kinds": {column.name: value}}
    asked = overrides.asked(name, value)
    return {} if asked == overrides.shown(dataset.options, name) else {name: asked or None}


def _reread(workspace: Workspace, dataset: Dataset, changes: dict[str, Any]) -> Dataset:
    """Another sheet or header may have other columns, and then the overrides by column must go."""
    if "sheet" in changes:
        changes = {"header_row": None, **changes}  # a header's line holds for one sheet only
    try:
        return workspace.datasets.reread(dataset.id, changes)
    except ClauseLensError:
        has_columns = dataset.options.kinds or dataset.options.missing
        if not (has_columns and changes.keys() & {"sheet", "header_row", "separator", "encoding"}):
            raise
    return workspace.datasets.reread(dataset.id, {**changes, "kinds": None, "missing": None})


def _show_reading(
    workspace: Workspace, after: Dataset, target: str, goal: str, filled: dict[str, Any]
) -> None:
    """After a refusal this resets the control."""
    offered = names(after)
    set_props("setup-shape", {"children": _shape(after)})
    set_props("reading", {"children": _reading(after, is_open="override" in ctx.triggered_id)})
    set_props("preview", {"children": columns.first_rows(workspace.datasets.table(after.id))})
    set_props(field("target"), {"data": offered, "value": target if target in offered else after.target})
    set_props(field("group"), {"data": offered})
    for name in ("time", "order"):
        set_props(field(name), {"data": names(after, ordered_only=True)})
    question, goal_fields = form.goals(after, workspace.datasets.table(after.id), goal)
    memory.fill(goal_fields, filled)
    set_props("goal-question", {"children": question})
    set_props("goal-fields", {"children": goal_fields})
    set_props("setup-revision", {"data": uuid.uuid4().hex})


def _wire_form(app: Dash, workspace: Workspace) -> None:
    @callback(
        app,
        Output("setup-form", "className"),
        [Input(field(name), "value") for name in ("goal", "model", "split")],
    )
    def show_fields(goal: str, model: str, split: str) -> str:
        return form.mode(goal, model, split)

    @callback(
        app,
        Output("train-summary", "children"),
        [
            Input("used", "value"),
            Input(field("target"), "value"),
            Input(steering.WEIGHT, "value"),
            Input(field("goal"), "value"),
            Input(field("task"), "value"),
            *_ROLE_FIELDS,
            DATASET,
        ],
        prevent_initial_call=False,
    )
    def count_columns(used: list[str], target: str | None, weight: str | None, goal: str, *rest: str) -> str:
        key = rest[-1]
        if not form.has_target(goal):
            target = weight = None
        taken = {target, weight, *_roles()}
        others = [at for at, c in enumerate(workspace.datasets.get(key).columns) if c.name not in taken]
        return (
            f"Learns from {len(set(map(str, others)) & set(used)):,} of {text.count(len(others), 'column')}"
        )

    @callback(
        app,
        Output("train-error", "children", allow_duplicate=True),
        Input("train", "n_clicks"),
        [State({"field": ALL}, "value"), State("used", "value"), DATASET],
    )
    def train(_clicks: int, _values: list[object], used: list[str], key: str) -> Children:
        fields = {state["id"]["field"]: state.get("value") for state in ctx.states_list[0]}
        try:
            dataset = workspace.datasets.get(key)
            ticked = {column.name for at, column in enumerate(dataset.columns) if str(at) in used}
            request = form.request(dataset, fields, ticked)
            run = workspace.runs.create(steering.with_labels_left_out(request, fields, workspace))
        except ClauseLensError as error:
            return notice(form.in_labels(str(error), fields["model"]), "error")
        navigate(f"/runs/{run.id}")
        return None
