"""The cells of a table, for people to read and as JSON."""

import json
from datetime import datetime
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

_TYPED_DIGITS = 12  # a computed number fills all of a double's 15 to 17


def cell(value: object) -> str:
    """A value of the user's table, much as the file had it."""
    if value is None or value is pd.NaT or value is pd.NA or value != value:
        return "missing"
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, Real) and not isinstance(value, bool | int | np.integer):
        return _number(float(value))
    return str(value)


def records(table: pd.DataFrame, in_full: bool = False) -> list[Any]:
    """Each row as a JSON object: dates become ISO text, and what is missing or infinite becomes null.

    Times with a zone keep their offset. With `in_full` all times are exact, with no needless fraction.
    """
    exact = table.select_dtypes(["datetimetz", "datetime"] if in_full else "datetimetz")
    table = table.copy(deep=False)
    for name, times in exact.items():
        table[name] = times.map(pd.Timestamp.isoformat, na_action="ignore")
    text = table.to_json(orient="records", date_format="iso", double_precision=15)
    return list(json.loads(text))


def _number(value: float) -> str:
    """In full if someone may have typed it. One that was computed is rounded, but never past its cents."""
    if value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    typed = f"{value:.{_TYPED_DIGITS}g}"
    if float(typed) == value:
        return typed
    if 1e5 <= abs(value) < 1e15:
        return f"{value:.2f}"
    return f"{value:.7g}"
