"""What the user may want of a table, beside predicting a column. A new goal is a module and a line here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from clauselens_dashboard.pages.setup import forecast, outliers
from clauselens_dashboard.shell.blocks import Children
from clauselens_server.reading.datasets import Dataset

PREDICT = "predict"
"""The goal that the form itself asks about."""


@dataclass(frozen=True)
class Goal:
    """Its fields stand in `.if-KEY`, which assets/start.css shows while the form has the class `is-KEY`."""

    label: str
    fields: Callable[[Dataset, pd.DataFrame], list[Children] | None]
    """None if the table does not suit it, and then it is not offered."""
    body: Callable[[Dataset, Mapping[str, Any], set[str]], dict[str, Any]]
    """Its request but for the table and the pace, from the fields that are filled and the ticked columns."""


GOALS = {
    "forecast": Goal("Forecast", forecast.fields, forecast.body),
    "outliers": Goal("Odd rows", outliers.fields, outliers.body),
}
