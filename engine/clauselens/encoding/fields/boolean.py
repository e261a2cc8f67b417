"""A column of true and false: a scale of two bins, with a cut at 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Bools, Codes, Floats
from clauselens.encoding import columns
from clauselens.encoding.fields.base import Bit, Field, FitSettings
from clauselens.encoding.fields.bins import Bins
from clauselens.errors import DataError
from clauselens.schema import ColumnSchema, Kind


@dataclass(frozen=True)
class Boolean(Bins):
    part: Literal["boolean"]

    @classmethod
    def accepts(cls, column: pd.Series, kind: Kind) -> bool:
        return kind == "boolean"

    @classmethod
    def fit(cls, column: pd.Series, settings: FitSettings) -> tuple[list[Self], list[Bit]]:
        field = cls(str(column.name), "boolean", cuts=(1.0,), low=0.0, high=1.0, whole=True)
        return [field], field.bits(0)

    @property
    def schema(self) -> ColumnSchema:
        return ColumnSchema("boolean")

    @property
    def bins(self) -> None:
        return None

    def measure(self, column: pd.Series) -> Array:
        return columns.numbers(column)

    def encode_array(self, values: Array) -> Codes | None:
        numbers = columns.plain_numbers(values)
        return None if numbers is None else self._encode_numbers(numbers)

    def spell(self, value: float) -> str:
        return "true" if value else "false"

    def label(self, code: int) -> str:
        return ("missing", "false", "true")[code]

    def describe(self, allowed: Bools, as_set: bool) -> str:
        return f"{self.name} is {self.label(int(allowed.argmax()))}"

    def alternatives(self, cell: pd.Series, others: Sequence[Field]) -> tuple[Array, Floats]:
        return np.array([False, True]), np.ones(2)

    def examples(self, others: Sequence[Field], random: np.random.Generator, count: int) -> list[Any]:
        return [False, True]

    @property
    def choices(self) -> tuple[str, ...]:
        return ("False", "True")

    def parse(self, typed: str) -> bool:
        if typed.lower() not in ("false", "true"):
            raise DataError(f"Expected true or false, found {typed!r}.")
        return typed.lower() == "true"
