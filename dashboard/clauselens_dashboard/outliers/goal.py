"""The Set-up page's goal of finding unusual rows."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from dash import html

from clauselens.estimators.outliers import MAX_COLUMNS
from clauselens_dashboard.shell.blocks import Children
from clauselens_dashboard.shell.fields import field
from clauselens_dashboard.shell.number_box import NumberBox
from clauselens_server.records.datasets import Dataset
from clauselens_server.records.runs import Run

_SHARE = NumberBox("Share of rows to call odd", 0.0001, 50, unit="%")


def fields(dataset: Dataset, table: pd.DataFrame) -> list[Children]:
    words = "Find unusual rows. No target is needed: each ticked column is learnt from the others."
    if len(dataset.columns) > MAX_COLUMNS:
        words += f" At most {MAX_COLUMNS} are, and the rest are judged on their own."
    share = _SHARE.control(field("odd-share"), placeholder="Those that stand apart")
    return [html.P(words, className="hint"), share]


def body(dataset: Dataset, given: Mapping[str, Any], used: set[str]) -> dict[str, Any]:
    share = _SHARE.read(given.get("odd-share"))
    settings = {} if share is None else {"contamination": share / 100}
    drop = [column.name for column in dataset.columns if column.name not in used]
    return {"model": "outliers", "drop": drop, "settings": settings}


def filled_for(run: Run) -> dict[str, Any]:
    share = run.settings.get("contamination")
    return {"odd-share": f"{100 * share:g}"} if isinstance(share, float) else {}
