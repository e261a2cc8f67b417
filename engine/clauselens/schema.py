"""The kinds of columns, and what a trained model expects of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "category", "boolean", "date", "text", "identifier", "constant", "empty", "time"]

TargetKind = Literal["classification", "regression"]
"""How a target's column is read: as classes, or as numbers. The options named `task` take it."""


@dataclass(frozen=True)
class ColumnSchema:
    """How to read one column. `levels` are a category's known spellings."""

    kind: Kind
    levels: tuple[str, ...] = ()


Schema = Mapping[str, ColumnSchema]
