"""What the user chose and typed. It is kept in the address, so Back and reload keep it.

Ticks are remembered by the column's name, and only where they differ from what its kind suggests.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypedDict, get_args

import pandas as pd
from dash import ALL, Dash, Input, Output, State, dcc, no_update, set_props
from dash.development.base_component import Component

from clauselens.errors import DataError
from clauselens.schema import TargetKind
from clauselens.tables import guess_task
from clauselens_dashboard.shell.blocks import Children
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.fields import field
from clauselens_dashboard.shell.number_box import as_typed
from clauselens_dashboard.shell.routing import Query
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.runs import Run
from clauselens_server.workspace import Workspace

TICKS = State("setup-ticks", "data")
FILLED = State("setup-filled", "data")
_TASKS: dict[str, TargetKind] = {kind: kind for kind in get_args(TargetKind)}

# In the browser, so that the address is right before a click on Train leaves the page.
_REMEMBER = """(used, target, task, columns, before) => {
  const [ticked, drop, keep] = [new Set(used), new Set(before.drop), []];
  columns.forEach(({ name, suggested }, at) => {
    if (ticked.has(String(at))) {
      drop.delete(name);
      if (!suggested) keep.push(name);
    } else if (suggested) drop.add(name);
  });
  const ticks = { drop: [...drop], keep };
  const query = new URLSearchParams(location.search);
  for (const [key, values] of Object.entries({ target: [target ?? ""], task: [task], ...ticks })) {
    query.delete(key);
    for (const value of values) query.append(key, value);
  }
  if (location.pathname.includes("/datasets/")) history.replaceState(history.state, "", `?${query}`);
  return ticks;
}"""


_REMEMBER_FIELD = """(values, before) => {
  const { triggered } = dash_clientside.callback_context;
  // Dash names every field when some are drawn anew.
  if (triggered.length === values.length || !location.pathname.includes("/datasets/")) return before;
  const [query, filled] = [new URLSearchParams(location.search), { ...before }];
  for (const { prop_id, value } of triggered) {
    const [name, items] = [JSON.parse(prop_id.slice(0, -".value".length)).field, [value ?? []].flat()];
    query.delete(name);
    for (const item of items.length ? items : [""]) query.append(name, item);
    filled[name] = value;
  }
  history.replaceState(history.state, "", `?${query}`);
  return filled;
}"""


class Ticks(TypedDict):
    drop: list[str]
    """Columns that the user left out."""
    keep: list[str]
    """Columns that the user wants although their kind speaks against them."""


def columns_of(run: Run) -> Query:
    """The part of an address that asks for this run's target and ticks."""
    ticks: Query = {"drop": list(run.drop), "keep": list(run.features)}
    return {"target": run.imitates or run.target, "task": run.task or "", **ticks}


def fill(parts: Children, filled: Mapping[str, Any]) -> dict[str, Any]:
    """Set the fields among these parts, wherever the value is one that they offer. Returns every field's."""
    values: dict[str, Any] = {}
    for part in parts if isinstance(parts, list) else [parts]:
        if isinstance(part, list | Component):
            values |= fill(part if isinstance(part, list) else getattr(part, "children", None), filled)
        if isinstance(id := getattr(part, "id", None), dict) and "field" in id:
            if id["field"] in filled:
                part.value = _offered(part, filled[id["field"]])
            values[id["field"]] = getattr(part, "value", None)
    return values


def _offered(control: Any, asked: object) -> object:
    """The asked value in the control's own form, or else the one that it has."""
    usual, data = getattr(control, "value", None), getattr(control, "data", None)
    items = [as_typed(item) for item in (asked if isinstance(asked, list) else [asked])]
    if data is not None:
        offered = [option["value"] if isinstance(option, dict) else option for option in data]
        if items == [""] and getattr(control, "clearable", False):
            return [] if isinstance(usual, list) else None
        items = [item for item in items if item in offered]
    if isinstance(usual, list):
        return [item for item in items if item]
    return items[0] if items else usual


def with_target_of(query: Query, dataset: Dataset, table: pd.DataFrame) -> Dataset:
    """A target that this reading lacks, or that cannot be learnt, gives way to the guess."""
    target = query.get("target")
    if isinstance(target, str):
        with suppress(DataError):
            return dataset.for_target(table, target, _TASKS.get(str(query.get("task"))))
    return dataset


def ticks_of(query: Query) -> Ticks:
    ticks = Ticks(drop=_every(query, "drop"), keep=_every(query, "keep"))
    if "target" not in query:
        # The date that orders a replay would let the model tell the periods apart instead of adapting.
        ticks["drop"] += _every(query, "replay")
    return ticks


def _every(query: Query, key: str) -> list[str]:
    values = query.get(key, [])
    return [values] if isinstance(values, str) else list(values)


def used(dataset: Dataset, ticks: Ticks) -> list[str]:
    """The positions of the ticked columns, as the group of checkboxes holds them."""
    left_out = {*dataset.drop, *ticks["drop"]}.difference(ticks["keep"])
    return [str(at) for at, column in enumerate(dataset.columns) if column.name not in left_out]


def stores(dataset: Dataset, table: pd.DataFrame, ticks: Ticks, filled: Mapping[str, Any]) -> list[Component]:
    return [
        dcc.Store(id="setup-filled", data=dict(filled)),
        dcc.Store(id="setup-ticks", data=dict(ticks)),
        dcc.Store(id="setup-columns", data=_suggestions(dataset)),
        dcc.Store(id="setup-guess", data=_guess(dataset, table, dataset.target)),
    ]


def show_ticks(dataset: Dataset, ticks: Ticks) -> None:
    """From a callback, after the table was read again."""
    set_props("setup-columns", {"data": _suggestions(dataset)})
    set_props("used", {"value": used(dataset, ticks)})


def _suggestions(dataset: Dataset) -> list[dict[str, object]]:
    unused = set(dataset.drop)
    return [{"name": column.name, "suggested": column.name not in unused} for column in dataset.columns]


def _guess(dataset: Dataset, table: pd.DataFrame, target: str | None) -> dict[str, str] | None:
    """The task that suits a target, and what that rests on. The user's choice stands until this changes."""
    if target is None or target not in table.columns:
        return None
    return {"target": target, "kind": dataset.kinds[target], "task": guess_task(table[target])}


def wire(app: Dash, workspace: Workspace) -> None:
    app.clientside_callback(
        _REMEMBER_FIELD,
        Output("setup-filled", "data"),
        Input({"field": ALL}, "value"),
        FILLED,
        prevent_initial_call=True,
    )
    app.clientside_callback(
        _REMEMBER,
        Output("setup-ticks", "data"),
        [Input("used", "value"), Input(field("target"), "value"), Input(field("task"), "value")],
        [State("setup-columns", "data"), TICKS],
        prevent_initial_call=True,
    )

    @callback(
        app,
        [Output(field("task"), "value"), Output("setup-guess", "data")],
        [Input(field("target"), "value"), Input("setup-revision", "data")],
        [State("setup-guess", "data"), State("setup-dataset", "data")],
    )
    def choose_task(target: str | None, _revision: object, before: object, key: str) -> object:
        guess = _guess(*workspace.datasets.with_table(key), target)
        if guess is None or guess == before:
            return no_update
        return guess["task"], guess
