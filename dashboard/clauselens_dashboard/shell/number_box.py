"""Every box on the page that takes a number. The browser passes on the text, and it is read here alone."""

import math
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash.development.base_component import Component

from clauselens.errors import SettingError
from clauselens.tables.notes import quoted
from clauselens.tables.values.typed import typed_number


@dataclass(frozen=True)
class NumberBox:
    """Its refusals name it by its label."""

    label: str
    low: float = -math.inf
    high: float = math.inf
    inclusive: bool = True
    """Whether `low` and `high` are allowed themselves."""
    whole: bool = False
    unit: str = ""
    """Shown in the box. With "%", 20 is read as 20."""

    def control(self, id: object, value: object = None, **properties: Any) -> Component:
        look = {"label": self.label, "rightSection": self.unit or None, "autoComplete": "off"}
        box: Component = dmc.TextInput(id=id, value=as_typed(value), **look | properties)
        return box

    def read(self, typed: object) -> float | None:
        """None for an empty box."""
        text = as_typed(typed).strip()
        if not text:
            return None
        value = None if "%" in text and self.unit != "%" else typed_number(text)
        if value is None or not self._allows(value):
            raise SettingError(f"{self.label}: expected {self._expected()}, found {quoted(text)}.")
        return value

    def required(self, typed: object) -> float:
        if (value := self.read(typed)) is None:
            raise SettingError(f"{self.label}: type {self._expected()} first.")
        return value

    def _allows(self, value: float) -> bool:
        if not math.isfinite(value) or (self.whole and not value.is_integer()):
            return False
        return self.low <= value <= self.high if self.inclusive else self.low < value < self.high

    def _expected(self) -> str:
        lower, upper = ("at least", "at most") if self.inclusive else ("above", "below")
        ends = ((lower, self.low), (upper, self.high))
        limits = [f"{words} {end:,g}{self.unit}" for words, end in ends if math.isfinite(end)]
        number = "a whole number" if self.whole else "a number"
        return f"{number} ({' and '.join(limits)})" if limits else number


def as_typed(value: object) -> str:
    """What a box holds to show this value. It reads back as the same."""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value)
