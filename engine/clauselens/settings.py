"""Checks of one setting. Each raises a `SettingError` that says what was expected and what was found."""

import sys
from collections.abc import Callable, Collection, Mapping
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


def check_by_column(name: str, value: Any, expected: str, fits: Callable[[Any], bool]) -> None:
    """None passes, and so does a mapping of columns to values that fit."""
    if not isinstance(value, Mapping | None):
        raise SettingError(f"Setting {name}: expected a mapping of columns to {expected}, found {value!r}.")
    for column, own in (value or {}).items():
        if not fits(own):
            raise SettingError(f"Setting {name}: expected {expected} for {column!r}, found {own!r}.")


def is_list_of_numbers(value: Any) -> bool:
    return isinstance(value, Collection) and all(map(fits_a_float, value))


def fits_a_float(value: Any) -> bool:
    """mypy takes no float for a `Real`, and would not check the code after an `isinstance` of its own."""
    return isinstance(value, Real) and not (isinstance(value, int) and abs(value) > sys.float_info.max)


def is_sign(value: Any) -> bool:
    """0 stands for no direction, as in scikit-learn."""
    return isinstance(value, Real) and not isinstance(value, bool) and value in (-1, 0, 1)
