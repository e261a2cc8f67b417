"""The choices for a run, and the request that they make."""

import re
from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component
from pydantic import ValidationError

from clauselens.errors import SettingError
from clauselens.tables.options import in_words
from clauselens_dashboard.kinds import KIND_PAGES
from clauselens_dashboard.kinds.base import Predictor
from clauselens_dashboard.names import TASK_NAMES
from clauselens_dashboard.pages.setup import memory, recipes, steering
from clauselens_dashboard.shell.blocks import Children, attributes
from clauselens_dashboard.shell.fields import HELD_OUT, column_menu, field, held_out_share, names
from clauselens_dashboard.shell.menus import menu
from clauselens_dashboard.shell.number_box import NumberBox
from clauselens_server.models.kinds import RUN_KINDS
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.runs import Run, RunRequest

PACE_SECONDS = 10
"""A small table trains in a blink, so the page stretches its run to be seen."""

PREDICT = "predict"
"""The goal that the form itself asks about."""

_MODELS = {name: pages.predictor for name, pages in KIND_PAGES.items() if pages.predictor}
_GOALS = {name: pages.goal for name, pages in KIND_PAGES.items() if pages.goal}
_USUAL_MODEL = next(iter(_MODELS))

STYLES = " ".join(f".setup-form:not(.is-{name}) .if-{name} {{ display: none; }}" for name in KIND_PAGES)
"""Each kind's fields show only while it is chosen."""

_RATE = NumberBox("Rows a second", low=0.1)
_SPLITS = {
    "stratified": "A random sample",
    "group": "Whole groups of a column",
    "time": "The latest rows",
    "replay": "Replay the file as a stream",
}


def layout(dataset: Dataset, table: pd.DataFrame, replay: str | None, filled: Mapping[str, Any]) -> Component:
    """`replay` is the column to order a replay by, if there is to be one. `filled` are values by field."""
    target = column_menu("target", "Column to predict", names(dataset), dataset.target, allowDeselect=False)
    models = {name: RUN_KINDS[name].name for name in _MODELS}
    likely = (key for key, goal in _GOALS.items() if goal.is_likely(dataset, table))
    question, other_fields = goals(dataset, table, next(likely, PREDICT))
    parts = [
        html.Div(question, id="goal-question"),
        html.Div(target, id="target-choice", className="if-target"),
        html.Div(other_fields, id="goal-fields"),
        html.Div(
            _switch("task", "Predict it as", TASK_NAMES, dataset.task),
            className="if-predict",
        ),
        html.Div(steering.number_menu(dataset), className="if-predict"),
        html.Div(_switch("model", "Model", models, _USUAL_MODEL), className="if-predict"),
        *(html.P(kind.hint, className=f"hint if-{model}") for model, kind in _MODELS.items()),
        recipes.choice(),
        *_testing(dataset, replay),
        html.Div(id="train-error"),
        dmc.Button("Train", id="train", fullWidth=True, size="md"),
        html.P(id="train-summary", className="hint centred"),
        html.Details(
            [
                html.Summary("Settings"),
                steering.weight_menu(dataset),
                *map(_settings, _MODELS, _MODELS.values()),
            ],
            className="fold if-predict",
        ),
        dcc.Store(id="setup-dataset", data=dataset.id),
    ]
    values = memory.fill(parts, filled)
    return html.Div(parts, id="setup-form", className=mode(values["goal"], values["model"], values["split"]))


def goals(dataset: Dataset, table: pd.DataFrame, chosen: str) -> tuple[Children, Children]:
    """The question of what the user wants, and the fields of each other goal that suits the table."""
    offered = {key: own for key, goal in _GOALS.items() if (own := goal.fields(dataset, table)) is not None}
    labels = {PREDICT: "Predict"} | {key: RUN_KINDS[key].name for key in offered}
    question = _switch("goal", "What do you want?", labels, chosen if chosen in labels else PREDICT)
    fields = [html.Div(own, className=f"goal-fields if-{key}") for key, own in offered.items()]
    return html.Div(question, hidden=not offered), fields


def has_target(goal: str) -> bool:
    return goal not in _GOALS or RUN_KINDS[goal].has_target


def mode(goal: str, model: str, split: str) -> str:
    """The form's classes, by which the style sheet shows only the fields that apply."""
    if goal != PREDICT:
        return f"setup-form is-{goal}" + ("" if has_target(goal) else " has-no-target")
    return f"setup-form is-{goal} is-{model} is-{split}"


