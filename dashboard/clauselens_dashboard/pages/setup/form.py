"""The choices for a run, and the request that they make."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component
from pydantic import ValidationError

from clauselens.errors import SettingError
from clauselens.model.snapshot import ModelKind
from clauselens.tables.options import in_words
from clauselens_dashboard.kinds import KINDS
from clauselens_dashboard.pages.menus import menu
from clauselens_dashboard.pages.setup import steering
from clauselens_dashboard.shell.blocks import Children, attributes
from clauselens_server.datasets import Dataset
from clauselens_server.records import RunRequest

PACE_SECONDS = 10
"""A small table trains in a blink, so the page stretches its run to be seen."""

_SPLITS = {
    "stratified": "A random sample",
    "group": "Whole groups of a column",
    "time": "The latest rows",
    "replay": "Replay the file as a stream",
}


def field(name: str) -> dict[str, str]:
    return {"field": name}


def names(dataset: Dataset, ordered_only: bool = False) -> list[str]:
    """The columns that a menu offers."""
    unfit = ("empty", "constant", "category", "text", "boolean") if ordered_only else ()
    return [column.name for column in dataset.columns if column.kind not in unfit]


def layout(dataset: Dataset, replay: str | None) -> Component:
    """`replay` is the column to order a replay by, if the page is to open with one."""
    target = _column_menu("target", "Column to predict", names(dataset), dataset.target, allowDeselect=False)
    tasks = {"classification": "Classes", "regression": "A number"}
    models: dict[str, str] = {model: kind.name for model, kind in KINDS.items()}
    parts = [
        target,
        _switch("task", "Predict it as", tasks, dataset.task or "classification"),
        steering.number_menu(dataset),
        _switch("model", "Model", models, "tsetlin"),
        *(html.P(kind.hint, className=f"hint if-{model}") for model, kind in KINDS.items()),
        *_testing(dataset, replay),
        html.Div(id="train-error"),
        dmc.Button("Train", id="train", fullWidth=True, size="md"),
        html.P(id="train-summary", className="hint centred"),
        html.Details(
            [html.Summary("Settings"), steering.weight_menu(dataset), *map(_settings, KINDS)],
            className="fold",
        ),
        dcc.Store(id="setup-dataset", data=dataset.id),
    ]
    return html.Div(parts, id="setup-form", className=mode("tsetlin", "replay" if replay else "stratified"))


def mode(model: str, split: str) -> str:
    """The form's classes, by which the style sheet shows only the fields that apply."""
    return f"setup-form is-{model} is-{split}"


def _testing(dataset: Dataset, replay: str | None) -> list[Children]:
    ordered = names(dataset, ordered_only=True)
    date = next((column.name for column in dataset.columns if column.kind == "date"), None)
    split = "replay" if replay else "stratified"
    order = replay if replay in ordered else None
    rate = max(5, min(2000, round(dataset.rows / 30, -1)))
    return [
        menu(field("split"), _SPLITS, split, label="Test it on", size="sm"),
        html.Div(_column_menu("group", "Group column", names(dataset), None), className="if-group"),
        html.Div(_column_menu("time", "Time column", ordered, date), className="if-time"),
        html.Div(
            [
                html.P("Each row is predicted first, and then learnt.", className="hint"),
                _column_menu("order", "Order by", ordered, order, placeholder="File order"),
                dmc.NumberInput(
                    id=field("rate"), label="Rows a second", value=rate, placeholder="Full speed"
                ),
            ],
            className="if-replay stack",
        ),
        html.Div(
            dmc.NumberInput(
                id=field("share"),
                label="Held out",
                value=20,
                min=0,
                max=90,
                suffix="%",
                step=5,
                hideControls=True,
            ),
            className="unless-replay",
        ),
    ]


def _column_menu(name: str, label: str, data: list[str], value: str | None, **more: Any) -> Component:
    settings = {"placeholder": "Choose a column", "searchable": True, "limit": 200} | more
    select: Component = dmc.Select(id=field(name), label=label, data=data, value=value, **settings)
    return select


def _switch(name: str, label: str, choices: Mapping[str, str], value: str) -> Component:
    data = [{"value": value, "label": words} for value, words in choices.items()]
    control = dmc.SegmentedControl(
        id=field(name), data=data, value=value, fullWidth=True, **attributes(aria_label=label)
    )
    return html.Div([html.Div(label, className="field-label"), control])


def _settings(model: ModelKind) -> Component:
    menus = [
        menu(field(f"{model}-{name}"), choices, "", label=label)
        for name, (label, choices) in KINDS[model].menus.items()
    ]
    numbers = [
        dmc.NumberInput(
            id=field(f"{model}-{name}"),
            label=label,
            placeholder="0" if name == "random_state" else "Automatic",
            hideControls=True,
            size="xs",
        )
        for name, label in KINDS[model].numbers.items()
    ]
    return html.Div([*menus, *numbers], className=f"settings if-{model}")


def request(dataset: Dataset, fields: Mapping[str, Any], used: set[str]) -> RunRequest:
    """`used` are the names of the ticked columns."""
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    if "target" not in given:
        raise SettingError("Choose the column to predict.")
    model, split = given["model"], given["split"]
    settings = {n.removeprefix(f"{model}-"): value for n, value in given.items() if n.startswith(f"{model}-")}
    if given["task"] == "regression":
        settings.pop("class_weight", None)
    others = [column.name for column in dataset.columns if column.name != given["target"]]
    body = {
        "dataset_id": dataset.id,
        "drop": [name for name in others if name not in used],
        "keep": [name for name in others if name in used and name in dataset.drop],
        "settings": settings,
        **{name: given[name] for name in ("target", "task", "model")},
    }
    if split == "replay":
        body |= {"replay": {"order_by": given.get("order")}, "rows_per_second": given.get("rate")}
    elif split != "stratified" and split not in given:
        raise SettingError(f"Choose the {split} column.")
    else:
        share = float(given.get("share", 20)) / 100
        body |= {"split": {"kind": split, "column": given.get(split), "share": share}}
        body |= {"pace_seconds": PACE_SECONDS}
    try:
        return RunRequest.model_validate(steering.steered(body, dataset, given))
    except ValidationError as error:
        raise SettingError(in_words(error)) from None
