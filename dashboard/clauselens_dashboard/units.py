"""What a model's scores and a table's outcomes are measured in, in words."""

import math
from typing import cast

from clauselens.evaluate import Outcomes, Slice
from clauselens.explain.observed import Observed
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens_dashboard import text
from clauselens_server.views.outcomes import class_names


def score_name(model: ClauseSet, output: int | None) -> str:
    """Such as "log-odds of yes". Votes become log-odds only once divided by the model's temperature."""
    target = model.target
    if not target.classes:
        return target.wording(spell=lambda name: text.shorten(name, 32)).score_unit
    are_votes = model.counts_votes
    if output is None:
        return "votes" if are_votes else "log-odds"
    name = text.shorten(class_names(target)[output])
    return f"votes for {name}" if are_votes else f"log-odds of {name}"


def outcome_name(target: Target, output: int) -> str:
    return target.wording(min(output, len(target.outputs) - 1), text.shorten).outcome


def outcome(target: Target, value: float) -> str:
    """A mean value, or the share of a class."""
    return "–" if math.isnan(value) else target.task.say_outcome(value, text.number)


def outcome_format(target: Target) -> str:
    """For d3."""
    return ".4g" if target.is_regression else ".1%"


def outcome_axis(target: Target) -> dict[str, str]:
    return {} if target.is_regression else {"tickformat": ".3~%", "rangemode": "tozero"}


def outcome_range(target: Target, means: list[float]) -> tuple[float, float]:
    """The ends of a scale for these. That of shares runs from 0 to a round number."""
    if target.is_regression:
        return min(means), max(means)
    top = max(means) or 1.0
    step = 10 ** math.floor(math.log10(top))
    return 0.0, min(math.ceil(top / step) * step, 1.0)


def prediction(target: Target, said: object) -> str:
    """A predicted value or label."""
    return text.number(cast(float, said), 4) if target.is_regression else text.cell(said)


def miss(target: Target, size: float) -> str:
    return text.number(size) if target.is_regression else text.probability(size)


def predictions(seen: Outcomes) -> list[str]:
    """Each value, or each class with its probability."""
    if seen.target.is_regression:
        return [text.number(value, 4) for value in seen.predicted]
    names = class_names(seen.target)
    return [f"{names[k]} ({text.percent(p)})" for k, p in zip(seen.predicted, seen.confidence, strict=True)]


def group_headings(target: Target) -> list[str]:
    """Over `group_measures`, for a target without classes."""
    return [*(text.METRIC_NAMES[name] for name in target.task.group_metrics), "Bias"]


def group_measures(target: Target, group: Slice) -> list[str]:
    measures = [text.metric(name, group.metrics[name]) for name in target.task.group_metrics]
    return [*measures, text.number(group.bias, signed=True)]


def interval(target: Target, seen: Observed) -> str:
    if math.isnan(seen.low):
        return "–"
    return f"{outcome(target, seen.low)} to {outcome(target, seen.high)}"
