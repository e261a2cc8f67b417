"""What if: edit the selected row's values, or search for the smallest change that alters its prediction."""

import dash_mantine_components as dmc
import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from clauselens.encoding import Field, level_text
from clauselens.errors import SettingError
from clauselens.evaluate import Outcomes
from clauselens.explain.counterfactual import Counterfactual, SearchTimeout
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Label
from clauselens_dashboard import text
from clauselens_dashboard.run.controls import choice_id, chooser, more_button, select, text_area, text_box
from clauselens_dashboard.run.parts import Painter, Props
from clauselens_dashboard.run.predictions import named_class, predicted
from clauselens_dashboard.run.viewer import Choices, Names, Viewer
from clauselens_dashboard.run.words import shaded_texts
from clauselens_dashboard.shell.blocks import Children, notice, panel, table
from clauselens_dashboard.shell.number_box import NumberBox
from clauselens_server.views.outcomes import class_names, clause_set, outcomes
from clauselens_server.views.row import Row, explain, find_row
from clauselens_server.views.samples import judged
from clauselens_server.views.what_if import smallest_change, what_if

GOAL = NumberBox("Prediction to reach")
EDIT = "row."
"""An edit's key is this and the feature's name, so that it goes when another row is selected."""


class WhatIfChoices(Choices):
    aspect: str = ""
    inputs: int = 10
    lock: Names = ()
    goal: str = ""


def layout(viewer: Viewer) -> Component:
    choices = viewer.choices(WhatIfChoices)
    locks = dmc.MultiSelect(
        id=choice_id("lock"),
        label="Columns that must not change",
        placeholder="Lock a column",
        data=list(viewer.run.features),
        value=list(choices.lock),
        searchable=True,
        size="xs",
    )
    goal = GOAL.control(choice_id("goal"), choices.goal, debounce=500, size="xs")
    body = [html.Div(id="flip-answer"), None if viewer.run.classes else goal, locks]
    return html.Div(
        panel("flip", "Smallest change", "What is the least that would alter the prediction?", *body),
        id="flip",
        hidden=True,
    )


def editor(viewer: Viewer, model: ClauseSet, row: Row) -> list[Component]:
    """Inputs for the features that matter most to this row, in the table's order."""
    edits = _edits(viewer)
    after = what_if(viewer.rows, model, row.number, edits)
    ranked = [part.feature for part in explain(model, row.codes, in_words=0).contributions]
    limit = max(viewer.choices(WhatIfChoices).inputs, 1)
    shown = {*ranked[:limit], *edits}
    inputs = []
    for name, fields in model.encoder.fields_of.items():
        if name in shown:
            value = edits.get(name, _typed(row.table[name].iloc[0]))
            inputs.append(_input(fields[0], value, name in edits, after.remarks.get(name)))
    change = [
        html.Span(["Before: ", *predicted(row.outcome, model.target)], className="muted"),
        html.Strong(["After: ", *predicted(after.outcome, model.target)]),
        chooser("Reset", row=row.number) if edits else None,
    ]
    return [
        html.H3("Edit a value"),
        html.Div(change, id="what-if", className="before-after"),
        html.Div(inputs, className="edits"),
        html.Div(more_button("inputs", limit, len(ranked))),
        *shaded_texts(model, after.table, int(model.outputs_of(np.array([after.scores]))[0])),
    ]


def paint(viewer: Viewer) -> Props:
    choices = viewer.choices(WhatIfChoices)
    if choices.aspect != "what-if" or viewer.selection.row is None:
        return {"flip-answer": {"children": None}}
    model = clause_set(viewer.model)
    row = find_row(viewer.rows, model, viewer.selection.row)
    edits = _edits(viewer)
    edited = what_if(viewer.rows, model, row.number, edits)
    try:
        goal, words = _goal(viewer, edited.outcome)
        found = smallest_change(viewer.rows, model, row.number, goal, choices.lock, tuple(edits.items()))
    except SettingError as refusal:  # the panel's note would cover the box that is to be mended
        return {"flip-answer": {"children": notice(str(refusal), "warning")}}
    except SearchTimeout:
        return {
            "flip-answer": {
                "children": "The search ran out of time, so a change may still exist. Lock some columns."
            }
        }
    none = ["No change to the unlocked columns makes it ", *words, "."]
    if model.encoder.text_features:
        none.append(" The search does not rewrite text: edit that yourself.")
    return {"flip-answer": {"children": none if found is None else _answer(found, words, bool(edits))}}


def _edits(viewer: Viewer) -> dict[str, str]:
    """The values typed in, by feature."""
    return {
        key.removeprefix(EDIT): value
        for key, value in viewer.query.items()
        if key.startswith(EDIT) and isinstance(value, str)
    }


def _goal(viewer: Viewer, outcome: Outcomes) -> tuple[Label, list[Children]]:
    """The chosen class unless it is the prediction, or else the runner-up. For regression, the median."""
    target = viewer.model.target
    if outcome.probabilities is None:
        wanted = GOAL.read(viewer.choices(WhatIfChoices).goal)
        value = _median(viewer) if wanted is None else wanted
        side = "above" if value > outcome.predicted[0] else "below"
        words: list[Children] = [
            f"go {side} {text.number(value, 4)}{' (the median)' if wanted is None else ''}"
        ]
        # The page speaks of a hazard ratio, where the model predicts its log.
        return (value if target.event is None else float(np.log(max(value, np.finfo(float).tiny)))), words
    others = [
        int(k) for k in np.argsort(-outcome.probabilities[0], kind="stable") if k != outcome.predicted[0]
    ]
    chosen = viewer.selection.output in class_names(target) and viewer.output in others
    number = viewer.output if chosen else others[0]
    return target.classes[number], named_class(target, number)


def _median(viewer: Viewer) -> float:
    """Of the target or, where that is no rate or hazard, of the predictions."""
    if not viewer.model.target.task.beside:
        return float(viewer.rows.y.median())
    return float(np.median(outcomes(viewer.rows, viewer.model, judged(viewer.rows)).predicted))


def _answer(found: Counterfactual, goal: list[Children], is_edited: bool) -> list[Component]:
    changes = [
        [name, text.cell(old), html.Strong(text.cell(new))] for name, (old, new) in found.changes.items()
    ]
    proof = "No fewer will do." if found.proven_minimal else "The search was cut short, so fewer may do."
    edits = {EDIT + name: _typed(new) for name, (_, new) in found.changes.items()}
    return [
        html.P(
            [
                "After your edits, changing " if is_edited else "Changing ",
                f"{text.count(len(changes), 'column')} makes it ",
                *goal,
                f". {proof} ",
                chooser("Try it", **edits),
            ]
        ),
        table(["Column", "Now", "Changed"], changes),
    ]


def _typed(value: object) -> str:
    """A value as its input holds it: with every digit, and empty if missing."""
    return "" if pd.isna(value) else level_text(value).removesuffix(" 00:00:00")


def _input(field: Field, value: str, edited: bool, remark: str | None) -> Component:
    key, look = EDIT + field.feature, "edit edited" if edited else "edit"
    if field.choices is not None:
        labels = {level: level or "missing" for level in [*field.choices, value, ""]}
        control = select(key, field.feature, labels, value, searchable=len(labels) > 8, w="100%")
    elif field.is_long:
        control, look = text_area(key, field.feature, value), f"{look} edit-text"
    else:
        control = text_box(key, field.feature, value, "missing")
    parts = [
        html.Span(field.feature, className="edit-name"),
        control,
        html.P(remark, role="status") if remark else None,
    ]
    return html.Div(parts, key=field.feature, className=look)


PAINTER = Painter("flip", paint)