def _testing(dataset: Dataset, replay: str | None) -> list[Children]:
    ordered = names(dataset, ordered_only=True)
    date = next((column.name for column in dataset.columns if column.kind == "date"), None)
    split = "replay" if replay else "stratified"
    order = replay if replay in ordered else None
    rate = max(5, min(2000, round(dataset.rows / 30, -1)))
    return [
        html.Div(menu(field("split"), _SPLITS, split, label="Test it on", size="sm"), className="if-predict"),
        html.Div(column_menu("group", "Group column", names(dataset), None), className="if-group"),
        html.Div(column_menu("time", "Time column", ordered, date), className="if-time"),
        html.Div(
            [
                html.P("Each row is predicted first, and then learnt.", className="hint"),
                column_menu("order", "Order by", ordered, order, placeholder="File order"),
                _RATE.control(field("rate"), rate, placeholder="Full speed"),
            ],
            className="if-replay stack",
        ),
        html.Div(HELD_OUT.control(field("share"), 20), className="unless-replay if-target"),
    ]


def _switch(name: str, label: str, choices: Mapping[str, str], value: str | None) -> Component:
    """Without a value, the first is chosen."""
    value = value or next(iter(choices))
    data = [{"value": value, "label": words} for value, words in choices.items()]
    control = dmc.SegmentedControl(
        id=field(name), data=data, value=value, fullWidth=True, **attributes(aria_label=label)
    )
    return html.Div([html.Div(label, className="field-label"), control])


def _settings(model: str, predictor: Predictor) -> Component:
    menus = [
        menu(field(f"{model}-{name}"), choices, "", label=label)
        for name, (label, choices) in predictor.menus.items()
    ]
    numbers = [
        NumberBox(label).control(
            field(f"{model}-{name}"),
            placeholder="0" if name == "random_state" else "Automatic",
            size="xs",
            className=recipes.shown_for(f"{model}-{name}"),
        )
        for name, label in predictor.numbers.items()
    ]
    return html.Div([*menus, *numbers], className=f"settings if-{model}")


def request(dataset: Dataset, fields: Mapping[str, Any], used: set[str]) -> RunRequest:
    """`used` are the names of the ticked columns."""
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    goal = given.get("goal", PREDICT)
    if goal == PREDICT:
        body = _prediction(dataset, recipes.in_sight(given), used)
    else:
        body = _GOALS[goal].body(dataset, given, used)
        body |= {"dataset_id": dataset.id, "pace_seconds": PACE_SECONDS}
    try:
        return RunRequest.model_validate(body)
    except ValidationError as error:
        raise SettingError(in_words(error)) from None


def in_labels(refusal: str, model: str) -> str:
    """With the setting that it is about named as on the form."""
    labels = dict(_MODELS[model].numbers) | {name: label for name, (label, _) in _MODELS[model].menus.items()}
    return re.sub(r"^Setting (\w+)", lambda found: labels.get(found[1], found[1].capitalize()), refusal)


def filled_for(run: Run) -> dict[str, Any]:
    """The fields' values that would ask for this run again."""
    filled: dict[str, Any] = {f"{run.model}-{name}": value for name, value in run.settings.items()}
    filled |= {"share": f"{100 * run.split.share:g}"} if not run.replay else {}
    if run.model in _GOALS:
        return filled | {"goal": run.model, **_GOALS[run.model].filled_for(run)}
    filled |= {
        "goal": PREDICT,
        "model": run.model,
        "tsetlin-recipe": run.recipe or recipes.DEFAULT,
        **steering.filled_for(run),
    }
    if run.replay:
        return filled | {"split": "replay", "order": run.replay.order_by, "rate": run.rows_per_second}
    return filled | {"split": run.split.kind, run.split.kind: run.split.column}


def _prediction(dataset: Dataset, given: Mapping[str, Any], used: set[str]) -> dict[str, Any]:
    if "target" not in given:
        raise SettingError("Choose the column to predict.")
    model, split = given["model"], given["split"]
    settings = {n.removeprefix(f"{model}-"): value for n, value in given.items() if n.startswith(f"{model}-")}
    for name, label in _MODELS[model].numbers.items():
        if (value := NumberBox(label).read(settings.pop(name, None))) is not None:
            settings[name] = int(value) if value.is_integer() else value
    others = [column.name for column in dataset.columns if column.name != given["target"]]
    body = {
        "dataset_id": dataset.id,
        "drop": [name for name in others if name not in used],
        "keep": [name for name in others if name in used and name in dataset.drop],
        "settings": settings,
        **{name: given[name] for name in ("target", "task", "model")},
    }
    if split == "replay":
        body |= {"replay": {"order_by": given.get("order")}, "rows_per_second": _RATE.read(given.get("rate"))}
    elif split != "stratified" and split not in given:
        raise SettingError(f"Choose the {split} column.")
    else:
        share = held_out_share(given)
        body |= {"split": {"kind": split, "column": given.get(split), "share": share}}
        body |= {"pace_seconds": PACE_SECONDS}
    return steering.steered(body, dataset, given)
