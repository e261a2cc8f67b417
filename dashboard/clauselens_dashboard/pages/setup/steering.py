"""The choices of the set-up that only a scorecard honours: special codes, weights, and what a number is."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html
from dash.development.base_component import Component

from clauselens.tables import Note
from clauselens.tables.checks.target import suits_log_link
from clauselens_dashboard.pages.menus import menu
from clauselens_dashboard.shell.blocks import Children
from clauselens_dashboard.shell.callbacks import callback
from clauselens_server.datasets import Dataset
from clauselens_server.workspace import Workspace

SPECIAL, WEIGHT, NUMBER = ({"field": name} for name in ("special", "weight", "number"))

_NUMBERS = {
    "amount": "An amount: effects add up",
    "count": "A count or price: effects in %",
    "score": "Another model's score: imitate it",
}
_SUGGESTION = "This looks like a count or a price. With effects in %, no prediction is negative."
_IMITATION = (
    "Probabilities are learnt as log-odds. Leave out the true outcome, and what that model did not see."
)


def special_codes_group(columns: Component) -> Component:
    """Around the table of columns: it keeps the chips' state while that is searched and paged."""
    group: Component = dmc.ChipGroup(columns, id=SPECIAL, value=[], multiple=True)
    return group


def special_chip(note: Note) -> Children:
    for remedy in (note.remedy, note.alternative):
        if remedy is not None and remedy.special:
            return dmc.Chip(remedy.label, value=note.column, size="xs", radius="sm", variant="outline")
    return None


def number_menu(dataset: Dataset) -> Component:
    parts = [
        menu(NUMBER, _NUMBERS, "amount", label="The number is", size="sm"),
        html.P(id="number-hint", className="hint"),
    ]
    return html.Div(
        html.Div(parts, id="number", hidden=dataset.task != "regression"), className="if-tsetlin if-scorecard"
    )


def weight_menu(dataset: Dataset) -> Component:
    select: Component = dmc.Select(
        id=WEIGHT,
        label="Weight of each row",
        data=_weight_columns(dataset),
        placeholder="All count the same",
        searchable=True,
        clearable=True,
        limit=200,
        size="xs",
        mb=8,
        className="if-scorecard",
    )
    return select


def _weight_columns(dataset: Dataset) -> list[str]:
    return [column.name for column in dataset.columns if column.kind == "number"]


def steered(body: dict[str, Any], dataset: Dataset, given: Mapping[str, Any]) -> dict[str, Any]:
    """The body of a request, with these choices. Codes count only for a column that is learnt from."""
    settings, unused = dict(body["settings"]), {*body["drop"], body["target"], given.get("weight")}
    offers = [remedy for note in dataset.warnings for remedy in (note.remedy, note.alternative) if remedy]
    special = {
        name: list(codes)
        for remedy in offers
        for name, codes in remedy.special.items()
        if name in given.get("special", ()) and name not in unused
    }
    if special:
        settings["special"] = special
    number = given.get("number") if (body["task"], body["model"]) == ("regression", "tsetlin") else None
    if number == "count":
        settings["link"] = "log"
    return body | {"settings": settings, "weight": given.get("weight"), "imitate": number == "score"}


def wire(app: Dash, workspace: Workspace) -> None:
    @callback(
        app,
        [Output("number", "hidden"), Output("number-hint", "children"), Output(WEIGHT, "data")],
        [Input({"field": "target"}, "value"), Input({"field": "task"}, "value"), Input(NUMBER, "value")],
        [Input("setup-revision", "data"), State("setup-dataset", "data")],
        prevent_initial_call=False,
    )
    def advise(target: str | None, task: str, number: str, _revision: object, key: str) -> Any:
        dataset, table = workspace.datasets.with_table(key)
        weights, hint = _weight_columns(dataset), None
        if number == "score":
            hint = _IMITATION
        elif number == "amount" and target in weights and suits_log_link(table[target]):
            hint = _SUGGESTION
        return task != "regression", hint, [name for name in weights if name != target]
