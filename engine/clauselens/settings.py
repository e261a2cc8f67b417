"""Checks of one setting. Each raises a `SettingError` that says what was expected and what was found."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from clauselens.errors import SettingError


def check_range(name: str, value: Any, low: float, high: float, *, whole: bool = False) -> None:
    """None passes: it leaves the choice to the data."""
    fits = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if value is not None and not (fits and low <= value <= high):
        expected = "a whole number" if whole else "a number"
        raise SettingError(f"Setting {name}: expected {expected} from {low:,} to {high:,}, found {value!r}.")


def check_choice(name: str, value: Any, *choices: object) -> None:
    if not (pd.api.types.is_scalar(value) and value in choices):
        raise SettingError(f"Setting {name}: expected {' or '.join(map(repr, choices))}, found {value!r}.")


def check_seed(random_state: Any) -> None:
    if not isinstance(random_state, np.random.RandomState):
        check_range("random_state", random_state, 0, 2**32 - 1, whole=True)
