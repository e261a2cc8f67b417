"""What a model's scores and a table's outcomes are measured in, in words."""

import math

from clauselens.explain.observed import Observed
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens_dashboard import text
from clauselens_server.views.outcomes import class_names


def score_name(model: ClauseSet, output: int | None) -> str:
    """Such as "log-odds of yes". Votes become log-odds only once divided by the model's temperature."""
    target = model.target
    if target.task.name == "log_regression":
        return f"the log of {text.shorten(target.name)}"
    if target.is_regression:
        return f"units of {text.shorten(target.name, 32)}"
    are_votes = model.card is None and model.temperature != 1
    if output is None:
        return "votes" if are_votes else "log-odds"
    name = text.shorten(class_names(target)[output])
    return f"votes for {name}" if are_votes else f"log-odds of {name}"


def outcome_name(target: Target, output: int) -> str:
    if target.is_regression:
        return f"mean {text.shorten(target.name)}"
    return f"share of {text.shorten(class_names(target)[output])}"


def outcome(target: Target, value: float) -> str:
    """A mean value, or the share of a class."""
    if target.is_regression:
        return text.number(value)
    return text.percent(value, decimals=int(0 < min(value, 1 - value) < 0.1))


def interval(target: Target, seen: Observed) -> str:
    if math.isnan(seen.low):
        return "–"
    return f"{outcome(target, seen.low)} to {outcome(target, seen.high)}"
