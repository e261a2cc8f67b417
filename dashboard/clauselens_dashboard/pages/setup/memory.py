"""The target, task and ticks that the user chose. They are kept in the address, so Back and reload keep them.

Ticks are remembered by the column's name, and only where they differ from what its kind suggests.
"""

from contextlib import suppress
from typing import TypedDict

import pandas as pd
from dash import Dash, Input, Output, State, dcc, no_update, set_props
from dash.development.base_component import Component

from clauselens.errors import DataError
from clauselens.tables import Task, guess_task
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.fields import field
from clauselens_dashboard.shell.routing import Query
from clauselens_server.records.datasets import Dataset
from clauselens_server.workspace import Workspace

TICKS = State("setup-ticks", "data")
_TASKS: dict[str, Task] = {"classification": "classification", "regression": "regression"}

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


class Ticks(TypedDict):
    drop: list[str]
    """Columns that the user left out."""
    keep: list[str]
    """Columns that the user wants although their kind speaks against them."""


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


def stores(dataset: Dataset, table: pd.DataFrame, ticks: Ticks) -> list[Component]:
    return [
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
