"""What a model's scores and a table's outcomes are measured in, in words."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, cast

from dash import html

from clauselens.evaluate import Outcomes, Slice
from clauselens.explain.observed import Observed
from clauselens.explain.top_reasons import TopReasons
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Target
from clauselens_dashboard import text
from clauselens_server.views.outcomes import class_names


class Units(ABC):
    """How the pages write what a target's models say."""

    outcome_format: str
    """For d3."""
    change_heading: str | html.Abbr
    """Over `changes`."""

    def __init__(self, target: Target) -> None:
        self.target = target

    @abstractmethod
    def score_name(self, are_votes: bool, output: int | None) -> str: ...

    @abstractmethod
    def outcome_axis(self) -> dict[str, str]: ...

    @abstractmethod
    def outcome_range(self, means: list[float]) -> tuple[float, float]:
        """The ends of a scale for these."""

    @abstractmethod
    def prediction(self, said: object) -> str: ...

    @abstractmethod
    def predictions(self, seen: Outcomes) -> list[str]: ...

    @abstractmethod
    def grid_columns(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """How a table of rows shows the prediction, and its probability."""

    @abstractmethod
    def miss(self, size: float) -> str: ...

    @abstractmethod
    def changes(self, why: TopReasons, moves: Sequence[float]) -> list[str]:
        """The usual prediction, each move from it, and the row's own prediction."""


class ValueUnits(Units):
    outcome_format = ".4g"
    change_heading = "Change"

    def score_name(self, are_votes: bool, output: int | None) -> str:
        return self.target.wording(spell=lambda name: text.shorten(name, 32)).score_unit

    def outcome_axis(self) -> dict[str, str]:
        return {}

    def outcome_range(self, means: list[float]) -> tuple[float, float]:
        return min(means), max(means)

    def prediction(self, said: object) -> str:
        return text.number(cast(float, said), 4)

    def predictions(self, seen: Outcomes) -> list[str]:
        return [self.prediction(value) for value in seen.predicted]

    def grid_columns(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"type": "rightAligned"}, {"hide": True}

    def miss(self, size: float) -> str:
        return text.number(size)

    def changes(self, why: TopReasons, moves: Sequence[float]) -> list[str]:
        largest = max(map(abs, [why.usual, why.predicted, *moves]))
        if self.target.task.loss.multiplies:
            amounts = [
                f"{math.expm1(effect):+.1%}".replace("-", "−") for effect in why.on_score[: len(moves)]
            ]
        else:
            amounts = [text.in_column(move, largest, signed=True) for move in moves]
        return [text.in_column(why.usual, largest), *amounts, text.in_column(why.predicted, largest)]


class ShareUnits(Units):
    outcome_format = ".1%"
    change_heading = html.Abbr("% points", title="Percentage points")

    def score_name(self, are_votes: bool, output: int | None) -> str:
        if output is None:
            return "votes" if are_votes else "log-odds"
        name = text.shorten(class_names(self.target)[output])
        return f"votes for {name}" if are_votes else f"log-odds of {name}"

    def outcome_axis(self) -> dict[str, str]:
        return {"tickformat": ".3~%", "rangemode": "tozero"}

    def outcome_range(self, means: list[float]) -> tuple[float, float]:
        """From 0 to a round number."""
        top = max(means) or 1.0
        step = 10 ** math.floor(math.log10(top))
        return 0.0, min(math.ceil(top / step) * step, 1.0)

    def prediction(self, said: object) -> str:
        return text.cell(said)

    def predictions(self, seen: Outcomes) -> list[str]:
        names = class_names(self.target)
        return [
            f"{names[k]} ({text.percent(p)})" for k, p in zip(seen.predicted, seen.confidence, strict=True)
        ]

    def grid_columns(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {}, {"hide": False}

    def miss(self, size: float) -> str:
        return text.probability(size)

    def changes(self, why: TopReasons, moves: Sequence[float]) -> list[str]:
        amounts = [text.in_column(move, 10, signed=True) for move in moves]  # with one decimal
        return [_percent(why.usual), *amounts, _percent(why.predicted)]


def of(target: Target) -> Units:
    return ValueUnits(target) if target.is_regression else ShareUnits(target)


def score_name(model: ClauseSet, output: int | None) -> str:
    """Such as "log-odds of yes". Votes become log-odds only once divided by the model's temperature."""
    return of(model.target).score_name(model.counts_votes, output)


def outcome_name(target: Target, output: int) -> str:
    return target.wording(min(output, len(target.outputs) - 1), text.shorten).outcome


def outcome(target: Target, value: float) -> str:
    """A mean value, or the share of a class."""
    return "–" if math.isnan(value) else target.task.say_outcome(value, text.number)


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


def _percent(points: float) -> str:
    """A model is never quite sure, so this does not round to 100% or to 0%."""
    if points > 99.9:
        return ">99.9%"
    if points < 0.1:
        return "<0.1%"
    return f"{points:.1f}%"
