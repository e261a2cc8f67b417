"""What the pages need to know of a kind of run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from clauselens_dashboard.report.document import ReportBody, ReportSubject
from clauselens_dashboard.run.parts import LiveView
from clauselens_dashboard.shell.blocks import Children
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.runs import Run


@dataclass(frozen=True)
class Predictor:
    """Set-up offers the kind as a model with which to predict a column."""

    hint: str
    numbers: Mapping[str, str] = field(default_factory=dict)
    """The settings that take a number, with their labels."""
    menus: Mapping[str, tuple[str, Mapping[str, str]]] = field(default_factory=dict)
    """The settings that take a choice, with their labels and options. The empty one is the default."""


@dataclass(frozen=True)
class Goal:
    """Set-up offers the kind beside "Predict", with fields of its own."""

    fields: Callable[[Dataset, pd.DataFrame], list[Children] | None]
    """None if the table does not suit it, and then it is not offered."""
    body: Callable[[Dataset, Mapping[str, Any], set[str]], dict[str, Any]]
    """Its request but for the table and the pace, from the fields that are filled and the ticked columns."""
    filled_for: Callable[[Run], Mapping[str, Any]] = lambda run: {}
    """The fields' values that would ask for this run again, beside those named KIND-SETTING."""
    is_likely: Callable[[Dataset, pd.DataFrame], bool] = lambda dataset, table: False
    """Whether Set-up opens with it for this table."""


@dataclass(frozen=True)
class KindPages:
    live: LiveView
    report: Callable[[ReportSubject], ReportBody]
    """The report's sections, up to the record and the signatures that every report ends with."""
    predictor: Predictor | None = None
    goal: Goal | None = None
