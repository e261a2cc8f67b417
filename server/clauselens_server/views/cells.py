"""The cells of a table, for people to read."""

from datetime import datetime
from numbers import Real

import numpy as np
import pandas as pd


def cell(value: object) -> str:
    """A value of the user's table, much as the file had it."""
    if value is None or value is pd.NaT or value is pd.NA or value != value:
        return "missing"
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, Real) and not isinstance(value, bool | int | np.integer):
        real = float(value)
        return str(int(real)) if real.is_integer() and abs(real) < 1e15 else f"{real:.7g}"
    return str(value)
