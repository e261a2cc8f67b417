"""One row's prediction and its true label, in words and in their classes' colours."""

import pandas as pd
from dash import html

from clauselens.evaluate import Outcomes
from clauselens.model.target import Target
from clauselens_dashboard import text
from clauselens_dashboard.palette import class_colours
from clauselens_dashboard.shell.blocks import Children, swatch
from clauselens_server.views.outcomes import class_names


def predicted(outcome: Outcomes, target: Target) -> list[Children]:
    if outcome.probabilities is None:
        return [("hazard ratio " if target.event else "") + text.number(float(outcome.predicted[0]), 4)]
    return [
        *named_class(target, int(outcome.predicted[0])),
        f" ({text.probability(float(outcome.confidence[0]))})",
    ]


def truly(row: pd.DataFrame, target: Target, outcome: Outcomes, lead: str = "truly ") -> list[Children]:
    if not outcome.labelled[0]:
        return ["no label"]
    if said := target.task.say_truth(outcome, 0):
        return [lead, said]
    if outcome.probabilities is None:
        return [lead, text.number(float(outcome.truth[0]), 4)]
    known = outcome.truth[0] >= 0
    return (
        [lead, *named_class(target, int(outcome.truth[0]))]
        if known
        else [lead, text.cell(row[target.name].iloc[0])]
    )


def named_class(target: Target, number: int) -> list[Children]:
    parts: list[Children] = [swatch(class_colours(target)[number]), class_names(target)[number]]
    return [html.Span(parts, className="unbroken")]
