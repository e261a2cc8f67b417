"""The choices of the set-up that only a scorecard honours: special codes, weights, and what a number is."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Dash, Input, Output, State, html, set_props
from dash.development.base_component import Component

from clauselens.errors import SettingError
from clauselens.tables import Note
from clauselens.tables.checks.follow_up import in_words, suggestions, time_of
from clauselens.tables.checks.target import suits_log_link
from clauselens.tables.notes import quoted
from clauselens_dashboard.shell.blocks import Children
from clauselens_dashboard.shell.callbacks import callback
from clauselens_dashboard.shell.fields import column_menu, field, names
from clauselens_dashboard.shell.menus import menu
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.runs import Run, RunRequest
from clauselens_server.workspace import Workspace

SPECIAL, WEIGHT, NUMBER = ({"field": name} for name in ("special", "weight", "number"))

_NUMBERS = {
    "amount": "An amount: effects add up",
    "count": "A count or price: effects in %",
    "poisson": "A count, such as claims (Poisson)",
    "gamma": "An amount above 0, such as a claim’s cost (Gamma)",
    "tweedie": "An amount that is mostly 0 (Tweedie)",
    "survival": "The time to an event",
    "score": "Another model's score: learn a surrogate",
}
_LOSSES = ("poisson", "gamma", "tweedie")
_SUGGESTION = "This looks like a count or a price. With effects in %, no prediction is negative."
_IMITATION = (
    "Probabilities are learnt as log-odds. Leave out the true outcome, and what that model did not see."
)


def special_codes_group(columns: Component) -> Component:
    """Around the table of columns: it keeps the chips' state while that is searched and paged."""
    group: Component = dmc.ChipGroup(columns, id=SPECIAL, value=[], multiple=True)
    return group


def special_chip(note: Note) -> Children:
    """For a remedy that holds for one run, and leaves the table as it is."""
    if note.remedy is not None and is_about_labels(note):
        return _chip(note.remedy.label, _unlabel(note.column))
    for remedy in (note.remedy, note.alternative):
        if remedy is not None and remedy.special:
            return _chip(remedy.label, note.column)
    return None


def is_about_labels(note: Note) -> bool:
    """Whether its remedy reads some values as missing only because their column is the target."""
    return note.kind in ("rare_class", "wild")


def _chip(label: str, value: str | None) -> Component:
    chip: Component = dmc.Chip(label, value=value, size="xs", radius="sm", variant="outline")
    return chip


def _unlabel(target: str | None) -> str:
    return f"unlabel:{target}"


def with_labels_left_out(request: RunRequest, fields: Mapping[str, Any], workspace: Workspace) -> RunRequest:
    """If the user chose not to train on the target's rare or wild values, the run reads them as missing."""
    if _unlabel(request.target) not in (fields.get("special") or ()):
        return request
    dataset = workspace.datasets.for_target(request.dataset_id, request.target, fields["task"])
    for note in dataset.warnings:
        if note.remedy is not None and is_about_labels(note):
            return request.model_copy(update={"overrides": dataset.options.updated(note.remedy.options)})
    return request


def number_menu(dataset: Dataset) -> Component:
    parts = [
        menu(NUMBER, _NUMBERS, "amount", label="The number is", size="sm"),
        html.P(id="number-hint", className="hint"),
        html.Div(
            column_menu(
                "exposure", "Exposure", _weight_columns(dataset), None, placeholder="None", clearable=True
            ),
            id="exposure-choice",
        ),
        html.Div(column_menu("event", "Event: 1 if it happened", names(dataset), None), id="event-choice"),
    ]
    offer = [
        html.P(id="offer-words", className="hint"),
        dmc.Button("Learn it so", id="take-offer", size="xs", variant="light"),
    ]
    number = html.Div(parts, id="number", hidden=dataset.task != "regression")
    return html.Div([number, html.Div(offer, id="offer", hidden=True)], className="if-tsetlin if-weighted")


def _offer(table: pd.DataFrame, target: str | None) -> tuple[str, dict[str, str]]:
    """A target, and what it seems to be. For an event's flag, that target is the time beside it."""
    if target not in table.columns:
        return "", {}
    target = time_of(table, str(target)) or str(target)
    return target, suggestions(table, target)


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
        className="if-weighted",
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
    if body["task"] == "regression":
        settings.pop("class_weight", None)
    number = given.get("number") if body["task"] == "regression" and "recipe" in settings else None
    if number == "count":
        settings["link"] = "log"
    elif number in _LOSSES:
        settings["loss"], body["exposure"] = number, given.get("exposure")
    elif number == "survival":
        if "event" not in given:
            raise SettingError("Choose the column that says whether the event happened.")
        body["event"] = given["event"]
    return body | {"settings": settings, "weight": given.get("weight"), "imitate": number == "score"}


def roles(given: Mapping[str, Any]) -> dict[str, str]:
    """The column that is read with the target, and so is not learnt from, with its part."""
    part = {"survival": "event", **dict.fromkeys(_LOSSES, "exposure")}.get(str(given.get("number")), "")
    if given.get("task") != "regression" or not isinstance(given.get(part), str):
        return {}
    return {given[part]: part}


def filled_for(run: Run) -> dict[str, Any]:
    """What `steered` was given for this run."""
    number = "count" if run.settings.get("link") == "log" else "amount"
    number = "survival" if run.event else str(run.settings.get("loss") or number).replace("squared", number)
    special = run.settings.get("special")
    coded = list(special) if isinstance(special, dict) else []
    return {
        "number": "score" if run.imitates else number,
        "weight": run.weight,
        "special": coded,
        "exposure": run.exposure,
        "event": run.event,
    }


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
            hint = None if _offer(table, target)[1] else _SUGGESTION
        return task != "regression", hint, [name for name in weights if name != target]

    @callback(
        app,
        [Output(name, "hidden") for name in ("exposure-choice", "event-choice", "offer")],
        Output("offer-words", "children"),
        [Input(field("target"), "value"), Input(NUMBER, "value"), State("setup-dataset", "data")],
        prevent_initial_call=False,
    )
    def offer(target: str | None, number: str, key: str) -> Any:
        target, found = _offer(workspace.datasets.with_table(key)[1], target)
        is_offered = bool(found) and number in ("amount", "count")
        words = f"{quoted(target)} looks like {in_words(found)}." if found else None
        return number not in _LOSSES, number != "survival", not is_offered, words

    @callback(
        app, Input("take-offer", "n_clicks"), State(field("target"), "value"), State("setup-dataset", "data")
    )
    def take_offer(_clicks: int, target: str | None, key: str) -> None:
        target, found = _offer(workspace.datasets.with_table(key)[1], target)
        chosen = {"target": target, "task": "regression", "number": found.pop("loss", "survival"), **found}
        for name, value in chosen.items():
            set_props(field(name), {"value": value})
