"""The Set-up page's goal of finding unusual rows."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import html

from clauselens.estimators.outliers import MAX_COLUMNS
from clauselens_dashboard.shell.blocks import Children
from clauselens_dashboard.shell.fields import field
from clauselens_server.records.datasets import Dataset


def fields(dataset: Dataset, table: pd.DataFrame) -> list[Children]:
    words = "Find unusual rows. No target is needed: each ticked column is learnt from the others."
    if len(dataset.columns) > MAX_COLUMNS:
        words += f" At most {MAX_COLUMNS} are, and the rest are judged on their own."
    share = dmc.NumberInput(
        id=field("odd-share"),
        label="Share of rows to call odd",
        placeholder="Those that stand apart",
        min=0,
        max=50,
        suffix="%",
        hideControls=True,
    )
    return [html.P(words, className="hint"), share]


def body(dataset: Dataset, given: Mapping[str, Any], used: set[str]) -> dict[str, Any]:
    settings = {"contamination": float(given["odd-share"]) / 100} if "odd-share" in given else {}
    drop = [column.name for column in dataset.columns if column.name not in used]
    return {"model": "outliers", "drop": drop, "settings": settings}
